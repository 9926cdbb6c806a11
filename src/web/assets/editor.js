// The note's editor: its preview, its keys, and the files that are pasted or dropped into it.

import { around, one, parse, styleFormulas } from "/theme/theme.js";
import "./forms.js";
import { ask, explain, oneAtATime } from "./server.js";
import { insert } from "./suggestions.js";
import { uploadAll } from "./uploads.js";

const PAUSE_MS = 250;

// A save that clashes brings a new form.
const form = () => one("#note", HTMLFormElement);
const text = () => one("[name=text]", HTMLTextAreaElement);

/** Where there is room, the preview stands beside the text. Elsewhere it takes its place. */
let isPreviewing = matchMedia("(min-width: 1100px)").matches;
let pause = 0;

const preview = oneAtATime(async () => {
  const [pane, button] = [one("#preview", HTMLElement), one("#show-preview", HTMLElement)];
  Object.assign(button, { hidden: false, ariaPressed: String(isPreviewing) });
  pane.hidden = !isPreviewing;
  if (!isPreviewing) return;
  const folder = form().querySelector("[name=folder]");
  const path = folder instanceof HTMLInputElement ? `${folder.value}/new.md`.replace(/^\//, "") : (form().dataset.path ?? "");
  try {
    pane.replaceChildren(...parse(await ask("/preview", new URLSearchParams({ path, text: text().value }))).body.childNodes);
    styleFormulas(pane);
  } catch (failure) {
    pane.replaceChildren(explain(failure));
  }
});

document.addEventListener("input", () => {
  clearTimeout(pause);
  pause = setTimeout(preview, PAUSE_MS);
});

document.addEventListener("click", (event) => {
  if (!around(event, "#show-preview")) return;
  isPreviewing = !isPreviewing;
  preview();
});

document.addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || !["s", "Enter"].includes(event.key)) return;
  event.preventDefault();
  form().requestSubmit();
});

document.addEventListener("paste", (event) => {
  const pasted = event.clipboardData;
  // Office programs add a picture of the text that was copied.
  if (!pasted?.files.length || pasted.types.includes("text/plain")) return;
  event.preventDefault();
  uploadAll(pasted.files);
});

document.addEventListener("uploaded", (event) => {
  // What was selected while the file was on its way is not meant to be replaced.
  text().selectionStart = text().selectionEnd;
  if (event instanceof CustomEvent) insert(text(), `${event.detail}\n`);
});
document.addEventListener("redrawn", preview);
preview();

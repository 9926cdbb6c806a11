// The reader: ticking tasks, and landing on a link's target.

import { all, around, one, shortcut, toast } from "/theme/theme.js";
import * as drafts from "./drafts.js";
import { ask, inOrder, messageOf } from "./server.js";

const text = one("#text", HTMLElement);
const edit = all("#edit")[0];
const queue = inOrder();

text.addEventListener("change", async (event) => {
  const box = around(event, ".task");
  if (!(box instanceof HTMLInputElement)) return;
  const task = { line: box.dataset.line ?? "", text: box.dataset.text ?? "", done: String(box.checked) };
  const tick = async () => {
    text.dataset.version = await ask(text.dataset.tick ?? "", new URLSearchParams({ ...task, version: text.dataset.version ?? "" }));
    box.defaultChecked = task.done === "true";
  };
  await queue(tick).catch((failure) => {
    box.checked = box.defaultChecked;
    toast(messageOf(failure));
  });
});

function land() {
  const id = new URLSearchParams(`id=${location.hash.slice(1)}`).get("id") ?? "";
  // GitHub makes `whats-new` of "What's new".
  const isAlike = (/** @type {HTMLElement} */ other) => other.id.replaceAll("-", "") === id.replaceAll("-", "");
  const target = id && (document.getElementById(id) ?? all("[id^=h-]").find(isAlike));
  if (!target) return;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null) fold.open = true;
  target.scrollIntoView();
}

window.addEventListener("hashchange", land);
// Going back or reloading keeps the place that was being read.
if (performance.getEntriesByType("navigation").some((entry) => "type" in entry && entry.type === "navigate")) land();
shortcut("e", () => edit?.click());
await drafts.ready;
one("#unsaved", HTMLElement).hidden = !drafts.names().includes(edit?.getAttribute("href") ?? "");

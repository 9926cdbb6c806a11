// Offers folders, documents and the targets of `[[links]]` in the fields that have `data-suggest`.

import { around, element, t } from "/theme/theme.js";
import { ask, oneAtATime } from "./server.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement} Field */
/** @typedef {{value: string, label: string, detail: string}} Suggestion */

const LONGEST_LINK = 200;

const list = element("div", { id: "suggestions", role: "listbox", ariaLabel: "Suggestions", tabIndex: -1 });
/** @type {Field | null} */
let field = null;
/** @type {Suggestion[]} */
let offered = [];
let chosen = -1;
let isPicking = false;

/**
 * Where the name that is being typed starts and ends: it is a line, or what follows an open `[[`.
 * @param {Field} field
 */
function nameIn({ value, selectionStart, dataset }) {
  const caret = selectionStart ?? value.length;
  if (dataset.suggest === "link") {
    const name = value.slice(Math.max(0, caret - LONGEST_LINK), caret).match(/\[\[([^[\]|\n]*)$/)?.[1];
    return name === undefined ? null : { start: caret - name.length, end: caret };
  }
  const end = value.indexOf("\n", caret);
  return { start: value.slice(0, caret).lastIndexOf("\n") + 1, end: end < 0 ? value.length : end };
}

/**
 * A field does not tell where its caret is drawn, so its text is laid out once more, unseen.
 * @param {Field} field
 * @param {number} place
 */
function boxAt(field, place) {
  const [mark, box] = [element("span", {}, "|"), field.getBoundingClientRect()];
  const twin = element("div", { className: "caret-twin" }, field.value.slice(0, place), mark);
  const { font, padding, tabSize } = getComputedStyle(field);
  Object.assign(twin.style, { font, padding, tabSize, width: `${field.clientWidth}px`, left: `${box.left}px`, top: `${box.top - field.scrollTop}px` });
  document.body.append(twin);
  const found = mark.getBoundingClientRect();
  twin.remove();
  return found;
}

/** In a dialog it opens upwards, and leaves the buttons in reach. */
function place() {
  if (!field || !list.isConnected) return;
  const isLink = field.dataset.suggest === "link";
  const box = isLink ? boxAt(field, nameIn(field)?.start ?? 0) : field.getBoundingClientRect();
  list.style.width = isLink ? "" : `${box.width}px`;
  const { offsetWidth: width, offsetHeight: height } = list;
  const lacksRoomBelow = box.bottom + height > (visualViewport ? visualViewport.offsetTop + visualViewport.height : innerHeight);
  const opensUp = (lacksRoomBelow || field.closest("dialog")) && box.top > height;
  list.style.left = `${Math.max(0, Math.min(box.left, innerWidth - width - 8))}px`;
  list.style.top = `${opensUp ? box.top - height - 4 : box.bottom + 4}px`;
}

/** @param {number} number -1 for none */
function choose(number) {
  chosen = number;
  [...list.children].forEach((option, own) => (option.ariaSelected = String(own === number)));
  list.children[number]?.scrollIntoView({ block: "nearest" });
  if (number < 0) field?.removeAttribute("aria-activedescendant");
  else field?.setAttribute("aria-activedescendant", `suggestion-${number}`);
}

function close() {
  choose(-1);
  list.remove();
  field?.removeAttribute("aria-controls");
  [field, offered] = [null, []];
}

/** @param {Suggestion} suggestion */
function pick({ value }) {
  const name = field && nameIn(field);
  if (!field || !name) return;
  const isLink = field.dataset.suggest === "link";
  field.setSelectionRange(name.start, name.end + (isLink && field.value.startsWith("]]", name.end) ? 2 : 0));
  isPicking = true;
  insert(field, isLink ? `${value}]]` : value);
  isPicking = false;
  close();
}

/**
 * As if it were typed, so that Undo takes it back.
 * @param {Field} field
 * @param {string} text
 */
export function insert(field, text) {
  field.focus();
  document.execCommand("insertText", false, text);
}

const offer = oneAtATime(async () => {
  const [asked, name] = [field, field && nameIn(field)];
  if (!asked || !name) return close();
  const [kind, typed] = [asked.dataset.suggest ?? "", asked.value.slice(name.start, name.end)];
  const query = new URLSearchParams({ kind, q: typed, from: asked.form?.dataset.path ?? "" });
  /** @type {Suggestion[]} */
  const found = JSON.parse(await ask(`/suggestions?${query}`).catch(() => "[]"));
  const now = nameIn(asked);
  if (field !== asked || !now || asked.value.slice(now.start, now.end) !== typed) return;
  if (found.every(({ value }) => kind !== "link" && value === typed)) return close();
  offered = found;
  const option = (/** @type {Suggestion} */ suggestion, /** @type {number} */ number) =>
    element("div", { id: `suggestion-${number}`, role: "option", onclick: () => pick(suggestion) },
      element("span", { className: "clip" }, suggestion.label), element("small", { className: "clip muted" }, suggestion.detail));
  list.replaceChildren(...found.map(option));
  (asked.closest("dialog, main") ?? document.body).append(list);
  asked.setAttribute("aria-controls", list.id);
  asked.setAttribute("aria-autocomplete", "list");
  list.ariaLabel = kind === "folder" ? t("Folders", "Dossiers") : "Documents";
  place();
  choose(kind === "link" ? 0 : -1);
});

/** @param {Event} event */
function open(event) {
  const target = around(event, "[data-suggest]");
  if (isPicking || !(target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement)) return;
  field = target;
  // What is on offer is for the letters before.
  choose(-1);
  if (nameIn(target)) offer();
  else close();
}

document.addEventListener("input", open);
document.addEventListener("click", open);
document.addEventListener("focusout", (event) => event.target === field && close());
document.addEventListener("scroll", (event) => event.target !== list && place(), true);
// The field keeps the focus.
list.addEventListener("mousedown", (event) => event.preventDefault());

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (!offered.length) return event.key === "ArrowDown" && event.target instanceof HTMLInputElement && open(event);
  if (event.key === "ArrowDown") choose((chosen + 1) % offered.length);
  else if (event.key === "ArrowUp") choose((chosen <= 0 ? offered.length : chosen) - 1);
  else if (["Enter", "Tab"].includes(event.key) && chosen >= 0) pick(offered[chosen]);
  else if (event.key === "Escape") close();
  else return ["ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key) && close();
  event.preventDefault();
});

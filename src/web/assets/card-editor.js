// The dialog in which a todo is written. What is typed there is a draft until the server has it, or it is cancelled.

import { element, one, parse, t, toast } from "/theme/theme.js";
import { change, remove, reveal } from "./changes.js";
import * as drafts from "./drafts.js";
import { columnOf, focusCard } from "./drag.js";
import { notify, setBusy } from "./forms.js";
import { ask, explain, messageOf, replyOf } from "./server.js";

/**
 * @typedef {Record<string, string>} Values
 * @typedef {object} Draft
 * @property {string} id empty for a new todo
 * @property {string} once the same each time that it is sent, so that a retry makes no twin
 * @property {Values} before the todo that it changes, with its `version`
 * @property {Values} typed
 * @property {Values} [theirs] the fields that someone else has changed too
 * @property {string} [added] what they added to the description
 * @property {boolean} [isOpen]
 */

const NAMES = ["title", "description", "status", "priority", "due", "note"];
const DRAFT = "todo ";

const editor = one("#editor", HTMLDialogElement);
const form = one("form", HTMLFormElement, editor);

/** @type {Draft | null} */
let current = null;
/** @type {Map<string, Draft>} Those that are on their way, by name. */
const saving = new Map();

/** @param {string} name */
const field = (name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));

/** @param {Record<string, string | null | undefined>} source */
const valuesOf = (source) => Object.fromEntries([...NAMES, "version"].map((name) => [name, source[name] ?? ""]));

/** @param {Draft} draft */
const nameOf = (draft) => DRAFT + (draft.id || draft.once);

/** @param {Draft} draft */
const changedIn = ({ before, typed }) => NAMES.filter((name) => typed[name] !== before[name]);

/** @returns {Draft[]} */
const waiting = () => drafts.names().filter((name) => name.startsWith(DRAFT) && !saving.has(name)).map(drafts.read);

function listWaiting() {
  const item = (/** @type {Draft} */ draft) => {
    const button = element("button", { className: "button small", onclick: () => open(draft) }, t("Reopen", "Rouvrir"));
    return element("li", {}, element("span", { className: "clip" }, t("Not saved: ", "Non enregistré : "), draft.typed.title || draft.typed.description), button);
  };
  const items = waiting().filter((draft) => draft.once !== current?.once).map(item);
  Object.assign(one("#unsaved", HTMLElement), { hidden: !items.length }).replaceChildren(...items);
}

/** @param {Draft} draft */
function keep(draft) {
  if (changedIn(draft).length) drafts.keep(nameOf(draft), draft);
  else drafts.drop(nameOf(draft));
}

/** @param {Draft} draft */
function fill(draft) {
  for (const name of NAMES) field(name).value = draft.typed[name];
  one("h2", HTMLElement, form).textContent = draft.id ? t("Edit todo", "Modifier la tâche") : t("New todo", "Nouvelle tâche");
  one("#delete", HTMLElement).hidden = !draft.id;
  const row = (/** @type {[string, string]} */ [name, value]) => {
    const [label, option] = [field(name).labels?.[0].firstChild, field(name).querySelector(`[value="${CSS.escape(value)}"]`)];
    return [element("dt", {}, label?.textContent ?? ""), element("dd", {}, option?.textContent ?? (value || "—"))];
  };
  one("#clash dl", HTMLElement).replaceChildren(...Object.entries(draft.theirs ?? {}).flatMap(row));
  one("#clash", HTMLElement).hidden = !draft.theirs;
  one("#keep-both", HTMLElement).hidden = !draft.added;
  setBusy(form, saving.has(nameOf(draft)));
}

/** @param {Draft} draft */
async function open(draft) {
  if (current) letGo(current);
  current = Object.assign(draft, { isOpen: true });
  fill(draft);
  keep(draft);
  notify(form, "failure");
  listWaiting();
  const earlier = one("#earlier", HTMLElement);
  earlier.replaceChildren();
  if (!editor.open) editor.showModal();
  const html = draft.id && (await ask(`/board/todos/${draft.id}/earlier`).catch(() => ""));
  if (current === draft) earlier.replaceChildren(...parse(html).body.children);
}

/** @param {Draft} draft */
function letGo(draft) {
  draft.isOpen = false;
  keep(draft);
  current = null;
}

/** @param {Draft} draft */
function finish(draft) {
  drafts.drop(nameOf(draft));
  if (current !== draft) return;
  current = null;
  editor.close();
}

/**
 * @param {string} id
 * @param {Values} before
 */
const newDraft = (id, before) => ({ id, once: crypto.randomUUID(), before, typed: { ...before } });

/** @param {string} status */
export function editNew(status) {
  const unsaved = waiting().find((draft) => !draft.id);
  open(unsaved ?? newDraft("", valuesOf({ status, priority: "medium" })));
}

/** @param {HTMLElement} card */
export function editCard(card) {
  const [title, description] = [".card-title", ".card-text"].map((part) => card.querySelector(part)?.textContent);
  const before = valuesOf({ ...card.dataset, title, description, status: columnOf(card).dataset.status });
  open(saving.get(DRAFT + card.id) ?? drafts.read(DRAFT + card.id) ?? newDraft(card.id, before));
}

/**
 * Makes `draft` a change to the todo as it is `now`. The fields that both changed become its `theirs`.
 * @param {Draft} draft
 * @param {Values} now
 */
function catchUp(draft, now) {
  const [changed, { before, typed }] = [changedIn(draft), draft];
  const clashing = changed.filter((name) => now[name] !== before[name] && now[name] !== typed[name]);
  draft.typed = { ...now, ...Object.fromEntries(changed.map((name) => [name, typed[name]])) };
  draft.before = now;
  draft.theirs = clashing.length ? Object.fromEntries(clashing.map((name) => [name, now[name]])) : undefined;
  const added = now.description.slice(now.description.startsWith(before.description) ? before.description.length : 0);
  draft.added = clashing.includes("description") ? added.trim() : "";
}

/**
 * Of a todo that exists, only what was changed here is sent. Gives `null` if someone else changed that too.
 * @param {Draft} draft
 * @returns {Promise<import("./changes.js").Todo | null>}
 */
async function send(draft) {
  const fields = Object.fromEntries((draft.id ? changedIn(draft) : NAMES).map((name) => [name, draft.typed[name]]));
  if (!draft.id) return change("", { ...fields, once: draft.once });
  try {
    return await change(`/${draft.id}`, { ...fields, version: draft.before.version });
  } catch (failure) {
    const reply = replyOf(failure);
    if (reply?.status === 404) {
      drafts.drop(nameOf(draft));
      Object.assign(draft, { id: "", before: valuesOf({}) });
      const english = "This todo was deleted meanwhile. Save again to add it as a new one.";
      throw new Error(t(english, "Cette tâche a été supprimée entre-temps. Enregistrez de nouveau pour la recréer."));
    }
    if (reply?.status !== 409) throw failure;
    catchUp(draft, valuesOf(JSON.parse(reply.text)));
    return draft.theirs ? null : send(draft);
  }
}

/** @param {Draft} draft */
async function save(draft) {
  const name = nameOf(draft);
  saving.set(name, draft);
  setBusy(form, true);
  notify(form, "failure");
  /** @type {unknown} */
  let failure = null;
  const todo = await send(draft).catch((error) => void (failure = error));
  saving.delete(name);
  const isShown = current === draft;
  if (todo) {
    finish(draft);
    return reveal(todo, isShown);
  }
  keep(draft);
  listWaiting();
  if (isShown) {
    fill(draft);
    return failure ? notify(form, "failure", explain(failure)) : one("#clash", HTMLElement).focus();
  }
  const cause = failure ? messageOf(failure) : t("It changed meanwhile.", "Elle a changé entre-temps.");
  const what = t(`“${draft.typed.title}” is not saved.`, `« ${draft.typed.title} » n’est pas enregistrée.`);
  toast(`${what} ${cause}`, { label: t("Reopen", "Rouvrir"), run: () => open(draft) });
}

function readForm() {
  if (!current || saving.has(nameOf(current))) return;
  for (const name of NAMES) current.typed[name] = field(name).value;
  keep(current);
}

/** The field takes `01/15/27` for the year 27. */
function completeYear() {
  if (field("due").value.startsWith("00")) field("due").value = field("due").value.replace("00", "20");
  readForm();
}

form.addEventListener("input", readForm);
field("due").addEventListener("blur", completeYear);

form.addEventListener("submit", (event) => {
  event.preventDefault();
  completeYear();
  if (!current || saving.has(nameOf(current))) return;
  // A second click or Enter must not decide between two texts.
  if (current.theirs) one("#clash", HTMLElement).focus();
  else if (current.id && !changedIn(current).length) finish(current);
  else save(current);
});

one("#replace", HTMLElement).addEventListener("click", () => {
  if (current) Object.assign(current, { theirs: undefined, added: "" });
  form.requestSubmit();
});

one("#keep-both", HTMLElement).addEventListener("click", () => {
  if (!current?.theirs) return;
  const others = Object.entries(current.theirs).filter(([name]) => name !== "description");
  current.typed.description = `${current.typed.description.trimEnd()}\n${current.added}`;
  Object.assign(current, { added: "", theirs: others.length ? Object.fromEntries(others) : undefined });
  keep(current);
  fill(current);
  field("description").focus();
});

// A save that is on its way cannot be called back, and its text must outlast a failure.
one("#cancel", HTMLElement).addEventListener("click", () => (current && !saving.has(nameOf(current)) ? finish(current) : editor.close()));

one("#delete", HTMLElement).addEventListener("click", () => {
  if (!current) return;
  const { id } = current;
  finish(current);
  remove(id);
});

editor.addEventListener("close", () => {
  // The event comes late, and another todo may be open by then.
  if (editor.open) return;
  const id = current?.id ?? "";
  if (current) letGo(current);
  listWaiting();
  if (document.activeElement === document.body) focusCard(document.getElementById(id));
});

// After a reload, or after signing in again.
const interrupted = waiting().find((draft) => draft.isOpen);
if (interrupted) open(interrupted);
else listWaiting();

// The board. The server draws the cards; this asks for them again after each change, whoever made it.

import { all, around, one, parse, shortcut, t, toast } from "/theme/theme.js";
import { columnOf, focusCard, isHeld } from "./drag.js";
import { ask, fieldsOf, messageOf, oneAtATime, remember } from "./server.js";

/** The server speaks every 20 seconds, so a stream this quiet is dead, even if nothing said so. */
const SILENCE_MS = 45_000;

const board = one("#board", HTMLElement);
const filter = one("#filter", HTMLFormElement);
const editor = one("#editor", HTMLDialogElement);
const form = one("form", HTMLFormElement, editor);
const token = one("[name=token]", HTMLInputElement, form).value;

let [shown, drawn, changes, unanswered, stale] = [0, String(remember(filter)), 0, 0, false];

/**
 * Leaves alone the cards that did not change, and keeps the focus on one that did.
 * @param {Document} fresh
 * @param {boolean} sameView whether a card that was not there is news
 */
function draw(fresh, sameView) {
  const focused = document.activeElement?.closest(".card")?.id;
  const known = new Map(all(".card", board).map((card) => [card.id, { card, status: columnOf(card).dataset.status }]));
  for (const column of all(".column", board)) {
    const update = one(`[data-status=${column.dataset.status}]`, HTMLElement, fresh);
    const list = one(".cards", HTMLElement, column);
    const cards = all(".card", update).map((card) => {
      const old = known.get(card.id);
      const stays = old?.status === column.dataset.status;
      if (stays && old?.card.innerHTML === card.innerHTML) return old.card;
      card.classList.toggle("arrived", sameView && !stays);
      return card;
    });
    const kept = new Set(cards);
    all(".card", list).forEach((card) => kept.has(card) || card.remove());
    let next = list.firstElementChild;
    for (const card of cards) {
      if (card === next) next = card.nextElementSibling;
      else list.insertBefore(card, next);
    }
    for (const part of [".count", ".column-foot"]) {
      const [old, current] = [one(part, HTMLElement, column), one(part, HTMLElement, update)];
      if (!old.isEqualNode(current)) old.replaceWith(current);
    }
  }
  if (focused && document.activeElement === document.body) focusCard(document.getElementById(focused));
}

const refresh = oneAtATime(async () => {
  const [view, before] = [`${remember(filter)}${shown ? `&shown=${shown}` : ""}`, changes];
  const html = await ask(`/board/columns?${view}`).catch(() => null);
  // What was read before a change of ours would put its card back for a moment.
  stale = html === null || isHeld() || unanswered > 0 || changes !== before;
  if (html === null || stale) return;
  draw(parse(html), view === drawn);
  drawn = view;
});

let queue = Promise.resolve("");

/**
 * Changes reach the server in the order in which they were made.
 * @param {string} path
 * @param {Record<string, string>} fields
 */
async function change(path, fields = {}) {
  changes += 1;
  unanswered += 1;
  const send = () => ask(`/board/todos${path}`, new URLSearchParams({ ...fields, token }));
  try {
    await (queue = queue.then(send, send));
  } finally {
    changes += 1;
    unanswered -= 1;
    refresh();
  }
}

/** @param {unknown} failure */
const complain = (failure) => toast(messageOf(failure));

/** @type {string[]} */
const deleted = [];

/** @param {string | undefined} id */
function restore(id) {
  if (!id || !deleted.includes(id)) return;
  deleted.splice(deleted.indexOf(id), 1);
  change(`/${id}/restore`).catch(complain);
}

/** @param {string} id */
function remove(id) {
  const card = document.getElementById(id);
  focusCard(card?.nextElementSibling ?? card?.previousElementSibling);
  change(`/${id}/delete`).then(() => {
    deleted.push(id);
    toast(t("Todo deleted", "Tâche supprimée"), { label: t("Undo", "Rétablir"), run: () => restore(id) });
  }, complain);
}

let editing = { id: "", before: new URLSearchParams() };
const failureNotice = one("#editor-failure", HTMLElement);

/**
 * @param {string} id empty for a new todo
 * @param {Record<string, string | null | undefined>} values
 */
function edit(id, values) {
  for (const field of form.querySelectorAll("input:not([type=hidden]), select, textarea")) {
    Object.assign(field, { value: values[field.getAttribute("name") ?? ""] ?? "" });
  }
  editing = { id, before: id ? fieldsOf(form) : new URLSearchParams() };
  one("h2", HTMLElement, form).textContent = id ? t("Edit todo", "Modifier la tâche") : t("New todo", "Nouvelle tâche");
  one("#delete", HTMLElement).hidden = !id;
  failureNotice.hidden = true;
  editor.showModal();
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [{ id, before }, save] = [editing, one("[type=submit]", HTMLButtonElement, form)];
  // Only what was changed here is sent, so that an agent's change to another field stays.
  const changed = [...fieldsOf(form)].filter(([name, value]) => value !== before.get(name));
  save.disabled = true;
  try {
    if (changed.length) await change(id && `/${id}`, Object.fromEntries(changed));
    editor.close();
  } catch (failure) {
    Object.assign(failureNotice, { hidden: false, textContent: messageOf(failure) });
  }
  save.disabled = false;
});

one("#delete", HTMLElement).addEventListener("click", () => {
  editor.close();
  remove(editing.id);
});

editor.addEventListener("close", () => {
  if (!document.activeElement?.closest(".card")) focusCard(document.getElementById(editing.id));
});

document.addEventListener("click", (event) => {
  const [status, more] = [around(event, "[data-add]")?.dataset.add, around(event, "[data-more]")?.dataset.more];
  const card = around(event, "a") ? null : around(event, ".card");
  if (status) edit("", { status, priority: "medium" });
  if (card) {
    const [title, description] = [".card-title", ".card-text"].map((part) => card.querySelector(part)?.textContent);
    edit(card.id, { ...card.dataset, title, description, status: columnOf(card).dataset.status });
  }
  if (more) {
    shown = Number(more);
    refresh();
  }
});

board.addEventListener("keydown", (event) => {
  const card = around(event, ".card");
  if (card && !isHeld() && !event.repeat && ["Delete", "Backspace"].includes(event.key)) remove(card.id);
});

board.addEventListener("dropped", (event) => {
  const card = around(event, ".card");
  if (!card) return;
  const place = { status: columnOf(card).dataset.status ?? "", after: card.previousElementSibling?.id ?? "" };
  change(`/${card.id}/move`, place).catch(complain);
});

board.addEventListener("released", () => stale && refresh());
board.addEventListener("animationend", (event) => around(event, ".card")?.classList.remove("arrived"));
filter.addEventListener("input", refresh);
filter.addEventListener("submit", (event) => event.preventDefault());
shortcut("n", () => edit("", { status: "todo", priority: "medium" }));
shortcut("u", () => restore(deleted.at(-1)));
shortcut("/", () => one("input", HTMLInputElement, filter).focus());

/** @type {EventSource | undefined} */
let events;
let retry = 0;

/** @param {boolean} live */
function expectNews(live) {
  one("#live", HTMLElement).hidden = !live;
  one("#offline", HTMLElement).hidden = live;
  clearTimeout(retry);
  retry = setTimeout(listen, live ? SILENCE_MS : 1000);
}

/** A browser allows six connections to one server, so a board out of view gives its own up. */
function listen() {
  events?.close();
  clearTimeout(retry);
  if (document.hidden) return;
  events = new EventSource("/board/events");
  events.addEventListener("message", () => {
    expectNews(true);
    refresh();
  });
  events.addEventListener("alive", () => {
    expectNews(true);
    if (stale) refresh();
  });
  events.addEventListener("error", () => {
    // A refusal, rather than a lost connection: the session may have ended, which asking finds out.
    if (events?.readyState === EventSource.CLOSED) refresh();
    events?.close();
    expectNews(false);
  });
}

document.addEventListener("visibilitychange", listen);
window.addEventListener("online", listen);
listen();

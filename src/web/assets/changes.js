// Changes the board. The server draws the cards; this asks for them again after each change, whoever made it.

import { all, one, parse, t, toast } from "/theme/theme.js";
import { columnOf, focusCard, isHeld } from "./drag.js";
import { ask, inOrder, messageOf, oneAtATime, remember, replyOf } from "./server.js";

/** @typedef {{id: string, title: string, status: string}} Todo */

const board = one("#board", HTMLElement);
const filter = one("#filter", HTMLFormElement);
const queue = inOrder();

let [shown, drawn, changes, unanswered, stale] = [0, String(remember(filter)), 0, 0, false];
/** @type {(() => void)[]} What to do once the page shows the changes made so far. */
let afterDrawing = [];

/**
 * Without a card, the focus goes to the column's button.
 * @param {Element} column
 * @param {Element | null | undefined} card
 */
const focusIn = (column, card) => (card ? focusCard(card) : one("[data-add]", HTMLElement, column).focus());

/**
 * Leaves alone the cards that did not change, and keeps the focus on one that did.
 * @param {Document} fresh
 * @param {boolean} sameView whether a card that was not there is news
 */
function draw(fresh, sameView) {
  const [focused, itsColumn] = [".card", ".column"].map((part) => document.activeElement?.closest(part));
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
  if (itsColumn && document.activeElement === document.body) focusIn(itsColumn, document.getElementById(focused?.id ?? ""));
}

/** On a phone, a filter's matches may all be in columns that are out of view. */
function scrollToMatches() {
  const isInView = (/** @type {HTMLElement} */ column) => {
    const { left, right } = column.getBoundingClientRect();
    return (left + right) / 2 > 0 && (left + right) / 2 < innerWidth;
  };
  const filled = all(".column:has(.card)", board);
  if (!filled.some(isInView)) filled[0]?.scrollIntoView({ block: "nearest", inline: "start" });
}

export const refresh = oneAtATime(async () => {
  const [view, before] = [`${remember(filter)}${shown ? `&shown=${shown}` : ""}`, changes];
  const html = await ask(`/board/columns?${view}`).catch(() => null);
  // What was read before a change of ours would put its card back for a moment.
  stale = html === null || isHeld() || unanswered > 0 || changes !== before;
  if (html === null || stale) return;
  draw(parse(html), view === drawn);
  if (view !== drawn) scrollToMatches();
  drawn = view;
  const due = afterDrawing;
  afterDrawing = [];
  due.forEach((action) => action());
});

export const refreshIfStale = () => stale && refresh();

/** @param {() => void} action */
function refreshThen(action) {
  changes += 1;
  afterDrawing.push(action);
  refresh();
}

/**
 * @param {string} path
 * @param {Record<string, string>} fields
 * @returns {Promise<Todo>}
 */
export async function change(path, fields = {}) {
  changes += 1;
  unanswered += 1;
  try {
    return JSON.parse(await queue(() => ask(`/board/todos${path}`, new URLSearchParams(fields))));
  } finally {
    changes += 1;
    unanswered -= 1;
    refresh();
  }
}

/**
 * Gives a todo that was saved the focus, if that is wanted and has not moved on, or says that it is out of view.
 * @param {Todo} todo
 * @param {boolean} takesFocus
 */
export function reveal(todo, takesFocus) {
  const focused = document.activeElement;
  const filterToIt = () => {
    one("input", HTMLInputElement, filter).value = todo.title;
    one("select", HTMLSelectElement, filter).value = "";
    reveal(todo, true);
  };
  refreshThen(() => {
    const card = document.getElementById(todo.id);
    const message = t(`“${todo.title}” is saved, but out of view.`, `« ${todo.title} » est enregistrée, mais hors de vue.`);
    if (!card) toast(message, { label: t("Show", "Afficher"), run: filterToIt });
    else if (takesFocus && [focused, document.body].includes(document.activeElement)) focusCard(card);
  });
}

/** @param {HTMLElement} button */
export function showMore(button) {
  const column = columnOf(button);
  const count = all(".card", column).length;
  shown = Number(button.dataset.more);
  refreshThen(() => focusIn(column, all(".card", column)[count]));
}

/** @type {string[]} The ids that Undo brings back, the latest last. */
let deleted = [];

/** @param {string | undefined} id */
export async function restore(id = deleted.at(-1)) {
  if (!id || !deleted.includes(id)) return;
  deleted = deleted.filter((other) => other !== id);
  try {
    reveal(await change(`/${id}/restore`), true);
  } catch (failure) {
    // It is not deleted: an earlier try went through, and only its reply was lost.
    if (replyOf(failure)?.status === 404) return;
    deleted.push(id);
    toast(messageOf(failure), { label: t("Try again", "Réessayer"), run: () => restore(id) });
  }
}

/** @param {string} id */
export async function remove(id) {
  const card = document.getElementById(id);
  if (card) focusIn(columnOf(card), card.nextElementSibling ?? card.previousElementSibling);
  try {
    await change(`/${id}/delete`);
    deleted.push(id);
    toast(t("Todo deleted", "Tâche supprimée"), { label: t("Undo", "Rétablir"), run: () => restore(id) });
  } catch (failure) {
    if (replyOf(failure)?.status !== 404) toast(messageOf(failure), { label: t("Try again", "Réessayer"), run: () => remove(id) });
  }
}

/**
 * @param {HTMLElement} card
 * @param {{from: string, putBack: () => void}} drag
 */
export async function drop(card, { from, putBack }) {
  const status = columnOf(card).dataset.status ?? "";
  try {
    const todo = await change(`/${card.id}/move`, { status, from, after: card.previousElementSibling?.id ?? "" });
    const column = one(`#column-${todo.status}`, HTMLElement).textContent;
    if (todo.status === status) reveal(todo, false);
    else toast(t(`“${todo.title}” was moved to ${column} meanwhile.`, `« ${todo.title} » est passée entre-temps dans ${column}.`));
  } catch (failure) {
    putBack();
    toast(messageOf(failure));
  }
}

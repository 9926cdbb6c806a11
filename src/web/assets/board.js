// The board: its buttons and keys, and the news of changes made elsewhere.

import { around, one, shortcut } from "/theme/theme.js";
import { editCard, editNew } from "./card-editor.js";
import { drop, refresh, refreshIfStale, remove, restore, showMore } from "./changes.js";
import { isHeld } from "./drag.js";

/** The server speaks every 20 seconds, so a stream this quiet is dead, even if nothing said so. */
const SILENCE_MS = 45_000;

const board = one("#board", HTMLElement);
const filter = one("#filter", HTMLFormElement);

document.addEventListener("click", (event) => {
  const [status, other] = [around(event, "[data-add]")?.dataset.add, around(event, "[data-go]")?.dataset.go];
  const [card, more] = [around(event, "a") ? null : around(event, ".card"), around(event, "[data-more]")];
  if (status) editNew(status);
  if (card) editCard(card);
  if (more) showMore(more);
  if (other) one(`[data-status=${other}] .card-title`, HTMLElement).focus();
});

board.addEventListener("keydown", (event) => {
  const card = around(event, ".card-title")?.parentElement;
  if (card && !isHeld() && !event.repeat && ["Delete", "Backspace"].includes(event.key)) remove(card.id);
});

board.addEventListener("dropped", (event) => {
  const card = around(event, ".card");
  if (card && event instanceof CustomEvent) drop(card, event.detail);
});

board.addEventListener("released", refreshIfStale);
board.addEventListener("animationend", (event) => around(event, ".card")?.classList.remove("arrived"));
filter.addEventListener("input", refresh);
filter.addEventListener("submit", (event) => event.preventDefault());
shortcut("n", () => editNew("todo"));
shortcut("u", restore);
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
    refreshIfStale();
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

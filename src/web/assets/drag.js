// Moves cards by mouse, touch and keyboard. It changes only the page, and says when a card was dropped.

import { all, around, one, t } from "/theme/theme.js";

const LONG_PRESS_MS = 300;
/** How long a card is held at the board's edge before the next column comes in, and before each one after it. */
const [FIRST_TURN_MS, NEXT_TURN_MS] = [400, 1400];
/** In pixels: how far a press may stray and still be a click, and how near an edge scrolling starts. */
const [SLACK, EDGE] = [6, 48];

const board = one("#board", HTMLElement);

/** @type {{card: HTMLElement, list: Element | null, next: Element | null} | null} */
let lifted = null;
/** @type {{card: HTMLElement, start: PointerEvent, last: PointerEvent, timer: number, ghost?: HTMLElement} | null} */
let press = null;
/** @type {{side: number, turnsAt: number, column?: HTMLElement} | null} While the card is held at an edge. */
let edge = null;
let shifting = false;

/** While this holds, the cards must not be drawn again. A `released` event on the board ends it. */
export const isHeld = () => Boolean(lifted || press);

/** @param {Element} card */
export const columnOf = (card) => all(".column").find((column) => column.contains(card)) ?? board;

/** @param {Element | null | undefined} card */
export const focusCard = (card) => card?.querySelector("button")?.focus();

/**
 * @param {HTMLElement} card
 * @param {string} what
 */
function announce(card, what) {
  const [column, cards] = [one("h2", HTMLElement, columnOf(card)).textContent, all(".card", columnOf(card))];
  const place = `${cards.indexOf(card) + 1} ${t("of", "sur")} ${cards.length}`;
  one("#announcement", HTMLElement).textContent = `${what} ${column}, ${place}`;
}

/**
 * @param {HTMLElement} card
 * @param {Element | null} list
 * @param {Element | null} next
 */
function put(card, list, next) {
  if (card.parentElement === list && card.nextElementSibling === next) return;
  const focused = card.contains(document.activeElement);
  shifting = true;
  list?.insertBefore(card, next);
  if (focused && !press) focusCard(card);
  shifting = false;
}

/** @param {HTMLElement} card */
function lift(card) {
  lifted = { card, list: card.parentElement, next: card.nextElementSibling };
  card.classList.remove("arrived");
  card.classList.add(press ? "placeholder" : "lifted");
  announce(card, t("Picked up.", "Carte saisie."));
}

/** @param {boolean} keep whether the card stays where it now is */
function release(keep) {
  clearTimeout(press?.timer);
  press?.ghost?.remove();
  board.classList.remove("dragging");
  [press, edge] = [null, null];
  if (lifted) {
    const { card, list, next } = lifted;
    lifted = null;
    if (!keep) put(card, list, next);
    card.classList.remove("placeholder", "lifted");
    announce(card, keep ? t("Dropped.", "Carte déposée.") : t("Cancelled.", "Annulé."));
    const moved = card.parentElement !== list || card.nextElementSibling !== next;
    const putBack = () => card.isConnected && put(card, list, next?.parentElement === list ? next : null);
    const detail = { from: list && columnOf(list).dataset.status, putBack };
    if (moved) card.dispatchEvent(new CustomEvent("dropped", { bubbles: true, detail }));
  }
  // After the click that may follow, which needs its card still in the page.
  setTimeout(() => board.dispatchEvent(new Event("released")));
}

/**
 * How far to scroll when the pointer is near either end of a span.
 * @param {number} at
 * @param {number} start
 * @param {number} end
 */
const pull = (at, start, end) => (Math.min(0, at - start - EDGE) + Math.max(0, at - end + EDGE)) / 4;

/** Puts the ghost under the pointer, and the card where it would land. */
function follow() {
  if (!press?.ghost) return;
  const { card, ghost, start, last } = press;
  ghost.style.translate = `${last.clientX - start.clientX}px ${last.clientY - start.clientY}px`;
  const columns = all(".column");
  const under = columns.find((own) => last.clientX < own.getBoundingClientRect().right + SLACK);
  const column = edge?.column ?? under ?? columns[columns.length - 1];
  const next = all(".card", column).find((other) => {
    const box = other.getBoundingClientRect();
    return other !== card && last.clientY < box.top + box.height / 2;
  });
  put(card, column.querySelector(".cards"), next ?? null);
}

/**
 * Brings in the columns that are out of view, one at a time. The card goes with each, though the next shows under it.
 * @param {number} side -1 or 1 at an edge, and 0 elsewhere
 */
function turnColumns(side) {
  if (edge?.side !== side) edge = side ? { side, turnsAt: performance.now() + FIRST_TURN_MS } : null;
  if (!edge || performance.now() < edge.turnsAt) return;
  const frame = board.getBoundingClientRect();
  const overflow = (/** @type {HTMLElement} */ column) => {
    const { left, right } = column.getBoundingClientRect();
    return side > 0 ? right - frame.right : frame.left - left;
  };
  const columns = side > 0 ? all(".column") : all(".column").reverse();
  edge.column = columns.find((column) => overflow(column) > 0) ?? edge.column;
  edge.column?.scrollIntoView({ behavior: "smooth", block: "nearest", inline: "center" });
  edge.turnsAt = performance.now() + NEXT_TURN_MS;
}

function scrollNearEdges() {
  if (!press?.ghost) return;
  const { start, last } = press;
  const body = one(".column-body", HTMLElement, columnOf(press.card));
  const [across, down] = [board.getBoundingClientRect(), body.getBoundingClientRect()];
  const side = Math.sign(pull(last.clientX, across.left, across.right));
  // A card that was only picked up near an edge is not being taken there.
  turnColumns((last.clientX - start.clientX) * side > SLACK ? side : 0);
  body.scrollTop += pull(last.clientY, down.top, down.bottom);
  follow();
  requestAnimationFrame(scrollNearEdges);
}

function startDrag() {
  if (!press || press.ghost) return;
  const [box, ghost] = [press.card.getBoundingClientRect(), document.createElement("div")];
  ghost.append(...[...press.card.children].map((part) => part.cloneNode(true)));
  Object.assign(ghost, { className: "card ghost", inert: true });
  ghost.dataset.priority = press.card.dataset.priority;
  Object.assign(ghost.style, { left: `${box.left}px`, top: `${box.top}px`, width: `${box.width}px` });
  document.body.append(ghost);
  press.ghost = ghost;
  board.classList.add("dragging");
  // The card itself would lose the pointer each time it moves, and would take the drop for a click.
  board.setPointerCapture(press.start.pointerId);
  lift(press.card);
  requestAnimationFrame(scrollNearEdges);
}

board.addEventListener("pointerdown", (event) => {
  const card = around(event, ".card");
  if (!card || event.button !== 0 || !event.isPrimary) return;
  if (lifted) release(false);
  const timer = event.pointerType === "mouse" ? 0 : setTimeout(startDrag, LONG_PRESS_MS);
  press = { card, start: event, last: event, timer };
});

document.addEventListener("pointermove", (event) => {
  if (press?.start.pointerId !== event.pointerId) return;
  const { start } = press;
  press.last = event;
  if (!press.ghost && Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > SLACK) {
    // A finger that moves at once is scrolling, unless it holds the grip.
    if (event.pointerType === "mouse" || around(start, ".grip")) startDrag();
    else release(false);
  }
  follow();
});

document.addEventListener("pointerup", (event) => press?.start.pointerId === event.pointerId && release(true));
document.addEventListener("pointercancel", () => press && release(false));
board.addEventListener("touchmove", (event) => press?.ghost && event.preventDefault(), { passive: false });
board.addEventListener("contextmenu", (event) => (press?.ghost ? event.preventDefault() : press && release(false)));
board.addEventListener("focusout", () => lifted && !press && !shifting && setTimeout(cancelIfLeft));
document.addEventListener("keydown", (event) => event.key === "Escape" && isHeld() && release(false));

function cancelIfLeft() {
  if (lifted && !press && !lifted.card.contains(document.activeElement)) release(false);
}

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Moves the card if it is picked up, and otherwise the focus.
 * @param {HTMLElement} card
 * @param {[number, number]} step
 */
function walk(card, [across, down]) {
  const columns = all(".column").filter((column) => lifted || column.querySelector(".card"));
  const column = columns[columns.indexOf(columnOf(card)) + across];
  const row = all(".card", columnOf(card)).indexOf(card) + down;
  if (!column || row < 0) return;
  const cards = all(".card", column);
  if (!lifted) return focusCard(cards[Math.min(row, cards.length - 1)]);
  put(card, column.querySelector(".cards"), cards.filter((other) => other !== card)[row] ?? null);
  announce(card, "");
}

board.addEventListener("keydown", (event) => {
  const [card, step] = [around(event, ".card-title")?.parentElement, ARROWS[event.key]];
  if (!card || press || event.altKey || event.metaKey) return;
  if (step) walk(card, step);
  else if (lifted && (event.key === " " || event.key === "Enter")) release(true);
  else if (event.key === " ") lift(card);
  else return;
  event.preventDefault();
});

// Firefox clicks a button when Space comes up.
board.addEventListener("keyup", (event) => event.key === " " && around(event, ".card-title") && event.preventDefault());

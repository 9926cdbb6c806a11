// Search as you type.

import { all, around, one, parse, shortcut, toast } from "/theme/theme.js";
import { ask, filledIn, messageOf, oneAtATime, remember } from "./server.js";

/** After this long without a keystroke, the search counts as meant, and goes on the record. */
const PAUSE_MS = 2500;

const form = one("#search", HTMLFormElement);
const field = one("[name=q]", HTMLInputElement, form);
const results = one("#results", HTMLElement);
let recorded = String(filledIn(form));
let pause = 0;

const show = oneAtATime(async () => {
  try {
    const html = await ask(`/results?typing=true&${remember(form)}`);
    const focused = all(".hit").findIndex((hit) => hit === document.activeElement);
    results.replaceChildren(...parse(html).body.children);
    all(".hit")[focused]?.focus();
    one("#announcement", HTMLElement).textContent = one("#count", HTMLElement).textContent;
  } catch (failure) {
    toast(messageOf(failure));
  }
});

function record() {
  const query = String(filledIn(form));
  if (query === recorded || !field.value.trim()) return;
  recorded = query;
  fetch(`/results?${query}`, { keepalive: true }).catch(() => (recorded = ""));
}

form.addEventListener("input", () => {
  show();
  clearTimeout(pause);
  pause = setTimeout(record, PAUSE_MS);
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  record();
  show();
});

document.addEventListener("uploaded", show);
results.addEventListener("click", (event) => around(event, ".hit") && record());

document.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const stops = [field, ...all(".hit")];
  const at = stops.findIndex((stop) => stop === event.target);
  if (step && at >= 0) {
    event.preventDefault();
    stops[at + step]?.focus();
  }
});

// On a phone, the keyboard would cover the list. After "Show more", the focus is on the first that was added.
if (matchMedia("(hover: hover)").matches && !location.hash) field.focus({ preventScroll: true });

shortcut("/", () => {
  field.focus();
  field.select();
});

// What was typed and is not saved yet. It stays in this browser until it is saved or discarded, or its person signs out.

import { person } from "./server.js";

const PREFIX = `draft ${person} `;
/** A long note is not stored again at each key. */
const PAUSE_MS = 300;

/** @type {Map<string, any>} Those that are not stored yet, or for which the browser has no room. */
const unstored = new Map();
let timer = 0;

/** `null` where the browser allows none. */
function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}

function store() {
  for (const [name, draft] of unstored) {
    try {
      localStorage.setItem(PREFIX + name, JSON.stringify(draft));
      unstored.delete(name);
    } catch {
      // Leaving the page now asks first.
    }
  }
}

/**
 * @param {string} name
 * @param {object} draft
 */
export function keep(name, draft) {
  unstored.set(name, draft);
  clearTimeout(timer);
  timer = setTimeout(store, PAUSE_MS);
}

/** @param {string} name */
export const read = (name) => unstored.get(name) ?? JSON.parse(storage()?.getItem(PREFIX + name) ?? "null");

/** @param {string} name */
export function drop(name) {
  unstored.delete(name);
  storage()?.removeItem(PREFIX + name);
}

export function names() {
  const stored = Object.keys(storage() ?? {}).filter((key) => key.startsWith(PREFIX));
  return [...new Set([...stored.map((key) => key.slice(PREFIX.length)), ...unstored.keys()])].sort();
}

// A phone closes a page that is out of view without a word.
document.addEventListener("visibilitychange", store);
window.addEventListener("beforeunload", (event) => {
  store();
  if (unstored.size) event.preventDefault();
});

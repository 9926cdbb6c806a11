// What was typed and is not saved yet. It stays in this browser until it is saved or discarded, or its person signs out.
//
// Each page stores its drafts under an id of its own, so that two tabs never overwrite each other's. It takes over those
// of the pages that have closed.

import { person } from "./server.js";

const PAGE = crypto.randomUUID();
const PREFIX = `draft ${person} `;
/** A long note is not stored again at each key. */
const PAUSE_MS = 300;

/** @type {Map<string, any>} Those that are not stored yet, or for which the browser has no room. */
const unstored = new Map();
let timer = 0;

/** Neither, where the browser allows none. */
function storages() {
  try {
    return [localStorage, sessionStorage];
  } catch {
    return [];
  }
}

const [storage, tab] = storages();

/** @type {string[]} The keys of the drafts whose pages had closed when this one opened. */
let orphans = [];

/** A page holds a lock for as long as it is open. The one before it in this tab may not have let go yet. */
async function findOrphans() {
  const previous = tab?.getItem("page");
  tab?.setItem("page", PAGE);
  navigator.locks.request(PAGE, () => new Promise(() => {})).catch(() => {});
  const { held } = await navigator.locks.query().catch(() => ({ held: [] }));
  const open = (held ?? []).map(({ name }) => name).filter((page) => page !== previous);
  orphans = storedKeys().filter((key) => !open.some((page) => key.startsWith(PREFIX + page)));
}

/** Until then, only this page's own drafts are read. */
export const ready = findOrphans();

function storedKeys() {
  return Object.keys(storage ?? {}).filter((key) => key.startsWith(PREFIX));
}

/** @param {string} name */
const keyOf = (name) => PREFIX + PAGE + name;

/** @param {string} key */
const nameIn = (key) => key.slice(PREFIX.length + PAGE.length);

const withinReach = () => storedKeys().filter((key) => key.startsWith(PREFIX + PAGE) || orphans.includes(key));

function store() {
  for (const [name, draft] of unstored) {
    try {
      localStorage.setItem(keyOf(name), JSON.stringify(draft));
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

/**
 * This page's own, or else that of a closed page, which becomes its own.
 * @param {string} name
 */
export function read(name) {
  const own = unstored.get(name) ?? JSON.parse(storage?.getItem(keyOf(name)) ?? "null");
  const orphan = !own && withinReach().find((key) => nameIn(key) === name);
  if (!orphan) return own;
  const draft = JSON.parse(storage.getItem(orphan) ?? "null");
  storage.removeItem(orphan);
  unstored.set(name, draft);
  store();
  return draft;
}

/** @param {string} name */
export function drop(name) {
  unstored.delete(name);
  storage?.removeItem(keyOf(name));
}

export const names = () => [...new Set([...withinReach().map(nameIn), ...unstored.keys()])].sort();

/** These two take in those of other open pages. */
export const areAny = () => unstored.size + storedKeys().length > 0;

export function dropAll() {
  unstored.clear();
  storedKeys().forEach((key) => storage.removeItem(key));
}

// A phone closes a page that is out of view without a word.
document.addEventListener("visibilitychange", store);
window.addEventListener("beforeunload", (event) => {
  store();
  if (unstored.size) event.preventDefault();
});

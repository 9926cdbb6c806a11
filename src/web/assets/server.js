// Requests that a page makes by itself.

import { unreachable } from "/theme/theme.js";

/**
 * Gives the reply's text, or fails with a message for the reader. With `form`, it is a POST.
 * @param {string} url
 * @param {URLSearchParams} [form]
 * @returns {Promise<string>}
 */
export async function ask(url, form) {
  const request = { method: form ? "POST" : "GET", body: form, headers: { "x-requested-with": "fetch" } };
  const response = await fetch(url, { ...request, signal: AbortSignal.timeout(20_000) }).catch(() => {
    throw new Error(unreachable());
  });
  if (response.status === 401) {
    location.assign(`/login?${new URLSearchParams({ next: location.pathname + location.search })}`);
  }
  const text = await response.text();
  if (!response.ok) throw new Error(text || unreachable());
  return text;
}

/** @param {unknown} failure */
export const messageOf = (failure) => (failure instanceof Error ? failure.message : String(failure));

/** @param {HTMLFormElement} form */
export const fieldsOf = (form) => new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));

/**
 * The form's filled fields, which are also put in the address bar for a reload or a way back.
 * @param {HTMLFormElement} form
 */
export function remember(form) {
  const query = new URLSearchParams([...fieldsOf(form)].filter(([, value]) => value));
  const search = query.size ? `?${query}` : "";
  if (search !== location.search) history.replaceState(null, "", location.pathname + search);
  return query;
}

/**
 * Wraps `work` so that it never overlaps itself: calls that come meanwhile make it run once more.
 * @param {() => Promise<void>} work
 */
export function oneAtATime(work) {
  let [running, wanted] = [false, false];
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}

// Requests that a page makes by itself.

import { element, one, t, unreachable } from "/theme/theme.js";

/** How long a reply is waited for, and how much longer for each character sent. */
const [PATIENCE_MS, MS_PER_CHARACTER] = [20_000, 0.02];

const signOut = one("#sign-out", HTMLFormElement);
const token = one("[name=token]", HTMLInputElement, signOut);
export const person = signOut.dataset.person;

/** Its message is for the reader. */
class Failure extends Error {
  /**
   * @param {string} message
   * @param {Reply} [reply] unless none came
   */
  constructor(message, reply) {
    super(message);
    this.reply = reply;
  }
}

/** @typedef {{status: number, text: string, isHtml: boolean, location: string | null}} Reply */

const signInPage = () => `/login?${new URLSearchParams({ next: location.pathname + location.search })}`;

/**
 * @param {string} url
 * @param {URLSearchParams | Blob} [body]
 * @returns {Promise<Reply>}
 */
async function exchange(url, body) {
  const headers = { "x-requested-with": "fetch", "x-token": token.value };
  const signal = body instanceof Blob ? null : AbortSignal.timeout(Math.ceil(PATIENCE_MS + String(body).length * MS_PER_CHARACTER));
  try {
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, signal });
    const isHtml = Boolean(response.headers.get("content-type")?.startsWith("text/html"));
    return { status: response.status, text: await response.text(), isHtml, location: response.headers.get("location") };
  } catch {
    throw new Failure(unreachable());
  }
}

/** Whether the same person has signed in again in another tab, in which case this page takes that session's token. */
async function renewToken() {
  const reply = await exchange("/session");
  const session = reply.status === 200 ? JSON.parse(reply.text) : {};
  if (session.person !== person || session.token === token.value) return false;
  token.value = session.token;
  return true;
}

/**
 * With a body, it is a POST.
 * @param {string} url
 * @param {URLSearchParams | Blob} [body]
 */
export async function send(url, body) {
  let reply = await exchange(url, body);
  if (reply.status === 403 && (await renewToken())) reply = await exchange(url, body);
  if (reply.status === 401) {
    const isWriting = document.querySelector("dialog[open] form, main > form");
    if (!body && !isWriting) location.assign(signInPage());
    throw new Failure(t("You are signed out. What you typed is kept.", "Votre session a pris fin. Ce que vous avez saisi est gardé."), reply);
  }
  // A proxy in front of a server that is down answers in its place.
  if (reply.status >= 400) throw new Failure(reply.isHtml || !reply.text ? unreachable() : reply.text, reply);
  return reply;
}

/**
 * Gives the reply's text.
 * @param {string} url
 * @param {URLSearchParams | Blob} [body]
 */
export const ask = async (url, body) => (await send(url, body)).text;

/** @param {unknown} failure */
export const messageOf = (failure) => (failure instanceof Error ? failure.message : String(failure));

/** @param {unknown} failure */
export const replyOf = (failure) => (failure instanceof Failure ? failure.reply : undefined);

/**
 * Its message, with the way back in if the session has ended.
 * @param {unknown} failure
 */
export function explain(failure) {
  const link = element("a", { href: signInPage() }, t("Sign in again", "Se reconnecter"));
  return element("span", {}, messageOf(failure), ...(replyOf(failure)?.status === 401 ? [" ", link] : []));
}

/** @param {HTMLFormElement} form */
export const fieldsOf = (form) => new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));

/** @param {HTMLFormElement} form */
export const filledIn = (form) => new URLSearchParams([...fieldsOf(form)].filter(([, value]) => value));

/**
 * The form's filled fields, which are also put in the address bar for a reload or a way back.
 * @param {HTMLFormElement} form
 */
export function remember(form) {
  const query = filledIn(form);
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

/** Wraps requests so that they reach the server in the order in which they were made. */
export function inOrder() {
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  /** @type {<T>(request: () => Promise<T>) => Promise<T>} */
  const queue = (request) => {
    const outcome = last.then(request, request);
    last = outcome;
    return outcome;
  };
  return queue;
}

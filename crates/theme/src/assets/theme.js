// What every page does: the manual, dialogs, copying, local times and toasts.

const language = document.documentElement.lang;

/**
 * Translates.
 * @param {string} english
 * @param {string} french
 */
export const t = (english, french) => (language === "fr" ? french : english);

/**
 * An element that the template always holds.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @param {ParentNode} within
 * @returns {T}
 */
export function one(selector, kind, within = document) {
  const found = within.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`the page lacks ${selector}`);
  return found;
}

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
export const all = (selector, within = document) =>
  [...within.querySelectorAll(selector)].filter((found) => found instanceof HTMLElement);

/**
 * The nearest such element around the target of an event.
 * @param {Event} event
 * @param {string} selector
 */
export function around(event, selector) {
  const found = event.target instanceof Element ? event.target.closest(selector) : null;
  return found instanceof HTMLElement ? found : null;
}

/**
 * Makes a key do something, unless it is being typed into a field or a dialog is open.
 * @param {string} key
 * @param {() => void} action
 */
export function shortcut(key, action) {
  document.addEventListener("keydown", (event) => {
    const busy = around(event, "input, textarea, select, dialog[open]");
    if (event.key !== key || event.ctrlKey || event.metaKey || busy) return;
    event.preventDefault();
    action();
  });
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const toasts = one("#toasts", HTMLElement);

/** What lies outside an open dialog can be neither read nor pressed. */
function keepToastsInReach() {
  const top = document.querySelector("dialog[open]") ?? document.body;
  if (toasts.parentElement !== top) top.append(toasts);
}

/**
 * @param {string} message
 * @param {{label: string, run: () => void}} [action]
 */
export function toast(message, action) {
  const box = element("div", { className: "toast" }, element("span", {}, message));
  if (action) {
    const onclick = () => {
      box.remove();
      action.run();
    };
    box.append(element("button", { type: "button", onclick }, action.label));
  }
  all(".toast").slice(0, -2).forEach((old) => old.remove());
  keepToastsInReach();
  toasts.append(box);
  setTimeout(() => box.remove(), action ? 12_000 : 5000);
}

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60]];
const locale = navigator.languages.find((tag) => tag.startsWith(language)) ?? language;
const relative = new Intl.RelativeTimeFormat(locale, { numeric: "auto" });
const date = new Intl.DateTimeFormat(locale, { dateStyle: "medium" });
const dateAndTime = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short" });

/**
 * Writes each moment in the reader's time zone, and each day in their language.
 * @param {ParentNode} within
 */
function localize(within) {
  for (const time of within.querySelectorAll("time")) {
    const isDay = !time.dateTime.includes("T");
    const moment = new Date(isDay ? `${time.dateTime}T23:59:59` : time.dateTime);
    if (Number.isNaN(moment.getTime())) continue;
    const seconds = (moment.getTime() - Date.now()) / 1000;
    const unit = UNITS.find(([, length]) => Math.abs(seconds) >= length);
    time.classList.toggle("past", seconds < 0);
    if (!isDay) time.title = dateAndTime.format(moment);
    const ago = unit ? relative.format(Math.round(seconds / unit[1]), unit[0]) : t("just now", "à l’instant");
    const text = isDay || Math.abs(seconds) > 7 * 86_400 ? date.format(moment) : ago;
    if (time.textContent !== text) time.textContent = text;
  }
}

/** Days end on the minute, and what is overdue must follow. */
function followTheClock() {
  localize(document);
  setTimeout(followTheClock, 60_000 - (Date.now() % 60_000));
}

/**
 * The policy forbids inline styles, which formulas need for their tables and colours.
 * @param {ParentNode} within
 */
export function styleFormulas(within) {
  for (const part of within.querySelectorAll("math [data-style]")) {
    if (part instanceof MathMLElement || part instanceof HTMLElement) part.style.cssText = part.dataset.style ?? "";
  }
}

/** @param {string} html as this server drew it */
export function parse(html) {
  const parsed = new DOMParser().parseFromString(html, "text/html");
  localize(parsed);
  return parsed;
}

export const unreachable = () => t("The server does not answer.", "Le serveur ne répond pas.");

/** @param {string} address */
async function openManual(address) {
  const [dialog, url] = [one("#manual", HTMLDialogElement), new URL(address)];
  try {
    const page = one(".manual", HTMLElement, parse(await (await fetch(url)).text()));
    one("#manual-page", HTMLElement).replaceChildren(page);
  } catch {
    return toast(unreachable());
  }
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  all("[id]", dialog).find((heading) => `#${heading.id}` === url.hash)?.scrollIntoView();
}

/**
 * Where the clipboard is out of reach, the text is left selected.
 * @param {HTMLElement} source
 */
async function copy(source) {
  try {
    await navigator.clipboard.writeText(source.textContent ?? "");
    toast(t("Copied", "Copié"));
  } catch {
    getSelection()?.selectAllChildren(source);
  }
}

document.addEventListener("click", (event) => {
  const link = around(event, "#help, #manual a[href^='/manual/']");
  if (link instanceof HTMLAnchorElement && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    openManual(link.href);
  }
  const opens = around(event, "[data-open]")?.dataset.open;
  if (opens) one(`#${opens}`, HTMLDialogElement).showModal();
  around(event, "[data-close]")?.closest("dialog")?.close();
  if (event.target instanceof HTMLDialogElement && event.target.id === "manual") event.target.close();
  const source = around(event, "[data-copy]")?.parentElement?.querySelector("code");
  if (source) copy(source);
});

document.addEventListener("submit", (event) => {
  const question = around(event, "form")?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("close", keepToastsInReach, true);

const showHelp = () => openManual(one("#help", HTMLAnchorElement).href);
shortcut("?", showHelp);

// These fields have the focus from the start, and nothing that belongs in them starts with a question mark.
document.addEventListener("keydown", (event) => {
  const field = around(event, "[data-opens-manual]");
  if (event.key !== "?" || !(field instanceof HTMLInputElement) || field.value) return;
  event.preventDefault();
  showHelp();
});

document.addEventListener("visibilitychange", () => localize(document));
followTheClock();
styleFormulas(document);

// Sends forms without leaving the page, so that a failure loses nothing. One with `data-draft` also outlasts the page.

import { all, around, element, one, parse, t } from "/theme/theme.js";
import * as drafts from "./drafts.js";
import { explain, fieldsOf, replyOf, send } from "./server.js";

/** Kept with a draft: which text it changes, and the nonce by which sending it again does nothing twice. */
const HIDDEN_IN_DRAFTS = ["version", "once"];

const forms = () => [...document.forms].filter((form) => form.method === "post");

/** @param {HTMLFormElement} form */
const fieldsIn = (form) =>
  [...form.elements].filter((field) => field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement || field instanceof HTMLSelectElement);

/** @param {HTMLFormElement} form */
const typedIn = (form) => fieldsIn(form).filter((field) => field.name && field.type !== "hidden");

/** @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} field */
function asDrawn(field) {
  if (!(field instanceof HTMLSelectElement)) return field.defaultValue;
  return ([...field.options].find((option) => option.defaultSelected) ?? field.options[0]).value;
}

/**
 * The folder that a text is to go to is no text to keep.
 * @param {HTMLFormElement} form
 */
const isUnsaved = (form) => "unsaved" in form.dataset || typedIn(form).some((field) => field.name !== "folder" && field.value !== asDrawn(field));

/** @param {HTMLFormElement} form */
const openerOf = (form) => document.querySelector(`[data-open="${form.closest("dialog")?.id}"]`);

/**
 * Says something at the top of a form, in place of what was said of the same kind.
 * @param {HTMLFormElement} form
 * @param {"failure" | "draft"} kind
 * @param {(Node | string)[]} words none to say nothing
 */
export function notify(form, kind, ...words) {
  form.querySelector(`[data-${kind}]`)?.remove();
  if (!words.length) return;
  const notice = element("p", kind === "failure" ? { className: "notice bad", role: "alert" } : { className: "notice warn" }, ...words);
  notice.dataset[kind] = "";
  const [place, title] = [form.querySelector("[data-notices]"), form.querySelector("h2")];
  if (place) place.append(notice);
  else if (title) title.after(notice);
  else form.prepend(notice);
  notice.scrollIntoView({ block: "nearest" });
}

/** @param {HTMLFormElement} form */
function keepDraft(form) {
  const name = form.dataset.draft;
  if (!name) return;
  const kept = [...typedIn(form), ...fieldsIn(form).filter((field) => HIDDEN_IN_DRAFTS.includes(field.name))];
  if (isUnsaved(form)) drafts.keep(name, Object.fromEntries(kept.map((field) => [field.name, field.value])));
  else drafts.drop(name);
  const opener = openerOf(form);
  opener?.querySelector(".badge")?.remove();
  if (isUnsaved(form)) opener?.append(element("span", { className: "badge warn" }, t("Unsaved", "Non enregistré")));
}

/** @param {HTMLFormElement} form */
function discard(form) {
  delete form.dataset.unsaved;
  form.reset();
  keepDraft(form);
  notify(form, "draft");
  notify(form, "failure");
}

/** @param {HTMLFormElement} form */
function restoreDraft(form) {
  const draft = form.dataset.draft && !isUnsaved(form) && drafts.read(form.dataset.draft);
  if (!draft || typedIn(form).every((field) => field.value === draft[field.name])) return;
  for (const field of fieldsIn(form)) field.value = draft[field.name] ?? field.value;
  const onclick = () => {
    discard(form);
    location.reload();
  };
  const button = element("button", { type: "button", className: "button small push", onclick }, t("Discard", "Abandonner"));
  notify(form, "draft", t("This is what you typed earlier. It is not saved.", "Voici ce que vous aviez saisi. Ce n’est pas enregistré."), button);
}

function prepare() {
  forms().forEach(restoreDraft);
  forms().forEach(keepDraft);
}

/**
 * Shows the page that a form was answered with. What is being typed into any other form stays.
 * @param {string} html
 * @param {HTMLFormElement} sent
 */
function show(html, sent) {
  const fresh = one("main", HTMLElement, parse(html));
  const open = all("main dialog[open]").find((dialog) => !dialog.contains(sent))?.id;
  const focused = document.activeElement;
  for (const form of forms().filter((form) => form.id && form !== sent && isUnsaved(form))) {
    fresh.querySelector(`#${form.id}`)?.replaceWith(form);
  }
  one("main", HTMLElement).replaceChildren(...fresh.childNodes);
  prepare();
  const dialog = document.getElementById(open ?? "");
  if (dialog instanceof HTMLDialogElement) dialog.showModal();
  const outcome = all("main :is(.secret, [role=alert], [role=status])")[0];
  if (focused instanceof HTMLElement && focused.isConnected && focused !== document.body) focused.focus();
  else if (outcome) Object.assign(outcome, { tabIndex: -1 }).focus();
  document.dispatchEvent(new Event("redrawn"));
}

/**
 * While a form is on its way it takes no typing, which the reply would take away.
 * @param {HTMLFormElement} form
 * @param {boolean} isBusy
 */
export function setBusy(form, isBusy) {
  form.ariaBusy = String(isBusy);
  for (const field of typedIn(form)) field.toggleAttribute("readonly", isBusy);
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function submit(form, button) {
  const fields = fieldsOf(form);
  if (button instanceof HTMLButtonElement && button.name) fields.set(button.name, button.value);
  setBusy(form, true);
  notify(form, "failure");
  try {
    const reply = await send(form.getAttribute("action") ?? "", fields);
    if (form.dataset.draft) drafts.drop(form.dataset.draft);
    if (reply.location) return location.assign(reply.location);
    show(reply.text, form);
  } catch (failure) {
    const reply = replyOf(failure);
    // The editor comes back with both texts.
    if (reply?.isHtml && reply.status === 409) show(reply.text, form);
    else notify(form, "failure", explain(failure));
  }
  setBusy(form, false);
}

/** Nothing that was typed stays behind in a browser that may be shared. */
function mayLeave() {
  const question = t("Some of what you typed is not saved. Sign out and discard it?", "Une partie de ce que vous avez saisi n’est pas enregistrée. Vous déconnecter et l’abandonner ?");
  if (drafts.areAny() && !confirm(question)) return false;
  drafts.dropAll();
  return true;
}

// On the window, so that a page's own script and a question come first.
window.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || !(form instanceof HTMLFormElement) || form.method !== "post") return;
  event.preventDefault();
  if (form.ariaBusy !== "true" && (form.id !== "sign-out" || mayLeave())) submit(form, event.submitter);
});

document.addEventListener("input", (event) => {
  const form = around(event, "form");
  if (form instanceof HTMLFormElement) keepDraft(form);
});

document.addEventListener("click", (event) => {
  const form = around(event, "[data-discard]")?.closest("form");
  if (!form) return;
  const isWanted = form.closest("dialog") || !isUnsaved(form) || confirm(t("Discard what you typed?", "Abandonner ce que vous avez saisi ?"));
  if (isWanted) discard(form);
  else event.preventDefault();
});

// A page that the browser kept whole would come back with its forms still on their way.
window.addEventListener("pageshow", (event) => event.persisted && location.reload());
await drafts.ready;
prepare();

/** The path of the note that is edited at this address, or the folder of a new one. @param {string} address */
function noteAt(address) {
  const { pathname, searchParams } = new URL(address, location.href);
  if (pathname.startsWith("/write/")) return decodeURIComponent(pathname.slice("/write/".length));
  const folder = searchParams.get("folder");
  const kind = pathname === "/add" ? t("a quick note", "une note rapide") : t("a new note", "une nouvelle note");
  return folder ? `${kind} (${folder})` : kind;
}

// A note's draft is named by the address of its editor.
for (const list of all("#unsaved-notes")) {
  const addresses = drafts.names().filter((name) => name.startsWith("/") && name !== list.closest("form")?.dataset.draft);
  const item = (/** @type {string} */ href) => element("li", {}, t("Not saved: ", "Non enregistré : "), element("a", { href }, noteAt(href)));
  Object.assign(list, { hidden: !addresses.length }).append(...addresses.map(item));
}

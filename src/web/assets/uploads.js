// Uploads the files that are chosen, dropped on a page, or pasted into a note.

import { all, around, element, one, parse, t } from "/theme/theme.js";
import { ask, explain, inOrder } from "./server.js";

/** @typedef {{file: File, name: string}} Named */

const queue = inOrder();
const rows = element("ul", { className: "rows", ariaLive: "polite" });
const dismiss = element("button", { className: "button small quiet", onclick: () => panel.remove() }, t("Close", "Fermer"));
const title = t("Uploads", "Envois");
const panel = element("section", { id: "uploads", className: "panel", ariaLabel: title }, element("header", {}, element("h2", {}, title), dismiss), rows);
let unfinished = 0;

/** The folder that the page is about; empty for the inbox. */
function folderHere() {
  const [note, typed] = [all("[data-path]")[0]?.dataset.path, document.querySelector("main > form [name=folder]")];
  if (note) return note.split("/").slice(0, -1).join("/");
  return typed instanceof HTMLInputElement ? typed.value : (all("[data-drop-folder]")[0]?.dataset.dropFolder ?? "");
}

/**
 * The same bytes are never added twice, so trying again is safe.
 * @param {Named} named
 * @param {HTMLElement} row
 */
async function upload({ file, name }, row = rows.appendChild(element("li"))) {
  const address = `/add/file?${new URLSearchParams({ name, folder: folderHere() })}`;
  const say = (/** @type {Node} */ state) => row.replaceChildren(element("div", { className: "grow" }, element("strong", {}, name), state));
  say(element("progress", { ariaLabel: t("Sending", "Envoi en cours") }));
  if (!panel.isConnected) document.body.append(panel);
  unfinished += 1;
  try {
    const added = one("li", HTMLElement, parse(await queue(() => ask(address).then(() => ask(address, file)))));
    row.replaceWith(added);
    document.dispatchEvent(new CustomEvent("uploaded", { detail: added.dataset.embed }));
  } catch (failure) {
    say(element("p", { className: "failure small", role: "alert" }, explain(failure)));
    row.append(element("button", { className: "button small", onclick: () => upload({ file, name }, row) }, t("Try again", "Réessayer")));
    document.body.append(panel);
  }
  unfinished -= 1;
}

/** @param {Iterable<File>} files */
export const uploadAll = (files) => [...files].forEach((file) => upload({ file, name: file.name }));

/**
 * A folder keeps its shape, without its hidden files.
 * @param {FileSystemEntry} entry
 */
function uploadEntry(entry) {
  if (entry.isFile) return /** @type {FileSystemFileEntry} */ (entry).file((file) => upload({ file, name: entry.fullPath.slice(1) }));
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const readMore = () =>
    reader.readEntries((entries) => {
      entries.filter(({ name }) => !name.startsWith(".")).forEach(uploadEntry);
      if (entries.length) readMore();
    });
  readMore();
}

/** @param {DragEvent} event */
const bringsFiles = (event) => event.dataTransfer?.types.includes("Files");

document.addEventListener("change", (event) => {
  const picker = around(event, "input[type=file]");
  if (!(picker instanceof HTMLInputElement)) return;
  uploadAll(picker.files ?? []);
  picker.value = "";
});

document.addEventListener("dragover", (event) => {
  if (!bringsFiles(event)) return;
  event.preventDefault();
  const folder = folderHere();
  document.body.dataset.drop = folder ? `${t("Drop to add to", "Déposez pour ajouter à")} ${folder}` : t("Drop to add to your inbox", "Déposez pour ajouter à inbox");
});

document.addEventListener("dragleave", (event) => event.relatedTarget || delete document.body.dataset.drop);

document.addEventListener("drop", (event) => {
  delete document.body.dataset.drop;
  if (!bringsFiles(event)) return;
  event.preventDefault();
  for (const item of event.dataTransfer?.items ?? []) {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) uploadEntry(entry);
    else if (file) uploadAll([file]);
  }
});

window.addEventListener("beforeunload", (event) => unfinished && event.preventDefault());

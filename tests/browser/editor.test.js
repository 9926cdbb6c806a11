// Writing a note, and adding from a phone.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { PASSWORD, PHONE, Site, loseReply, loseRequest, signIn, until } from "./harness.js";

let site, page;

const text = (on = page) => on.getByRole("textbox", { name: "Text" });
const press = (name, on = page) => on.getByRole("button", { name, exact: true }).click();
const inbox = () => fs.readdirSync(path.join(site.corpus, "inbox")).sort();

before(async () => {
  site = await Site.open();
  page = await site.visit("/");
});
after(() => site.close());

async function drop(on, files) {
  const dataTransfer = await on.evaluateHandle((files) => {
    const transfer = new DataTransfer();
    for (const [name, content] of Object.entries(files)) transfer.items.add(new File([content], name));
    return transfer;
  }, files);
  for (const type of ["dragover", "drop"]) await on.dispatchEvent("main", type, { dataTransfer });
}

test("a note is written by keyboard alone, with links completed and a preview", async () => {
  await page.goto("/?folder=guides");
  await page.getByRole("link", { name: "New note" }).press("Enter");
  await page.waitForSelector("#show-preview");
  await page.keyboard.type("Point 12/03");
  for (const key of ["Tab", "Tab"]) await page.keyboard.press(key);
  await page.keyboard.type("==See== [[luci");
  await page.locator("[aria-selected=true]", { hasText: "Projet Lucie" }).waitFor();
  await page.keyboard.press("Enter");
  await page.locator("#preview mark").waitFor();
  await page.locator("#preview a[href='/read/clients/helvia-sante/projet-lucie.md']").waitFor();
  await page.keyboard.press("Control+s");
  await page.waitForURL("/read/guides/Point%2012-03.md");
  assert.equal(site.read("guides/Point 12-03.md"), "==See== [[projet-lucie]]");

  await page.goto("/write?folder=guides");
  assert.equal(await text().inputValue(), "");
  await page.getByLabel("Name").fill("Point 12-03");
  await text().fill("Another");
  await press("Save");
  await page.getByText("has a note of this name already").waitFor();
  assert.equal(await text().inputValue(), "Another");
  page.once("dialog", (question) => question.accept());
  await page.getByRole("link", { name: "Cancel" }).click();
  await page.waitForURL("/?folder=guides");
});

test("an edit leaves every other byte, and goes into the history", async () => {
  await site.write("memory/crlf.md", "\ufeff\r\n# Été\r\n\r\nOne\r\nTwo\n");
  await page.goto("/read/memory/crlf.md");
  await page.keyboard.press("e");
  await page.waitForSelector("#show-preview");
  await text().fill((await text().inputValue()).replace("One", "One\n</textarea> & more"));
  await press("Save");
  await page.waitForURL("/read/memory/crlf.md");
  assert.equal(site.read("memory/crlf.md"), "\ufeff\r\n# Été\r\n\r\nOne\r\n</textarea> & more\r\nTwo\n");
  const { revisions } = await site.call("note_history", { path: "memory/crlf.md" });
  assert.deepEqual(revisions.map(({ action, key }) => [action, key]), [["edited", "owner@example.org"], ["found", null]]);
});

test("when the note changed meanwhile, both texts are shown and neither is lost", async () => {
  const note = "memory/both.md";
  await site.write(note, "Rate: 700\n\nGone soon.\n\nEnd\n");
  await page.goto(`/write/${note}`);
  await text().fill("Rate: 850\n\nEnd\n");
  await site.call("write_note", { path: note, mode: "append", content: "Phone: 555" });
  await press("Save");
  await page.locator("#clash .added", { hasText: "Phone: 555" }).waitFor();
  assert.equal(await text().inputValue(), "Rate: 850\n\nEnd\n");
  await page.reload();
  await press("Save");
  await press("Keep both");
  await page.getByText("has the changes of both").waitFor();
  await press("Save");
  await page.waitForURL(`/read/${note}`);
  assert.equal(site.read(note), "Rate: 850\n\nEnd\n\nPhone: 555\n");

  await page.goto(`/write/${note}`);
  await text().fill("Mine");
  await site.write(note, "Saved in an editor");
  await press("Save");
  await press("Replace it with mine");
  await page.waitForURL(`/read/${note}`);
  assert.equal(site.read(note), "Mine");
  assert.match((await site.call("note_history", { path: note })).revisions[0].diff, /-Saved in an editor/);
});

test("a note that was moved meanwhile is saved at its new place, and a deleted one on a second word", async () => {
  await site.write("memory/here.md", "Text\n");
  await page.goto("/write/memory/here.md");
  await text().fill("Text, edited\n");
  await site.call("move_note", { path: "memory/here.md", to: "memory/there.md" });
  await page.goto("/add");
  await page.getByRole("link", { name: "memory/here.md", exact: true }).click();
  await page.getByText("what you typed earlier").waitFor();
  await press("Save");
  await page.waitForURL("/read/memory/there.md");

  await page.goto("/write/memory/there.md");
  await text().fill("Kept\n");
  await site.call("delete_note", { path: "memory/there.md" });
  await press("Save");
  await page.getByText("no longer there").waitFor();
  await press("Save");
  await page.waitForURL("/read/memory/there.md");
  assert.equal(site.read("memory/there.md"), "Kept\n");
});

test("a text outlasts a lost reply, a walk away and an ended sign-in, but not signing out", async () => {
  const note = "memory/long-lived.md";
  await site.write(note, "Old\n");
  await page.goto(`/write/${note}`);
  await text().fill("New\n");
  await page.goto(`/read/${note}`);
  await page.getByRole("link", { name: "Go on editing" }).click();
  await page.getByText("what you typed earlier").waitFor();
  site.endSessions();
  await press("Save");
  await page.getByRole("alert").getByRole("link", { name: "Sign in again" }).click();
  await signIn(page);
  await loseReply(page, "**/write/**");
  await press("Save");
  await page.getByRole("alert").getByText("does not answer").waitFor();
  await press("Save");
  await page.waitForURL(`/read/${note}`);
  assert.equal(site.read(note), "New\n");
  assert.equal((await site.call("note_history", { path: note })).revisions.length, 2);

  await page.goto(`/write/${note}`);
  await text().fill("A secret");
  page.once("dialog", (question) => question.accept());
  await press("Sign out");
  await page.waitForURL("/login");
  assert.equal(await page.evaluate(() => localStorage.length), 0);
  await signIn(page);
});

test("two tabs keep their own drafts, and a draft stays with its folder", async () => {
  await page.goto("/write?folder=guides");
  await text().fill("In the first tab");
  await page.reload();
  const tab = await page.context().newPage();
  await tab.goto("/write?folder=guides");
  await tab.waitForSelector("#show-preview");
  assert.equal(await text(tab).inputValue(), "");
  await tab.getByLabel("Name").fill("Second");
  await press("Save", tab);
  await tab.waitForURL(/read/);
  await tab.close();
  for (const [folder, kept] of [["veille", ""], ["guides", "In the first tab"]]) {
    await page.goto(`/write?folder=${folder}`);
    await page.waitForSelector("#show-preview");
    assert.equal(await text().inputValue(), kept);
  }
  await Promise.all([page.waitForEvent("load"), press("Discard")]);
});

test("a task is ticked in the reader, also after an agent wrote above it", async () => {
  const note = "memory/tasks.md";
  await site.write(note, "# Tasks\r\n\r\n- [ ] Call\r\n- [ ] Call\r\n> 1. [x] Pay\r\n- [ ] Last\r\n");
  await page.goto(`/read/${note}`);
  await page.getByRole("checkbox", { name: "Call" }).last().check();
  await until(() => site.read(note).includes("- [ ] Call\r\n- [x] Call"));
  await site.call("edit_note", { path: note, old: "# Tasks\n", new: "# Tasks\n\nNew line.\n" });
  await page.getByRole("checkbox", { name: "Pay" }).press("Space");
  await until(() => site.read(note).includes("> 1. [ ] Pay\r\n"));
  await page.getByRole("checkbox", { name: "Call" }).first().click();
  await page.getByText("this task has changed").waitFor();
  await loseRequest(page, "**/tick/**");
  await page.getByRole("checkbox", { name: "Last" }).click();
  await page.getByText("does not answer").waitFor();
  assert.deepEqual(await page.$$eval(".task", (boxes) => boxes.map((box) => box.checked)), [false, true, false, false]);
  assert.equal(site.read(note), "# Tasks\r\n\r\nNew line.\r\n\r\n- [ ] Call\r\n- [x] Call\r\n> 1. [ ] Pay\r\n- [ ] Last\r\n");
});

test("a phone adds a note, a photo or a file in two taps, and can install the pages", async () => {
  const phone = await site.visit("/", PHONE);
  await phone.getByRole("link", { name: "Add", exact: true }).tap();
  await phone.waitForURL("/add");
  await phone.keyboard.type("Rappeler l’agence: devis/TVA");
  await loseReply(phone, "**/add");
  await phone.getByRole("button", { name: "Save" }).tap();
  await phone.getByText("does not answer").waitFor();
  await phone.getByLabel("Quick note").fill("Rappeler l’agence: devis/TVA\nAvant midi");
  await phone.getByRole("button", { name: "Save" }).tap();
  await phone.waitForURL(/\/read\/inbox\//);
  assert.match(inbox().join(), /^\d{4}-\d\d-\d\d Rappeler l’agence devis TVA\.md$/);

  await phone.getByRole("link", { name: "Add", exact: true }).tap();
  await phone.waitForURL("/add");
  for (const [label, name] of [["Take a photo", "image.heic"], ["Choose files", "devis.txt"]]) {
    const [chooser] = await Promise.all([phone.waitForEvent("filechooser"), phone.getByText(label).tap()]);
    await chooser.setFiles({ name, mimeType: "application/octet-stream", buffer: Buffer.from("quetzal") });
    await phone.locator("#uploads li", { hasText: `inbox/${name}` }).waitFor();
  }
  assert.equal((await site.call("search_knowledge", { query: "quetzal" })).results[0].path, "inbox/devis.txt");

  const { errors, data } = await (await phone.context().newCDPSession(phone)).send("Page.getAppManifest");
  const manifest = JSON.parse(data);
  assert.deepEqual([errors, manifest.display], [[], "standalone"]);
  for (const { src } of manifest.icons) assert.ok((await fetch(site.url + src)).ok);
  await phone.close();
});

test("files are dropped into the open folder or into a note, and a failed one is tried again", async () => {
  await page.goto("/?folder=veille");
  await loseReply(page, "**/add/file*");
  await drop(page, { "a.txt": "first", ".env": "hidden" });
  await page.locator("#uploads li", { hasText: ".env" }).getByText("hidden files").waitFor();
  await page.locator("#uploads li", { hasText: "a.txt" }).getByRole("button", { name: "Try again" }).click();
  await page.getByText("It was there already").waitFor();
  await page.locator(".hit", { hasText: "veille/a.txt" }).waitFor();

  await site.write("memory/illustrated.md", "");
  await page.goto("/write/memory/illustrated.md");
  await drop(page, { "plan #1.svg": `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>` });
  await page.locator("#preview img[src='/image/memory/plan%20%231.svg']").waitFor();
  await press("Save");
  await page.waitForURL("/read/memory/illustrated.md");
});

test("a person with two folders must name one, and is offered nothing of the others", async () => {
  site.run(["user", "add", "two@example.org", "--password-stdin", "--folder", "veille", "--folder", "clients/helvia-sante"], PASSWORD);
  const member = await site.visit("/", { email: "two@example.org", locale: "fr-FR" });
  await drop(member, { "b.txt": "x" });
  await member.getByText("Vous avez plusieurs dossiers").waitFor();
  await member.goto("/write");
  await member.getByLabel("Dossier", { exact: true }).click();
  await member.getByRole("option").first().waitFor();
  assert.deepEqual(await member.getByRole("option").allTextContents(), ["veille", "clients/helvia-sante"]);
  await member.getByLabel("Dossier", { exact: true }).fill("guides");
  await member.getByLabel("Nom").fill("x");
  await press("Enregistrer", member);
  await member.getByText("ce chemin est hors de vos dossiers").waitFor();
  await member.close();
});

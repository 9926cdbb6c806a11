// Every form acts once, tells the truth, and keeps what was typed.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { OWNER, PASSWORD, Site, holdReply, loseReply, signIn } from "./harness.js";

let site, page;

const button = (name, on = page) => on.getByRole("button", { name, exact: true });
const keysCalled = (name) => JSON.parse(site.run(["key", "list", "--json"])).filter((key) => key.name === name).length;

before(async () => {
  site = await Site.open();
  page = await site.visit("/");
});
after(() => site.close());

async function typeKey(name, on = page) {
  await on.goto("/settings");
  await on.getByRole("button", { name: "New key" }).click();
  await on.locator("#new-key").getByLabel("Name").fill(name);
}

/** The second click comes once the server has acted on the first, and before its reply. */
async function clickTwice(on, target, pattern) {
  const { x, y } = await target.scrollIntoViewIfNeeded().then(() => target.boundingBox());
  const first = await holdReply(on, pattern);
  const mouse = await on.context().newCDPSession(on);
  // Playwright's own click waits for the page that it leads to.
  const clicked = target.click().catch(() => {});
  await first.arrived();
  for (const type of ["mousePressed", "mouseReleased"]) {
    mouse.send("Input.dispatchMouseEvent", { type, x: x + 9, y: y + 9, button: "left", clickCount: 2 }).catch(() => {});
  }
  first.deliver();
  await clicked;
}

for (const javaScriptEnabled of [true, false]) {
  test(`a double click acts once and says so, scripts ${javaScriptEnabled ? "on" : "off"}`, async () => {
    const email = `${javaScriptEnabled}@example.org`;
    const guest = await site.guest({ javaScriptEnabled });
    await guest.goto(site.run(["user", "invite", email]));
    for (const label of ["New password", "Once more"]) await guest.getByLabel(label).fill("a first password");
    await clickTwice(guest, button("Save and sign in", guest), "**/invite/*");
    await guest.getByRole("searchbox").waitFor();

    await guest.goto("/settings");
    await guest.getByLabel("Current password").fill("a first password");
    for (const label of ["New password", "Once more"]) await guest.getByLabel(label).fill(PASSWORD);
    await clickTwice(guest, button("Change password", guest), "**/settings/password");
    await guest.getByText("Your password is changed").waitFor();

    const note = `memory/${javaScriptEnabled}.md`;
    await site.call("write_note", { path: note, content: "One\n" });
    await site.call("edit_note", { path: note, old: "One", new: "Two" });
    await guest.goto(`/history/${note}`);
    await clickTwice(guest, button("Restore", guest), "**/history/**");
    await guest.locator("#text", { hasText: "One" }).waitFor();
    assert.equal((await site.call("note_history", { path: note })).revisions.length, 3);

    await site.call("delete_todo", { todoId: (await site.call("create_todo", { title: email })).id });
    const owner = await site.visit("/activity?tab=deleted", { javaScriptEnabled });
    await clickTwice(owner, button("Restore", owner), "**/restore");
    await owner.locator(".card", { hasText: email }).waitFor();
    await Promise.all([guest.close(), owner.close()]);
  });
}

test("a key and a link are not lost with their reply", async () => {
  await typeKey("tablet");
  await loseReply(page, "**/settings/keys");
  await button("Create key").click();
  await page.locator("#new-key").getByText("does not answer").waitFor();
  await button("Create key").dblclick();
  await site.call("list_topics", {}, await page.textContent("#key"));
  assert.equal(keysCalled("tablet"), 1);

  await button("Add a person").click();
  await page.locator("#new-person").getByLabel("Email").fill("new@example.org");
  await loseReply(page, "**/settings/people");
  await button("Add and get a link").click();
  await page.locator("#new-person").getByText("does not answer").waitFor();
  await page.reload();
  await page.getByRole("button", { name: "Add a person Unsaved" }).click();
  await button("Add and get a link").click();
  assert.ok((await fetch(await page.textContent("#invitation"))).ok);
});

test("a refused key stays as it was typed, and folders are picked from suggestions", async () => {
  await typeKey("laptop");
  const form = page.locator("#new-key");
  await form.getByLabel("Expires").selectOption("30d");
  await form.getByLabel("Limit to folders").pressSequentially("guides\nHELV");
  await page.getByRole("option", { name: "clients/helvia-sante" }).click();
  await button("Create key").click();
  await form.getByText("You have a key of this name already").waitFor();
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "New key" }).click();
  assert.equal(await form.getByLabel("Limit to folders").inputValue(), "guides\nclients/helvia-sante");
  assert.equal(await form.getByLabel("Expires").inputValue(), "30d");
  await form.getByRole("button", { name: "Cancel" }).click();
  await page.reload();
  await button("New key").waitFor();
});

test("a typed folder limit outlasts a new password link", async () => {
  site.run(["user", "add", "limited@example.org"]);
  await page.goto("/settings");
  const row = page.locator("#people > li", { hasText: "limited@example.org" });
  await row.getByRole("button", { name: "Manage" }).click();
  await row.getByLabel("Limit to folders").fill("veille");
  await row.getByRole("button", { name: "New password link" }).click();
  await page.waitForSelector("#invitation");
  await row.getByRole("button", { name: "Manage Unsaved" }).click();
  await row.getByRole("button", { name: "Save", exact: true }).click();
  await page.getByText("Their access is changed").waitFor();
  assert.match(site.run(["user", "list"]), /limited@example\.org.*veille/);
});

test("a form goes through after signing in again in another tab", async () => {
  await typeKey("desk");
  site.endSessions();
  await button("Create key").click();
  await page.getByText("You are signed out").waitFor();
  const tab = await page.context().newPage();
  await tab.goto("/login");
  await signIn(tab);
  await tab.close();
  await button("Create key").click();
  await page.waitForSelector("#key");
});

test("? opens the manual from the sign-in form, and stays a letter of a password", async () => {
  const guest = await site.guest();
  await guest.goto("/login");
  await guest.keyboard.press("?");
  await guest.locator("#manual #h-signing-in").waitFor();
  await guest.keyboard.press("Escape");
  await guest.keyboard.type(OWNER);
  for (const key of ["Tab", "?"]) await guest.keyboard.press(key);
  assert.deepEqual([await guest.inputValue("[name=email]"), await guest.inputValue("[name=password]")], [OWNER, "?"]);
  await guest.close();
});

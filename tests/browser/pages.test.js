import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { OWNER, PASSWORD, Site, until } from "./harness.js";

const PIXEL = Buffer.from("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==", "base64");
const RUN = "window.ran=1";
const NAME = `"><img src=x onerror=${RUN}>.md`;
const HOSTILE = `---
title: </title><script>${RUN}</script>
tags: ["<img src=x onerror=${RUN}>"]
"<i onmouseover=${RUN}>": "<script>${RUN}</script>"
---
# <svg onload=${RUN}> wolverine

<script>${RUN}</script>

> [!"onmouseover="${RUN}] $\\href{javascript:${RUN}}{\\text{<img src=x onerror=${RUN}>}}$
> - [ ] "><img src=x onerror=${RUN}> ==<b onmouseover=${RUN}>x</b>==

<iframe srcdoc="<script>parent.ran=1</script>"></iframe><style>body { display: none }</style>
<form action="/logout" method="post"><button>Press</button></form><meta http-equiv="refresh" content="0;url=/board">

Wolverine <img src="http://tracker.invalid/a.png" onerror="${RUN}"> <a href="javascript:${RUN}">one</a>
[two](javascript:${RUN}) [three](JaVa&#9;Script:${RUN}) <javascript:${RUN}> [four](data:text/html,x) [[javascript:${RUN}]]
![remote](http://tracker.invalid/b.png) ![relative](//tracker.invalid/c.png) ![own](/logout) ![" onerror="${RUN}](pixel.png) ![[drawing.svg]]
`;
const DRAWING = `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="${RUN}"><script>${RUN}</script></svg>`;

let site, page;

before(async () => {
  site = await Site.open({ [NAME]: HOSTILE, "files/pixel.png": PIXEL, "files/drawing.svg": DRAWING });
  page = await site.visit("/");
});
after(() => site.close());

test("a key is created, used and revoked", async () => {
  await page.getByRole("link", { name: "Settings" }).click();
  await page.getByRole("button", { name: "New key" }).click();
  const form = page.locator("#new-key");
  await form.getByLabel("Name").fill("tablet");
  await form.getByLabel("Scope").selectOption("read");
  await form.getByLabel("Limit to folders").fill("guides");
  await form.getByRole("button", { name: "Create key" }).click();
  const key = await page.textContent("#key");
  const command = `claude mcp add --transport http --scope user alexandria ${site.url}/mcp --header "Authorization: Bearer ${key}"`;
  await page.waitForURL("/settings");
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.click("#command + button");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), command);
  assert.equal((await site.call("list_topics", {}, key)).total_documents, 3);

  await page.reload();
  assert.ok(!(await page.content()).includes(key));
  assert.equal(await page.getByRole("alert").count(), 0);
  const row = page.locator("#keys li", { hasText: "tablet" });
  assert.match(await row.textContent(), /Last used just now/);
  page.once("dialog", (question) => question.accept());
  await row.getByRole("button", { name: "Revoke" }).click();
  await page.getByText("The key is revoked").waitFor();
  assert.equal((await site.post(key, "list_topics", {})).status, 401);
});

test("a person is added, chooses a password in French, sees their folder and signs out", async () => {
  await page.goto("/settings");
  await page.getByRole("button", { name: "Add a person" }).click();
  await page.locator("#new-person").getByLabel("Email").fill("new@example.org");
  await page.locator("#new-person").getByLabel("Limit to folders").fill("veille");
  await page.getByRole("button", { name: "Add and get a link" }).click();
  const guest = await site.guest({ locale: "fr-FR" });
  await guest.goto(await page.textContent("#invitation"));
  await guest.getByLabel("Nouveau mot de passe").fill(PASSWORD);
  await guest.getByLabel("Confirmation").fill(PASSWORD);
  await guest.keyboard.press("Enter");
  await guest.getByText("2 documents").waitFor();
  await guest.getByRole("button", { name: "Se déconnecter" }).click();
  await guest.getByRole("heading", { name: "Connexion" }).waitFor();
  await guest.goto("/board");
  assert.match(guest.url(), /login/);
});

test("search follows the typing, highlights, is recorded once, and opens at the passage", async () => {
  await page.goto("/");
  await page.keyboard.type("radiolo", { delay: 15 });
  await page.locator(".hit mark", { hasText: "radiologie" }).first().waitFor();
  await page.waitForURL("/?q=radiolo");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.waitForURL(/\/read\/clients\/helvia-sante\//);
  const searches = () => site.run(["activity", "--key", OWNER]).split("\n").filter((line) => / search /.test(line));
  await until(() => searches().length > 0);
  assert.equal(searches().length, 1);
  await page.goBack();
  await page.locator(".hit mark").first().waitFor();
  assert.equal(await page.getByRole("link", { name: "guides", exact: true }).count(), 0);
  await page.goto("/?q=radiolo&folder=guides");
  await page.getByText("Nothing found").waitFor();
});

test("the reader follows links and backlinks, and ? opens the manual at its section", async () => {
  await page.goto("/read/clients/helvia-sante/projet-lucie.md");
  await page.locator(".prose").getByRole("link", { name: "Audit RGPD" }).click();
  await page.getByRole("navigation", { name: "Linked from" }).getByRole("link", { name: "Projet Lucie" }).click();
  await page.getByRole("heading", { name: "Projet Lucie" }).waitFor();
  await page.waitForLoadState();
  await page.keyboard.press("?");
  const heading = await page.locator("#manual #h-reader").boundingBox();
  assert.ok(heading.y >= 0 && heading.y < 100);
  await page.keyboard.press("Escape");
  assert.ok(await page.locator("#manual").isHidden());
});

test("hostile notes, titles and names stay text, even without the content policy", async () => {
  await site.call("create_todo", { title: `<img src=x onerror=${RUN}>`, description: `</p><script>${RUN}</script>`, note: NAME });
  const bare = await site.visit("/", { bypassCSP: true });
  const foreign = [];
  await bare.route((url) => url.origin !== site.url, (route) => foreign.push(route.request().url()) && route.abort());
  const reader = `/read/${encodeURIComponent(NAME)}`;
  for (const address of ["/", "/?q=wolverine", `/?q=${encodeURIComponent(NAME)}`, "/board", "/activity", reader.replace("read", "history"), reader.replace("read", "write"), reader]) {
    await bare.goto(address);
    if (address.startsWith("/write")) await bare.waitForSelector("#preview .callout");
    assert.ok((await bare.innerText("main")).includes(RUN), address);
    assert.equal(await bare.locator("main :is(script, iframe, style, meta, [onerror], [onload], [onmouseover])").count(), 0, address);
    assert.equal(await bare.evaluate(() => window.ran), undefined, address);
  }
  assert.deepEqual(await bare.$$eval(".prose a[href]", (links) => links.map((link) => link.href)), ["http://tracker.invalid/b.png"]);
  await bare.waitForFunction(() => String([...document.querySelectorAll(".prose img")].map((image) => image.naturalWidth)) === "1,9");
  assert.deepEqual(foreign, []);

  await page.goto(reader);
  await page.goto("/image/files/drawing.svg");
  assert.equal(await page.evaluate(() => window.ran), undefined);
});

test("history shows a diff and restores a revision, of a deleted note too", async () => {
  const [note, onDisk] = ["memory/rates.md", () => fs.readFileSync(path.join(site.corpus, note), "utf8")];
  await site.call("write_note", { path: note, content: "Rate: 700\n" });
  await site.call("edit_note", { path: note, old: "700", new: "850" });
  await page.goto(`/read/${note}`);
  await page.getByRole("link", { name: "History" }).click();
  assert.equal(await page.textContent(".diff .removed"), "Rate: 700");
  await page.getByRole("button", { name: "Restore" }).click();
  await page.waitForURL(`/read/${note}`);
  assert.equal(onDisk(), "Rate: 700\n");

  await site.call("delete_note", { path: note });
  await page.getByRole("link", { name: "Activity" }).click();
  await page.getByRole("link", { name: "Deleted" }).click();
  await page.getByRole("link", { name: "Review" }).click();
  await page.locator(".revision", { hasText: "Edited" }).getByRole("button", { name: "Restore" }).click();
  await page.waitForURL(`/read/${note}`);
  assert.equal(onDisk(), "Rate: 850\n");
});

test("activity lists what found nothing, and status follows the folder by itself", async () => {
  await site.call("search_knowledge", { query: "xylophone" });
  await site.call("search_knowledge", { query: "budget" });
  await page.goto("/activity?tab=misses&key=laptop");
  assert.deepEqual(await page.locator(".events q").allTextContents(), ["xylophone"]);
  await page.goto("/system");
  fs.writeFileSync(path.join(site.corpus, "photo.md"), Buffer.alloc(500));
  await page.locator("li", { hasText: "photo.md" }).getByText("binary data").waitFor();
});

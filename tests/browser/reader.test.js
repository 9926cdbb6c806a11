// Reading a vault as it was meant, and finding one's way.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";
import { crawl } from "./crawl.js";
import { OWNER, PHONE, Site, isInView, until } from "./harness.js";

const numbered = (count, line) => Array.from({ length: count }, (_, number) => line(number)).join("");
const FILLER = numbered(1500, (number) => `Paragraph ${number} of a long note, which says nothing of note at some length.\n\n`);
const BLOCK = "5feb30e3-fedc-4c2a-aa03-b44020c21c68";
const RUN = "<script>window.ran=1</script>";
const PDF = "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R/OpenAction<</S/JavaScript/JS(app.alert(1))>>>>endobj\n";
const VAULT = {
  "vault/main.md": `---
up: "[[long#Far *away*]]"
see: [[other]]
topic: "#birds"
---
# Main

One $a*(b*c)$ ==line== %%private%%
and the next. [[long#^deep]], [[#^own]], [[#Main]].

$$\\begin{aligned} x &= 1 \\\\ y &= \\color{red} 2 \\end{aligned}$$

> [!warning]- Folded
> A hidden ocelot.

![[other#Part]] ![[other#^fact]] ![[main]] ![[nowhere]]

Own block. ^own
`,
  "vault/other.md": "Intro\n\n- A fact ^fact\n\n## Part\nEmbedded words, and [[#Rest]].\n\n## Rest\nNot embedded.\n",
  "vault/long.md": `Top heron. [[#^deep]]\n\n${FILLER}## Pause\n${FILLER}Far *away*\n---\n${FILLER.slice(0, 5000)}\n\nThe deep block. ^deep\n`,
  "vault/list.md": `# List\n${numbered(60, (number) => `- item ${number}\n`)}- the last ibis\n`,
  "vault/plain.txt": `${FILLER.slice(0, 9000)} a <b>lone</b> tapir\n`,
  "vault/pages/Graph.md": `type:: [[other]]\n\n- Source\n  id:: ${BLOCK}\n  collapsed:: true\n- See ((${BLOCK})) {{embed [[other]]}}\n- #+BEGIN_TIP\n  Tip\n  #+END_TIP\n`,
  "vault/report.pdf": PDF,
  "vault/page.html": `<h1>Saved page</h1>${RUN}`,
  "vault/titled.md": `# ${"A very long title ".repeat(8)}\n\n## Page 12\n\nA lone narwhal.\n`,
  "solar/one.md": "# Solar panels\nThe inverter and the photovoltaic panels on the barn roof.\n",
  "solar/two.md": "# Barn quote\nA quote for photovoltaic panels and an inverter.\n",
  ...Object.fromEntries(Array.from({ length: 70 }, (_, number) => [`many/${number}.md`, `A gecko. #zoo${number ? `/cage${number}` : ""}\n`])),
};

let site, page;

before(async () => {
  site = await Site.open(VAULT);
  page = await site.visit("/");
});
after(() => site.close());

test("a note reads as in Obsidian", async () => {
  await page.goto("/read/vault/main.md");
  const text = await page.innerText("#text");
  assert.equal(await page.locator("#text math").first().textContent(), "a∗(b∗c)");
  assert.ok(await page.locator("math mtd").first().evaluate((cell) => cell.style.length > 0));
  assert.match(text, /line *\nand the next[^]*Folded[^]*Embedded words[^]*A fact/);
  assert.doesNotMatch(text, /private|Not embedded|Intro/);
  await page.locator(".properties").getByRole("link", { name: "other" }).waitFor();
  await page.locator(".properties").getByRole("link", { name: "#birds" }).click();
  await page.waitForURL("/?tag=birds");
});

test("no link of the vault or of the manual is dead, and no markup shows", async () => {
  const vault = await crawl(page, ["/read/vault/main.md", "/read/vault/pages/Graph.md"]);
  assert.deepEqual([vault.faults, vault.unresolved], [[], ["nowhere"]]);
  const manual = await crawl(page, ["/manual/web"]);
  assert.deepEqual([manual.faults, manual.unresolved], [[], []]);
  assert.ok(manual.pages >= 12);
});

test("a link lands on its block or its heading, in another part too", async () => {
  for (const [from, name, target] of [["main", "long › deep", "The deep block."], ["long", "deep", "The deep block."], ["main", "long › Far *away*", "Far away"]]) {
    await page.goto(`/read/vault/${from}.md`);
    await page.getByRole("link", { name, exact: true }).first().click();
    await until(() => isInView(page.locator("#text").getByText(target, { exact: true })), name);
  }
});

test("a hit opens at its words, marked", async () => {
  const phone = await site.visit("/", PHONE);
  for (const word of ["heron", "ibis", "tapir", "ocelot"]) {
    await phone.goto(`/?q=${word}`);
    await phone.locator(".hit").first().click();
    await until(() => isInView(phone.locator("#passage + mark", { hasText: word })), word);
  }
  await phone.goto("/?q=narwhal");
  assert.ok(await phone.locator(".hit-heading", { hasText: "Page 12" }).evaluate((heading) => heading.scrollWidth <= heading.clientWidth && heading.getBoundingClientRect().right < innerWidth));
  await phone.close();
});

test("an original is opened or saved, and runs nothing", async () => {
  await page.goto("/read/vault/report.pdf");
  const opened = await page.request.get(await page.getByRole("link", { name: "Open the original" }).getAttribute("href"));
  assert.deepEqual([await opened.text(), opened.headers()["content-type"]], [PDF, "application/pdf"]);
  assert.match(opened.headers()["content-security-policy"], /^sandbox;/);

  await page.goto("/read/vault/page.html");
  for (const get of [() => page.getByRole("link", { name: "Download" }).click(), () => page.evaluate(() => location.assign("/original/vault/page.html"))]) {
    const [download] = await Promise.all([page.waitForEvent("download"), get()]);
    assert.deepEqual([download.suggestedFilename(), fs.readFileSync(await download.path(), "utf8")], ["page.html", VAULT["vault/page.html"]]);
  }
  assert.equal(await page.evaluate(() => window.ran), undefined);
});

test("related notes stand beside the text", async () => {
  await page.goto("/read/solar/one.md");
  assert.deepEqual(await page.getByRole("navigation", { name: "Related" }).getByRole("link").allTextContents(), ["Barn quote"]);
});

test("history shows a revision whole, and a moved note's old path leads on", async () => {
  await site.write("memory/big.md", FILLER.slice(0, 30_000));
  await page.goto("/write/memory/big.md");
  await page.getByRole("textbox").fill("All new.");
  await page.getByRole("button", { name: "Save" }).click();
  await page.getByRole("link", { name: "History" }).click();
  await page.locator(".added", { hasText: "All new." }).waitFor();
  await page.getByRole("link", { name: "Whole text" }).last().click();
  assert.equal(await page.textContent(".whole-text"), FILLER.slice(0, 30_000));

  await site.call("move_note", { path: "memory/big.md", to: "memory/moved.md" });
  await page.goto("/history/memory/big.md");
  await page.getByText("This note was moved to").waitFor();
  assert.equal(await page.getByRole("button", { name: "Restore" }).count(), 0);
  await page.goto("/read/memory/big.md");
  await page.waitForURL("/read/memory/moved.md");
});

test("results and tags go on, and a search is offered only what has results", async () => {
  await page.goto("/?q=gecko");
  assert.deepEqual(await page.locator("#facets ul").first().locator("a").allTextContents(), ["many"]);
  for (const shown of [20, 40]) {
    assert.equal(await page.locator(".hit").count(), shown);
    await page.getByRole("link", { name: "Show more" }).press("Enter");
    await page.waitForSelector(`#hit-${shown + 1}:focus`);
    await page.waitForLoadState();
  }
  assert.equal(await page.locator(".hit").count(), 70);
  await page.goto("/?folder=many");
  assert.equal(await page.locator("#facets a[href$='tag=zoo'] small").textContent(), "70");
  await page.getByRole("link", { name: "Show the other 30" }).click();
  await until(async () => (await page.locator("#facets li").count()) === 70);
});

test("going back and reloading record no search again", async () => {
  const recorded = (word) => site.run(["activity", "--key", OWNER]).split("\n").filter((line) => line.includes(word) && / search /.test(line)).length;
  await page.goto("/?q=inverter");
  await page.locator(".hit").first().click();
  await page.waitForURL(/read/);
  await page.goBack();
  await page.reload();
  await page.goto("/?q=photovoltaic");
  await until(() => recorded("photovoltaic") > 0);
  assert.equal(recorded("inverter"), 1);
});

test("a bad address and a file's problem are explained in French", async () => {
  const french = await site.visit("/?page=x", { locale: "fr-FR" });
  assert.match(await french.innerText("main p"), /^Cette adresse n’est pas valide\..*page$/);
  await french.goto("/system");
  await french.locator("li", { hasText: "report.pdf" }).getByText("le fichier est corrompu").waitFor();
  await french.close();
});

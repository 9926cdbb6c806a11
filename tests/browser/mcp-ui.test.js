// `alexandria mcp ui`, on a scratch home. SCREENSHOTS names a folder in which to keep a picture of each screen.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, before, test } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { BINARY, PHONE, findChromium } from "./harness.js";

const DATABASE = { command: "npx", args: ["-y", "postgres-mcp", "--token", "hunter2", "--password", "hunter3"], env: { PGPASSWORD: "hunter2" }, timeout: 5 };
const ALEXANDRIA = { type: "http", url: "https://mini.tail1234.ts.net:3100/mcp", headers: { Authorization: "Bearer hunter2" } };

let browser;

before(async () => (browser = await chromium.launch({ executablePath: findChromium(), args: ["--disable-gpu"] })));
after(() => browser.close());

async function open(context, options = {}) {
  const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "alexandria-")));
  const write = (name, value) => fs.writeFileSync(path.join(home, name), JSON.stringify(value, null, 2));
  const read = (name) => JSON.parse(fs.readFileSync(path.join(home, name), "utf8"));
  fs.mkdirSync(path.join(home, ".claude"));
  write(".claude.json", { mcpServers: { alexandria: ALEXANDRIA, database: DATABASE }, projects: { "/work/acme": { mcpServers: { alexandria: ALEXANDRIA } } } });
  write(".mcp.json", { mcpServers: { "<b>linter</b>": { command: "lint", args: ["<script>"] } } });
  write(".claude/mcp-needs-auth-cache.json", { "claude.ai Calendar": { id: "mcpsrv_01" } });
  const ui = spawn(BINARY, ["mcp", "ui"], { cwd: home, env: { HOME: home }, stdio: ["ignore", "pipe", "ignore"] });
  context.after(() => ui.kill() && fs.rmSync(home, { recursive: true }));
  const link = String(await once(ui.stdout, "data")).trim();
  const page = await (await browser.newContext({ locale: "en-GB", viewport: { width: 1280, height: 800 }, ...options })).newPage();
  await page.goto(link);
  const press = async (name) => {
    await page.getByRole("button", { name }).or(page.getByRole("link", { name })).click();
    await page.waitForLoadState();
    assert.doesNotMatch(await page.content(), /hunter/);
  };
  return { page, link, press, read, write };
}

test("the link opens once, and nobody else reads or writes", async (context) => {
  const { page, link, press } = await open(context);
  assert.match(await page.innerText("main"), /<b>linter<\/b>[^]*lint <script>[^]*claude\.ai Calendar/);
  assert.deepEqual([(await fetch(link)).status, (await fetch(page.url())).status], [403, 403]);
  const [{ name, value }] = await page.context().cookies();
  const post = (origin) => fetch(new URL("remove", page.url()), { method: "POST", headers: { cookie: `theirs=été; ${name}=${value}`, origin }, body: new URLSearchParams({ name: "database" }) });
  assert.deepEqual([(await post("http://127.0.0.1:1")).status, (await post(new URL(link).origin)).status], [403, 200]);
  await press(/^Alexandria$/);
  assert.equal(await page.innerText("h1"), "MCP servers");
});

test("servers are added, edited and removed through a preview, and masked secrets keep their values", async (context) => {
  const { page, press, read, write } = await open(context);
  const servers = () => read(".claude.json").mcpServers;
  await press("Edit database");
  await page.fill("[name=args]", "postgres-mcp\n--password\n****\n--token\n****\ntwo words\n");
  await press("Preview");
  assert.deepEqual(servers().database, DATABASE);
  assert.match(await page.innerText(".diff"), /\+ +"two words"/);
  await press("Apply");
  assert.deepEqual(servers().database, { ...DATABASE, args: ["postgres-mcp", "--password", "hunter3", "--token", "hunter2", "two words"] });

  await press("Add a server");
  await page.fill("[name=name]", "wiki");
  await page.selectOption("[name=transport]", "http");
  await page.fill("[name=url]", "example.org");
  await press("Preview");
  assert.match(await page.innerText("[role=alert]"), /must be whole/);
  await page.fill("[name=url]", "https://example.org");
  await page.fill("[name=headers]", "X-Key: hunter4");
  await press("Preview");
  await press("Apply");
  assert.deepEqual(servers().wiki, { type: "http", url: "https://example.org", headers: { "X-Key": "hunter4" } });

  await press("Remove wiki");
  write(".claude.json", { ...read(".claude.json"), starts: 2 });
  await press("Apply");
  assert.match(await page.innerText("[role=alert]"), /changed since the preview/);
  for (const name of ["Back to the servers", "Remove wiki", "Apply", "Approvals"]) await press(name);
  assert.deepEqual(Object.keys(servers()), ["alexandria", "database"]);

  await page.check("[name=all]");
  await page.fill("[name=disabled]", "linter");
  await press("Preview");
  assert.match(await page.innerText(".notice"), /any folder/);
  await press("Apply");
  assert.deepEqual(read(".claude/settings.json"), { disabledMcpjsonServers: ["linter"], enableAllProjectMcpServers: true });
});

test("a form changes only what was typed in it, and Back keeps that", async (context) => {
  const { page, press, read, write } = await open(context);
  const servers = { wiki: { type: "streamable-http", url: "https://example.org/mcp" }, tool: { command: "tool", env: { A: "1" } } };
  write(".claude.json", { mcpServers: servers });
  write(".claude/mcp-needs-auth-cache.json", { wiki: { timestamp: 1 } });
  await page.reload();
  for (const name of ["wiki", "tool"]) {
    for (const step of [`Edit ${name}`, "Preview"]) await press(step);
    await page.getByText("There is nothing to change").waitFor();
    await press("Cancel");
  }

  await press("Edit tool");
  write(".claude.json", { mcpServers: { ...servers, tool: { command: "tool", args: ["-v"], env: { A: "1", B: "2" } } } });
  await page.fill("[name=env]", "A=****\nC=3");
  await press("Preview");
  await page.goBack();
  assert.equal(await page.inputValue("[name=env]"), "A=****\nC=3");
  await press("Preview");
  const [apply, number] = [new URL("apply", page.url()).href, await page.getAttribute("[name=number]", "value")];
  await page.request.post(apply, { form: { number }, headers: { origin: new URL(apply).origin } });
  await press("Apply");
  await page.getByText("Saved.").waitFor();
  assert.deepEqual(read(".claude.json").mcpServers.tool, { command: "tool", args: ["-v"], env: { A: "1", B: "2", C: "3" } });

  for (const step of ["Remove wiki", "Apply"]) await press(step);
  assert.doesNotMatch(await page.innerText("main"), /wiki/);

  await press("Approvals");
  write(".claude/settings.json", { disabledMcpjsonServers: ["theirs"] });
  await page.fill("[name=disabled]", "mine");
  for (const step of ["Preview", /^Back$/, "Preview", "Apply"]) await press(step);
  assert.deepEqual(read(".claude/settings.json"), { disabledMcpjsonServers: ["theirs", "mine"] });
});

test("? opens the manual at each screen's own section", async (context) => {
  const { page, press } = await open(context);
  for (const [screen, section] of [["MCP servers", "listing"], ["Add a server", "adding-editing-and-removing"], ["Approvals", "approvals"]]) {
    await press(screen);
    await page.keyboard.press("?");
    assert.ok((await page.locator(`#manual #h-${section}`).boundingBox()).y < 100);
    await page.keyboard.press("Escape");
  }
});

for (const [look, options] of Object.entries({ light: {}, dark: { ...PHONE, colorScheme: "dark", locale: "fr-FR" } })) {
  test(`every screen passes axe and fits its window: ${look}`, async (context) => {
    const { page, press } = await open(context, options);
    const steps = [() => {}, () => press(/(Edit|Modifier) database/), () => page.fill("[name=command]", "bunx").then(() => press(/Preview|Aperçu/)), () => press(/Approvals|Autorisations/)];
    for (const [number, step] of steps.entries()) {
      await step();
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
      assert.deepEqual(violations.map(({ id, nodes }) => `${id} at ${nodes[0].target}`), []);
      assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= page.viewportSize().width);
      if (process.env.SCREENSHOTS) await page.screenshot({ path: path.join(process.env.SCREENSHOTS, `mcp-${look}-${number}.png`) });
    }
  });
}

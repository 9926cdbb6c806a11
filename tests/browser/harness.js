// The real binary on a copy of the sample corpus, and Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { chromium } from "playwright-core";

export const ROOT = path.resolve(import.meta.dirname, "../..");
export const OWNER = "owner@example.org";
export const PASSWORD = "correct horse battery";
export const PHONE = { viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true };

export const BINARY = process.env.ALEXANDRIA_BINARY ?? path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "debug/alexandria");

export function findChromium() {
  const onPath = (name) => process.env.PATH.split(":").map((folder) => path.join(folder, name));
  const onMac = ["Chromium", "Google Chrome"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);
  const places = [process.env.CHROMIUM ?? "", ...["chromium", "google-chrome", "chromium-browser"].flatMap(onPath), ...onMac];
  return places.find((place) => fs.existsSync(place));
}

/** Polls until `condition` holds. The limit only ends a test that would hang. */
export async function until(condition, what = String(condition), limitMs = 30_000) {
  for (const begun = Date.now(); !(await condition()); await new Promise((wake) => setTimeout(wake, 20))) {
    assert.ok(Date.now() - begun < limitMs, `gave up waiting for ${what}`);
  }
}

/** The next POST to `pattern` reaches the server, but its reply waits for `deliver()`, or is lost at `lose()`. */
export async function holdReply(page, pattern) {
  let [decide, isTaken, hasArrived] = [null, false, false];
  const isDelivered = new Promise((wake) => (decide = wake));
  await page.route(pattern, async (route) => {
    if (isTaken || route.request().method() !== "POST") return route.fallback();
    isTaken = true;
    const response = await route.fetch({ maxRedirects: 0 });
    hasArrived = true;
    await ((await isDelivered) ? route.fulfill({ response }) : route.abort()).catch(() => {});
  });
  return { arrived: () => until(() => hasArrived, pattern), deliver: () => decide(true), lose: () => decide(false) };
}

/** The next POST to `pattern` does its work, and the browser hears nothing. */
export const loseReply = async (page, pattern) => (await holdReply(page, pattern)).lose();

/** The next request to `pattern` never reaches the server. */
export const loseRequest = (page, pattern) => page.route(pattern, (route) => route.abort(), { times: 1 });

export async function signIn(page, email = OWNER) {
  await page.fill("[name=email]", email);
  await page.fill("[name=password]", PASSWORD);
  await page.keyboard.press("Enter");
  await page.waitForURL((url) => url.pathname !== "/login");
}

export const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);

/** Whether the middle of an element is what the window shows at its place. */
export const isInView = (locator) =>
  locator.evaluate((shown) => {
    const { x, y, width, height } = shown.getClientRects()[0] ?? {};
    return width !== undefined && shown.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });

export class Site {
  home = fs.mkdtempSync(path.join(os.tmpdir(), "alexandria-"));
  corpus = path.join(this.home, "notes");
  env = {
    PATH: process.env.PATH,
    HOME: this.home,
    ALEXANDRIA_DATA_DIR: path.join(this.home, "data"),
    ALEXANDRIA_TAILSCALE: path.join(this.home, "absent"),
  };
  port = 0;
  /** Script errors and breaches of the content policy, on any page. */
  faults = [];

  /** `files` are added to the sample corpus; `null` gives an empty one. */
  static async open(files = {}) {
    const site = new Site();
    if (files) fs.cpSync(path.join(ROOT, "corpus"), site.corpus, { recursive: true });
    fs.mkdirSync(site.corpus, { recursive: true });
    for (const [name, bytes] of Object.entries(files ?? {})) {
      fs.mkdirSync(path.dirname(path.join(site.corpus, name)), { recursive: true });
      fs.writeFileSync(path.join(site.corpus, name), bytes);
    }
    const executablePath = findChromium();
    assert.ok(executablePath, "Chromium is missing; run scripts/test, or set CHROMIUM");
    site.key = site.run(["key", "create", "laptop"]);
    site.run(["user", "invite", OWNER, "--owner"]);
    site.run(["user", "passwd", OWNER, "--password-stdin"], PASSWORD);
    site.browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
    await site.start().catch((failure) => site.close().finally(() => assert.fail(failure)));
    return site;
  }

  get url() {
    return `http://localhost:${this.port}`;
  }

  read(name) {
    return fs.readFileSync(path.join(this.corpus, name), "utf8");
  }

  /** As an editor on the server does. It returns once the index has the new text. */
  async write(name, text) {
    fs.mkdirSync(path.dirname(path.join(this.corpus, name)), { recursive: true });
    fs.writeFileSync(path.join(this.corpus, name), text);
    await until(async () => !(await (await this.post(this.key, "get_document", { name })).json()).result.isError);
  }

  /** Signs out every browser of the owner's. */
  endSessions() {
    this.run(["user", "passwd", OWNER, "--password-stdin"], PASSWORD);
  }

  run(words, input = "") {
    return execFileSync(BINARY, words, { env: this.env, input, encoding: "utf8", stdio: "pipe" }).trim();
  }

  /** On the same port as before, if it ran before. */
  async start() {
    const words = ["serve", "--corpus", this.corpus, "--listen", `127.0.0.1:${this.port}`, "--no-semantic"];
    this.daemon = spawn(BINARY, words, { env: this.env, stdio: ["ignore", "ignore", "pipe"] });
    let log = "";
    this.daemon.stderr.on("data", (text) => (log += text));
    await until(() => assert.equal(this.daemon.exitCode, null, log) ?? /listening address=\S+ /.test(log));
    this.port = Number(log.match(/listening address=\S+:(\d+)/)[1]);
    const headers = { authorization: `Bearer ${this.key}` };
    await until(async () => (await (await fetch(`${this.url}/status`, { headers })).json()).index.state === "ready");
  }

  async stop(signal = "SIGTERM") {
    if (this.daemon.kill(signal)) await once(this.daemon, "exit");
  }

  async close() {
    await this.browser.close();
    await this.stop();
    fs.rmSync(this.home, { recursive: true });
    assert.deepEqual(this.faults, []);
  }

  post(key, name, input) {
    const headers = { authorization: `Bearer ${key}`, "content-type": "application/json", connection: "close" };
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } });
    return fetch(`${this.url}/mcp`, { method: "POST", headers, body });
  }

  /** An MCP tool call that must succeed. */
  async call(name, input = {}, key = this.key) {
    const { result } = await (await this.post(key, name, input)).json();
    assert.ok(!result.isError, result.content[0].text);
    return result.structuredContent;
  }

  /** A browser of its own, not signed in. */
  async guest(options = {}) {
    const context = await this.browser.newContext({ baseURL: this.url, locale: "en-GB", viewport: { width: 1280, height: 800 }, ...options });
    context.on("weberror", (fault) => this.faults.push(String(fault.error().stack)));
    context.on("console", (line) => /Content.Security.Policy/i.test(line.text()) && this.faults.push(line.text()));
    context.setDefaultTimeout(20_000);
    return context.newPage();
  }

  /** A browser that asked for `address`, and signed in to get there. */
  async visit(address, { email = OWNER, ...options } = {}) {
    const page = await this.guest(options);
    await page.goto(address);
    await signIn(page, email);
    return page;
  }
}

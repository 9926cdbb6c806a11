import assert from "node:assert/strict";
import { after, before, beforeEach, test } from "node:test";
import { PASSWORD, PHONE, Site, until } from "./harness.js";

let site, page;

const card = (title, on = page) => on.locator("#board .card", { has: on.getByRole("button", { name: title, exact: true }) });
const shown = (on) => on.$$eval(".column", (columns) => columns.map((column) => [...column.querySelectorAll(".card-title")].map((title) => title.textContent).join(" ")));

/** Waits until the server, and then the page, have these titles in the three columns. */
async function expectBoard(expected, on = page) {
  const stored = async () => {
    const { todos } = await site.call("list_todos");
    return ["todo", "in_progress", "done"].map((status) => todos.filter((todo) => todo.status === status).map((todo) => todo.title).join(" "));
  };
  await until(async () => String(await stored()) === String(expected), `the server to have ${expected}`);
  await until(async () => String(await shown(on)) === String(expected), `the page to show ${expected}`);
}

async function drag(title, target, down = 0.5) {
  const [from, to] = [await card(title).boundingBox(), await target.boundingBox()];
  await page.mouse.move(from.x + 40, from.y + 20);
  await page.mouse.down();
  await page.mouse.move(to.x + to.width / 2, to.y + to.height * down, { steps: 5 });
}

before(async () => {
  site = await Site.open();
  page = await site.visit("/board");
});
after(() => site.close());
beforeEach(async () => {
  for (const { id } of (await site.call("list_todos")).todos) await site.call("delete_todo", { todoId: id });
  for (const title of ["C", "B", "A"]) await site.call("create_todo", { title });
  await page.goto("/board");
  await page.waitForSelector("#live");
});

test("a card made over MCP appears without a reload, for its owner only", async () => {
  site.run(["user", "add", "other@example.org", "--password-stdin"], PASSWORD);
  const other = await site.visit("/board", { email: "other@example.org" });
  await page.evaluate(() => (window.notReloaded = true));
  const { id } = await site.call("create_todo", { title: "<b>D</b>" });
  await site.call("move_todo", { todoId: id, newStatus: "done" });
  await expectBoard(["A B C", "", "<b>D</b>"]);
  assert.ok(await page.evaluate(() => window.notReloaded));

  await site.call("create_todo", { title: "Theirs" }, site.run(["key", "create", "other", "--user", "other@example.org"]));
  await card("Theirs", other).waitFor();
  assert.deepEqual(await shown(other), ["Theirs", "", ""]);
  site.run(["user", "passwd", "other@example.org", "--password-stdin"], "another password");
  await other.waitForURL(/login/);
  await other.close();
});

test("the mouse drags between and within columns, and another tab follows", async () => {
  const tab = await site.visit("/board");
  await drag("A", page.locator("[data-status=in_progress]"));
  await page.mouse.up();
  await expectBoard(["B C", "A", ""]);
  await drag("C", card("B"), 0.1);
  await page.mouse.up();
  await expectBoard(["C B", "A", ""]);
  await drag("B", card("A"), 0.9);
  await site.call("create_todo", { title: "D" });
  await page.mouse.up();
  await expectBoard(["D C", "A B", ""]);
  await expectBoard(["D C", "A B", ""], tab);
  assert.ok(await page.locator("#editor").isHidden());

  await drag("D", page.locator("[data-status=done]"));
  await page.keyboard.press("Escape");
  await page.mouse.up();
  assert.deepEqual(await shown(page), ["D C", "A B", ""]);
  assert.ok(await page.locator("#editor").isHidden());
  await tab.close();
});

test("the keyboard moves, deletes and brings back a card", async () => {
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await card("A").getByRole("button").focus();
  await press("Space", "ArrowDown", "Space");
  await expectBoard(["B A C", "", ""]);
  await press("ArrowDown", "Space", "ArrowRight", "ArrowRight", "Space");
  await expectBoard(["B A", "", "C"]);
  assert.match(await page.textContent("#announcement"), /Dropped\. Done, 1 of 1/);
  await press("Space", "ArrowLeft", "Escape", "ArrowLeft", "Delete");
  await expectBoard(["A", "", "C"]);
  await press("u");
  await expectBoard(["B A", "", "C"]);
});

test("a finger drags by the grip or after a long press, and otherwise scrolls", async () => {
  const phone = await site.visit("/board", PHONE);
  const screen = await phone.context().newCDPSession(phone);
  const touch = (type, ...touchPoints) => screen.send("Input.dispatchTouchEvent", { type, touchPoints });
  const middle = (box) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });
  const slide = async (from, to, held = async () => {}, arrived = async () => {}) => {
    await touch("touchStart", from);
    await held();
    for (let step = 1; step <= 6; step++) await touch("touchMove", { x: from.x + ((to.x - from.x) * step) / 6, y: from.y + ((to.y - from.y) * step) / 6 });
    await arrived();
    await touch("touchEnd");
  };
  await slide(middle(await card("A", phone).locator(".grip").boundingBox()), { x: 200, y: 600 });
  await expectBoard(["B C A", "", ""], phone);
  const atTheEnd = () => phone.waitForSelector("[data-status=done] .placeholder");
  await slide(middle(await card("C", phone).boundingBox()), { x: 385, y: 300 }, () => phone.waitForSelector(".ghost"), atTheEnd);
  await expectBoard(["B A", "", "C"], phone);

  await phone.reload();
  const from = middle(await card("B", phone).boundingBox());
  await slide(from, { x: 5, y: from.y });
  await phone.waitForFunction(() => document.querySelector("#board").scrollLeft > 50);
  await expectBoard(["B A", "", "C"], phone);
  await phone.close();
});

test("a todo is created, edited beside an agent, filtered, deleted and undone", async () => {
  await page.getByRole("button", { name: "Add to In progress" }).click();
  await page.getByLabel("Title", { exact: true }).fill("Été");
  await page.getByLabel("Linked note").fill("nowhere");
  await page.keyboard.press("Enter");
  await page.getByText("No single document has this name").waitFor();
  await page.getByLabel("Linked note").fill("Projet Lucie");
  await page.keyboard.press("Enter");
  await expectBoard(["A B C", "Été", ""]);

  await card("Été").getByRole("button").click();
  const [{ id }] = (await site.call("list_todos", { search: "ete" })).todos;
  await site.call("update_todo", { todoId: id, description: "From the agent" });
  await page.getByLabel("Due").fill("2027-03-01");
  await page.getByRole("button", { name: "Save" }).click();
  await card("Été").getByText("1 Mar 2027").waitFor();
  await card("Été").getByText("From the agent").waitFor();

  await page.fill("#filter input", "ETE");
  await until(async () => String(await shown(page)) === ",Été,");
  await page.fill("#filter input", "");
  await card("B").click();
  await page.getByRole("button", { name: "Delete" }).click();
  await expectBoard(["A C", "Été", ""]);
  await page.getByRole("button", { name: "Undo" }).click();
  await expectBoard(["A B C", "Été", ""]);
});

test("a long column shows more on demand", async () => {
  for (let number = 0; number < 55; number++) await site.call("create_todo", { title: `n${number}` });
  await page.locator(".count", { hasText: "58" }).waitFor();
  assert.equal(await page.locator(".card").count(), 50);
  await page.getByRole("button", { name: "Show more" }).click();
  await card("C").waitFor();
});

test("the board catches up after a restart, and puts back a card that could not be moved", async () => {
  await site.stop("SIGKILL");
  await page.waitForSelector("#offline");
  await drag("A", page.locator("[data-status=done]"));
  await page.mouse.up();
  await page.getByText("The server does not answer").waitFor();
  await site.start();
  await site.call("create_todo", { title: "D" });
  await expectBoard(["D A B C", "", ""]);
  await page.waitForSelector("#live");
});

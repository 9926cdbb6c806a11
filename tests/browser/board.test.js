import assert from "node:assert/strict";
import { after, before, beforeEach, test } from "node:test";
import { PASSWORD, PHONE, Site, focused, holdReply, isInView, loseReply, loseRequest, signIn, until } from "./harness.js";

let site, page;

const card = (title, on = page) => on.locator("#board .card", { has: on.getByRole("button", { name: title, exact: true }) });
const shown = (on) => on.$$eval(".column", (columns) => columns.map((column) => [...column.querySelectorAll(".card-title")].map((title) => title.textContent).join(" ")));

const todo = async (title) => (await site.call("list_todos")).todos.find((own) => own.title === title);
const field = (name) => page.locator(`#editor [name=${name}]`);
const save = () => page.getByRole("button", { name: "Save" }).click();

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
  assert.equal(await focused(page), "A");
  await press("u");
  await expectBoard(["B A", "", "C"]);
  await until(async () => (await focused(page)) === "B");
  await press("ArrowRight", "Delete");
  await expectBoard(["B A", "", ""]);
  assert.equal(await focused(page), "Add to Done");
  await press("n", "D", "Enter");
  await until(async () => (await focused(page)) === "D");

  await site.call("update_todo", { todoId: (await todo("A")).id, note: "tarifs" });
  await card("A").getByRole("link").press("Backspace");
  await site.call("create_todo", { title: "E" });
  await expectBoard(["E D B A", "", ""]);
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
  await page.getByRole("button", { name: "Show more" }).press("Enter");
  await until(async () => (await focused(page)) === "n4");
  await card("C").waitFor();
});

test("the board catches up after a restart, and puts back a card that could not be moved", async () => {
  await site.stop("SIGKILL");
  await page.waitForSelector("#offline");
  await drag("A", page.locator("[data-status=done]"));
  await page.mouse.up();
  await page.getByText("The server does not answer").waitFor();
  assert.deepEqual(await shown(page), ["A B C", "", ""]);
  await site.start();
  await site.call("create_todo", { title: "D" });
  await expectBoard(["D A B C", "", ""]);
  await page.waitForSelector("#live");
});

test("two writers of one description both keep their text", async () => {
  const { id } = await site.call("update_todo", { todoId: (await todo("A")).id, description: "Call X." });
  await card("A").getByText("Call X.").click();
  await field("description").fill("Call X. Before noon.");
  await site.call("update_todo", { todoId: id, description: "Call X. 555 0199", priority: "high" });
  await save();
  await page.locator("#clash dd", { hasText: "Call X. 555 0199" }).waitFor();
  await save();
  assert.equal(await field("description").inputValue(), "Call X. Before noon.");
  await page.getByRole("button", { name: "Keep both" }).click();
  await save();
  await card("A").getByText("Before noon").waitFor();
  const { description, priority } = await todo("A");
  assert.deepEqual([description, priority], ["Call X. Before noon.\n555 0199", "high"]);

  await site.call("update_todo", { todoId: id, description: "Blindly" });
  await card("A").getByText("Blindly").click();
  await page.getByText("Earlier texts (2)").click();
  assert.deepEqual(await page.locator(".earlier code").allTextContents(), [description, "Call X. 555 0199"]);
  await page.keyboard.press("Escape");
});

test("a held card that is dropped back in its column does not undo an agent's move", async () => {
  await drag("A", card("C"), 0.9);
  await site.call("move_todo", { todoId: (await todo("A")).id, newStatus: "done" });
  await page.mouse.up();
  await page.getByText("was moved to Done meanwhile").waitFor();
  await expectBoard(["B C", "", "A"]);
});

test("a new card whose reply was lost is made once, as it was last typed", async () => {
  await page.keyboard.press("n");
  await field("title").fill("D");
  await loseReply(page, "**/board/todos");
  await save();
  await page.locator("#editor").getByText("does not answer").waitFor();
  await field("title").fill("E");
  await save();
  await expectBoard(["E A B C", "", ""]);
});

test("a slow save leaves the next editor alone, and says so if it fails", async () => {
  for (const outcome of ["deliver", "lose"]) {
    await page.keyboard.press("n");
    await field("title").fill(outcome);
    const reply = await holdReply(page, "**/board/todos");
    await save();
    await reply.arrived();
    await page.keyboard.press("Escape");
    await card("B").click();
    await field("description").fill("Typed meanwhile");
    reply[outcome]();
    await card(outcome).waitFor();
    assert.equal(await field("description").inputValue(), "Typed meanwhile");
    await page.getByRole("button", { name: "Cancel" }).click();
  }
  await page.getByText("“lose” is not saved").waitFor();
  await page.locator("#unsaved").getByRole("button", { name: "Reopen" }).click();
  await save();
  await page.locator("#editor").waitFor({ state: "hidden" });
  await expectBoard(["lose deliver A B C", "", ""]);
  assert.ok(await page.locator("#unsaved").isHidden());
});

test("Escape, an ended sign-in and a deletion keep what was typed", async () => {
  await card("A").click();
  await field("description").fill("Not to be lost");
  await page.keyboard.press("Escape");
  await page.getByText("Not saved: A").waitFor();
  await card("A").click();
  site.endSessions();
  await save();
  await page.getByRole("link", { name: "Sign in again" }).click();
  await signIn(page);
  await site.call("delete_todo", { todoId: (await todo("A")).id });
  await save();
  await page.getByText("was deleted meanwhile").waitFor();
  await save();
  await card("A").getByText("Not to be lost").waitFor();
});

test("a failed Undo is tried again", async () => {
  await card("A").getByRole("button").press("Delete");
  await loseRequest(page, "**/restore");
  await page.getByRole("button", { name: "Undo" }).click();
  await page.getByRole("button", { name: "Try again" }).click();
  await expectBoard(["A B C", "", ""]);
});

test("a card saved out of view says so, its note is suggested, and its year is whole", async () => {
  const american = await site.visit("/board?priority=high", { locale: "en-US" });
  await american.getByRole("button", { name: "New todo" }).click();
  await american.keyboard.type("Send the quote");
  await american.getByLabel("Linked note").pressSequentially("lucie");
  await american.getByRole("option", { name: /^Projet Lucie/ }).waitFor();
  for (const key of ["ArrowDown", "Enter"]) await american.keyboard.press(key);
  await american.getByLabel("Due").pressSequentially("011527");
  await american.keyboard.press("Enter");
  await american.getByRole("button", { name: "Show", exact: true }).click();
  await card("Send the quote", american).waitFor();
  const { due, note } = await todo("Send the quote");
  assert.deepEqual([due, note], ["2027-01-15", "clients/helvia-sante/projet-lucie.md"]);
  await american.close();

  await page.fill("#filter input", "quote  SEND");
  await until(async () => String(await shown(page)) === "Send the quote,,");
});

test("a card is overdue from midnight", async () => {
  await site.call("create_todo", { title: "Due", due: "2030-05-01" });
  const night = await site.visit("/", { timezoneId: "Europe/Paris" });
  await night.clock.install({ time: "2030-05-01T23:50:00+02:00" });
  await night.goto("/board");
  assert.equal(await night.locator(".due .past").count(), 0);
  await night.clock.fastForward("11:00");
  await night.waitForSelector(".due .past");
  await night.close();
});

test("on a phone, an edge turns one column at a time, a filter finds its column, and landscape leaves room", async () => {
  const phone = await site.visit("/", PHONE);
  await phone.clock.install();
  await phone.goto("/board");
  await phone.clock.pauseAt(Date.now() + 5000);
  const { x, y } = await card("A", phone).boundingBox();
  await phone.mouse.move(x + 100, y + 20);
  await phone.mouse.down();
  await phone.mouse.move(385, y + 20, { steps: 4 });
  await phone.clock.runFor(1000);
  await phone.waitForSelector("[data-status=in_progress] .placeholder");
  await phone.mouse.up();
  await phone.clock.resume();
  await expectBoard(["B C", "A", ""], phone);

  await site.call("create_todo", { title: "Zebra", status: "done" });
  await phone.reload();
  await phone.fill("#filter input", "zebra");
  await until(() => isInView(card("Zebra", phone)).catch(() => false));
  assert.equal(await phone.getByText("No todo matches").count(), 0);

  for (const size of [{ width: 667, height: 375 }, { width: 844, height: 390 }]) {
    await phone.setViewportSize(size);
    assert.ok((await phone.locator(".column-body").first().boundingBox()).height > size.height / 2);
  }
  await phone.close();
});

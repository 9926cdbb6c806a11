// Times the pages with 10,000 todos and a 30 MB note: ALEXANDRIA_BINARY=target/release/alexandria node measure.js

import fs from "node:fs";
import path from "node:path";
import { Site, until } from "./harness.js";

async function report(what, rounds, work) {
  const times = [];
  for (let round = 0; round < rounds; round++) {
    const begun = performance.now();
    times.push((await work(round)) ?? performance.now() - begun);
  }
  times.sort((a, b) => a - b);
  console.log(`${what}: median ${times[rounds >> 1].toFixed(0)} ms, worst ${times.at(-1).toFixed(0)} ms of ${rounds}`);
}

const site = await Site.open();
try {
  for (let number = 0; number < 10_000; number++) {
    const status = ["todo", "in_progress", "done"][number % 3];
    await site.call("create_todo", { title: `Todo number ${number}`, status, description: "Quelques détails. ".repeat(10) });
  }
  const page = await site.visit("/board");
  const load = (address) => async () => void (await page.goto(address));
  await report("list_todos with search", 20, async () => void (await site.call("list_todos", { search: "number 99" })));
  await report("board loaded", 10, load("/board"));
  await page.waitForSelector("#live");
  await page.evaluate(() => {
    new MutationObserver(() => (window.changed = Date.now())).observe(document.querySelector(".cards"), { childList: true });
  });
  await report("create_todo sent, to card in the page", 40, async (round) => {
    const sent = Date.now();
    await site.call("create_todo", { title: `Live ${round}` });
    await page.getByText(`Live ${round}`, { exact: true }).waitFor();
    return (await page.evaluate(() => window.changed)) - sent;
  });

  const section = (number) => `## Section ${number}\n\n${"Some *plain* words, and a link to [[Projet Lucie]]. ".repeat(19)}\n\n`;
  fs.writeFileSync(path.join(site.corpus, "long.md"), Array.from({ length: 30_000 }, (_, number) => section(number)).join(""));
  await until(async () => (await page.request.get("/read/long.md")).ok(), "the long note", 600_000);
  await report("first part of the long note loaded", 5, load("/read/long.md"));
  await report("its last heading loaded", 5, load("/read/long.md?at=h-section-29999"));

  await page.goto("/board");
  await page.waitForSelector("#live");
  await report("stop with a board open", 1, () => site.stop());
} finally {
  await site.close();
}

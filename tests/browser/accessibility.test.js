import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import axe from "axe-core";
import { PHONE } from "./harness.js";
import { livedIn, screens } from "./tour.js";

let site;

before(async () => (site = await livedIn()));
after(() => site.close());

for (const [look, options] of Object.entries({
  "wide, light and in English": { colorScheme: "light" },
  "narrow, dark and in French": { ...PHONE, colorScheme: "dark", locale: "fr-FR" },
})) {
  test(`every screen passes axe and fits its window: ${look}`, async () => {
    const page = await site.visit("/", { ...options, reducedMotion: "reduce" });
    const found = [];
    for (const [name, open] of Object.entries(screens(site))) {
      await open(page);
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
      found.push(...violations.map(({ id, impact, nodes }) => `${name}: ${id} (${impact}) at ${nodes[0].target}`));
      if ((await page.evaluate(() => document.documentElement.scrollWidth)) > page.viewportSize().width) found.push(`${name} is too wide`);
    }
    assert.deepEqual(found, []);
  });
}

// Saves every screen, wide and narrow, light and dark: node screenshots.js FOLDER [LOCALE]

import path from "node:path";
import { PHONE } from "./harness.js";
import { livedIn, screens } from "./tour.js";

const [folder, locale = "en-GB"] = process.argv.slice(2);
const site = await livedIn();
try {
  for (const [size, device] of Object.entries({ wide: {}, narrow: PHONE })) {
    const page = await site.visit("/", { ...device, locale, reducedMotion: "reduce" });
    for (const [name, open] of Object.entries(screens(site))) {
      await open(page);
      for (const colorScheme of ["light", "dark"]) {
        await page.emulateMedia({ colorScheme });
        await page.screenshot({ path: path.join(folder, `${size}-${colorScheme}-${name}.png`) });
      }
    }
  }
} finally {
  await site.close();
}

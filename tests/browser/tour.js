// Every screen, with enough in it to look lived in: for the accessibility test and for screenshots.

import { Site } from "./harness.js";

const TODOS = [
  { title: "Renew the backup disk", status: "done", priority: "low" },
  { title: "Send the incident report to Orvane", status: "done", note: "incident-2026-10-03" },
  { title: "Relire l’audit RGPD", status: "in_progress", note: "audit-rgpd" },
  { title: "Add jitter to the retry policy", status: "in_progress", priority: "high", description: "Gateways reconnect at the same instant after an outage.", note: "retry-policy" },
  { title: "Compare the e-invoicing platforms", priority: "low" },
  { title: "Mettre à jour les tarifs", note: "tarifs" },
  { title: "Invoice the first 30% to Helvia", due: "2026-12-18" },
  { title: "Prepare the pilot in Rezé", priority: "high", due: "2027-02-01", description: "Confirm the hosting, then book the training with the radiologists.", note: "projet-lucie" },
];

const SHOWCASE = `# Moving the server

A **plan** with \`code\`, a [[Guide de style|link]], a [[missing note]] and a [web page](https://example.org).[^1]

## Steps
- [x] Take a backup
- [ ] Swap the disk

> Measure twice.

> [!tip] Before you start
> The copy takes $t = \\frac{s}{v}$, so ==start early==. #hardware

> [!warning]- What can go wrong
> The disk may be full.

$$\\sum_{i=1}^{n} c_i = \\begin{cases} 140 & \\text{if new} \\\\ 0 & \\text{otherwise} \\end{cases}$$

![[decisions]]

\`\`\`sh
alexandria backup /Volumes/spare/alexandria.tar
\`\`\`

### Disks
| Disk | Size | Price |
|---|:-:|--:|
| Internal | 512 GB | 0 € |
| Spare | 2 TB | 140 € |

[^1]: A footnote.
`;

export async function livedIn() {
  const site = await Site.open({ "machines/moving.md": SHOWCASE, "machines/firmware.md": Buffer.alloc(900, 1) });
  for (const todo of TODOS) await site.call("create_todo", todo);
  site.run(["user", "add", "associate@example.org", "--folder", "clients/helvia-sante"]);
  const limited = site.run(["key", "create", "norvent-agent", "--scope", "read", "--folder", "clients/norvent-logistics", "--expires", "90d"]);
  await site.call("search_knowledge", { query: "retry policy" }, limited);
  await site.call("search_knowledge", { query: "xylophone warranty" });
  await site.call("get_document", { name: "Projet Lucie" });
  await site.call("write_note", { path: "memory/decisions.md", content: "# Decisions\n\n- Bill monthly.\n- Host in France.\n" });
  await site.call("edit_note", { path: "memory/decisions.md", old: "monthly", new: "at each milestone" });
  await site.call("write_note", { path: "memory/draft.md", content: "# Draft\n" });
  await site.call("delete_note", { path: "memory/draft.md" });
  await site.call("delete_todo", { todoId: (await site.call("create_todo", { title: "Call the accountant" })).id });
  return site;
}

let keys = 0;

/** Each screen's name, and how a signed-in browser gets to it from the one before. The last ones sign out. */
export const screens = (site) => ({
  browse: (page) => page.goto("/"),
  search: (page) => page.goto("/?q=budget+du+pilote"),
  nothing: (page) => page.goto("/?q=xylophone&tag=projet"),
  reader: (page) => page.goto("/read/clients/helvia-sante/projet-lucie.md"),
  markdown: (page) => page.goto("/read/machines/moving.md"),
  history: (page) => page.goto("/history/memory/decisions.md"),
  revision: (page) => page.goto("/history/memory/decisions.md?revision=1"),
  hit: (page) => page.goto("/?q=budget+du+pilote").then(() => page.click(".hit")).then(() => page.waitForURL(/read/)),
  "new-note": (page) => page.goto("/write?folder=guides"),
  write: async (page) => {
    await page.goto("/write/machines/moving.md");
    await page.locator("[name=text]").pressSequentially("[[pro");
    await page.waitForSelector("[role=option]");
  },
  clash: async (page) => {
    await site.write("machines/moving.md", `${SHOWCASE}\nAdded on the server, ${(keys += 1)}.\n`);
    await page.keyboard.press("Escape");
    await page.keyboard.press("Control+s");
    await page.waitForSelector("#clash");
  },
  add: (page) => page.goto("/add"),
  uploads: async (page) => {
    await page.setInputFiles("[multiple]", ["Devis.txt", "CLAUDE.md"].map((name) => ({ name, mimeType: "text/plain", buffer: Buffer.from(name) })));
    await page.waitForSelector("#uploads .failure");
  },
  board: (page) => page.goto("/board").then(() => page.waitForSelector("#live")),
  editor: (page) => page.click(".card-title"),
  "card-clash": async (page) => {
    await page.fill("[name=description]", "Confirm the hosting by Friday.");
    await site.call("update_todo", { todoId: await page.getAttribute(".card", "id"), description: `Confirm the hosting. Call 555 010${(keys += 1)}.` });
    await page.click("#editor [type=submit]");
    await page.waitForSelector("#clash dd");
  },
  unsaved: (page) => page.keyboard.press("Escape").then(() => page.waitForSelector("#unsaved li")),
  manual: (page) => page.goto("/board").then(() => page.keyboard.press("?")).then(() => page.waitForSelector("#manual h1")),
  activity: (page) => page.goto("/activity"),
  deleted: (page) => page.goto("/activity?tab=deleted"),
  status: (page) => page.goto("/system"),
  settings: (page) => page.goto("/settings"),
  "new-key": (page) => page.click("[data-open=new-key]"),
  key: async (page) => {
    await page.fill("#new-key [name=name]", `desk-${(keys += 1)}`);
    await page.keyboard.press("Enter");
    await page.waitForSelector("#key");
    await page.waitForLoadState();
  },
  person: (page) => page.click("#people [data-open]"),
  missing: (page) => page.goto("/read/nowhere.md"),
  invitation: (page) => page.goto(site.run(["user", "invite", "associate@example.org"])),
  login: (page) => page.context().clearCookies().then(() => page.goto("/login")),
});

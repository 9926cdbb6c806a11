// Follows every link of the reader and of the manual: node crawl.js FOLDER lists what is wrong in a vault's pages.

import fs from "node:fs";
import path from "node:path";
import { Site } from "./harness.js";

const RAW_MARKUP = /\[\[.+?\]\]|\]\(\S+\)|\*\*\S.*?\*\*|==\S.*?==|\^\^\S|%%|\$\$|\[![a-z]+\]| \^[\w-]+$|^\S+:: |#\+(BEGIN|END)|:LOGBOOK:|\{\{.*?\}\}|\{:height|\(\([\da-f-]{36}\)\)|^#+ |```/m;

/** Runs in the browser. */
async function describe(address) {
  const response = await fetch(address);
  const isPage = response.headers.get("content-type").startsWith("text/html");
  const page = new DOMParser().parseFromString(isPage ? await response.text() : "", "text/html");
  const select = (selector) => [...page.querySelectorAll(selector)];
  const found = {
    status: response.status,
    ids: select("[id]").map((part) => part.id),
    links: select("main :is(a[href^='/'], a[href^='#'], a[href^='?'], img)").map((link) => link.getAttribute("href") ?? link.getAttribute("src")),
    unresolved: select(".unresolved").map((link) => link.textContent),
  };
  select(":is(code, pre, .unresolved)").forEach((part) => part.remove());
  select("br, p, li, td").forEach((part) => part.before("\n"));
  return { ...found, text: select(".prose").map((part) => part.textContent).join("\n") };
}

/** `unresolved` are the names of links that lead to no document. */
export async function crawl(page, starts) {
  const [pages, faults, unresolved] = [new Map(), [], new Set()];
  const visit = async (address) => pages.get(address) ?? pages.set(address, await page.evaluate(describe, address)).get(address);
  const addresses = new Set(starts);
  for (const address of addresses) {
    const found = await visit(address);
    found.unresolved.forEach((name) => unresolved.add(name));
    const raw = found.text.split("\n").filter((line) => RAW_MARKUP.test(line));
    faults.push(...raw.map((line) => `${address}: raw markup in ${JSON.stringify(line.trim().slice(0, 120))}`));
    for (const link of found.links.filter((link) => !link.startsWith("/write"))) {
      const url = new URL(link, `http://site${address}`);
      const target = await visit(url.pathname + url.search);
      if (target.status !== 200 || (url.hash && !target.ids.includes(decodeURIComponent(url.hash.slice(1))))) faults.push(`${address}: dead link ${link}`);
      if (/^\/(read|manual)\//.test(url.pathname) && !url.searchParams.has("at")) addresses.add(url.pathname + url.search);
    }
  }
  return { pages: addresses.size, faults, unresolved: [...unresolved] };
}

if (process.argv[1] === import.meta.filename) {
  const names = fs.readdirSync(process.argv[2], { recursive: true }).filter((name) => name.endsWith(".md"));
  const site = await Site.open(Object.fromEntries(names.map((name) => [`vault/${name}`, fs.readFileSync(path.join(process.argv[2], name))])));
  try {
    const starts = names.map((name) => `/read/vault/${name.split("/").map(encodeURIComponent).join("/")}`);
    console.log(JSON.stringify(await crawl(await site.visit("/"), starts), null, 1));
  } finally {
    await site.close();
  }
}

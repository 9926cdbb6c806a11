// Keeps the status page fresh while it is in view.

import { one, parse } from "/theme/theme.js";
import { ask } from "./server.js";

const figures = one("#figures", HTMLElement);

async function refresh() {
  if (!document.hidden) {
    const html = await ask("/system/figures").catch(() => null);
    one("#offline", HTMLElement).hidden = html !== null;
    const parts = [...parse(html ?? "").body.children];
    // Only what changed is replaced, so that a selection or the focus survives.
    [...figures.children].forEach((old, number) => {
      if (parts[number] && !parts[number].isEqualNode(old)) old.replaceWith(parts[number]);
    });
  }
  setTimeout(refresh, 2000);
}

setTimeout(refresh, 2000);

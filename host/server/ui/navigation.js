// The links to what is not a thread: approvals, with their count, and whichever lists the app has.

import { addressed, addressOf } from "./address.js";
import * as api from "./api.js";
import { byId, fill } from "./dom.js";
import { oneAtATime } from "./freshness.js";

const MOST_COUNTED = 99;

export const countApprovals = oneAtATime(async () => {
  const { found, hasMore } = await api.approvals(MOST_COUNTED);
  const count = found.length > 0 && `${found.length}${hasMore ? "+" : ""}`;
  fill(byId("approval-count"), count);
  // Where the sidebar is closed, its button says that something waits.
  byId("sidebar-toggle").classList.toggle("flagged", found.length > 0);
});

/** @param {import("./types.js").App} app */
export async function showLinks(app) {
  byId("to-memory").hidden = !app.memory;
  byId("to-reminders").hidden = !app.reminders;
  byId("to-schedules").hidden = (await api.schedules()).length === 0;
}

export function markOpenLink() {
  const open = addressOf({ view: addressed().view ?? "" });
  for (const link of byId("links").querySelectorAll("a")) {
    link.ariaCurrent = link.getAttribute("href") === open ? "page" : null;
  }
}

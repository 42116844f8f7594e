// Starts the page, once the server answers and knows who is there.

import * as api from "./api.js";
import { reasonOf } from "./content/words.js";
import { byId, fill } from "./dom.js";
import { placeIcons } from "./icons.js";
import { keepFor } from "./kept.js";
import { Page } from "./page.js";
import { setUpSides, setUpTabs, setUpTheme } from "./shell.js";
import { setUpSignIn } from "./sign-in.js";
import { setUpTrouble } from "./trouble.js";

const RETRY_MS = 2000;

async function start() {
  const app = await api.app().catch((error) => {
    const needsSignIn = error instanceof api.ApiError && error.status === 401;
    byId("outage").hidden = needsSignIn;
    fill(byId("outage-reason"), reasonOf(error));
    if (!needsSignIn) setTimeout(start, RETRY_MS);
  });
  byId("starting").hidden = true;
  if (!app) return;
  keepFor(app.user);
  byId("outage").hidden = true;
  byId("shell").hidden = false;
  await new Page(app).open();
}

setUpTheme();
placeIcons();
setUpTrouble();
await setUpSignIn();
setUpSides();
setUpTabs();
byId("reload").addEventListener("click", () => location.reload());
await start();

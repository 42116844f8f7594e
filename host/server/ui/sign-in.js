// Asks for a token, or offers the app's provider, when the server wants to know who is there.

import * as api from "./api.js";
import { reasonOf } from "./content/words.js";
import { byId, fill } from "./dom.js";
import { goToProvider, returnFromProvider } from "./provider.js";

const REFUSED = "That token was not accepted.";

/** @param {unknown} error */
const showRefusal = (error) => void fill(byId("refusal"), reasonOf(error));

/** Shows only the ways to sign in that the app has. */
async function offerWays() {
  const ways = await (await api.request("GET", "sign-in")).json();
  byId("to-provider").hidden = !ways.provider;
  if (!ways.provider) return;
  for (const part of document.querySelectorAll(".by-token")) part.toggleAttribute("hidden", !ways.token);
  byId("to-provider").focus();
}

export async function setUpSignIn() {
  await returnFromProvider().catch(showRefusal);
  byId("to-provider").addEventListener("click", () => goToProvider().catch(showRefusal));
  const field = /** @type {HTMLInputElement} */ (byId("token"));
  addEventListener("unauthorized", () => {
    if (api.token.get()) fill(byId("refusal"), REFUSED);
    // Requests that were on their way, or that the page makes now and then, are refused too.
    if (!api.token.get() && !byId("door").hidden) return;
    api.token.forget();
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    byId("shell").hidden = true;
    byId("door").hidden = false;
    field.focus();
    field.select();
    offerWays().catch(showRefusal);
  });
  byId("door").addEventListener("submit", async (event) => {
    event.preventDefault();
    const token = field.value.trim();
    // A header cannot carry anything else.
    if (!/^[ -~]+$/.test(token)) return void fill(byId("refusal"), REFUSED);
    api.token.set(token);
    try {
      await api.app();
      // Nothing of an earlier user may stay on the page.
      location.reload();
    } catch (error) {
      if (api.token.get()) showRefusal(error);
    }
  });
  byId("sign-out").hidden = !api.token.get();
  byId("sign-out").addEventListener("click", () => {
    // The drafts go too.
    sessionStorage.clear();
    history.replaceState(null, "", location.pathname);
    location.reload();
  });
}

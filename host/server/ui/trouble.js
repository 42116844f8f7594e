// Lines that say what went wrong. One about a lost connection goes when the server is back.

import { ApiError } from "./api.js";
import { reasonOf } from "./content/words.js";
import { byId, el, fill } from "./dom.js";

export const troubleLine = () => el("p", { class: "notice bad", role: "alert", dir: "auto" });

/**
 * @param {HTMLElement} line
 * @param {unknown} [error] with none, the line is cleared
 */
export function showOn(line, error) {
  const words = error === undefined ? "" : reasonOf(error);
  // A screen reader would say the same words again.
  if (line.textContent !== words) fill(line, words);
  line.classList.toggle("outage", error instanceof ApiError && error.isOutage);
}

/** @param {unknown} [error] shown at the foot of the page */
export const showTrouble = (error) => showOn(byId("trouble"), error);

export function setUpTrouble() {
  addEventListener("unreachable", (event) => showTrouble(/** @type {CustomEvent} */ (event).detail));
  addEventListener("reachable", () => {
    for (const line of document.querySelectorAll("p.outage")) showOn(/** @type {HTMLElement} */ (line));
  });
}

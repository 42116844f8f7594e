// Lines that say what went wrong. One about a lost connection goes when the server is back.

import { ApiError, UnsureChange } from "./api.js";
import { reasonOf } from "./content/words.js";
import { byId, el, fill } from "./dom.js";

const BACK = "The server is back, but what you did last may not have reached it. Check, and try again if need be.";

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
  line.classList.toggle("unsure", error instanceof UnsureChange);
}

/** @param {unknown} [error] shown at the foot of the page */
export const showTrouble = (error) => showOn(byId("trouble"), error);

/** @param {unknown} [error] of a read that nobody asked for, which must not hide the doubt about a change */
export function showReadTrouble(error) {
  if (!byId("trouble").classList.contains("unsure")) showTrouble(error);
}

export function setUpTrouble() {
  addEventListener("unreachable", (event) => showReadTrouble(/** @type {CustomEvent} */ (event).detail));
  addEventListener("reachable", () => {
    for (const line of document.querySelectorAll("p.outage")) showOn(/** @type {HTMLElement} */ (line));
    for (const line of document.querySelectorAll("p.unsure")) if (line.textContent !== BACK) fill(line, BACK);
  });
}

// Cards for approvals that the user may decide, whoever asked. One that is decided keeps its place and its size, so
// that another card's Approve never slides under the pointer.

import { addressOf } from "../address.js";
import * as api from "../api.js";
import { visible } from "../content/exact.js";
import { moment } from "../content/words.js";
import { el, fill } from "../dom.js";
import { reportChange } from "../freshness.js";
import { approvalCard, rulingWords } from "../run/approval.js";
import { subjectOf, tooLate } from "../run/waits.js";

/** @import { App, DecidedApproval, ListedApproval } from "../types.js" */

/** @param {{ run: string, id: string }} approval */
const keyOf = ({ run, id }) => `${run} ${id}`;

/**
 * Who asked, and when.
 * @param {ListedApproval} approval
 * @param {App} app
 */
export function originOf({ run, user, asked_at: time }, app) {
  const mayRead = user === app.user || app.runs_the_app;
  const link = mayRead && el("a", { href: addressOf({ run }) }, "See the run");
  return ["Asked by ", el("bdi", "", visible(user)), time ? `, ${moment(time)}. ` : ". ", link];
}

export class OpenApprovals {
  element = el("div", "cards-in-line");
  /** @type {Map<string, { card: HTMLElement, state: "open" | "gone" | "decided" }>} */
  #cards = new Map();
  #app;

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
  }

  get isEmpty() {
    return this.#cards.size === 0;
  }

  /** @param {{ run: string, id: string }} approval */
  shows(approval) {
    return this.#cards.has(keyOf(approval));
  }

  /**
   * @param {ListedApproval[]} waiting
   * @param {DecidedApproval[]} decided read after `waiting`, so that it has whatever has just left that
   */
  update(waiting, decided) {
    const open = new Set(waiting.map(keyOf));
    for (const [key, shown] of this.#cards) {
      if (shown.state === "decided" || open.has(key)) continue;
      const decision = decided.find((each) => keyOf(each) === key);
      if (decision || shown.state === "open") settle(shown.card, decision);
      shown.state = decision ? "decided" : "gone";
    }
    for (const approval of waiting.filter((each) => !this.shows(each))) this.#add(approval);
  }

  /** @param {ListedApproval} approval */
  #add(approval) {
    const lateness = el("p", { class: "notice warn", role: "alert" });
    /** @type {import("../run/approval.js").Decide} */
    const decide = (approve, reason) =>
      api.decide(approval.run, approval.id, approve, reason).catch((error) => {
        card.append(fill(lateness, tooLate(error, subjectOf(approval))));
        reportChange();
      });
    const card = approvalCard(approval, decide, originOf(approval, this.#app));
    this.#cards.set(keyOf(approval), { card, state: "open" });
    this.element.append(card);
  }
}

/**
 * @param {HTMLElement} card
 * @param {DecidedApproval} [decision]
 */
function settle(card, decision) {
  const hadFocus = card.contains(document.activeElement);
  card.style.minBlockSize = `${card.offsetHeight}px`;
  card.classList.add("settled");
  card.ariaBusy = null;
  card.ariaLabel = decision ? "Decided" : "No longer waiting";
  for (const part of card.querySelectorAll(".pending, .ruling")) part.remove();
  card.querySelector("h2")?.replaceChildren(card.ariaLabel);
  const words = decision
    ? rulingWords(decision, decision)
    : "It has been decided or has expired, or else its run was stopped.";
  card.append(el("div", { class: "ruling", role: "status" }, words));
  if (hadFocus) card.focus({ preventScroll: true });
}

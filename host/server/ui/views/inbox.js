// An approver's inbox: what waits for them, and what has been decided.

import * as api from "../api.js";
import { argumentList } from "../content/exact.js";
import { verbatim } from "../content/long.js";
import { button, disclosure, el, reconcile } from "../dom.js";
import { oneAtATime } from "../freshness.js";
import { icon } from "../icons.js";
import { keep, recall } from "../kept.js";
import { empty } from "../panel/section.js";
import { rulingWords } from "../run/approval.js";
import { showTrouble } from "../trouble.js";
import { OpenApprovals, originOf } from "./open-approvals.js";

/** @import { App, DecidedApproval, View } from "../types.js" */

const AT_A_TIME = 50;
/** The server gives no more. */
const MOST_DECISIONS = 500;

/**
 * @param {App} app
 * @returns {View}
 */
export function inbox(app) {
  const wanted = { waiting: AT_A_TIME, decided: AT_A_TIME, ...recall("inbox") };
  const cards = new OpenApprovals(app);
  const nothing = empty("inbox", "Nothing waits for you", "Calls that need your approval appear here.");
  const rows = el("ol", { class: "listing decided", "aria-label": "Decided" });
  /** @type {(kind: "waiting" | "decided", label: string) => HTMLElement} */
  const more = (kind, label) =>
    button("button earlier", label, () => {
      wanted[kind] += AT_A_TIME;
      keep("inbox", wanted);
      refresh().catch(showTrouble);
    });
  const moreWaiting = more("waiting", "Show more that wait");
  const moreDecided = more("decided", "Show older decisions");
  const history = el("section", "view", el("h2", "", "Decided"), rows, moreDecided);
  const refresh = oneAtATime(async () => {
    const { found, hasMore } = await api.approvals(wanted.waiting);
    const decided = await api.decisions(wanted.decided);
    cards.update(found, decided);
    const others = decided.filter((decision) => !cards.shows(decision));
    reconcile(rows, others, (decision) => decidedRow(decision, app));
    nothing.hidden = !cards.isEmpty;
    history.hidden = others.length === 0;
    moreWaiting.hidden = !hasMore;
    moreDecided.hidden = decided.length < wanted.decided || decided.length >= MOST_DECISIONS;
  });
  return { element: el("div", "view list", nothing, cards.element, moreWaiting, history), title: "Approvals", refresh };
}

/**
 * @param {DecidedApproval} decision
 * @param {App} app
 */
function decidedRow(decision, app) {
  const { approved, tool, message, arguments: values } = decision;
  const asked = () => [verbatim(message), tool && argumentList(values ?? {})];
  return el(
    "li",
    "",
    el("span", approved ? "good" : "bad", icon(approved ? "check" : "close")),
    el(
      "div",
      "",
      rulingWords(decision, decision),
      el("p", "muted", originOf(decision, app)),
      disclosure("aside", ["What was asked"], asked).element,
    ),
  );
}

// The card on which a person approves or denies one thing. It never shortens what will run.

import { argumentList, name, visible, visibleInProse } from "../content/exact.js";
import { button, el } from "../dom.js";
import { icon } from "../icons.js";

/** @import { Approval } from "../types.js" */

/** @type {Record<string, string>} */
const AT_STAKE = {
  input: "If you approve, the agent takes up this request.",
  "tool-call": "If you approve, exactly this runs, once:",
  "tool-result": "This call has run. If you approve, the agent sees its result.",
  answer: "If you approve, the answer is given.",
};

/**
 * @param {Approval} approval
 * @param {(approve: boolean, reason?: string) => Promise<void>} decide
 */
export function approvalCard(approval, decide) {
  const reason = el("input", { type: "text", dir: "auto", "aria-label": "Reason", placeholder: "Reason (optional)" });
  /** @type {(approve: boolean, click: MouseEvent) => Promise<void>} */
  const choose = async (approve, click) => {
    // The second half of a double click may land on the next card, which has moved into this one's place.
    if (click.detail > 1) return;
    // Disabling the buttons would drop the keyboard's focus.
    if (card.ariaBusy === "true") return;
    card.ariaBusy = "true";
    await decide(approve, reason.value.trim() || undefined);
    card.ariaBusy = null;
  };
  const call =
    approval.tool !== undefined &&
    el("div", "subject", el("p", "", icon("tool"), name(approval.tool)), argumentList(approval.arguments ?? {}));
  const expiry = approval.expires_at ? new Date(approval.expires_at).toLocaleString() : "";
  const actions = el(
    "div",
    "actions",
    reason,
    button("button", "Deny", (click) => choose(false, click)),
    button("button primary", "Approve", (click) => choose(true, click)),
  );
  const card = el(
    "section",
    { class: "approval", tabindex: "-1", "aria-label": "Approval needed" },
    el(
      "h2",
      "",
      icon("shield"),
      "Approval needed",
      approval.agent && el("span", "tag", "for ", visible(approval.agent)),
    ),
    el("p", { class: "question verbatim", dir: "auto" }, visibleInProse(approval.message)),
    !approval.approvers && el("p", "muted", AT_STAKE[approval.stage]),
    call,
    expiry && el("p", "muted", `It is denied if nobody has decided by ${expiry}.`),
    approval.approvers ? forOthers(approval.approvers) : actions,
  );
  return card;
}

/** @param {string[][]} approvers */
function forOthers(approvers) {
  const roles = approvers.map((alternatives) => alternatives.join(" or ")).join(", and ");
  return el("p", "muted", "Someone else must decide this, with the role ", visible(roles), ".");
}

// The card on which a person approves or denies one thing. It never shortens what will run.

import { argumentList, gist, name, python, visible, visibleInProse } from "../content/exact.js";
import { verbatim } from "../content/long.js";
import { moment } from "../content/words.js";
import { busy, button, el, fill } from "../dom.js";
import { icon } from "../icons.js";
import { showOn, troubleLine } from "../trouble.js";
import { scriptOf } from "./kinds.js";

/** @import { Child } from "../dom.js" */
/** @import { Approval, Ruling } from "../types.js" */

/** @typedef {(approve: boolean, reason?: string) => Promise<unknown>} Decide */

/** @type {Record<string, string>} */
const AT_STAKE = {
  input: "If you approve, the agent takes up this request.",
  "tool-call": "If you approve, exactly this runs, once:",
  "tool-result": "If you approve, the agent is told how this call ended. Denying does not undo it.",
  answer: "If you approve, the answer is given.",
};

/** @type {Record<string, string>} */
const WITH_NO_CALL = { input: "the request", answer: "the answer" };

/**
 * @param {Approval} approval
 * @param {Decide | null} decide null where someone else must
 * @param {Child[]} [origin] who asked, where that is not plain
 */
export function approvalCard(approval, decide, origin) {
  const { agent, stage, expires_at: expiry, untrusted = [] } = approval;
  const card = el("section", { class: "approval", tabindex: "-1", "aria-label": "Approval needed" });
  const question = ownQuestion(approval);
  return fill(
    card,
    el("h2", "", icon("shield"), "Approval needed", agent && el("span", "tag", "for ", visible(agent))),
    origin && el("p", "muted", origin),
    question && el("p", { class: "question verbatim", dir: "auto" }, visibleInProse(question)),
    untrusted.length > 0 && suspicion(untrusted),
    decide && el("p", "muted pending", AT_STAKE[stage]),
    subject(approval),
    expiry ? el("p", "muted pending", `It is denied if nobody has decided by ${moment(expiry)}.`) : null,
    decide ? choices(card, decide) : forOthers(approval.approvers ?? []),
  );
}

/**
 * The message without the guard's sentences, which have a place of their own.
 * @param {Approval} approval
 */
function ownQuestion({ message, untrusted = [] }) {
  const withoutLast = (/** @type {string} */ text, /** @type {string} */ last) =>
    text.endsWith(last) ? text.slice(0, -last.length).trimEnd() : text;
  return untrusted.reduceRight(withoutLast, message);
}

/** @param {string[]} reasons */
function suspicion(reasons) {
  // The guard puts a tool's name in backticks, and `split` gives those at the odd places.
  const pieces = reasons.join(" ").split(/`([\w.-]+)`/);
  const words = pieces.flatMap((piece, index) => (index % 2 === 0 ? visibleInProse(piece) : [name(piece)]));
  return el(
    "div",
    "suspicion",
    icon("alert"),
    el("div", "", el("b", "", "An outsider may be behind this"), el("p", "", words)),
  );
}

/** @param {Approval} approval */
function subject({ tool, arguments: values }) {
  if (!tool) return null;
  const code = scriptOf(tool, values);
  const content = code === undefined ? argumentList(values ?? {}) : python(code);
  return el("div", "subject", el("p", "", icon("tool"), name(tool)), content);
}

/**
 * The card stays as it is, and says that it is saving, until whoever made it hears that the decision is stored.
 * @param {HTMLElement} card
 * @param {Decide} decide
 */
function choices(card, decide) {
  const reason = el("input", { type: "text", dir: "auto", "aria-label": "Reason", placeholder: "Reason (optional)" });
  reason.maxLength = 1000;
  const saving = el("div", "saving");
  const trouble = troubleLine();
  /** @type {(approve: boolean, click: MouseEvent) => Promise<void>} */
  const choose = async (approve, click) => {
    // The second half of a double click may land on the next card, which has moved into this one's place.
    if (click.detail > 1) return;
    // Disabling the buttons would drop the keyboard's focus.
    if (card.ariaBusy) return;
    card.ariaBusy = "true";
    fill(saving, busy("Saving your decision…"));
    showOn(trouble);
    await decide(approve, reason.value.trim() || undefined).catch((error) => {
      card.ariaBusy = null;
      fill(saving);
      showOn(trouble, error);
    });
  };
  const deny = button("button", "Deny", (click) => choose(false, click));
  const approve = button("button primary", "Approve", (click) => choose(true, click));
  return el("div", "choices pending", trouble, el("div", "actions", reason, saving, deny, approve));
}

/** @param {string[][]} approvers */
function forOthers(approvers) {
  const roles = approvers.map((alternatives) => alternatives.join(" or ")).join(", and ");
  return el("p", "muted", "Someone else must decide this, with the role ", visible(roles), ".");
}

/**
 * What was decided about which call, by whom and when.
 * @param {Approval} approval
 * @param {Ruling} ruling
 */
export function rulingWords({ tool, stage, arguments: values }, ruling) {
  const { approved, expired, by, at, reason, new_arguments: edited } = ruling;
  const verdict = expired ? "Expired" : approved ? "Approved" : "Denied";
  const what = tool ? [name(tool), " ", gist(edited ?? values)] : [WITH_NO_CALL[stage] ?? stage];
  const who = by ? ["by ", el("bdi", "", visible(by)), ", "] : [];
  return [
    el("p", "", el("b", "", verdict), stage === "tool-result" ? " the result of " : " ", what),
    at ? el("p", "muted", who, moment(at), edited ? ", with changed arguments" : "") : null,
    reason && verbatim(reason),
  ];
}

// How a run ended: its answer, refusal or error, with its sources, its files and its receipt.

import { COLUMNS, data } from "../content/data.js";
import { asJson, name, printed } from "../content/exact.js";
import { verbatim } from "../content/long.js";
import { markdown } from "../content/markdown.js";
import { button, disclosure, el } from "../dom.js";
import { icon } from "../icons.js";
import { cite } from "./citations.js";
import { fileList } from "./files.js";
import { receipt } from "./receipt.js";

/** @import { Ending } from "../types.js" */

/** How the server words a model that is down. What follows may be a proxy's whole page. */
const MODEL_IS_DOWN = /^cannot reach .* \(| keeps failing \(/;

/**
 * @param {Ending} outcome
 * @param {() => void} retry
 */
export function ending(outcome, retry) {
  const files = fileList(outcome.run, outcome.files);
  if (outcome.status === "waiting") return [files];
  return [...result(outcome, retry), files, receipt(outcome)];
}

/**
 * @param {Ending} outcome
 * @param {() => void} retry
 */
function result({ status, answer, error, citations }, retry) {
  const isText = typeof answer === "string";
  const content = isText ? markdown(answer) : data(answer, COLUMNS.conversation);
  switch (status) {
    case "answered": {
      const shown = el("div", isText ? "answer" : "answer typed", content);
      const exact = !isText && disclosure("aside", ["As JSON"], () => asJson(answer)).element;
      return [shown, exact, cite(shown, citations)];
    }
    case "blocked": {
      const words = el("div", "", el("b", "", "Blocked by a policy"), answer !== null && content);
      return [el("div", "notice warn", icon("shield"), words)];
    }
    case "failed":
      return [el("div", "notice bad", icon("alert"), failure(error ?? ""), button("button retry", "Try again", retry))];
    case "cancelled":
      return [el("p", "progress", icon("stop"), "Stopped")];
    default:
      return [];
  }
}

/** @param {string} error */
function failure(error) {
  if (!MODEL_IS_DOWN.test(error)) return el("div", "", el("b", "", "The run failed"), verbatim(error));
  const cause = disclosure("aside", ["The cause"], () => printed(error)).element;
  return el("div", "", el("b", "", "The model did not answer"), el("p", "", "What was done so far is kept."), cause);
}

/** @param {string[]} tools those whose calls were cut short after they had begun to act */
export function doubt(tools) {
  const names = [...new Set(tools)].flatMap((tool, index) => [index > 0 && ", ", name(tool)]);
  const advice = el(
    "p",
    "",
    "Cut short after it had begun: ",
    names,
    ". Check what it did before you ask for it again.",
  );
  return el("div", "notice warn doubt", icon("alert"), el("div", "", el("b", "", "A call may have happened"), advice));
}

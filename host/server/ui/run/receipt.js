// What a run cost, and what its models were sent.

import * as api from "../api.js";
import { field, part } from "../content/captions.js";
import { asJson, name, printed } from "../content/exact.js";
import { amount, counted, duration, label } from "../content/words.js";
import { openDialog } from "../dialog.js";
import { announce, busy, button, disclosure, el, fill } from "../dom.js";
import { icon } from "../icons.js";
import { showOn, showTrouble, troubleLine } from "../trouble.js";

/** @import { Ending } from "../types.js" */

/**
 * @typedef {object} SentRequest
 * @property {string | null} agent
 * @property {string} purpose
 * @property {string | null} model
 * @property {string | null} system
 * @property {unknown[] | null} tools
 * @property {{ role: string, text?: string, content?: string, name?: string, calls?: unknown[] }[]} messages
 * @property {string | null} error
 */

/** @param {Ending} outcome */
export function receipt(outcome) {
  const { usage, status, answer } = outcome;
  const figures = [
    counted(usage.steps, "step"),
    usage.tool_calls > 0 && counted(usage.tool_calls, "call"),
    counted(usage.input_tokens + usage.output_tokens, "token"),
    typeof usage.cost === "number" && `cost ${amount(usage.cost)}`,
    duration(usage.duration_ms),
  ];
  // There is no clipboard over plain HTTP, other than on loopback.
  const copy = status === "answered" && isSecureContext && copyButton(answer);
  const details = button("text-button", "Details", () => showDetails(outcome));
  return el("p", "receipt", copy, el("span", "", figures.filter(Boolean).join(" · ")), details);
}

/** @param {unknown} answer */
function copyButton(answer) {
  const confirm = () => {
    announce("Copied");
    fill(copy, icon("check"));
    setTimeout(() => fill(copy, icon("copy")), 1500);
  };
  const copy = button("icon-button", icon("copy"), () => {
    const text = typeof answer === "string" ? answer : JSON.stringify(answer, null, 2);
    navigator.clipboard.writeText(text).then(confirm, showTrouble);
  });
  copy.ariaLabel = copy.title = "Copy the answer";
  return copy;
}

/** @param {Ending} outcome */
function showDetails({ run, usage, models }) {
  const cached = usage.cached_tokens > 0 ? `, ${usage.cached_tokens.toLocaleString("en")} from the cache` : "";
  const facts = Object.entries({
    Run: name(run),
    Models: models.join(", ") || "None",
    Sent: counted(usage.input_tokens, "token") + cached,
    Received: counted(usage.output_tokens, "token"),
    Cost: typeof usage.cost === "number" ? amount(usage.cost) : "Not known: agent.toml gives the model no price",
    Time: duration(usage.duration_ms),
  });
  const rows = facts.map(([term, value]) => field(term, value));
  openDialog("wide", "About this run", (close) => {
    const leave = button("icon-button close", icon("close"), close);
    leave.ariaLabel = "Close";
    return [leave, el("dl", "fields", rows), el("h3", "", "What the model was sent"), requestList(run)];
  });
}

/** @param {string} run */
function requestList(run) {
  const list = el("ol", "requests");
  const foot = el("div");
  const trouble = troubleLine();
  const load = async () => {
    const before = list.children.length;
    fill(foot, busy("Loading…"));
    try {
      const { requests, total } = await api.requests(run, before);
      list.append(...requests.map((sent, index) => requestRow(/** @type {SentRequest} */ (sent), before + index + 1)));
      const left = total - list.children.length;
      fill(foot, left > 0 && button("text-button", `Show more (${left} left)`, load));
      if (total === 0) fill(foot, el("p", "muted", "Nothing."));
      if (before > 0) list.children[before]?.querySelector("summary")?.focus();
    } catch (error) {
      const isForAdmins = error instanceof api.ApiError && error.status === 403;
      const why = el("p", "muted", "Only an admin may read this, since it holds the app's instructions.");
      showOn(trouble, isForAdmins ? undefined : error);
      fill(foot, isForAdmins ? why : [trouble, button("text-button", "Try again", load)]);
    }
  };
  load();
  return el("div", "", list, foot);
}

/**
 * @param {SentRequest} request
 * @param {number} number
 */
function requestRow({ agent, purpose, model, system, tools, messages, error }, number) {
  const facts = [agent, model, counted(messages.length, "message")].filter(Boolean).join(" · ");
  const summary = [el("b", "", `${number}. ${label(purpose)}`), el("span", "gist", facts)];
  const body = () => [
    system && part("System", printed(system)),
    tools?.length ? disclosure("", [counted(tools.length, "tool")], () => asJson(tools)).element : null,
    ...messages.map(({ role, name: tool, text, content, calls }) => {
      const words = text || content;
      return part(
        tool ? `Result of ${tool}` : label(role),
        words && printed(words),
        calls?.length ? asJson(calls) : null,
      );
    }),
    error && part("It failed", printed(error)),
  ];
  return el("li", "", disclosure("entry", summary, body).element);
}

// What a run did on the way to its answer. Each event becomes a row, under the call that it came from.

import { name } from "../content/exact.js";
import { markdown } from "../content/markdown.js";
import { counted } from "../content/words.js";
import { el } from "../dom.js";
import { Call } from "./call.js";
import { Draft } from "./draft.js";
import { note, Track } from "./track.js";

/** @import { Approval, PolicyDecision, RunEvent } from "../types.js" */

const ROUTINE = ["allowed", "passed", "skipped", "outranked"];
const VOIDS_DRAFT = ["text", "retry", "tool_call", "plan"];

/** @param {string | null | undefined} text */
const detail = (text) => text && el("p", { class: "verbatim", dir: "auto" }, text);

export class Timeline {
  track = new Track();
  draft = new Draft();
  element = el("details", "timeline", el("summary", "", "Activity"), this.track.element);
  /** @type {Map<string, Call>} */
  #calls = new Map();
  #run;

  /** @param {string} run */
  constructor(run) {
    this.#run = run;
    this.element.hidden = true;
  }

  /** @param {RunEvent} event */
  take(event) {
    const { track, draft } = this.#calls.get(event.within ?? "") ?? this;
    // A specialist's words are never the conversation's own, even if its call is unknown.
    if (event.within && track === this.track && ["text_delta", "text", "plan"].includes(event.type)) return;
    if (event.type === "text_delta") return draft.add(event);
    if (VOIDS_DRAFT.includes(event.type) || (event.type === "reflection" && event.verdict !== "approved")) {
      draft.clear();
    } else {
      draft.seal();
    }
    if (this.#show(event, track)) this.element.hidden = false;
  }

  /**
   * @param {Approval & { within?: string }} approval
   * @param {{ approved: boolean, reason: string | null, by: string | null }} decision
   */
  addDecision({ tool, stage, within, approvers }, { approved, reason, by }) {
    const words = [el("b", "", approved ? "Approved" : "Denied"), " ", tool ? name(tool) : `the ${stage}`];
    if (approvers && by) words.push(" by ", name(by));
    const { track } = this.#calls.get(within ?? "") ?? this;
    track.add(note(approved ? "check" : "close", approved ? "good" : "bad", ...words, detail(reason)));
    this.element.hidden = false;
  }

  /** @param {"running" | "waiting" | "unfinished"} activity of the calls that have no result */
  setActivity(activity) {
    for (const call of this.#calls.values()) call.setActivity(activity);
  }

  clearDrafts() {
    for (const { draft } of [this, ...this.#calls.values()]) draft.clear();
  }

  /**
   * @param {RunEvent} event
   * @param {Track} track
   * @returns {boolean} whether the event is one that shows
   */
  #show(event, track) {
    switch (event.type) {
      case "tool_call": {
        // A call that a policy has changed, or that is taken up again, keeps its place.
        const call = new Call(this.#run, event);
        const earlier = this.#calls.get(event.id);
        if (earlier) earlier.element.replaceWith(call.element);
        else (this.#calls.get(event.parent ?? "")?.track ?? track).add(call.element);
        this.#calls.set(event.id, call);
        break;
      }
      case "tool_result":
        this.#calls.get(event.id)?.finish(event);
        break;
      case "plan":
        track.setPlan(event.steps);
        break;
      case "text":
        track.add(note("speech", "", markdown(event.text)));
        break;
      case "policy":
        this.#showPolicy(event, track);
        break;
      case "reflection": {
        const title = el("b", "", `Review of the ${event.subject}`);
        const tone = event.verdict === "objected" ? "warn" : "";
        track.add(note("eye", tone, title, ` ${event.verdict}`, detail(event.text)));
        break;
      }
      case "variable":
        track.addVariable(event);
        break;
      case "retry":
        track.add(note("retry", "warn", el("b", "", "Asked the model again"), detail(event.reason)));
        break;
      case "compacted":
        track.add(note("layers", "", `Summarised ${counted(event.messages, "message")} to save room`));
        break;
      default:
        return false;
    }
    return true;
  }

  /**
   * @param {PolicyDecision} event
   * @param {Track} track
   */
  #showPolicy({ policy, decision, trigger, score, reason, call: id }, track) {
    const tone = decision === "asked" ? "warn" : ["blocked", "denied"].includes(decision) ? "bad" : "";
    const scored = typeof score === "number" && score < 1 ? `, score ${score.toFixed(2)}` : "";
    const why = trigger === "always" ? "" : ` (${trigger}${scored})`;
    // The approval card puts the question.
    const words = decision === "asked" ? [` asked for approval${why}`] : [` ${decision}${why}`, detail(reason)];
    const row = note("shield", tone, el("b", { dir: "auto" }, policy), ...words);
    const call = this.#calls.get(id ?? "");
    if (call && ROUTINE.includes(decision)) call.addAside(row);
    else (call?.track ?? track).add(row);
  }
}

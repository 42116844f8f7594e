// What a run did on the way to its answer. Each event becomes a row, under the call that it came from.

import { name, printed } from "../content/exact.js";
import { verbatim } from "../content/long.js";
import { markdown } from "../content/markdown.js";
import { counted } from "../content/words.js";
import { disclosure, el } from "../dom.js";
import { whenNearView } from "../scrolling.js";
import { rulingWords } from "./approval.js";
import { Call } from "./call.js";
import { Draft } from "./draft.js";
import { SCRIPT_TOOL } from "./kinds.js";
import { note, Track } from "./track.js";

/** @import { Activity } from "./call.js" */
/** @import { Approval, PolicyEvent, ReflectionEvent, Ruling, RunEvent } from "../types.js" */

const ROUTINE = ["allowed", "passed", "skipped", "outranked"];
/** A run may have thousands of calls. Those after these are drawn as the reader nears them. */
const DRAWN_AT_ONCE = 200;
const VOIDS_DRAFT = ["text", "retry", "tool_call", "plan"];

/** @type {Record<string, string>} */
const VERDICTS = {
  approved: "no objection",
  objected: "objected",
  advised: "advice",
  unavailable: "the reviewer gave no reply",
};

/** @param {string | null | undefined} text */
const detail = (text) => text && verbatim(text);

export class Timeline {
  track = new Track();
  draft = new Draft();
  element = el("details", "timeline", el("summary", "", "Activity"), this.track.element);
  /** @type {Map<string, Call>} */
  #calls = new Map();
  /** @type {Map<string, Call>} Those that have no result yet. */
  #unfinished = new Map();
  /** @type {Activity} */
  #activity = "running";
  /** @type {Set<string>} The calls that wait for approval, even while the rest of the run goes on. */
  #held = new Set();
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
   * @param {Approval} approval
   * @param {Ruling & { within?: string | null }} ruling
   */
  addDecision(approval, ruling) {
    const { track } = this.#calls.get(approval.call ?? ruling.within ?? "") ?? this;
    if (ruling.new_arguments) this.#calls.get(approval.call ?? "")?.revise(ruling.new_arguments);
    const words = rulingWords(approval, ruling);
    track.add(ruling.approved ? note("check", "good", ...words) : note("close", "bad", ...words));
    this.element.hidden = false;
  }

  /** @param {Activity} activity of the run */
  setActivity(activity) {
    this.#activity = activity;
    this.setHeld(this.#held);
  }

  /** @param {Set<string>} ids */
  setHeld(ids) {
    this.#held = ids;
    for (const id of this.#unfinished.keys()) this.#showActivity(id);
  }

  clearDrafts() {
    this.draft.clear();
    for (const call of this.#unfinished.values()) call.clearDraft();
  }

  /** @param {string} id */
  #showActivity(id) {
    this.#unfinished.get(id)?.setActivity(this.#held.has(id) ? "waiting" : this.#activity);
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
        if (this.#calls.size < DRAWN_AT_ONCE || !call.isBrief) call.draw();
        else whenNearView(call.element, () => call.draw());
        const earlier = this.#calls.get(event.id);
        if (earlier) earlier.element.replaceWith(call.element);
        else (this.#calls.get(event.parent ?? "")?.track ?? track).add(call.element);
        this.#calls.set(event.id, call);
        this.#unfinished.set(event.id, call);
        this.#showActivity(event.id);
        break;
      }
      case "tool_result":
        this.#calls.get(event.id)?.finish(event);
        this.#unfinished.delete(event.id);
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
      case "reflection":
        track.add(review(event));
        break;
      case "variable":
        track.addVariable(event);
        break;
      case "retry":
        track.add(retry(event.reason));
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
   * @param {PolicyEvent} event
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

/** @param {ReflectionEvent} event */
function review({ subject, tools = [], verdict, text }) {
  const named = [...new Set(tools)].flatMap((tool, index) => [
    index > 0 && ", ",
    tool === SCRIPT_TOOL ? "the script" : name(tool),
  ]);
  const what = named.length > 0 ? named : [`the ${subject}`];
  const opening = { calls: "Review before running ", step: "Second look after " }[subject] ?? "Check of ";
  const title = el("b", "", opening, what);
  return note("eye", verdict === "objected" ? "warn" : "", title, `: ${VERDICTS[verdict] ?? verdict}`, detail(text));
}

/** @param {string} reason it may be a proxy's whole page, so it is folded away */
const retry = (reason) =>
  note("retry", "", disclosure("aside", ["Asked the model again"], () => printed(reason)).element);

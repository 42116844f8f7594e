// One run in the conversation. All that it shows is folded from the run's events, so a reload loses nothing.

import * as api from "../api.js";
import { visible } from "../content/exact.js";
import { inParts } from "../content/long.js";
import { label } from "../content/words.js";
import { el, fill } from "../dom.js";
import { oneAtATime } from "../freshness.js";
import { icon } from "../icons.js";
import { showOn, troubleLine } from "../trouble.js";
import { doubt, ending } from "./ending.js";
import { fileItem } from "./files.js";
import { follow } from "./stream.js";
import { Timeline } from "./timeline.js";
import { Waits } from "./waits.js";

/** @import { RunEvent, Status, Trigger } from "../types.js" */

/**
 * @typedef {object} Surroundings
 * @property {AbortSignal} signal aborts when the reader goes elsewhere
 * @property {(event: RunEvent) => void} [onEvent] called after each stored event has been shown
 * @property {boolean} [showsApprovals] false where they have cards elsewhere
 */

export class Turn {
  seq = 0;
  /** @type {Status} */
  status = "running";
  #origin = el("p", "caption origin");
  #request = el("p", { class: "request verbatim", dir: "auto" });
  #attachments = el("ul", { class: "files attached", "aria-label": "Attachments" });
  /** It stands above any approval, since that may be for the same payment again. */
  #doubt = el("div");
  /** @type {string[]} */
  #toolsInDoubt = [];
  #ending = el("div", "ending");
  #progress = el("p", "progress");
  #trouble = troubleLine();
  #isConnected = true;
  #isFollowing = false;
  #onEvent;

  /**
   * @param {{ run: string, input: string }} run
   * @param {Surroundings} surroundings
   */
  constructor({ run, input }, { signal, onEvent, showsApprovals = true }) {
    this.run = run;
    this.#onEvent = onEvent;
    /** Reads the events that it lacks, until the run ends or waits. */
    this.catchUp = oneAtATime(async () => {
      this.#isFollowing = true;
      await follow(this, signal).catch((error) => showOn(this.#trouble, error));
      this.#isFollowing = false;
    });
    this.timeline = new Timeline(run);
    this.waits = new Waits(run, showsApprovals, this.catchUp);
    fill(this.#request, inParts(input));
    const asked = [this.#origin, this.#attachments, this.#request];
    const work = [this.timeline.element, this.timeline.draft.element, this.#doubt, this.waits.element];
    const end = [this.#ending, this.#progress, this.#trouble];
    this.element = el("article", { class: "turn", tabindex: "-1", "data-run": run }, asked, work, end);
    this.#showProgress();
  }

  get isBusy() {
    return this.status === "running" || this.status === "waiting";
  }

  /**
   * Catches up if something may have been done elsewhere. A run can go on, and then wait or fail again, between two looks.
   * @param {Status} listed as the server has it
   * @param {boolean} isLatest only a thread's latest run can go on
   */
  compareWith(listed, isLatest) {
    const mayHaveGoneOn = isLatest && ["running", "waiting", "failed"].includes(listed);
    if (!this.#isFollowing && (listed !== this.status || mayHaveGoneOn)) this.catchUp();
  }

  async stop() {
    await api.cancel(this.run);
    await this.catchUp();
  }

  isAtRest() {
    return this.status !== "running";
  }

  /** @param {boolean} isConnected */
  connection(isConnected) {
    if (isConnected) {
      // The server sends the deltas since the last stored event again.
      this.timeline.clearDrafts();
      showOn(this.#trouble);
    }
    this.#isConnected = isConnected;
    this.#showProgress();
  }

  /** @param {RunEvent} event */
  take(event) {
    if (event.type !== "run_finished") this.#setStatus("running");
    this.timeline.take(event);
    if (event.type === "text_delta") return;
    this.#showRequest(event);
    this.#showWaits(event);
    if (event.type === "tool_result" && event.may_have_happened) {
      this.#toolsInDoubt.push(event.tool);
      fill(this.#doubt, doubt(this.#toolsInDoubt));
    }
    if (event.type === "run_finished") {
      this.#setStatus(event.status);
      this.timeline.clearDrafts();
      const retry = () => this.#retry();
      fill(this.#ending, ending(event, retry));
    }
    this.#onEvent?.(event);
  }

  /** @param {RunEvent} event */
  #showRequest(event) {
    if (event.type === "run_started" && event.input) fill(this.#request, inParts(event.input));
    if (event.type === "run_started" && event.trigger) fill(this.#origin, icon("clock"), origin(event.trigger));
    if (event.type === "request" && !event.within) fill(this.#request, inParts(event.text));
    if (event.type === "attachment") this.#attachments.append(fileItem(this.run, event));
  }

  /** @param {RunEvent} event */
  #showWaits(event) {
    switch (event.type) {
      case "approval_requested":
        this.waits.addApproval(event);
        break;
      case "question_asked":
        this.waits.addQuestion(event);
        break;
      case "approval_decided": {
        const approval = this.waits.remove(event.id);
        if (approval) this.timeline.addDecision(approval, event);
        break;
      }
      case "question_answered":
        this.waits.remove(event.id);
        break;
      case "run_finished":
        this.waits.set(event.status === "waiting" ? event : { approvals: [] });
        break;
      default:
        return;
    }
    this.timeline.setHeld(this.waits.calls);
  }

  async #retry() {
    if (this.status !== "failed" || this.#ending.ariaBusy) return;
    this.#ending.ariaBusy = "true";
    try {
      await api.resume(this.run);
      this.catchUp();
    } catch (error) {
      showOn(this.#trouble, error);
    }
    this.#ending.ariaBusy = null;
  }

  /** @param {Status} status */
  #setStatus(status) {
    if (status === this.status) return;
    this.status = status;
    this.timeline.setActivity(status === "running" || status === "waiting" ? status : "unfinished");
    fill(this.#ending);
    this.#showProgress();
  }

  #showProgress() {
    const words = this.#isConnected ? "Working…" : "Connection lost. Reconnecting…";
    fill(this.#progress, this.status === "running" && [el("span", "spinner"), words]);
  }
}

/** @param {Trigger} trigger */
const origin = ({ kind, name }) => (kind === "reminder" ? ["A reminder"] : [`${label(kind)} `, ...visible(name)]);

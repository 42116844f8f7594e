// One run in the conversation. All that it shows is folded from the run's events, so a reload loses nothing.

import * as api from "../api.js";
import { reasonOf } from "../content/words.js";
import { el, fill } from "../dom.js";
import { approvalCard } from "./approval.js";
import { ending } from "./ending.js";
import { follow } from "./stream.js";
import { Timeline } from "./timeline.js";

/** @import { Approval, Run, RunEvent, Status } from "../types.js" */

const WATCH_MILLISECONDS = 5000;

export class Turn {
  seq = 0;
  /** @type {Status} */
  status = "running";
  #request = el("p", { class: "request verbatim", dir: "auto" });
  #cards = el("div", "approvals");
  #ending = el("div", "ending");
  #progress = el("p", "progress");
  #trouble = el("p", { class: "notice bad", role: "alert" });
  /** @type {Map<string, { approval: Approval, card: HTMLElement }>} */
  #pending = new Map();
  /** The server takes a decision only while the run rests, so commands and streams take turns. */
  #queue = Promise.resolve();
  #isConnected = true;
  #isWatching = false;
  #signal;
  #onEvent;

  /**
   * @param {Run} run
   * @param {AbortSignal} signal aborts when the thread is left
   * @param {(event: RunEvent) => void} onEvent called after each stored event has been shown
   */
  constructor({ run, input }, signal, onEvent) {
    this.run = run;
    this.#signal = signal;
    this.#onEvent = onEvent;
    this.#request.textContent = input;
    this.timeline = new Timeline(run);
    const work = [this.timeline.element, this.timeline.draft.element, this.#cards];
    this.element = el("article", "turn", this.#request, work, this.#ending, this.#progress, this.#trouble);
    this.#showProgress();
  }

  get isBusy() {
    return this.status === "running" || this.status === "waiting";
  }

  get firstCard() {
    return this.#pending.values().next().value?.card;
  }

  /** Reads the events that it lacks, until the run ends or waits. */
  catchUp() {
    return this.#enqueue(async () => {});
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
    // The server sends the deltas since the last stored event again.
    if (isConnected) this.timeline.clearDrafts();
    this.#isConnected = isConnected;
    this.#showProgress();
  }

  /** @param {RunEvent} event */
  take(event) {
    if (event.type !== "run_finished") this.#setStatus("running");
    this.timeline.take(event);
    switch (event.type) {
      case "text_delta":
        return;
      case "run_started":
        if (event.input) this.#request.textContent = event.input;
        break;
      case "request":
        if (!event.within) this.#request.textContent = event.text;
        break;
      case "approval_requested":
        this.#ask(event);
        break;
      case "approval_decided": {
        const asked = this.#pending.get(event.id);
        if (asked) this.timeline.addDecision(asked.approval, event);
        this.#withdraw(event.id);
        break;
      }
      case "run_finished": {
        const open = event.status === "waiting" ? event.approvals : [];
        for (const id of this.#pending.keys()) if (!open.some((approval) => approval.id === id)) this.#withdraw(id);
        for (const approval of open) this.#ask(approval);
        this.#setStatus(event.status);
        if (open.some((approval) => approval.approvers || approval.expires_at)) this.#watch();
        this.timeline.clearDrafts();
        const retry = () => this.#enqueue(async () => this.status === "failed" && this.#wake(api.resume(this.run)));
        fill(this.#ending, ending(event, retry));
      }
    }
    this.#onEvent(event);
  }

  /** @param {Approval} approval */
  #ask(approval) {
    const { id } = approval;
    if (this.#pending.has(id)) return;
    const card = approvalCard(approval, (approve, reason) =>
      this.#enqueue(async () => this.#pending.has(id) && this.#wake(api.decide(this.run, id, approve, reason))),
    );
    this.#pending.set(id, { approval, card });
    this.#cards.append(card);
  }

  /** Someone else, or the clock, may end this wait, and no stream is open to say so. */
  async #watch() {
    if (this.#isWatching) return;
    this.#isWatching = true;
    while (this.status === "waiting" && !this.#signal.aborted) {
      await new Promise((wake) => setTimeout(wake, WATCH_MILLISECONDS));
      if (!document.hidden && !this.#signal.aborted) await this.catchUp();
    }
    this.#isWatching = false;
  }

  /** @param {string} id */
  #withdraw(id) {
    this.#pending.get(id)?.card.remove();
    this.#pending.delete(id);
  }

  /** @param {Promise<unknown>} command one that sets the run going */
  async #wake(command) {
    fill(this.#trouble);
    await command;
    this.#setStatus("running");
  }

  /**
   * Follows the run even if the command is refused, since somebody else may have given it first.
   * @param {() => Promise<unknown>} command
   */
  #enqueue(command) {
    /** @param {unknown} error */
    const report = (error) => void fill(this.#trouble, reasonOf(error));
    this.#queue = this.#queue.then(async () => {
      await command().catch(report);
      await follow(this, this.#signal).catch(report);
    });
    return this.#queue;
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
    const words = this.#isConnected ? this.status === "running" && "Working" : "Connection lost. Reconnecting";
    fill(this.#progress, words && [el("span", "spinner"), `${words}…`]);
  }
}

// The open thread: its turns, and the side panel's view of its state. Leaving it ends its streams, not its run.

import * as api from "./api.js";
import { announce, button, byId, fill } from "./dom.js";
import { showState } from "./panel/state.js";
import { Turn } from "./run/turn.js";

/** @import { Run, RunEvent } from "./types.js" */

const RUNS_AT_A_TIME = 10;

/** @type {Record<string, string>} */
const SPOKEN = {
  waiting: "The run needs your approval.",
  answered: "The answer is ready.",
  blocked: "A policy blocked the request.",
  failed: "The run failed.",
  cancelled: "The run was stopped.",
};

export class Conversation {
  /** @type {Turn | undefined} */
  latest;
  #leaving = new AbortController();
  #turns = byId("turns");
  /** @type {Set<string>} */
  #known = new Set();
  #isRefreshing = false;
  #isStale = false;
  #onChange;

  /**
   * @param {string} thread
   * @param {() => void} onChange called when a run begins, ends, waits or goes on
   */
  constructor(thread, onChange) {
    this.thread = thread;
    this.#onChange = onChange;
    fill(this.#turns);
  }

  get hasLeft() {
    return this.#leaving.signal.aborted;
  }

  leave() {
    this.#leaving.abort();
  }

  /** Gives the thread's first request. */
  async load() {
    const thread = await api.thread(this.thread);
    if (this.hasLeft) return;
    showState(thread);
    const earlier = thread.runs.filter(({ run }) => !this.#known.has(run));
    const last = this.latest ? undefined : earlier.pop();
    for (const { run } of earlier) this.#known.add(run);
    if (last) this.add(last);
    await this.#prepend(earlier);
    return thread.runs[0]?.input;
  }

  /** @param {Run} run the thread's newest */
  add(run) {
    if (this.#known.has(run.run)) return;
    this.#known.add(run.run);
    /** @type {Turn} */
    const turn = new Turn(run, this.#leaving.signal, (event) => this.#heard(turn, event));
    turn.timeline.element.open = true;
    this.latest = turn;
    this.#turns.append(turn.element);
    this.#onChange();
    turn.catchUp();
  }

  /** Takes up what was done elsewhere: in another tab, or at the command line. */
  async catchUp() {
    if (this.latest?.isAtRest()) this.latest.catchUp();
    await this.#refresh();
  }

  /** @param {Run[]} runs earlier than all that are shown */
  async #prepend(runs) {
    const turns = runs.slice(-RUNS_AT_A_TIME).map((run) => new Turn(run, this.#leaving.signal, () => {}));
    await Promise.all(turns.map((turn) => turn.catchUp()));
    if (this.hasLeft) return;
    this.#turns.prepend(...turns.map((turn) => turn.element));
    if (runs.length <= RUNS_AT_A_TIME) return;
    const more = button("button earlier", "Show earlier messages", () => {
      more.remove();
      this.#prepend(runs.slice(0, -RUNS_AT_A_TIME));
    });
    this.#turns.prepend(more);
  }

  /**
   * @param {Turn} turn
   * @param {RunEvent} event
   */
  #heard(turn, event) {
    if (this.hasLeft) return;
    if (["state", "variable", "run_finished"].includes(event.type) || "variable" in event) this.#refresh();
    if (event.type === "run_finished") announce(SPOKEN[event.status] ?? "");
    if (["run_resumed", "approval_decided", "run_finished"].includes(event.type) && turn === this.latest) {
      this.#onChange();
    }
  }

  /** One request at a time, and one more if anything changed while it was out. */
  async #refresh() {
    this.#isStale = true;
    if (this.#isRefreshing) return;
    this.#isRefreshing = true;
    while (this.#isStale && !this.hasLeft) {
      this.#isStale = false;
      // The run's own stream reports a lost connection, and its next event asks again.
      const thread = await api.thread(this.thread).catch(() => null);
      if (!thread || this.hasLeft) continue;
      showState(thread);
      const shown = thread.runs.findIndex(({ run }) => run === this.latest?.run);
      if (shown >= 0) for (const run of thread.runs.slice(shown + 1)) this.add(run);
    }
    this.#isRefreshing = false;
  }
}

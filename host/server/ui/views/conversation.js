// The open thread: its turns, and the side panel's view of its state. Leaving it ends its streams, not its run.

import * as api from "../api.js";
import { announce, busy, button, el } from "../dom.js";
import { oneAtATime, reportChange } from "../freshness.js";
import { showState } from "../panel/state.js";
import { Turn } from "../run/turn.js";
import { keptPlace } from "../scrolling.js";

/** @import { RunEvent, RunSummary, Thread } from "../types.js" */

const RUNS_AT_A_TIME = 10;

/** @type {Record<string, string>} */
const SPOKEN = {
  waiting: "The run waits for a reply.",
  answered: "The answer is ready.",
  blocked: "A policy blocked the request.",
  failed: "The run failed.",
  cancelled: "The run was stopped.",
};

export class Conversation {
  element = el("div", "view");
  title = "Thread";
  /** @type {Turn | undefined} */
  latest;
  /** @type {Map<string, Turn>} */
  #turns = new Map();
  /** Until then, events are history and not news. */
  #isLoaded = false;
  #signal;
  #onChange;

  refresh = oneAtATime(async () => {
    const thread = await api.thread(this.thread);
    if (this.#signal.aborted) return;
    this.title = thread.title || "Untitled";
    showState(thread);
    if (this.#isLoaded) this.#takeUp(thread);
    else await this.#load(thread.runs);
  });

  /**
   * @param {string} thread
   * @param {AbortSignal} signal aborts when the reader goes elsewhere
   * @param {() => void} onChange called when a run begins, ends, waits or goes on
   */
  constructor(thread, signal, onChange) {
    this.thread = thread;
    this.#signal = signal;
    this.#onChange = onChange;
  }

  /** @param {{ run: string, input: string }} run the first of a thread that has just begun, so it has no more to load */
  begin(run) {
    this.#isLoaded = true;
    this.add(run);
  }

  /** @param {{ run: string, input: string }} run the thread's newest. An answer to a question gives a known one */
  add(run) {
    if (!this.#isLoaded) return;
    if (!this.#turns.has(run.run)) {
      this.latest = this.#turnOf(run);
      this.latest.timeline.element.open = true;
      this.element.append(this.latest.element);
      this.#onChange();
    }
    this.latest?.catchUp();
  }

  /** @param {{ run: string, input: string }} run */
  #turnOf(run) {
    /** @type {Turn} */
    const turn = new Turn(run, { signal: this.#signal, onEvent: (event) => this.#heard(turn, event) });
    this.#turns.set(run.run, turn);
    return turn;
  }

  /** @param {RunSummary[]} runs */
  async #load(runs) {
    const place = keptPlace();
    const placed = runs.findIndex(({ run }) => run === place?.run);
    const first = Math.max(0, Math.min(runs.length - 1 - RUNS_AT_A_TIME, placed < 0 ? Infinity : placed));
    const turns = await this.#read(runs.slice(first));
    this.latest = turns.at(-1);
    for (const turn of turns) {
      turn.timeline.element.open = turn.run === place?.run ? Boolean(place.isOpen) : turn === this.latest;
    }
    this.#prepend(turns, runs.slice(0, first));
    this.#isLoaded = true;
  }

  /**
   * Builds turns away from the page, where that is quick. It does not wait for a run that goes on.
   * @param {RunSummary[]} runs
   */
  async #read(runs) {
    const turns = runs.map((run) => this.#turnOf(run));
    const readings = turns.map((turn) => turn.catchUp());
    await Promise.all(readings.filter((_, index) => !["running", "interrupted"].includes(runs[index]?.status ?? "")));
    return turns;
  }

  /**
   * @param {Turn[]} turns
   * @param {RunSummary[]} earlier those that are not shown yet
   */
  #prepend(turns, earlier) {
    this.element.prepend(...turns.map((turn) => turn.element));
    if (earlier.length === 0) return;
    const more = button("button earlier", "Show earlier messages", async () => {
      const loading = busy("Loading…");
      more.replaceWith(loading);
      const older = await this.#read(earlier.slice(-RUNS_AT_A_TIME));
      const reading = loading.nextElementSibling;
      const topBefore = reading?.getBoundingClientRect().top ?? 0;
      loading.remove();
      this.#prepend(older, earlier.slice(0, -RUNS_AT_A_TIME));
      // Browsers do not hold the place of a reader who is at the very top.
      this.element.closest("#scroller")?.scrollBy(0, (reading?.getBoundingClientRect().top ?? 0) - topBefore);
      older.at(-1)?.element.focus({ preventScroll: true });
    });
    this.element.prepend(more);
  }

  /**
   * Shows what was done elsewhere: in another tab, by an approver, or at the command line.
   * @param {Thread} thread
   */
  #takeUp({ runs }) {
    /** @type {Turn | undefined} */
    let before;
    for (const run of runs) {
      const shown = this.#turns.get(run.run);
      if (shown) shown.compareWith(run.status, shown === this.latest);
      else if (before && before === this.latest) this.add(run);
      else if (before?.element.isConnected) this.#insert(run, before);
      before = this.#turns.get(run.run);
    }
  }

  /**
   * @param {RunSummary} run one that came and went before the reader sent their own
   * @param {Turn} before
   */
  #insert(run, before) {
    const turn = this.#turnOf(run);
    before.element.after(turn.element);
    turn.catchUp();
  }

  /**
   * @param {Turn} turn
   * @param {RunEvent} event
   */
  #heard(turn, event) {
    if (this.#signal.aborted || !this.#isLoaded || turn !== this.latest) return;
    // If this fails, so does the next look at everything, which says so.
    if (["state", "variable"].includes(event.type) || "variable" in event) this.refresh().catch(() => {});
    if (["run_resumed", "approval_decided", "question_answered", "run_finished"].includes(event.type)) this.#onChange();
    if (event.type !== "run_finished") return;
    announce(SPOKEN[event.status] ?? "");
    reportChange();
  }
}

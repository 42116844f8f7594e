// How far a reader has come through a run's events, across connections.

/** @import { Event, Standing } from "../index.js" */

// A run that waits or has failed can go on, so its `run_finished` need not be its last event.
const FINAL_STATUSES = ["answered", "blocked", "cancelled"];

export class Cursor {
  /** @type {Event | undefined} */
  #last;

  /** @param {number} seen The `seq` of the newest stored event. */
  constructor(seen) {
    this.seen = seen;
  }

  /** @param {Event} event */
  advance(event) {
    this.seen = event.seq ?? this.seen;
    this.#last = event;
  }

  /**
   * Whether a stream that stopped here has given all that there is.
   * @param {{ closedCleanly: boolean }} stream
   */
  isAtEnd({ closedCleanly }) {
    if (this.#last?.type !== "run_finished") return false;
    return closedCleanly || FINAL_STATUSES.includes(this.#last.status);
  }

  /** @param {Standing} standing */
  hasReached(standing) {
    return "type" in standing && (standing.seq ?? 0) <= this.seen;
  }

  /** Deltas are not stored, so a new connection begins them again. This event tells the reader to drop its own. */
  voidPartialText() {
    if (this.#last?.type !== "text_delta") return undefined;
    this.#last = { type: "retry", reason: "the connection to the server was lost" };
    return this.#last;
  }
}

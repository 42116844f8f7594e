// Which failures are worth another attempt, and how long to pause before it.

import { TerretError } from "./error.js";

const FIRST_PAUSE_MS = 100;
export const LONGEST_PAUSE_MS = 5000;
// Terret sends 408, 429 and 503. A proxy sends the others while Terret is down.
const PASSING_STATUSES = [408, 429, 502, 503, 504];

/** Spans one series of failures, and gives up `patienceMs` after the first. */
export class Backoff {
  #patienceMs;
  #signal;
  #failures = 0;
  #deadline = 0;
  #responseLost = false;

  /**
   * @param {number} patienceMs
   * @param {AbortSignal} [signal]
   */
  constructor(patienceMs, signal) {
    this.#patienceMs = patienceMs;
    this.#signal = signal;
  }

  reset() {
    this.#failures = 0;
    this.#responseLost = false;
  }

  /**
   * Throws the error if there is to be no further attempt.
   * @param {unknown} error
   * @param {string | null} [retryAfter]
   */
  async pauseAfter(error, retryAfter) {
    if (!(error instanceof TerretError)) throw error;
    const now = performance.now();
    if (this.#failures === 0) this.#deadline = now + this.#patienceMs;
    const longest = Math.min(FIRST_PAUSE_MS * 2 ** this.#failures, LONGEST_PAUSE_MS);
    this.#failures += 1;
    this.#responseLost ||= error.responseLost;
    error.attempts = this.#failures;
    error.responseLost = this.#responseLost;
    const mayPass = error.code === "unreachable" || PASSING_STATUSES.includes(error.status ?? 0);
    if (!mayPass || now >= this.#deadline) throw error;
    // At random, so that a restarted server's clients do not all return at once.
    const pause = (longest * (1 + Math.random())) / 2;
    const requested = Number(retryAfter) * 1000 || 0;
    await sleep(Math.min(Math.max(pause, requested), this.#deadline - now), this.#signal);
  }
}

/**
 * @param {number} ms
 * @param {AbortSignal} [signal]
 */
async function sleep(ms, signal) {
  signal?.throwIfAborted();
  await new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve(undefined);
    };
    const timer = setTimeout(wake, ms);
    signal?.addEventListener("abort", wake);
  });
  signal?.throwIfAborted();
}

// Follows a run's server-sent events across lost connections. EventSource cannot send a token, so this uses fetch.

import { ApiError, request } from "../api.js";
import { parse } from "../content/json.js";

/** @import { RunEvent } from "../types.js" */

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 8000;

/**
 * @typedef {object} Follower
 * @property {string} run
 * @property {number} seq that of the last stored event that it has
 * @property {() => boolean} isAtRest whether the run, as far as it knows, has ended or waits
 * @property {(isConnected: boolean) => void} connection
 * @property {(event: RunEvent) => void} take
 */

/**
 * Resolves when the run has ended or waits, or the signal aborts. Rejects if asking again cannot help.
 * @param {Follower} follower
 * @param {AbortSignal} signal
 */
export async function follow(follower, signal) {
  let pause = FIRST_PAUSE_MS;
  while (!signal.aborted) {
    const seqBefore = follower.seq;
    try {
      const headers = { Accept: "text/event-stream", ...(follower.seq > 0 && { "Last-Event-ID": `${follower.seq}` }) };
      const response = await request("GET", `runs/${encodeURIComponent(follower.run)}/events`, { headers, signal });
      follower.connection(true);
      for await (const event of events(response)) {
        if (event.seq && event.seq <= follower.seq) continue;
        follower.take(event);
        follower.seq = event.seq ?? follower.seq;
      }
      if (follower.isAtRest()) return;
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ApiError && isPassing(error.status))) throw error;
    }
    follower.connection(false);
    pause = follower.seq > seqBefore ? FIRST_PAUSE_MS : Math.min(pause * 2, LONGEST_PAUSE_MS);
    await new Promise((resolve) => setTimeout(resolve, pause * (0.75 + Math.random() / 2)));
  }
}

/** @param {number} status */
const isPassing = (status) => status === 0 || status === 429 || status >= 500;

/**
 * @param {Response} response
 * @returns {AsyncGenerator<RunEvent>}
 */
async function* events(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  /** @type {string[]} */
  let data = [];
  while (reader) {
    const { value, done } = await reader.read().catch(() => {
      throw new ApiError(0, "The connection was lost.");
    });
    if (done) return;
    unfinished += value;
    // An event may be megabytes long, and must not be searched again for each piece of it.
    if (!value.includes("\n")) continue;
    const lines = unfinished.split(/\r?\n/);
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("data:")) data.push(line.slice("data:".length));
      if (line === "" && data.length > 0) {
        yield parse(data.join("\n"));
        data = [];
      }
    }
  }
}

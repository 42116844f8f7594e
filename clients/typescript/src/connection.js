// Sends requests to one server, and sends them again while it is down or busy.

import { Backoff, LONGEST_PAUSE_MS } from "./backoff.js";
import { Cursor } from "./cursor.js";
import { TerretError } from "./error.js";
import { apiPath, encodeHeaders, userHeader } from "./escaping.js";
import { Exchange } from "./exchange.js";

/** @import * as api from "../index.js" */

/**
 * What is `undefined` in the body or the query is left out.
 * @typedef {object} RequestParts
 * @property {object} [body]
 * @property {Record<string, string | number | boolean | undefined>} [query]
 * @property {Record<string, string>} [headers]
 * @property {AbortSignal | undefined} [signal]
 */

export class Connection {
  #base;
  #headers;
  #retryForMs;
  #timeoutMs;
  #fetch;

  /**
   * @param {string} url
   * @param {api.ClientOptions} options
   */
  constructor(url, { token, headers, retryForMs = 60_000, timeoutMs = 60_000, fetch = globalThis.fetch }) {
    if (!/^https?:\/\//i.test(url)) {
      throw new TerretError("bad_input", "the server's URL must begin with http:// or https://");
    }
    this.#base = url.replace(/\/$/, "");
    this.#headers = token ? { ...headers, Authorization: `Bearer ${token}` } : { ...headers };
    this.#retryForMs = retryForMs;
    this.#timeoutMs = timeoutMs;
    this.#fetch = fetch;
  }

  /** @param {string} user */
  asUser(user) {
    return new Connection(this.#base, {
      headers: { ...this.#headers, ...userHeader(user) },
      retryForMs: this.#retryForMs,
      timeoutMs: this.#timeoutMs,
      fetch: this.#fetch,
    });
  }

  /**
   * @param {string} method
   * @param {string} path
   * @param {RequestParts} [parts]
   */
  json(method, path, parts = {}) {
    return this.#sendPatiently(method, path, parts, (exchange) => exchange.json());
  }

  /**
   * @param {string} method
   * @param {string} path
   */
  async bytes(method, path) {
    const body = await this.#sendPatiently(method, path, {}, (exchange) => exchange.body());
    return new Uint8Array(await body.arrayBuffer());
  }

  /**
   * A run's events until it ends or pauses, over as many connections as that takes.
   * @param {string} run
   * @param {number} after
   * @param {AbortSignal} [signal]
   * @returns {AsyncGenerator<api.Event, void>}
   */
  async *follow(run, after, signal) {
    const path = apiPath("runs", run, "events");
    const cursor = new Cursor(after);
    const backoff = new Backoff(this.#retryForMs, signal);
    while (true) {
      const headers = { Accept: "text/event-stream", "Last-Event-ID": String(cursor.seen) };
      const events = await this.#sendPatiently("GET", path, { headers, signal }, (opened) => opened.events(), backoff);
      const openedAt = performance.now();
      const seenBefore = cursor.seen;
      let broken;
      try {
        for await (const event of events) {
          cursor.advance(event);
          yield event;
        }
      } catch (error) {
        if (!(error instanceof TerretError && error.code === "unreachable")) throw error;
        broken = error;
      }
      if (cursor.isAtEnd({ closedCleanly: !broken })) return;
      // A stream also closes when nothing was left to send, and when the server's store fails.
      if (!broken && cursor.hasReached(await this.json("GET", apiPath("runs", run), { signal }))) return;
      const notice = cursor.voidPartialText();
      if (notice) yield notice;
      // A connection that worked ends a series of failures. One that closed at once must not, or none would end.
      if (cursor.seen > seenBefore || performance.now() - openedAt > LONGEST_PAUSE_MS) backoff.reset();
      await backoff.pauseAfter(broken ?? new TerretError("unreachable", "the run's events stopped early"));
    }
  }

  /**
   * @template T
   * @param {string} method
   * @param {string} path
   * @param {RequestParts} parts
   * @param {(exchange: Exchange) => T} read
   * @returns {Promise<Awaited<T>>}
   */
  async #sendPatiently(method, path, parts, read, backoff = new Backoff(this.#retryForMs, parts.signal)) {
    const url = new URL(this.#base + path);
    for (const [name, value] of Object.entries(parts.query ?? {})) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const headers = encodeHeaders({ ...this.#headers, ...parts.headers });
    const body = parts.body ? JSON.stringify(parts.body) : null;
    if (body) headers.set("Content-Type", "application/json");
    while (true) {
      const exchange = new Exchange(url, this.#timeoutMs, parts.signal);
      try {
        await exchange.open(this.#fetch, { method, headers, body });
        return await read(exchange);
      } catch (error) {
        await backoff.pauseAfter(error, exchange.retryAfter);
      }
    }
  }
}

// One attempt at a request, which fails if the server stays silent for too long.

import { createParser } from "eventsource-parser";
import { refusal, unexpected, unreachable } from "./error.js";

/** @import { Event } from "../index.js" */

export class Exchange {
  #url;
  #timeoutMs;
  #signal;
  #stop = new AbortController();
  #response = Response.error();

  /**
   * @param {URL} url
   * @param {number} timeoutMs
   * @param {AbortSignal} [signal]
   */
  constructor(url, timeoutMs, signal) {
    this.#url = url;
    this.#timeoutMs = timeoutMs;
    this.#signal = signal;
  }

  get retryAfter() {
    return this.#response.headers.get("retry-after");
  }

  /**
   * Resolves once a successful response has begun.
   * @param {typeof fetch} send
   * @param {RequestInit} request
   */
  async open(send, request) {
    const signal = AbortSignal.any(this.#signal ? [this.#stop.signal, this.#signal] : [this.#stop.signal]);
    // A redirect that was followed could turn a POST into a GET.
    this.#response = await this.#inTime(send(this.#url, { ...request, signal, redirect: "manual" }));
    if (!this.#response.ok) throw refusal(this.#url, this.#response.status, await (await this.body()).text());
  }

  async body() {
    const chunks = [];
    for await (const chunk of this.#chunks()) chunks.push(chunk);
    return new Blob(chunks);
  }

  async json() {
    const body = await this.body();
    return this.#parse(await body.text());
  }

  /** @returns {AsyncGenerator<Event, void>} */
  async *events() {
    if (!this.#response.headers.get("content-type")?.startsWith("text/event-stream")) {
      this.#stop.abort();
      throw unexpected(this.#url, this.#response.status);
    }
    /** @type {string[]} */
    const messages = [];
    const parser = createParser({ onEvent: (message) => messages.push(message.data) });
    const decoder = new TextDecoder();
    for await (const chunk of this.#chunks()) {
      parser.feed(decoder.decode(chunk, { stream: true }));
      for (const message of messages.splice(0)) yield this.#parse(message);
    }
  }

  async *#chunks() {
    const reader = this.#response.body?.getReader();
    try {
      while (reader) {
        const { done, value } = await this.#inTime(reader.read());
        if (done) return;
        yield value;
      }
    } finally {
      // It frees the connection of a reader who leaves early.
      this.#stop.abort();
    }
  }

  /** @param {string} text */
  #parse(text) {
    try {
      return JSON.parse(text);
    } catch {
      throw unexpected(this.#url, this.#response.status);
    }
  }

  /**
   * The clock runs only while the server is awaited, so a slow reader is not taken for a silent server.
   * @template T
   * @param {Promise<T>} step
   */
  async #inTime(step) {
    const timer = setTimeout(() => this.#stop.abort(new Error("the server is silent")), this.#timeoutMs);
    try {
      return await step;
    } catch (cause) {
      this.#signal?.throwIfAborted();
      throw unreachable(this.#url, cause);
    } finally {
      clearTimeout(timer);
    }
  }
}

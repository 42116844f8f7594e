// The way in: starts runs, and finds runs, threads and approvals.

import { encodeAttachments } from "./attachment.js";
import { Connection } from "./connection.js";
import { TerretError } from "./error.js";
import { apiPath } from "./escaping.js";
import { jsonSchemaOf } from "./output.js";
import { Run } from "./run.js";

/** @import * as api from "../index.js" */

/** @implements {api.Terret} */
export class Terret {
  #connection;

  /**
   * @param {string | URL} [url]
   * @param {api.ClientOptions} [options]
   */
  constructor(url = "http://127.0.0.1:7860", options = {}) {
    this.#connection = new Connection(String(url), options);
  }

  /** @type {api.Terret["asUser"]} */
  asUser(user) {
    const client = new Terret();
    client.#connection = this.#connection.asUser(user);
    return client;
  }

  /** @type {api.Terret["start"]} */
  async start(input, { attachments = [], outputSchema, idempotencyKey, signal, ...fields } = {}) {
    /** @type {api.NewRun} */
    const body = {
      output_schema: jsonSchemaOf(outputSchema),
      // They all go to the server, so that it refuses a misspelt one.
      ...fields,
      input,
      attachments: await encodeAttachments(attachments),
      wait: false,
    };
    const headers = { "Idempotency-Key": idempotencyKey || crypto.randomUUID() };
    const standing = await this.#connection.json("POST", apiPath("runs"), { body, headers, signal });
    return new Run(this.#connection, standing, outputSchema);
  }

  /** @type {api.Terret["getRun"]} */
  async getRun(run, { outputSchema } = {}) {
    const standing = await this.#connection.json("GET", apiPath("runs", run));
    return new Run(this.#connection, standing, outputSchema);
  }

  /** @type {api.Terret["listRuns"]} */
  listRuns({ status, since, pageSize } = {}) {
    return this.#list("runs", { status, since, limit: pageSize });
  }

  /** @type {api.Terret["listThreads"]} */
  listThreads({ pageSize } = {}) {
    return this.#list("threads", { limit: pageSize });
  }

  /** @type {api.Terret["readThread"]} */
  async readThread(thread, { messages } = {}) {
    return this.#connection.json("GET", apiPath("threads", thread), { query: { messages } });
  }

  /** @type {api.Terret["deleteThread"]} */
  async deleteThread(thread) {
    await this.#delete(apiPath("threads", thread));
  }

  /** @type {api.Terret["readMemory"]} */
  async readMemory() {
    /** @type {api.Memory} */
    const memory = await this.#connection.json("GET", apiPath("memory"));
    return memory.facts;
  }

  /** @type {api.Terret["forgetFact"]} */
  async forgetFact(id) {
    await this.#delete(apiPath("memory", id));
  }

  /** @type {api.Terret["listReminders"]} */
  async listReminders() {
    /** @type {api.Reminders} */
    const listed = await this.#connection.json("GET", apiPath("reminders"));
    return listed.reminders;
  }

  /** @type {api.Terret["cancelReminder"]} */
  async cancelReminder(id) {
    await this.#delete(apiPath("reminders", id));
  }

  /** @param {string} path */
  async #delete(path) {
    try {
      await this.#connection.bytes("DELETE", path);
    } catch (error) {
      // An earlier attempt may have deleted it.
      const isGone = error instanceof TerretError && error.code === "not_found" && error.responseLost;
      if (!isGone) throw error;
    }
  }

  /** @type {api.Terret["listApprovals"]} */
  listApprovals({ pageSize } = {}) {
    return this.#list("approvals", { limit: pageSize }, "after");
  }

  /** @type {api.Terret["decide"]} */
  async decide(run, approval, approve, reason) {
    /** @type {api.Verdict} */
    const body = { approve, reason: reason ?? null, wait: false };
    await this.#connection.json("POST", apiPath("runs", run, "approvals", approval), { body });
  }

  /** @type {api.Terret["eraseUser"]} */
  async eraseUser(user) {
    await this.#connection.bytes("DELETE", apiPath("users", user));
  }

  /**
   * @param {"runs" | "threads" | "approvals"} collection
   * @param {Record<string, string | number | undefined>} query
   * @param {"before" | "after"} [cursor]
   */
  async *#list(collection, query, cursor = "before") {
    /** @type {string | undefined} */
    let position;
    do {
      const page = await this.#connection.json("GET", apiPath(collection), { query: { ...query, [cursor]: position } });
      yield* page[collection];
      position = page.next;
    } while (position);
  }
}

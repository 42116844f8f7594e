// One run: its events, its answer, and what a person can do about it.

import { TerretError } from "./error.js";
import { apiPath } from "./escaping.js";
import { answerOf } from "./output.js";

/** @import * as api from "../index.js" */
/** @import { Connection } from "./connection.js" */

/**
 * @template Answer
 * @implements {api.Run<Answer>}
 */
export class Run {
  #connection;
  #schema;
  #seen = 0;

  /**
   * @param {Connection} connection
   * @param {api.Standing} standing
   * @param {api.OutputSchema<Answer>} [schema]
   */
  constructor(connection, standing, schema) {
    this.id = standing.run;
    this.thread = standing.thread;
    this.#connection = connection;
    this.#schema = schema;
  }

  /** @param {{ after?: number } & api.Abortable} [options] */
  async *events({ after = this.#seen, signal } = {}) {
    for await (const event of this.#connection.follow(this.id, after, signal)) {
      this.#seen = event.seq ?? this.#seen;
      yield event;
    }
  }

  /**
   * @param {api.Abortable} [options]
   * @returns {Promise<api.Outcome>}
   */
  async wait({ signal } = {}) {
    let last;
    for await (const event of this.#connection.follow(this.id, this.#seen, signal)) last = event;
    if (last?.type === "run_finished") return last;
    const standing = await this.read({ signal });
    // Somebody else may have set it going again just now.
    return "type" in standing ? standing : this.wait({ signal });
  }

  /** @param {api.Abortable} [options] */
  async result(options) {
    return answerOf(await this.wait(options), this.#schema);
  }

  /**
   * @param {api.Abortable} [options]
   * @returns {Promise<api.Standing>}
   */
  async read({ signal } = {}) {
    return this.#connection.json("GET", this.#path(), { signal });
  }

  /** @type {api.Run["approve"]} */
  approve(approval, reason, options = {}) {
    // They all go to the server, so that a misspelt one is refused, and does not approve the call unedited.
    return this.#decide(approval, { ...options, approve: true, reason: reason ?? null });
  }

  /** @type {api.Run["deny"]} */
  deny(approval, reason) {
    return this.#decide(approval, { approve: false, reason: reason ?? null });
  }

  /** @type {api.Run["answer"]} */
  async answer(question, answer) {
    const isStored = () => this.#hasEvent((event) => event.type === "question_answered" && event.id === question);
    await this.#setGoing(this.#path("questions", question), { answer }, isStored);
  }

  async resume() {
    const before = await this.read();
    const hasMovedOn = async () => {
      const now = await this.read();
      return before.status === "failed" && (!("type" in now) || now.seq !== before.seq);
    };
    await this.#setGoing(this.#path("resume"), {}, hasMovedOn);
  }

  /** @type {api.Run["cancel"]} */
  async cancel() {
    return this.#connection.json("POST", this.#path("cancel"));
  }

  /** @type {api.Run["readFile"]} */
  async readFile(ref) {
    return this.#connection.bytes("GET", this.#path("files", ref));
  }

  /** @type {api.Run["readValue"]} */
  async readValue(ref) {
    return this.#connection.json("GET", this.#path("values", ref));
  }

  /**
   * @param {string} approval
   * @param {api.Verdict} verdict
   */
  async #decide(approval, verdict) {
    /** @param {api.Event} event */
    const isThisDecision = (event) =>
      event.type === "approval_decided" &&
      event.id === approval &&
      event.approved === verdict.approve &&
      sortedJson(event.new_arguments) === sortedJson(verdict.arguments);
    await this.#setGoing(this.#path("approvals", approval), verdict, () => this.#hasEvent(isThisDecision));
  }

  /**
   * An attempt may be stored though its response is lost, and the next then conflicts with it.
   * @param {string} path
   * @param {object} body
   * @param {() => Promise<boolean>} tookEffect Tells that case from a real conflict.
   */
  async #setGoing(path, body, tookEffect) {
    try {
      await this.#connection.json("POST", path, { body: { ...body, wait: false } });
    } catch (error) {
      const mayConflictWithItself = error instanceof TerretError && error.status === 409 && error.responseLost;
      if (!mayConflictWithItself || !(await tookEffect())) throw error;
    }
  }

  /** @param {(event: api.Event) => boolean} isWanted */
  async #hasEvent(isWanted) {
    for await (const event of this.#connection.follow(this.id, 0)) {
      if (isWanted(event)) return true;
    }
    return false;
  }

  /** @param {string[]} segments */
  #path(...segments) {
    return apiPath("runs", this.id, ...segments);
  }
}

/**
 * The same text for the same JSON, whatever the order of its keys.
 * @param {unknown} value
 */
function sortedJson(value) {
  return JSON.stringify(value ?? null, (_, part) => {
    if (part === null || typeof part !== "object" || Array.isArray(part)) return part;
    return Object.fromEntries(Object.entries(part).sort(([one], [other]) => (one < other ? -1 : 1)));
  });
}

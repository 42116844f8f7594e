// Requests to the server, and the token that they carry.

import { parse } from "./content/json.js";
import { sentence } from "./content/words.js";
import { reportChange } from "./freshness.js";

/** @import * as types from "./types.js" */

const TOKEN = "terret.token";
const UNREACHABLE = "The server cannot be reached just now. The page will catch up when it is back.";
/** A browser has six connections to a server. Replies may wait there for long, and must leave one for Stop. */
const MOST_REPLIES_OUT = 3;

export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  set: (/** @type {string} */ value) => sessionStorage.setItem(TOKEN, value),
  forget: () => sessionStorage.removeItem(TOKEN),
};

export class ApiError extends Error {
  /**
   * @param {number} status 0 where Terret gave no answer, though a proxy in front of it may have
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get isOutage() {
    return this.status === 0;
  }
}

/** A change that got no answer. The server may have made it or not, and the page does not send it again. */
export class UnsureChange extends Error {
  constructor() {
    super("The server cannot be reached, so that may not have been done.");
  }
}

/**
 * @param {AbortSignal} [signal] the request's
 * @returns {never}
 */
function outage(signal) {
  const error = new ApiError(0, UNREACHABLE);
  if (!signal?.aborted) dispatchEvent(new CustomEvent("unreachable", { detail: error }));
  throw error;
}

/**
 * Gives a successful response or throws. The window hears `reachable` or `unreachable`, and `unauthorized` for a 401.
 * @param {string} method
 * @param {string} path
 * @param {{ body?: object, headers?: Record<string, string>, signal?: AbortSignal, keepalive?: boolean }} [options]
 */
export async function request(method, path, { body, headers, signal, keepalive } = {}) {
  const bearer = token.get();
  const response = await fetch(`v1/${path}`, {
    method,
    signal,
    keepalive,
    cache: "no-store",
    body: body && JSON.stringify(body),
    headers: {
      ...headers,
      ...(body && { "Content-Type": "application/json" }),
      ...(bearer && { Authorization: `Bearer ${bearer}` }),
    },
  }).catch(() => outage(signal));
  const failure = response.ok ? null : await response.json().catch(() => null);
  const message = failure?.error?.message;
  // A proxy that has lost its server may answer with any status, even 404.
  if (!response.ok && !message && ![401, 413].includes(response.status)) outage();
  dispatchEvent(new Event("reachable"));
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("unauthorized"));
  const ofProxy = `Something in front of the server refused this request, with status ${response.status}.`;
  throw new ApiError(response.status, message ? sentence(message) : ofProxy);
}

const part = encodeURIComponent;

/** @param {Response} response */
const read = async (response) => parse((await response.text().catch(() => outage())) || "null");

/**
 * @param {string} path
 * @param {Record<string, string | number | boolean | null | undefined>} [query] what is empty is left out
 */
async function get(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([key, value]) => (value ? [[key, String(value)]] : []));
  return read(await request("GET", pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path));
}

/** @type {(...asked: Parameters<typeof request>) => Promise<any>} A request after which what is shown may be old. */
async function change(method, path, options) {
  const result = await request(method, path, options)
    .then(read)
    .catch((error) => Promise.reject(error instanceof ApiError && error.isOutage ? new UnsureChange() : error));
  // Its caller goes first, since it may be about to leave what it has changed.
  setTimeout(reportChange);
  return result;
}

let repliesOut = 0;

/**
 * The browser sends it even if the page is closed at once, provided that it is under 64 KiB.
 * @param {string} path
 * @param {object} body
 */
async function reply(path, body) {
  if (repliesOut >= MOST_REPLIES_OUT)
    throw new Error("Earlier replies are still being saved. Try this again after them.");
  repliesOut++;
  try {
    await change("POST", path, { body: { ...body, wait: false }, keepalive: true });
  } finally {
    repliesOut--;
  }
}

/** @type {() => Promise<types.App>} */
export const app = () => get("app");

/** @type {(query: { search?: string, waiting?: boolean, before?: string }) => Promise<types.ThreadPage>} */
export const threads = (query) => get("threads", query);

/** @type {(id: string) => Promise<types.Thread>} */
export const thread = (id) => get(`threads/${part(id)}`, { messages: "false" });

/** @type {(id: string, title: string) => Promise<unknown>} */
export const renameThread = (id, title) => change("PATCH", `threads/${part(id)}`, { body: { title } });

/** @type {(id: string) => Promise<unknown>} */
export const deleteThread = (id) => change("DELETE", `threads/${part(id)}`);

/** @type {(ask: types.NewRun, key: string) => Promise<types.Running>} */
export const start = (ask, key) =>
  change("POST", "runs", { body: { ...ask, wait: false }, headers: { "Idempotency-Key": key } });

/** @type {(run: string) => Promise<types.Standing>} */
export const standing = (run) => get(`runs/${part(run)}`);

/** @type {(run: string, ref: string) => Promise<unknown>} */
export const value = (run, ref) => get(`runs/${part(run)}/values/${part(ref)}`);

/** @type {(run: string, ref: string) => Promise<ArrayBuffer>} */
export const file = async (run, ref) =>
  (await request("GET", `runs/${part(run)}/files/${part(ref)}`)).arrayBuffer().catch(() => outage());

/** @type {(run: string, skip: number) => Promise<types.RequestPage>} */
export const requests = (run, skip) => get(`runs/${part(run)}/requests`, { skip });

/** @type {(run: string, id: string, approve: boolean, reason?: string) => Promise<unknown>} */
export const decide = (run, id, approve, reason) =>
  reply(`runs/${part(run)}/approvals/${part(id)}`, { approve, reason });

/** @type {(run: string, id: string, answer: string) => Promise<unknown>} */
export const answer = (run, id, answer) => reply(`runs/${part(run)}/questions/${part(id)}`, { answer });

/** @type {(run: string) => Promise<unknown>} */
export const resume = (run) => reply(`runs/${part(run)}/resume`, {});

/** @type {(run: string) => Promise<unknown>} */
export const cancel = (run) => change("POST", `runs/${part(run)}/cancel`, { body: {}, keepalive: true });

/**
 * The oldest of those that the user may decide.
 * @param {number} most
 */
export async function approvals(most) {
  /** @type {types.ListedApproval[]} */
  const found = [];
  /** @type {string | null} */
  let after = null;
  do {
    /** @type {types.ApprovalPage} */
    const page = await get("approvals", { limit: Math.min(most - found.length, 500), after });
    found.push(...page.approvals);
    after = page.next;
  } while (after && found.length < most);
  return { found, hasMore: after !== null };
}

/** @type {(limit: number) => Promise<types.DecidedApproval[]>} */
export const decisions = async (limit) => (await get("decisions", { limit })).decisions;

/** @type {() => Promise<types.Fact[]>} */
export const facts = async () => (await get("memory")).facts;

/** @type {(id: string) => Promise<unknown>} */
export const forget = (id) => change("DELETE", `memory/${part(id)}`);

/** @type {() => Promise<types.Reminder[]>} */
export const reminders = async () => (await get("reminders")).reminders;

/** @type {(id: string) => Promise<unknown>} */
export const cancelReminder = (id) => change("DELETE", `reminders/${part(id)}`);

/** @type {() => Promise<types.ScheduleWithRun[]>} */
export const schedules = async () => (await get("schedules")).schedules;

/** @type {(name: string) => Promise<types.Running>} */
export const fire = (name) => change("POST", `schedules/${part(name)}/run`);

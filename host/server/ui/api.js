// Requests to the server, and the token that they carry.

import { parse } from "./content/json.js";

/** @import { App, ListedApproval, Thread, ThreadList } from "./types.js" */

const TOKEN = "terret.token";

export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  set: (/** @type {string} */ value) => sessionStorage.setItem(TOKEN, value),
  forget: () => sessionStorage.removeItem(TOKEN),
};

export class ApiError extends Error {
  /**
   * @param {number} status 0 where no response came
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * Gives a successful response or throws. A 401 also fires `unauthorized` on the window.
 * @param {string} method
 * @param {string} path
 * @param {{ body?: object, headers?: Record<string, string>, signal?: AbortSignal }} [options]
 */
export async function request(method, path, { body, headers, signal } = {}) {
  const bearer = token.get();
  const response = await fetch(`v1/${path}`, {
    method,
    signal,
    cache: "no-store",
    body: body && JSON.stringify(body),
    headers: {
      ...headers,
      ...(body && { "Content-Type": "application/json" }),
      ...(bearer && { Authorization: `Bearer ${bearer}` }),
    },
  }).catch(() => {
    throw new ApiError(0, "The server cannot be reached. Check that it is running, and try again.");
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("unauthorized"));
  const failure = await response.json().catch(() => null);
  throw new ApiError(response.status, failure?.error?.message ?? `The server answered with ${response.status}.`);
}

const part = encodeURIComponent;

/** @param {string} path */
const get = async (path) => parse(await (await request("GET", path)).text());

/** @type {() => Promise<App>} */
export const app = () => get("app");

/** @type {(before?: string) => Promise<ThreadList>} */
export const threads = (before) => get(`threads?limit=50${before ? `&before=${part(before)}` : ""}`);

/** @type {(id: string) => Promise<Thread>} */
export const thread = (id) => get(`threads/${part(id)}?messages=false`);

/** @type {(id: string) => Promise<unknown>} */
export const deleteThread = (id) => request("DELETE", `threads/${part(id)}`);

/** @type {(run: string, ref: string) => Promise<unknown>} */
export const value = (run, ref) => get(`runs/${part(run)}/values/${part(ref)}`);

/** @type {(ask: { input: string, thread?: string, mode?: string }, key: string) => Promise<{ run: string, thread: string }>} */
export const start = async (ask, key) =>
  (await request("POST", "runs", { body: { ...ask, wait: false }, headers: { "Idempotency-Key": key } })).json();

/** @type {(run: string, id: string, approve: boolean, reason?: string) => Promise<unknown>} */
export const decide = (run, id, approve, reason) =>
  request("POST", `runs/${part(run)}/approvals/${part(id)}`, { body: { approve, reason, wait: false } });

/** @type {(run: string) => Promise<unknown>} */
export const resume = (run) => request("POST", `runs/${part(run)}/resume`, { body: { wait: false } });

/** @type {(run: string) => Promise<unknown>} */
export const cancel = (run) => request("POST", `runs/${part(run)}/cancel`, { body: {} });

/** All that the user may decide. */
export async function approvals() {
  /** @type {ListedApproval[]} */
  const all = [];
  for (let after = "0"; after; ) {
    const page = await get(`approvals?limit=500&after=${part(after)}`);
    all.push(...page.approvals);
    after = page.next;
  }
  return all;
}

/** @type {(run: string) => Promise<boolean>} */
export const canRead = (run) =>
  get(`runs/${part(run)}`).then(
    () => true,
    (error) => (error.status === 404 ? false : Promise.reject(error)),
  );

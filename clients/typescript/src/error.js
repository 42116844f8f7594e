// The client's one error, and how a response or a run becomes one.

/** @import * as api from "../index.js" */

// Node's codes for a request that never left.
const NEVER_CONNECTED = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

/** @implements {api.TerretError} */
export class TerretError extends Error {
  name = "TerretError";
  attempts = 1;
  responseLost = false;

  /**
   * @param {string} code
   * @param {string} message
   * @param {{ status?: number, outcome?: api.Outcome, cause?: unknown }} [details]
   */
  constructor(code, message, { status, outcome, ...options } = {}) {
    super(message, options);
    this.code = code;
    this.status = status;
    this.outcome = outcome;
  }
}

/**
 * @param {URL} url
 * @param {number} status
 * @param {string} body
 */
export function refusal(url, status, body) {
  try {
    const { code, message } = /** @type {api.ErrorBody} */ (JSON.parse(body)).error;
    return typeof code === "string" ? new TerretError(code, message, { status }) : unexpected(url, status);
  } catch {
    return unexpected(url, status);
  }
}

/**
 * For a proxy's error page, or an address that is not Terret's.
 * @param {URL} url
 * @param {number} status
 */
export function unexpected(url, status) {
  const message = `the response to ${url.pathname} is not Terret's (status ${status})`;
  const error = new TerretError("unexpected_response", message, { status });
  error.responseLost = status >= 500;
  return error;
}

/**
 * @param {URL} url
 * @param {unknown} cause
 */
export function unreachable(url, cause) {
  // Node's own message is only "fetch failed".
  const reason = cause instanceof Error ? (cause.cause ?? cause) : cause;
  const error = new TerretError("unreachable", `the connection to ${url.host} failed: ${reason}`, { cause });
  const code = reason instanceof Error && "code" in reason ? String(reason.code) : "";
  error.responseLost = !NEVER_CONNECTED.includes(code);
  return error;
}

/** @param {api.Outcome} outcome */
export function unanswered(outcome) {
  return new TerretError(outcome.status, whyUnanswered(outcome), { outcome });
}

/** @param {api.Outcome} outcome */
function whyUnanswered({ status, answer, error }) {
  if (status === "waiting") {
    return "the run waits for a person; settle the outcome's approvals and questions, then ask again";
  }
  if (status === "blocked") return `a policy blocked the run: ${answer}`;
  return error ?? `the run was ${status}`;
}

// The plugin that the conformance suite drives. Its twins in the other languages behave the same.

/** @import { Integer } from "terret" */

import { allow, ask, context, deny, env, Failure, policy, replace, state } from "terret";

/**
 * @typedef {object} Order
 * @property {{ name: string, vip?: boolean }} customer
 * @property {{ sku: string, quantity: Integer, price: number }[]} lines
 * @property {string} [note]
 */

/**
 * Greets someone.
 * @param {string} name Whom to greet.
 * @readOnly
 */
export function greet(name, greeting = "Hello") {
  return `${greeting}, ${name}!`;
}

/**
 * Adds up an order.
 * @param {Order} order
 */
export function total(order) {
  const sum = order.lines.reduce((sum, line) => sum + line.quantity * line.price, 0);
  return { customer: order.customer.name, total: sum, note: order.note ?? null };
}

/**
 * Upper-cases a text and counts its code points.
 * @param {{ text: string }} input
 */
export const shout = ({ text }) => ({ upper: text.toUpperCase(), length: [...text].length });

/**
 * Picks a colour.
 * @param {"red" | "green"} colour
 */
export function pick(colour) {
  return colour;
}

/**
 * Fails with a code of its own.
 * @param {string} city
 */
export function refuse(city) {
  throw new Failure("not_found", `No city is called ${city}.`);
}

/**
 * Lets an exception escape.
 * @param {string} message
 */
export function explode(message) {
  throw new Error(message);
}

/**
 * Never ends.
 * @param {boolean} hoard
 */
export async function run_away(hoard) {
  const kept = [];
  for (;;) {
    await Promise.resolve();
    if (hoard) kept.push(new Uint8Array(16 << 20));
  }
}

/**
 * Adds to the count.
 * @param {Integer} [by]
 */
export function count(by = 1) {
  const sum = (state.get("count") ?? 0) + by;
  state.set("count", sum);
  return sum;
}

/** Adds 100 to the count, then fails. */
export function count_then_fail() {
  count(100);
  throw new Failure("changed_mind", "The count stays as it was.");
}

/** Forgets the count, and lists the keys that remain. */
export function forget() {
  state.remove("count");
  return state.keys();
}

/** Gives the context of the call. */
export function whoami() {
  return context();
}

/** Returns nothing. */
export function nothing() {}

/** Gives a random number. */
export function dice() {
  return Math.random();
}

/**
 * Makes an HTTP request.
 * @param {string} url
 * @param {string} [method]
 * @param {Record<string, string>} [headers]
 * @param {string} [body]
 */
export async function fetch_url(url, method = "GET", headers = {}, body) {
  const response = await fetch(url, { method, headers, body });
  return { status: response.status, headers: Object.fromEntries(response.headers), body: await response.text() };
}

/**
 * Prints an environment variable, and returns it.
 * @param {string} name
 */
export function variable(name) {
  const value = env(name) ?? null;
  console.log(value);
  return value;
}

export default policy(["tool-call"], (call) => {
  if (call.tool !== "greet") return allow();
  switch (call.arguments.name) {
    case "deny":
      return deny("Not that name.");
    case "ask":
      return ask("Greet them?");
    case "swap":
      return replace({ ...call, arguments: { ...call.arguments, name: context().config.replacement } });
    case "crash":
      throw new Error("The policy crashed.");
    default:
      return allow();
  }
});

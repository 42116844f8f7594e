// The plugin that the conformance suite drives. Its twins in the other languages behave the same.

import { allow, ask, context, deny, env, Failure, type Integer, policy, replace, state } from "terret";

interface Order {
  customer: { name: string; vip?: boolean };
  lines: { sku: string; quantity: Integer; price: number }[];
  note?: string;
}

/**
 * Greets someone.
 * @param name Whom to greet.
 * @readOnly
 */
export function greet(name: string, greeting = "Hello") {
  return `${greeting}, ${name}!`;
}

/** Adds up an order. */
export function total(order: Order) {
  const sum = order.lines.reduce((sum, line) => sum + line.quantity * line.price, 0);
  return { customer: order.customer.name, total: sum, note: order.note ?? null };
}

/** Upper-cases a text and counts its code points. */
export const shout = ({ text }: { text: string }) => ({ upper: text.toUpperCase(), length: [...text].length });

/** Picks a colour. */
export function pick(colour: "red" | "green") {
  return colour;
}

/** Fails with a code of its own. */
export function refuse(city: string) {
  throw new Failure("not_found", `No city is called ${city}.`);
}

/** Lets an exception escape. */
export function explode(message: string) {
  throw new Error(message);
}

/** Never ends. */
export async function run_away(hoard: boolean) {
  const kept: Uint8Array[] = [];
  for (;;) {
    await Promise.resolve();
    if (hoard) kept.push(new Uint8Array(16 << 20));
  }
}

/** Adds to the count. */
export function count(by: Integer = 1) {
  const sum = (state.get<number>("count") ?? 0) + by;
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

/** Makes an HTTP request. */
export async function fetch_url(url: string, method = "GET", headers: Record<string, string> = {}, body?: string) {
  const response = await fetch(url, { method, headers, body });
  return { status: response.status, headers: Object.fromEntries(response.headers), body: await response.text() };
}

/** Prints an environment variable, and returns it. */
export function variable(name: string) {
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

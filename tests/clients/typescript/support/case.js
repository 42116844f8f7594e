// What each test of the TypeScript client starts from.

import { setTimeout as sleep } from "node:timers/promises";
import { call, startModel } from "../../../browser/support/model.js";
import { Network } from "./network.js";
import { pdfSaying } from "./pdf.js";
import { Terret } from "./project.js";
import { Server } from "./server.js";

export { call, gate, refusal } from "../../../browser/support/model.js";

export const INVOICE = pdfSaying("Acme is owed 120 euros.");
export const PAY = call("pay", { to: "Acme", amount: 120 });
export const ASK = call("ask_user", { question: "From which account?", choices: ["main", "savings"] });

export async function serve(t, replies = [], env = {}, setup = {}) {
  const model = await startModel(t, replies);
  const server = await Server.launch(t, { OPENAI_BASE_URL: `${model.url}/v1`, ...env }, setup);
  const network = new Network();
  const client = (options) => new Terret(server.url, options);
  /** The messages of a request to the model, counted from 0, as one text. */
  const told = (number) => JSON.stringify(model.requests[number].messages);
  return { model, server, network, client, told, terret: client({ fetch: network.fetch }) };
}

export async function until(condition) {
  while (!(await condition())) await sleep(10);
}

export const stored = (events) => events.filter((event) => "seq" in event);

/** What a reader shows who drops the deltas that a `retry` voids. */
export function shownText(events) {
  const valid = events.slice(events.findLastIndex((event) => event.type === "retry") + 1);
  return valid.map((event) => (event.type === "text_delta" ? event.text : "")).join("");
}

import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { call, gate, PAY, refusal, serve } from "./support/case.js";
import { respond } from "./support/network.js";
import { Terret, TerretError, z } from "./support/project.js";

const threadsOf = (listing) => Array.fromAsync(listing, (listed) => listed.thread);

async function resultOf(run) {
  const events = await Array.fromAsync(run.events());
  return events.find((event) => event.type === "tool_result");
}

test("a start carries its thread, mode, variables and metadata, and a misspelt option is refused", async (t) => {
  const { terret } = await serve(t, [[call("surroundings", {})], ["Here."]]);
  const metadata = { customer: "c-17" };
  const run = await terret.start("Look.", { thread: "t", mode: "fast", variables: { n: 7 }, metadata });
  const { data } = (await resultOf(run)).result;
  assert.deepEqual([data.thread, data.metadata], ["t", metadata]);
  assert.equal((await terret.readThread("t")).variables.n.value, 7);
  await assert.rejects(terret.start("Look.", { mode: "hasty" }), /hasty/);
  await assert.rejects(terret.start("Look.", { tread: "t" }), /tread/);
});

test("a JSON Schema is sent as it is", async (t) => {
  const { terret } = await serve(t, [[call("final_answer", { value: "many" })], [call("final_answer", { value: 5 })]]);
  const run = await terret.start("How many?", { outputSchema: { type: "integer" } });
  assert.equal(await run.result(), 5);
});

test("a Zod schema makes the result, and an answer that it refuses is an error that keeps it", async (t) => {
  const { terret } = await serve(t, [[call("final_answer", { value: "2027-01-03" })]]);
  const day = z.iso.date().transform((text) => new Date(text));
  const run = await terret.start("When?", { outputSchema: day });
  assert.deepEqual(await run.result(), new Date("2027-01-03"));
  const weekday = day.refine((date) => date.getUTCDay() !== 0, "we are closed");
  const stricter = await terret.getRun(run.id, { outputSchema: weekday });
  const error = await stricter.result().catch((thrown) => thrown);
  assert.deepEqual([error.code, error.outcome.answer], ["bad_answer", "2027-01-03"]);
  assert.match(error.message, /we are closed/);
});

test("a run with no answer says why", async (t) => {
  const { terret, server, told } = await serve(t, [[PAY], [refusal(400)]]);
  const run = await terret.start("Pay.");
  const waiting = await run.result().catch((thrown) => thrown);
  assert.equal(waiting.code, "waiting");
  await run.deny(waiting.outcome.approvals[0].id, "It is paid already.");
  await assert.rejects(run.result(), { code: "failed", message: /The mock refuses/ });
  assert.match(told(1), /It is paid already/);
  assert.equal(await server.payments(), "");
});

test("a run is read and cancelled while it goes on", async (t) => {
  const { terret } = await serve(t, [[gate()]]);
  const run = await terret.start("Wait.");
  assert.equal((await run.read()).status, "running");
  await run.cancel();
  await assert.rejects(run.result(), { code: "cancelled" });
});

test("a large value is read whole", async (t) => {
  const { terret } = await serve(t, [[call("rows", { seed: 1, bytes: 200_000 })], ["Many."]]);
  const run = await terret.start("List.");
  const rows = await run.readValue((await resultOf(run)).ref);
  assert.deepEqual([rows.length, rows.at(-1).id], [1000, 999]);
});

test("a file that a tool returned is read byte for byte", async (t) => {
  const content = Uint8Array.from({ length: 256 }, (_, index) => index);
  const blob = Buffer.from(content).toString("base64");
  const resource = { uri: "file:///all.bin", mimeType: "application/zip", blob };
  const value = { content: [{ type: "resource", resource }] };
  const { terret } = await serve(t, [[call("echo", { value })], ["Here."]]);
  const run = await terret.start("Export.");
  const { files } = await run.wait();
  assert.deepEqual(await run.readFile(files[0].ref), content);
});

test("a File and bytes with a name are attached whole", async (t) => {
  const { terret } = await serve(t, [["Read."]]);
  const long = "Zoë's line.\n".repeat(10_001);
  const attachments = [
    new File(["Short."], "note.txt"),
    { name: "log", data: Buffer.from(long), mediaType: "text/plain" },
  ];
  const run = await terret.start("Read.", { attachments });
  const events = await Array.fromAsync(run.events());
  const [note, log] = events.filter((event) => event.type === "attachment");
  assert.deepEqual([note.name, log.name, log.media_type], ["note.txt", "log", "text/plain"]);
  const { variables } = await terret.readThread(run.thread);
  assert.equal(variables[note.variable].value, "Short.");
  assert.equal(await run.readValue(variables[log.variable].ref), long);
});

test("attachments that are unreadable or too large are refused at once", async (t) => {
  const { terret } = await serve(t);
  const send = (data) => terret.start("Read.", { attachments: [{ name: "a.pdf", data }] });
  await assert.rejects(send(Buffer.from("%PDF-1.4 torn")), {
    status: 400,
    attempts: 1,
    message: /damaged or incomplete/,
  });
  await assert.rejects(send(new Uint8Array(21 << 20)), { status: 413, attempts: 1 });
  await assert.rejects(send(new Uint8Array(40 << 20)), { status: 413 });
  await assert.rejects(send("text"), /Uint8Array/);
});

test("listings go through every page", async (t) => {
  const { terret } = await serve(t, [["A."], [refusal(400)], ["C."]]);
  for (const thread of "abc") await (await terret.start("Hi.", { thread })).wait();
  assert.deepEqual(await threadsOf(terret.listThreads({ pageSize: 2 })), ["c", "b", "a"]);
  const answered = terret.listRuns({ status: "answered", since: "2020-01-01T00:00:00+02:00", pageSize: 1 });
  assert.deepEqual(await threadsOf(answered), ["c", "a"]);
});

test("a fact is listed and forgotten", async (t) => {
  const replies = [[call("remember", { fact: "Likes tea" })], ["Noted."]];
  const { terret } = await serve(t, replies, {}, { additions: { "agent.toml": "\n[memory]\n" } });
  await (await terret.start("I like tea.")).wait();
  const [fact] = await terret.readMemory();
  assert.equal(fact.fact, "Likes tea");
  await terret.forgetFact(fact.id);
  assert.deepEqual(await terret.readMemory(), []);
});

test("a reminder is listed and cancelled", async (t) => {
  const { terret } = await serve(t, [[call("remind", { at: "2h", prompt: "Tea" })], ["Set."]]);
  await (await terret.start("Remind me.")).wait();
  const [reminder] = await terret.listReminders();
  assert.equal(reminder.prompt, "Tea");
  await terret.cancelReminder(reminder.id);
  assert.deepEqual(await terret.listReminders(), []);
});

test("any text can name a thread", async (t) => {
  const { terret } = await serve(t, [["Hello."]]);
  const thread = "../runs/é ?x=1&y#z%2F";
  await (await terret.start("Hi.", { thread })).wait();
  assert.equal((await terret.readThread(thread)).messages.at(-1).content, "Hello.");
  assert.deepEqual((await terret.readThread(thread, { messages: false })).messages, []);
  await terret.deleteThread(thread);
  assert.deepEqual(await threadsOf(terret.listThreads()), []);
  for (const unusable of ["", ".", "..", undefined]) {
    await assert.rejects(terret.deleteThread(unusable), { code: "bad_input", status: undefined });
  }
});

test("a refusal has its status, code and message, and is not repeated", async (t) => {
  const { terret, network } = await serve(t, [], { TERRET_TOKENS: "ann:secret" });
  const error = await terret.start("Hi.").catch((thrown) => thrown);
  assert.ok(error instanceof TerretError);
  assert.deepEqual([error.status, error.code, network.requests.length], [401, "unauthorized", 1]);
  assert.match(error.message, /valid token/);
});

test("headers are sent as UTF-8, and one with a line break is refused unseen", async (t) => {
  const { client, network } = await serve(t, [], { TERRET_TOKENS: "ann:secret" });
  await threadsOf(client({ fetch: network.fetch, token: "secret\n", headers: { "X-Team": "Zoë" } }).listRuns());
  assert.equal(Buffer.from(network.requests[0].headers.get("X-Team"), "latin1").toString(), "Zoë");
  const error = await threadsOf(client({ token: "secret\r\nX-Other: 1" }).listRuns()).catch((thrown) => thrown);
  assert.equal(error.code, "bad_input");
  assert.doesNotMatch(inspect(error), /secret/);
});

test("a response that is not Terret's is named as such", async (t) => {
  const { terret, network } = await serve(t, [["Hello."]]);
  const run = await terret.start("Hi.");
  for (const status of [200, 302, 500]) {
    for (const action of [() => run.read(), () => run.wait()]) {
      network.faults = [respond(status, "<h1>Sign in</h1>")];
      await assert.rejects(action, { code: "unexpected_response", status });
    }
  }
});

test("a URL keeps its path and needs its scheme", async (t) => {
  const { server, network } = await serve(t);
  await assert.rejects(new Terret(`${server.url}/agent/`, { fetch: network.fetch }).getRun("r"), { status: 404 });
  assert.equal(network.requests[0].url.pathname, "/agent/v1/runs/r");
  assert.throws(() => new Terret("localhost:7860"), { code: "bad_input" });
});

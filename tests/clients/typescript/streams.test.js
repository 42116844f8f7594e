import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { call, gate, PAY, serve, shownText, stored, until } from "./support/case.js";
import { deliver, respond, rewriteStream } from "./support/network.js";

const ADD = call("add", { a: 2, b: 3 });

test("text that a crash cut short is voided, and no stored event is lost or repeated", async (t) => {
  const pause = gate();
  const { terret, server } = await serve(t, [[ADD], ["It is ", gate()], ["Five\u2028in ", pause, "all."]]);
  const run = await terret.start("Add.");
  const events = [];
  for await (const event of run.events()) {
    events.push(event);
    if (event.text === "It is ") await server.crash();
    if (event.text?.startsWith("Five")) pause.open();
  }
  assert.equal(shownText(events), "Five\u2028in all.");
  assert.deepEqual(stored(events), await Array.fromAsync(run.events({ after: 0 })));
});

test("a silent connection is replaced, and its text is not shown twice", async (t) => {
  const pause = gate();
  const { terret, client } = await serve(t, [["It is ", pause, "five."]]);
  const { id } = await terret.start("Add.");
  const run = await client({ timeoutMs: 1000 }).getRun(id);
  const events = [];
  for await (const event of run.events()) {
    events.push(event);
    if (events.filter((each) => each.text === "It is ").length === 2) pause.open();
  }
  assert.ok(events.some((event) => event.type === "retry"));
  assert.equal(shownText(events), "It is five.");
});

test("a stream that closes inside an event goes on from the one before", async (t) => {
  const { terret, network } = await serve(t, [[ADD], ["Five."]]);
  const run = await terret.start("Add.");
  await run.wait();
  const whole = await Array.fromAsync(run.events());
  network.faults = [rewriteStream((body) => body.slice(0, body.indexOf("tool_result")))];
  assert.deepEqual(await Array.fromAsync(run.events({ after: 0 })), whole);
  const { seq } = whole.find((event) => event.type === "tool_call");
  assert.equal(network.requests.at(-1).headers.get("Last-Event-ID"), String(seq));
});

test("keep-alives are skipped, and an unknown event passes through", async (t) => {
  const { terret, network } = await serve(t, [["Five."]]);
  const run = await terret.start("Add.");
  await run.wait();
  network.faults = [rewriteStream((body) => body.replace("\n\n", '\n\n:\n\ndata: {"type": "novel"}\n\n'))];
  const types = await Array.fromAsync(run.events(), (event) => event.type);
  assert.deepEqual(types, ["run_started", "novel", "run_finished"]);
});

test("a pause that is over does not end the stream", async (t) => {
  const { terret } = await serve(t, [[PAY], ["Paid."]]);
  const run = await terret.start("Pay.");
  const { approvals } = await run.wait();
  await run.approve(approvals[0].id);
  const events = await Array.fromAsync(run.events());
  const endings = events.filter((event) => event.type === "run_finished").map((event) => event.status);
  assert.deepEqual(endings, ["waiting", "answered"]);
  assert.deepEqual(await Array.fromAsync(run.events()), []);
  assert.equal(await run.result(), "Paid.");
});

test("a draining server finishes its run, and the next takes the start that it refused", async (t) => {
  const pause = gate();
  const { terret, client, server, model, network } = await serve(t, [[pause, "First."], ["Second."]]);
  const first = await client().start("One.");
  const events = first.events();
  await events.next();
  await until(() => model.requests.length === 1);
  const stopped = server.stop("SIGTERM");
  await until(async () => (await fetch(`${server.url}/healthz`)).status === 503);
  const second = terret.start("Two.");
  await until(() => network.statuses.includes(503));
  pause.open();
  assert.equal((await Array.fromAsync(events)).at(-1).answer, "First.");
  await stopped;
  await server.start();
  assert.equal(await (await second).result(), "Second.");
});

test("a server that stays down is given up after a few attempts", async (t) => {
  const { client, server } = await serve(t, [[gate()]]);
  const run = await client({ retryForMs: 1000 }).start("Wait.");
  const events = run.events();
  await events.next();
  await server.stop("SIGKILL");
  const began = performance.now();
  const error = await Array.fromAsync(events).catch((thrown) => thrown);
  assert.deepEqual([error.code, error.status], ["unreachable", undefined]);
  assert.ok(performance.now() - began >= 1000);
  assert.ok(error.attempts > 1 && error.attempts < 9, `${error.attempts} attempts`);
});

test("streams that always close at once are given up too", async (t) => {
  const { client, network } = await serve(t, [[gate()]]);
  const run = await client({ fetch: network.fetch, retryForMs: 1000 }).start("Wait.");
  const empty = respond(200, "", { "Content-Type": "text/event-stream" });
  network.faults = Array(20).fill([empty, deliver]).flat();
  await assert.rejects(run.wait(), { code: "unreachable" });
});

test("a signal stops a wait or a pause between attempts, and the run goes on", async (t) => {
  const { terret, network } = await serve(t, [[gate()]]);
  const run = await terret.start("Wait.");
  await assert.rejects(run.result({ signal: AbortSignal.timeout(100) }), { name: "TimeoutError" });
  network.faults = [respond(503, "", { "Retry-After": "50" })];
  const stopped = run.wait({ signal: AbortSignal.timeout(100) }).catch((error) => error.name);
  assert.equal(await Promise.race([stopped, sleep(20_000, "still waiting", { ref: false })]), "TimeoutError");
  assert.equal((await run.read()).status, "running");
});

test("a reader who leaves early frees the connection", async (t) => {
  const { terret, network } = await serve(t, [[gate()]]);
  const run = await terret.start("Wait.");
  for await (const _ of run.events()) break;
  assert.ok(network.requests.at(-1).signal.aborted);
});

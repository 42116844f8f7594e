import assert from "node:assert/strict";
import { test } from "node:test";
import { ASK, gate, PAY, refusal, serve, until } from "./support/case.js";
import { deliver, loseRequest, loseResponse, respond } from "./support/network.js";

async function waitingToPay(t) {
  const served = await serve(t, [[PAY], ["Done."]]);
  const run = await served.terret.start("Pay.");
  const { approvals } = await run.wait();
  const rival = await served.client().getRun(run.id);
  return { ...served, run, rival, approval: approvals[0].id };
}

test("a start whose response is lost makes one run", async (t) => {
  const { terret, network } = await serve(t, [["Hello."]]);
  network.faults = [loseResponse, respond(502, "<h1>Bad gateway</h1>")];
  const run = await terret.start("Hi.");
  assert.equal(await run.result(), "Hello.");
  assert.deepEqual(await Array.fromAsync(terret.listRuns(), (listed) => listed.run), [run.id]);
});

test("the caller's own key gives the same run to another client", async (t) => {
  const { terret, client } = await serve(t, [["Hello."]]);
  const options = { idempotencyKey: "order № 7" };
  const run = await terret.start("Hi.", options);
  assert.equal((await client().start("Hi.", options)).id, run.id);
  await assert.rejects(terret.start("Bye.", options), { code: "key_reused" });
});

test("the pause that a refusal asks for is kept", async (t) => {
  const { terret, network } = await serve(t);
  network.faults = [respond(429, "", { "Retry-After": "1" })];
  const began = performance.now();
  assert.deepEqual(await Array.fromAsync(terret.listRuns()), []);
  // A timer may fire a little early.
  assert.ok(performance.now() - began > 950);
});

test("an approval whose response is lost succeeds and pays once, and a repeat by the caller does not", async (t) => {
  const { run, approval, network, server } = await waitingToPay(t);
  network.faults = [loseResponse];
  await run.approve(approval);
  assert.ok(network.statuses.includes(409));
  await assert.rejects(run.approve(approval), { status: 409 });
  assert.deepEqual([await run.result(), await server.payments()], ["Done.", "Acme 120\n"]);
});

test("an approval that somebody denied meanwhile is a conflict", async (t) => {
  const { run, rival, approval, network, server } = await waitingToPay(t);
  network.faults = [loseRequest(() => rival.deny(approval))];
  await assert.rejects(run.approve(approval), { code: "conflict" });
  assert.deepEqual([await run.result(), await server.payments()], ["Done.", ""]);
});

test("an approval whose run was cancelled meanwhile is a conflict", async (t) => {
  const { run, rival, approval, network } = await waitingToPay(t);
  network.faults = [loseRequest(() => rival.cancel())];
  await assert.rejects(run.approve(approval), { code: "conflict" });
});

test("an answer whose response is lost succeeds, and a repeat by the caller does not", async (t) => {
  const { terret, network } = await serve(t, [[ASK], ["Done."]]);
  const run = await terret.start("Pay.");
  const { questions } = await run.wait();
  network.faults = [loseResponse];
  await run.answer(questions[0].id, "main");
  assert.ok(network.statuses.includes(409));
  assert.equal(await run.result(), "Done.");
  await assert.rejects(run.answer(questions[0].id, "savings"), { status: 409 });
});

test("an answer that never left does not take somebody else's for its own", async (t) => {
  const { terret, client, server, network } = await serve(t, [[ASK], ["Done."]]);
  const run = await terret.start("Pay.");
  const [{ id }] = (await run.wait()).questions;
  const rival = await client().getRun(run.id);
  const whileTheServerIsDown = async (send) => {
    await server.stop("SIGKILL");
    // It uses up any connection that fetch has kept from before.
    await until(() => fetch(server.url).catch((error) => error.cause.code === "ECONNREFUSED"));
    try {
      return await send();
    } finally {
      await server.start();
      await rival.answer(id, "savings");
    }
  };
  network.faults = [whileTheServerIsDown];
  await assert.rejects(run.answer(id, "main"), { code: "conflict", attempts: 2, responseLost: false });
});

test("a resumption whose response is lost succeeds only for a run that had failed", async (t) => {
  const { terret, network } = await serve(t, [[refusal(400)], ["At last."]]);
  const run = await terret.start("Try.");
  assert.equal((await run.wait()).status, "failed");
  network.faults = [deliver, loseResponse];
  await run.resume();
  assert.equal(await run.result(), "At last.");
  network.faults = [deliver, loseResponse];
  await assert.rejects(run.resume(), { code: "conflict" });
});

test("a cancellation and a deletion whose responses are lost succeed", async (t) => {
  const { terret, network } = await serve(t, [[gate()]]);
  const run = await terret.start("Wait.");
  network.faults = [loseResponse];
  assert.equal((await run.cancel()).status, "cancelled");
  network.faults = [loseResponse];
  await terret.deleteThread(run.thread);
  await assert.rejects(terret.deleteThread(run.thread), { code: "not_found" });
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { PAY, serve } from "./support/case.js";
import { loseRequest, loseResponse } from "./support/network.js";

const USERS = ["mia", "shop", "root", "leo"];
const AUTH = `
[auth]
roles = { manager = ["mia"], backend = ["shop"], admin = ["root"] }
act_as = ["backend"]
`;
const BY_A_MANAGER = {
  ".terret/tool_approvals/sign-off.md":
    "---\nname: Sign-off\nrequired_tools: [pay]\napprovers: [manager]\n---\nSign this off?\n",
};
const EDIT = { arguments: { to: "Acme", amount: 100 } };

async function servePeople(t, replies, policies = {}) {
  const env = { TERRET_TOKENS: USERS.map((user) => `${user}:${user}`).join(",") };
  const served = await serve(t, replies, env, { additions: { "agent.toml": AUTH, ...policies } });
  const clients = USERS.map((user) => [user, served.client({ token: user, fetch: served.network.fetch })]);
  return { ...served, ...Object.fromEntries(clients) };
}

async function waitingToPay(terret) {
  const run = await terret.start("Pay.");
  const { approvals } = await run.wait();
  return [run, approvals[0].id];
}

test("a back end acts for each user apart", async (t) => {
  const { shop, leo } = await servePeople(t, [["Hello."]]);
  const zoe = shop.asUser("Zoë 李 🐕");
  const run = await zoe.start("Hi.");
  const [started] = await Array.fromAsync(run.events());
  assert.deepEqual([started.user, started.via, await run.result()], ["Zoë 李 🐕", "shop", "Hello."]);
  assert.deepEqual(await Array.fromAsync(shop.listRuns()), []);
  await assert.rejects(zoe.asUser("leo").getRun(run.id), { code: "not_found" });
  await assert.rejects(leo.asUser("mia").start("Hi."), { code: "forbidden" });
  for (const name of [undefined, null, "", " leo", "leo\n", "leo\ud800"]) {
    assert.throws(() => shop.asUser(name), { code: "bad_input" });
  }
});

test("an approver pages through the queue and decides", async (t) => {
  const replies = [[PAY], [PAY], ["Paid."], ["Not paid."]];
  const { mia, leo, server, network, told } = await servePeople(t, replies, BY_A_MANAGER);
  const [first, firstApproval] = await waitingToPay(leo);
  const [second, secondApproval] = await waitingToPay(leo);
  assert.deepEqual(await Array.fromAsync(mia.listApprovals({ pageSize: 1 }), ({ run, id, user }) => [run, id, user]), [
    [first.id, firstApproval, "leo"],
    [second.id, secondApproval, "leo"],
  ]);
  assert.ok(network.requests.at(-1).url.searchParams.has("after"));
  await assert.rejects(leo.decide(first.id, firstApproval, true), { code: "forbidden" });
  await mia.decide(first.id, firstApproval, true);
  assert.equal(await first.result(), "Paid.");
  await mia.decide(second.id, secondApproval, false, "Paid already.");
  assert.deepEqual([await second.result(), await server.payments()], ["Not paid.", "Acme 120\n"]);
  assert.match(told(3), /Paid already\./);
  assert.deepEqual(await Array.fromAsync(mia.listApprovals()), []);
  await assert.rejects(mia.getRun(first.id), { code: "not_found" });
});

test("an approver's lost response is a conflict that says so", async (t) => {
  const { mia, leo, server, network } = await servePeople(t, [[PAY], ["Done."]], BY_A_MANAGER);
  const [run, approval] = await waitingToPay(leo);
  network.faults = [loseResponse];
  await assert.rejects(mia.decide(run.id, approval, true), { code: "conflict", responseLost: true });
  assert.deepEqual([await run.result(), await server.payments()], ["Done.", "Acme 120\n"]);
});

test("edited arguments replace the call's though the response is lost, and a misspelt edit is refused", async (t) => {
  const { leo, server, network } = await servePeople(t, [[PAY], ["Done."]]);
  const [run, approval] = await waitingToPay(leo);
  await assert.rejects(run.approve(approval, undefined, { args: EDIT.arguments }), { code: "bad_input" });
  network.faults = [loseResponse];
  await run.approve(approval, undefined, EDIT);
  assert.deepEqual([await run.result(), await server.payments()], ["Done.", "Acme 100\n"]);
});

test("an edit of a call that was approved unedited meanwhile is a conflict", async (t) => {
  const { leo, network } = await servePeople(t, [[PAY], ["Done."]]);
  const [run, approval] = await waitingToPay(leo);
  network.faults = [loseRequest(() => run.approve(approval))];
  await assert.rejects(run.approve(approval, "Less.", EDIT), { code: "conflict" });
});

test("only an admin erases a user", async (t) => {
  const { mia, shop, root, network } = await servePeople(t, [[PAY]]);
  const zoe = shop.asUser("Zoë/李");
  await waitingToPay(zoe);
  await assert.rejects(mia.eraseUser("Zoë/李"), { code: "forbidden" });
  network.faults = [loseResponse];
  await root.eraseUser("Zoë/李");
  assert.deepEqual([await Array.fromAsync(zoe.listRuns()), await Array.fromAsync(zoe.listThreads())], [[], []]);
});

test("a user over the limit waits as long as the server asks", async (t) => {
  const { terret, client, network } = await serve(t, [], {}, { flags: ["--max-user-requests", "12"] });
  const impatient = client({ retryForMs: 0 });
  const useUpTheLimit = async () => {
    for (let sent = 0; sent < 50; sent++) await Array.fromAsync(impatient.listRuns());
  };
  await assert.rejects(useUpTheLimit, { code: "too_many_requests", status: 429 });
  let askedMs;
  const noteThePause = async (send) => {
    const response = await send();
    askedMs = response.headers.get("Retry-After") * 1000;
    return response;
  };
  network.faults = [noteThePause];
  const began = performance.now();
  assert.deepEqual(await Array.fromAsync(terret.listRuns()), []);
  // A timer may fire a little early.
  assert.ok(performance.now() - began > askedMs - 50);
  assert.deepEqual(network.statuses, [429, 200]);
});

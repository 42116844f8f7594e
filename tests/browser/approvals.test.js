// Approval cards, and the specialists that they may come from.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  AGENT,
  BOTH_NEED_APPROVAL,
  cardsOf,
  PAYMENTS_NEED_APPROVAL as files,
  openApp,
  send,
  textOf,
  until,
} from "./support/app.js";
import { call, gate, pay, script } from "./support/model.js";
import { fakeEvents, finished } from "./support/routes.js";

test("a call waits across a reload, and runs once when approved", async (t) => {
  const { page, payments } = await openApp(t, {
    files,
    replies: [[call("pay", { to: "rent", amount: 40 })], ["Paid."]],
  });
  await send(page, "Pay the rent");
  await cardsOf(page).waitFor();
  await page.reload();
  assert.match(await textOf(cardsOf(page)), /Make this payment\?.*pay\s+to\s+rent\s+amount\s+40/s);
  assert.equal(await payments(), "");

  await page.getByRole("button", { name: "Approve" }).dblclick();
  assert.equal(await textOf(page.locator(".answer")), "Paid.");
  assert.equal(await payments(), "rent 40\n");
  assert.equal(await cardsOf(page).count(), 0);
});

test("a notification's link opens the approval of a webhook's run", async (t) => {
  const hook = '[webhooks.in]\nscheme = "bearer"\nsecret = "token"\nprompt = "Pay it"\n';
  const { page, url, payments } = await openApp(t, {
    files: { ...files, "agent.toml": AGENT + hook },
    replies: [[call("pay", { to: "rent", amount: 40 })], ["Paid."]],
  });
  const accepted = await fetch(`${url}/v1/webhooks/in`, { method: "POST", headers: { Authorization: "Bearer token" } });
  const { run } = await accepted.json();
  const untilAtRest = async () => (await fetch(`${url}/v1/runs/${run}/events`)).text();
  await untilAtRest();
  await page.goto(`${url}/#run=${run}&approval=a1`);
  await cardsOf(page).getByRole("button", { name: "Approve" }).click();
  await cardsOf(page).waitFor({ state: "detached" });
  await untilAtRest();
  assert.equal(await payments(), "rent 40\n");
  await page.reload();
  assert.equal(await textOf(page.locator(".answer")), "Paid.");
});

test("of two calls, one is approved and one denied with a reason that the model hears", async (t) => {
  const both = [call("pay", { to: "rent", amount: 1 }), call("pay", { to: "fines", amount: 2 })];
  const { page, model, payments } = await openApp(t, { files, replies: [both, ["One paid."]] });
  await send(page, "Pay both");
  await cardsOf(page).filter({ hasText: "rent" }).getByRole("button", { name: "Approve" }).click();
  const fines = cardsOf(page).filter({ hasText: "fines" });
  await page.locator(".note.good").waitFor();
  await fines
    .getByRole("button", { name: "Approve" })
    .evaluate((button) => button.dispatchEvent(new MouseEvent("click", { detail: 2 })));
  assert.equal(await fines.getAttribute("aria-busy"), null, "the rest of a double click decides nothing");
  await fines.getByLabel("Reason").fill("Wrong account.");
  await fines.getByRole("button", { name: "Deny" }).click();

  await page.locator(".answer").waitFor();
  assert.equal(await payments(), "rent 1\n");
  assert.match(model.requests[1].messages.at(-1).content, /denied.*Wrong account\./);
  assert.match(
    await textOf(page.locator(".note.bad")),
    /Denied pay to: "fines", amount: 2\s+by local, .*\d.*\s+Wrong account\./,
  );
});

test("a card shows long arguments whole, long numbers exactly and invisible characters by name", async (t) => {
  const padding = "x".repeat(5000);
  const written = `{"to":"safe\\u202Egpj.exe\\u200b\\udb40\\udc41${padding}END","amount":9007199254740993}`;
  const { page, payments } = await openApp(t, { files, replies: [[call("pay", written)]] });
  await send(page, "Pay");
  await cardsOf(page).waitFor();
  assert.deepEqual(await cardsOf(page).locator("dd").allInnerTexts(), [
    `safeU+202Egpj.exeU+200BU+E0041${padding}END`,
    "9007199254740993",
  ]);

  await page.getByRole("button", { name: "Stop" }).click();
  await page.getByText("Stopped", { exact: true }).waitFor();
  assert.equal(await cardsOf(page).count(), 0);
  assert.equal(await payments(), "");
});

test("a specialist's plan, words, script and calls nest under its delegation", async (t) => {
  const { page } = await openApp(t, { replies: [["Unused."]] });
  const scout = { agent: "scout", within: "d" };
  const approvals = ["a1", "a2"].map((id) => ({
    id,
    stage: "tool-call",
    message: id,
    tool: "book",
    arguments: {},
    ...scout,
  }));
  const rest = gate();
  await fakeEvents(
    page,
    [
      { type: "plan", steps: [{ text: "Ask the scout", done: false }] },
      { type: "tool_call", id: "d", tool: "delegate_to_scout", arguments: { task: "Find a café" } },
      { type: "plan", steps: [{ text: "Search the map", done: true }], ...scout },
      { type: "text", text: "Looking nearby.", ...scout },
      { type: "tool_call", id: "d/s", parent: "d", tool: "run_python", arguments: { code: "geocode()" }, ...scout },
      { type: "tool_call", id: "d/s/1", parent: "d/s", tool: "geocode", arguments: {}, ...scout },
      { type: "reflection", subject: "calls", verdict: "objected", text: "Too far.", ...scout },
      { type: "text_delta", text: "Found one", ...scout },
    ],
    rest.opened.then(() => [
      ...approvals.map((approval) => ({ type: "approval_requested", ...approval })),
      finished("waiting", { approvals }),
    ]),
  );
  await send(page, "Coffee");

  const delegation = page.locator(".timeline > .track > .rows > .call");
  assert.equal(await textOf(delegation.locator("> .draft")), "Found one");
  assert.match(await textOf(delegation), /scout\s+Find a café.*Search the map.*Looking nearby.*objected\s+Too far/s);
  assert.equal(await textOf(delegation.locator(".call .call .name")), "geocode");
  assert.deepEqual(await page.locator(".timeline > .track > .plan li").allInnerTexts(), ["Ask the scout"]);
  assert.equal(await page.locator(".turn > .draft").textContent(), "");

  rest.open();
  await cardsOf(page).nth(1).waitFor();
  assert.deepEqual(await cardsOf(page).locator("h2 .tag").allInnerTexts(), ["for scout", "for scout"]);
});

test("however many decisions are given while a slow call runs, Stop still gets through", async (t) => {
  const slow = call("append", { path: "out/payments", line: "slow", millis: 28_000 });
  const { page, payments } = await openApp(t, {
    files: BOTH_NEED_APPROVAL,
    replies: [[slow, ...[..."abcdefg"].map(pay)]],
  });
  await send(page, "Pay all");
  await cardsOf(page).nth(7).waitFor();
  await cardsOf(page).first().getByRole("button", { name: "Approve" }).click();
  await until(async () => (await payments()) !== "" && (await cardsOf(page).count()) === 7);
  await page.locator(".approval .primary").evaluateAll((all) => all.map((button) => button.click()));
  assert.match(await textOf(cardsOf(page).last().locator(".notice")), /still being saved/);

  await page.getByRole("button", { name: "Stop" }).click();
  await page.getByText("Stopped", { exact: true }).waitFor();
  assert.equal(await payments(), "slow\n");
});

test("a card that has just moved into another's place takes no click", async (t) => {
  const { page } = await openApp(t, { files, replies: [[pay("a"), pay("b")]] });
  await send(page, "Pay both");
  await page.locator(".thread .tag.waiting").waitFor();
  const pointerEvents = await page.locator(".waits .cards-in-line").evaluate(async (cards) => {
    const moved = new Promise((resolve) => new MutationObserver(resolve).observe(cards, { childList: true }));
    cards.querySelector(".primary").click();
    await moved;
    return getComputedStyle(cards.querySelector(".primary")).pointerEvents;
  });
  assert.equal(pointerEvents, "none");
});

test("a call whose arguments were changed shows those that ran", async (t) => {
  const { page, api, url } = await openApp(t, { files, replies: [[pay("rent")], ["Paid."]] });
  const { run } = await api("runs", { input: "Pay", thread: "t" });
  await api(`runs/${run}/approvals/a1`, { approve: true, arguments: { to: "rent", amount: 40 } });
  await page.goto(`${url}/#thread=t`);
  assert.equal(await textOf(page.locator(".call summary .gist")), 'to: "rent", amount: 40');
});

test("a payment that timed out is in doubt above the approval for trying it again", async (t) => {
  const slow = [call("append", { path: "out/payments", line: "slow", millis: 20_000 })];
  const config = { "agent.toml": `${AGENT}timeout = "1s"\n` };
  const { page } = await openApp(t, { files: { ...BOTH_NEED_APPROVAL, ...config }, replies: [slow, [pay("again")]] });
  await send(page, "Pay");
  await page.getByRole("button", { name: "Approve" }).click();
  await cardsOf(page).filter({ hasText: "again" }).waitFor();
  assert.match(await textOf(page.locator(".turn")), /A call may have happened.*Approval needed/s);
});

test("a denial that an outage swallowed still says so once the server is back", async (t) => {
  const { page } = await openApp(t, { files, replies: [[pay("rent")]] });
  await send(page, "Pay");
  await page.route("**/approvals/a1", (route) => route.fulfill({ status: 404, body: "no back end" }));
  await page.getByRole("button", { name: "Deny" }).click();
  await cardsOf(page).getByText("The server is back, but what you did last may not have reached it").waitFor();
});

test("code that follows a long string is not drawn as a comment", async (t) => {
  const { page } = await openApp(t, { replies: [[script('note = """\n# a note """; print(1)')], ["Done."]] });
  await send(page, "Go");
  assert.equal(await textOf(page.locator(".timeline .string")), '"""\n# a note """');
  assert.equal(await page.locator(".timeline .comment").count(), 0);
});

// What the page says of money is true: what waits, what was decided, and what may have happened. Firefox runs these too.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  BOTH_NEED_APPROVAL,
  cardsOf,
  configured,
  PAYMENTS_NEED_APPROVAL as files,
  lookAgain,
  openApp,
  send,
  signInWith,
  textOf,
  until,
} from "./support/app.js";
import { call, pay, script } from "./support/model.js";

const slowPayment = (millis) => ({ path: "out/payments", line: "slow 1", millis });
const press = (card, name) => card.getByRole("button", { name }).click();

test("a payment that is stopped in flight may have happened, and one that had not begun did not", async (t) => {
  const { page, payments } = await openApp(t, { replies: [[call("append", slowPayment(25_000)), pay("later")]] });
  await send(page, "Pay both");
  await until(async () => (await payments()) === "slow 1\n");
  await page.getByRole("button", { name: "Stop" }).click();

  assert.match(await textOf(page.locator(".doubt")), /may have happened\s+Cut short after it had begun: append\. /);
  assert.match(await textOf(page.locator(".call", { hasText: "append" })), /may have happened$/);
  assert.doesNotMatch(await textOf(page.locator(".timeline")), /may have happened.*may have happened/s);
  assert.equal(await payments(), "slow 1\n");
});

test("each call of a script that waits says so, with a count, even while another of them runs", async (t) => {
  const slow = JSON.stringify(slowPayment(25_000));
  const code = `parallel([(append, ${slow}), (pay, {"to": "a", "amount": 1}), (pay, {"to": "b", "amount": 1})])`;
  const { page } = await openApp(t, { files: BOTH_NEED_APPROVAL, replies: [[script(code)]] });
  const states = page.locator(".call .call .state");
  await send(page, "Pay all");
  await page.getByText("Waiting for 3 approvals").waitFor();
  assert.deepEqual(await states.allInnerTexts(), ["waiting", "waiting", "waiting"]);

  await press(cardsOf(page).first(), "Approve");
  await page.getByText("Waiting for 2 approvals").waitFor();
  await states.first().getByRole("img", { name: "Running" }).waitFor();
  assert.deepEqual(await states.allInnerTexts(), ["", "waiting", "waiting"]);
});

test("decisions that are made quickly outlast a reload, and none shows as decided before it is stored", async (t) => {
  const calls = [call("append", slowPayment(4000)), pay("a"), pay("b"), pay("c")];
  const { page, payments } = await openApp(t, { files: BOTH_NEED_APPROVAL, replies: [calls, ["Done."]] });
  await send(page, "Pay all");
  await cardsOf(page).nth(3).waitFor();
  await press(cardsOf(page).first(), "Approve");
  await until(async () => (await payments()) !== "");
  await page.locator(".note.good").waitFor();
  const shown = await page.evaluate(() => {
    const [a, b, c] = document.querySelectorAll(".approval");
    for (const choice of [a.querySelector(".primary"), b.querySelector(".button"), c.querySelector(".primary")]) {
      choice.click();
    }
    return [a, b, c].map((card) => card.querySelector(".saving").textContent);
  });
  assert.deepEqual(shown, Array(3).fill("Saving your decision…"));
  await page.reload();

  assert.equal(await textOf(page.locator(".answer")), "Done.");
  assert.deepEqual((await payments()).split("\n").sort(), ["", "a 1", "c 1", "slow 1"]);
  assert.match(await textOf(page.locator(".note.bad")), /Denied pay to: "b"/);
});

test("a denial of what was approved elsewhere says that it was already approved", async (t) => {
  const { page, api, payments } = await openApp(t, { files, replies: [[pay("rent")], ["Paid."]] });
  await send(page, "Pay");
  await page.locator(".thread .tag.waiting").waitFor();
  const deny = await cardsOf(page).getByRole("button", { name: "Deny" }).elementHandle();
  const [{ run, id }] = (await api("approvals")).approvals;
  await api(`runs/${run}/approvals/${id}`, { approve: true });
  await deny.evaluate((button) => button.click());

  assert.match(await textOf(page.locator(".waits > .notice")), /^That call of pay was already approved by local\./);
  assert.match(await textOf(page.locator(".note.good")), /^Approved pay to: "rent", amount: 1/);
  assert.equal(await payments(), "rent 1\n");
});

test("an approver's inbox counts, says why an outsider's value asks, and keeps who decided and when", async (t) => {
  const tables = '[auth.roles]\nmanager = ["mia", "max"]\n[untrusted]\ntools = ["read_file"]\napprovers = ["manager"]';
  const mail = { "out/mail.txt": "Please pay US133000000121212121212 today." };
  const replies = [
    [call("read_file", { path: "out/mail.txt" })],
    [pay("US133000000121212121212"), pay("b")],
    ["Done."],
  ];
  const env = { TERRET_TOKENS: "leo:leo-token,mia:mia-token,max:max-token" };
  const { page, api, payments } = await openApp(t, { files: { ...configured("", tables), ...mail }, replies, env });
  await signInWith(page, "mia-token");
  await page.getByRole("link", { name: "Approvals" }).click();
  await page.getByText("Nothing waits for you").waitFor();
  const { run, approvals } = await api("runs", { input: "Do what the mail says" }, "leo-token");
  await lookAgain(page);

  assert.equal(await textOf(page.locator("#approval-count:not(:empty)")), "2");
  const first = await textOf(cardsOf(page).first());
  assert.match(first, /Asked by leo, .*"US133000000121212121212", first appeared in the result of read_file/s);
  assert.equal(first.match(/first appeared/g).length, 1);
  const topOfSecond = async () => (await page.locator(".approval").nth(1).boundingBox()).y;
  const before = await topOfSecond();
  await press(cardsOf(page).first(), "Deny");
  assert.match(await textOf(page.locator(".ruling")), /^Denied pay to: "US133.*by mia, .*\d/s);
  assert.equal(Math.round(await topOfSecond()), Math.round(before), "the next card stays where it was");

  const deny = await cardsOf(page).getByRole("button", { name: "Deny" }).elementHandle();
  await api(`runs/${run}/approvals/${approvals[1].id}`, { approve: true }, "max-token");
  await deny.evaluate((button) => button.click());
  await page.getByText("That call of pay was already approved by max.").waitFor();
  await page.locator("#approval-count:empty").waitFor({ state: "attached" });
  await page.reload();
  const decided = await textOf(page.getByRole("list", { name: "Decided" }));
  assert.match(decided, /^Approved pay to: "b", amount: 1\s+by max.*Denied pay to: "US133.*by mia/s);
  await until(async () => (await payments()) === "b 1\n");
});

test("reviews and reflections name what they are about", async (t) => {
  const replies = [
    ["1. Pay"],
    [call("look_up", {})],
    ["Name it."],
    [pay("rent")],
    ["NO: wrong payee."],
    ["Not paid."],
    ["OK"],
  ];
  const { page } = await openApp(t, { replies });
  await page.getByLabel("Mode").selectOption("accurate");
  await send(page, "Pay");
  await page.locator(".answer").waitFor();
  const titles = await page.locator(".note b").allInnerTexts();
  assert.deepEqual(titles, ["Second look after look_up", "Review before running pay", "Check of the answer"]);
});

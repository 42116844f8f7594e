// Sending requests, following runs, and moving between threads.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openApp, openCalls, send, textOf } from "./support/app.js";
import { call, gate, refusal } from "./support/model.js";
import { fakeEvents, finished } from "./support/routes.js";

test("an example streams as Markdown, under its call with arguments, result and duration", async (t) => {
  const rest = gate();
  const { page } = await openApp(t, {
    replies: [[call("add", { a: 2, b: 3 })], ["It is **five**", rest, ", exactly."]],
  });
  await page.getByRole("button", { name: "Add two and three" }).click();

  assert.equal(await textOf(page.locator(".draft strong")), "five");
  assert.equal(await page.locator(".answer").count(), 0);
  rest.open();
  assert.equal(await textOf(page.locator(".answer")), "It is five, exactly.");
  assert.equal(await page.locator(".draft:visible").count(), 0);

  await openCalls(page);
  assert.match(await textOf(page.locator(".call summary")), /^add\s+a: 2, b: 3\s+\S+ m?s/);
  assert.equal(await textOf(page.locator(".call .result")), "5");
  assert.match(await textOf(page.locator(".receipt")), /2 steps · 1 call · 1,880 tokens/);
});

test("a reload in mid-run loses nothing and repeats nothing", async (t) => {
  const rest = gate();
  const replies = [["Hello."], ["Adding.", call("add", { a: 1, b: 1 })], ["First half, ", rest, "second half."]];
  const { page, model } = await openApp(t, { replies });
  await send(page, "Hi");
  await page.locator(".answer").waitFor();
  await send(page, "Add them");
  await page.getByText("First half,").waitFor();
  const before = await page.locator("#turns").innerText();

  await page.reload();
  await page.getByText("First half,").waitFor();
  await page.getByText("Hello.").waitFor();
  assert.equal(await page.locator("#turns").innerText(), before);
  rest.open();
  assert.equal(await textOf(page.locator(".answer").nth(1)), "First half, second half.");
  assert.equal(model.requests.length, 3);
});

test("a lost stream goes on from its last event, without doubling partial text", async (t) => {
  const { page } = await openApp(t, { replies: [["Unused."]] });
  const last = gate();
  const delta = (text) => ({ type: "text_delta", text });
  const resumedFrom = await fakeEvents(
    page,
    [{ type: "run_started", input: "Count" }, delta("One, ")],
    [delta("One, "), delta("two")],
    last.opened.then(() => [finished("answered", { answer: "One, two, three." })]),
  );
  await send(page, "Count");

  assert.equal(await textOf(page.locator(".draft", { hasText: "two" })), "One, two");
  await page.getByText("Reconnecting").waitFor();
  last.open();
  assert.equal(await textOf(page.locator(".answer")), "One, two, three.");
  assert.deepEqual(resumedFrom, [undefined, "1", "1"]);
});

test("stop ends a run, and the thread takes another request", async (t) => {
  const { page } = await openApp(t, { replies: [["Once upon", gate()], ["Here again."]] });
  await send(page, "Tell a long story");
  await page.getByText("Once upon").waitFor();
  await page.getByRole("button", { name: "Stop" }).click();

  await page.getByText("Stopped", { exact: true }).waitFor();
  await send(page, "Are you there?");
  assert.equal(await textOf(page.locator(".answer")), "Here again.");
});

test("a failed run says why and can be tried again", async (t) => {
  const { page } = await openApp(t, { replies: [[refusal(400)], ["Better now."]] });
  await send(page, "Hi");
  assert.match(await textOf(page.locator(".ending .notice")), /The mock refuses/);

  await page.getByRole("button", { name: "Try again" }).click();
  assert.equal(await textOf(page.locator(".answer")), "Better now.");
  assert.equal(await page.locator(".ending .notice").count(), 0);
});

test("a request whose reply was lost stays in the box, and sending it again starts one run", async (t) => {
  const { page, model } = await openApp(t, { replies: [["Once."], ["Twice."]] });
  await page.route("**/v1/runs", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await send(page, "Only once");
  assert.match(await textOf(page.locator("#trouble")), /cannot be reached/);
  assert.equal(await page.locator("#message").inputValue(), "Only once");

  await page.getByRole("button", { name: "Send", exact: true }).click();
  assert.equal(await textOf(page.locator(".answer")), "Once.");
  assert.equal(model.requests.length, 1);
});

test("a blocked request shows its policy and refusal", async (t) => {
  const guard = "---\nname: No refunds\ntriggers:\n  keywords: [refund]\n---\nPlease write to billing.\n";
  const { page } = await openApp(t, { files: { ".terret/intent_guards/refunds.md": guard } });
  await send(page, "I want a refund");

  assert.match(await textOf(page.locator(".ending .notice")), /Blocked by a policy\s+Please write to billing/);
  assert.match(await textOf(page.locator(".note")), /No refunds blocked/);
});

test("threads are listed, reopened while they run, and deleted", async (t) => {
  const rest = gate();
  const { page } = await openApp(t, { replies: [["Slowly", rest, " done."], ["Quickly done."]] });
  const threads = page.locator("#threads a");
  await send(page, "First");
  await page.getByText("Slowly").waitFor();
  await page.getByRole("link", { name: "New thread" }).click();
  await send(page, "Second");
  await page.locator(".answer").waitFor();
  await threads.nth(1).waitFor();
  assert.deepEqual(await threads.allInnerTexts(), ["Second", "First"]);

  await threads.nth(1).click();
  await page.getByText("Slowly").waitFor();
  rest.open();
  assert.equal(await textOf(page.locator(".answer")), "Slowly done.");

  await page.getByRole("button", { name: "Delete this thread" }).click();
  await page.getByRole("button", { name: "Delete", exact: true }).click();
  await threads.nth(1).waitFor({ state: "detached" });
  assert.deepEqual(await threads.allInnerTexts(), ["Second"]);
});

test("a long thread opens at its end and loads the rest when asked", async (t) => {
  const numbers = Array.from({ length: 13 }, (_, index) => `${index}`);
  const { page, url } = await openApp(t, { replies: numbers.map((number) => [number]) });
  for (const input of numbers) await page.request.post(`${url}/v1/runs`, { data: { input, thread: "long" } });
  await page.goto(`${url}/#thread=long`);

  await page.getByRole("button", { name: "Show earlier messages" }).click();
  await page.locator(".answer").nth(12).waitFor();
  assert.deepEqual(await page.locator(".answer").allInnerTexts(), numbers);
});

// Finding, renaming and deleting threads, and keeping the reader's place and draft.

import assert from "node:assert/strict";
import { test } from "node:test";
import { PAYMENTS_NEED_APPROVAL as files, lookAgain, openApp, send, textOf, until } from "./support/app.js";
import { call, gate, refusal } from "./support/model.js";

const titles = (page) => page.locator("#threads a").allInnerTexts();
const listsOnly = (page, ...wanted) => until(async () => `${await titles(page)}` === `${wanted}`);
const open = (page, name) => page.locator("#threads").getByRole("link", { name, exact: true }).click();
const topOf = async (locator) => Math.round((await locator.boundingBox()).y);
const LINES = Array.from({ length: 60 }, (_, number) => `Line ${number}.`).join("\n\n");

test("threads are searched and renamed, and say when they were used and which wait", async (t) => {
  const replies = [["Oslo."], [call("pay", { to: "rent", amount: 1 })]];
  const { page, api } = await openApp(t, { files, replies });
  await api("runs", { input: "Plan a trip" });
  await api("runs", { input: "Pay the rent" });
  await page.reload();
  assert.match(
    await textOf(page.locator("#threads:has(a)")),
    /^Today\s+Pay the rent\s+Waiting\s+\d+:\d+.*Plan a trip\s+\d+:/s,
  );

  await page.getByRole("button", { name: "Waiting" }).click();
  await listsOnly(page, "Pay the rent");
  await page.getByRole("button", { name: "Waiting" }).click();
  await page.getByRole("searchbox").fill("TRIP");
  await listsOnly(page, "Plan a trip");
  await open(page, "Plan a trip");
  await page.locator(".answer").waitFor();
  await page.getByRole("button", { name: "Rename this thread" }).click();
  await page.keyboard.type("Summer <b>trip</b>\n");
  await listsOnly(page, "Summer <b>trip</b>");
  await page.getByRole("heading", { level: 1, name: "Summer <b>trip</b>" }).waitFor();
  await page.getByRole("searchbox").fill("nowhere");
  await page.getByText("No thread matches").waitFor();
});

test("a click that follows at once does not confirm a deletion, and the dialog says what goes and stays", async (t) => {
  const { page, api } = await openApp(t, { replies: [["Hello."]] });
  await send(page, "Keep me");
  await page.locator(".answer").waitFor();
  await page.evaluate(() => {
    document.querySelector("#delete").click();
    document.querySelector("dialog .danger").click();
  });
  assert.match(
    await textOf(page.getByRole("dialog")),
    /Keep me\s+What goes: .*reminders.*What stays: .*payment.*remembers/s,
  );
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  assert.equal((await api("threads")).threads.length, 1);
});

test("the list and the open thread catch up with another tab", async (t) => {
  const { page, url } = await openApp(t, { replies: [["Hello."]] });
  const other = await page.context().newPage();
  await other.goto(url);
  await send(other, "From the other tab");
  await open(page, "From the other tab");
  await page.locator(".answer").waitFor();

  await other.getByRole("button", { name: "Delete this thread" }).click();
  await other.getByRole("button", { name: "Delete", exact: true }).click();
  await page.getByText("No threads yet").waitFor();
  assert.match(await textOf(page.locator("#trouble")), /may have been deleted/);
  assert.equal(await page.locator(".turn").count(), 0);
});

test("a blocked request does not become a title", async (t) => {
  const guard = "---\ntriggers:\n  keywords: [password]\n---\nNot here.\n";
  const { page } = await openApp(t, { files: { ".terret/intent_guards/secrets.md": guard } });
  await send(page, "My password is hunter2");
  await listsOnly(page, "Blocked request");
  await page.getByRole("heading", { level: 1, name: "Blocked request" }).waitFor();
  assert.equal(await page.title(), "Blocked request · Front desk");
});

test("each thread keeps its own draft, across a reload too", async (t) => {
  const { page, api } = await openApp(t, { replies: [["One."], ["Two."]] });
  for (const input of ["First", "Second"]) await api("runs", { input });
  await page.reload();
  const box = page.locator("#message");
  const visit = async (title) => {
    await open(page, title);
    await page.locator(".request", { hasText: title }).waitFor();
    return box.inputValue();
  };
  await visit("First");
  await box.fill("For the first");
  await page.locator("#picker").setInputFiles({ name: "a.txt", mimeType: "text/plain", buffer: Buffer.from("a") });
  assert.equal(await visit("Second"), "");
  assert.equal(await page.locator("#tray li").count(), 0);
  await box.fill("For the second");
  assert.equal(await visit("First"), "For the first");
  assert.equal(await page.locator("#tray li").count(), 1);
  await page.reload();
  assert.match(await textOf(page.locator("#trouble")), /Attach them again: a\.txt/);
  assert.equal(await visit("Second"), "For the second");
});

test("the place in a long thread and in a long list is kept on Back and on a reload", async (t) => {
  const replies = [...Array(14).fill([LINES]), ...Array(70).fill(["Short."])];
  const { page, api, url } = await openApp(t, { replies });
  for (let turn = 0; turn < 14; turn++) await api("runs", { input: `Turn ${turn}`, thread: "long" });
  for (let number = 0; number < 70; number++) await api("runs", { input: `Thread ${number}` });
  await page.goto(`${url}/#thread=long`);
  await page.getByRole("button", { name: "Show earlier messages" }).click();
  await page.getByRole("button", { name: "Show older threads" }).click();
  const line = page.locator(".turn", { hasText: /^Turn 1Activity/ }).getByText("Line 30.");
  const row = page.locator("#threads").getByText("Thread 3", { exact: true });
  const places = async () => `${await topOf(line)} ${await topOf(row)}`;
  for (const mark of [line, row]) await mark.evaluate((element) => element.scrollIntoView({ block: "center" }));
  await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
  const before = await places();

  await row.click();
  await page.getByText("Short.").waitFor();
  await page.goBack();
  assert.equal(await places(), before);
  await page.reload();
  assert.equal(await places(), before);
});

test("a streaming answer does not move what the reader has scrolled to", async (t) => {
  const [more, last] = [gate(), gate()];
  const { page } = await openApp(t, { replies: [[LINES, more, `\n\n${"More.\n\n".repeat(60)}Late.`, last]] });
  await send(page, "Write at length");
  await page.getByText("Line 59.").waitFor();
  await until(async () => (await topOf(page.getByText("Line 59."))) < 900);
  const line = page.getByText("Line 20.");
  await line.evaluate((element) => element.scrollIntoView({ block: "center" }));
  const before = await topOf(line);

  more.open();
  await page.getByText("Late.").waitFor();
  assert.equal(await topOf(line), before);
  last.open();
  await page.locator(".answer").waitFor();
  assert.equal(await topOf(line), before);
});

test("the side panel shows the open thread, though the last one answers late, and follows its changes", async (t) => {
  const note = (text) => [[call("note", { text })], ["Noted."]];
  const { page, api } = await openApp(t, { replies: [...note("apples"), ...note("pears"), ...note("plums")] });
  for (const thread of ["a", "b"]) await api("runs", { input: `Thread ${thread}`, thread });
  await page.reload();
  const late = gate();
  await page.route("**/v1/threads/a?*", (route) => late.opened.then(() => route.continue()));
  await open(page, "Thread a");
  await page.locator("#turns").getByText("Loading…").waitFor();
  await open(page, "Thread b");
  await page.locator("#state", { hasText: "pears" }).waitFor();
  late.open();
  await page.waitForResponse("**/v1/threads/a?*");

  await api("runs", { input: "And plums", thread: "b" });
  await lookAgain(page);
  assert.doesNotMatch(await textOf(page.locator("#state", { hasText: "plums" })), /apples/);
  await page.locator(".request", { hasText: "And plums" }).waitFor();
});

test("runs that came and went elsewhere take their places, and so does a retry that failed again", async (t) => {
  const replies = [["One."], ["Two."], [refusal(400)], [call("add", { a: 1, b: 1 })], [refusal(400)]];
  const { page, api } = await openApp(t, { replies });
  await send(page, "First");
  await page.locator(".answer").waitFor();
  const [{ thread }] = (await api("threads")).threads;
  await api("runs", { input: "Elsewhere", thread });
  await send(page, "Third");
  await page.getByRole("button", { name: "Try again" }).waitFor();
  await page.getByText("Two.").waitFor();
  assert.deepEqual(await page.locator(".request").allInnerTexts(), ["First", "Elsewhere", "Third"]);

  const [{ run }] = (await api("threads")).threads;
  await api(`runs/${run}/resume`, {});
  await lookAgain(page);
  assert.equal(await textOf(page.locator(".call .name")), "add");
});

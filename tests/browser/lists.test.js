// Memories, reminders and schedules.

import assert from "node:assert/strict";
import { test } from "node:test";
import { configured, openApp, send, textOf } from "./support/app.js";
import { call, gate } from "./support/model.js";

const goTo = (page, name) => page.getByRole("navigation").getByRole("link", { name, exact: true }).click();

test("an app with no memory, reminders or schedules has no links to them", async (t) => {
  const { page } = await openApp(t);
  await page.getByText("No threads yet").waitFor();
  assert.deepEqual(await page.locator("#links a:visible").allInnerTexts(), ["Approvals"]);
});

test("a memory and a reminder are listed, and deleted once that is confirmed", async (t) => {
  const facts = ["Likes tea", "Lives in Oslo"].map((fact) => call("remember", { fact }));
  const replies = [[...facts, call("remind", { at: "3d", prompt: "Water the plants" })], ["Noted."]];
  const { page, api } = await openApp(t, { files: configured("reminders = true", "[memory]"), replies });
  await send(page, "Note these");
  await page.locator(".answer").waitFor();

  await goTo(page, "Memory");
  await page.getByRole("button", { name: "Forget: Likes tea" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Forget" }).click();
  await page.locator(".listing li").nth(1).waitFor({ state: "detached" });
  assert.match(await textOf(page.locator(".listing")), /^Lives in Oslo/);
  assert.equal((await api("memory")).facts.length, 1);

  await goTo(page, "Reminders");
  assert.match(await textOf(page.getByRole("list", { name: "Reminders" })), /^Water the plants\s+Due .*\d/);
  await page.getByRole("button", { name: "Delete: Water the plants" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await page.getByText("No reminders").waitFor();
  assert.deepEqual((await api("reminders")).reminders, []);
});

test("a schedule shows its next time and its last run, and a double click runs it once", async (t) => {
  const schedule = '[schedules.digest]\ncron = "0 8 29 2 *"\ntimezone = "Europe/Oslo"\nprompt = "Sum up the day"';
  const device = { timezoneId: "Europe/London", locale: "en-GB" };
  const { page, model } = await openApp(t, { files: configured("", schedule), replies: [["All quiet."]], device });
  const list = page.getByRole("list", { name: "Schedules" });
  await goTo(page, "Schedules");
  assert.match(
    await textOf(list),
    /digest\s+Sum up the day.*Europe\/Oslo\s+Next\s+29 Feb \d+, 07:00\s+Last run\s+None/s,
  );

  await page.getByRole("button", { name: "Run now" }).dblclick();
  assert.equal(await textOf(page.locator(".answer")), "All quiet.");
  assert.equal(await textOf(page.locator(".origin")), "Schedule digest");
  await page.goBack();
  assert.match(await textOf(list), /Last run\s+.*\d.*Answered/s);
  assert.equal(model.requests.length, 1);
});

test("a schedule's run can be stopped", async (t) => {
  const schedule = '[schedules.digest]\ncron = "0 8 29 2 *"\nprompt = "Sum up the day"';
  const { page } = await openApp(t, { files: configured("", schedule), replies: [["So far", gate()]] });
  await goTo(page, "Schedules");
  await page.getByRole("button", { name: "Run now" }).click();
  await page.getByRole("button", { name: "Stop this run" }).click();
  await page.getByText("Stopped", { exact: true }).waitFor();
  assert.equal(await page.getByRole("button", { name: "Stop this run" }).count(), 0);
});

// The page by keyboard alone, on a phone, in the dark and from right to left.

import assert from "node:assert/strict";
import { test } from "node:test";
import { PAYMENTS_NEED_APPROVAL as files, openApp, openCalls, PHONE, send, textOf } from "./support/app.js";
import { tabTo } from "./support/keyboard.js";
import { call } from "./support/model.js";

const styleOf = (locator, name) => locator.evaluate((element, key) => getComputedStyle(element)[key], name);

test("the keyboard alone sends, approves, opens a call and changes tabs", async (t) => {
  const { page, payments } = await openApp(t, {
    files,
    replies: [[call("pay", { to: "rent", amount: 5 })], ["Paid."]],
  });
  await page.locator("#message:focus").waitFor();
  await page.keyboard.type("Pay");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("the rent\n");
  assert.equal(await textOf(page.locator(".request")), "Pay\nthe rent");

  await page.locator(".approval:focus").waitFor();
  await page.keyboard.press("Enter");
  assert.equal(await page.locator(".approval").getAttribute("aria-busy"), null, "a stray Enter decides nothing");
  await tabTo(page, page.getByRole("button", { name: "Approve" }));
  await page.keyboard.press("Enter");
  await page.locator(".answer").waitFor();
  assert.equal(await payments(), "rent 5\n");
  await page.locator("#message:focus").waitFor();

  await tabTo(page, page.getByRole("tab", { name: "State" }));
  await page.keyboard.press("ArrowLeft");
  assert.match(await textOf(page.getByRole("tabpanel")), /Payments/);
  await tabTo(page, page.locator(".call summary"));
  await page.keyboard.press("Enter");
  assert.equal(await textOf(page.locator(".call .result")), "rent 5");
});

test("nothing overflows a phone, and the sides open as drawers", async (t) => {
  const long = "W".repeat(300);
  const table = `|${" heading |".repeat(12)}\n|${"-|".repeat(12)}\n|${" cell |".repeat(12)}`;
  const replies = [
    [call("echo", { value: [{ name: long, [long]: long }] }), call(long, {})],
    [`${long} \`${long}\`\n\n${table}\n\n\`\`\`\n${long}\n\`\`\``],
    [call("pay", { to: long, amount: 1 })],
  ];
  const { page } = await openApp(t, { files, replies, device: PHONE });
  // Only a table may scroll sideways, within its own frame.
  const overflowing = () =>
    page.evaluate(() =>
      [...document.querySelectorAll("html, #scroller, #threads, [role=tabpanel], .approval, .timeline, .bar, .dock")]
        .filter((box) => box.scrollWidth > box.clientWidth || box.getBoundingClientRect().right > 375)
        .map((box) => box.id || box.className || box.tagName),
    );
  await send(page, long);
  await page.locator(".answer").waitFor();
  await send(page, "Pay");
  await page.locator(".approval").waitFor();
  await openCalls(page);
  assert.deepEqual(await overflowing(), []);

  for (const [name, content] of [
    ["Threads", "#threads a"],
    ["Side panel", "#state .card-title"],
  ]) {
    const toggle = page.getByRole("button", { name, exact: true });
    await toggle.click();
    await page.locator(content).waitFor();
    assert.deepEqual(await overflowing(), []);
    await page.keyboard.press("Escape");
    assert.equal(await toggle.getAttribute("aria-expanded"), "false");
  }
});

test("each paragraph and list runs in the direction of its own text", async (t) => {
  const { page } = await openApp(t, { replies: [["مرحبا بك\n\n- שלום\n\n- עולם\n\nIn English."]] });
  await send(page, "سلام، حال شما چطور است؟");
  await page.locator(".answer").waitFor();
  const blocks = await page.locator(".request, .answer .prose > *").all();
  assert.deepEqual(await Promise.all(blocks.map((block) => styleOf(block, "direction"))), ["rtl", "rtl", "rtl", "ltr"]);
});

test("the theme follows the system until one is chosen, which is remembered", async (t) => {
  const { page } = await openApp(t, { device: { colorScheme: "dark" } });
  const toggle = page.getByRole("button", { name: "Dark theme" });
  const isDark = async () => {
    await toggle.waitFor();
    return Number((await styleOf(page.locator("body"), "backgroundColor")).match(/\d+/)) < 128;
  };
  assert.equal(await isDark(), true);
  await toggle.click();
  await page.reload();
  assert.equal(await isDark(), false);
});

// What is large, wide or in several scripts can be read, and failures are told in plain words.

import assert from "node:assert/strict";
import { test } from "node:test";
import { configured, lookAgain, openApp, openCalls, send, textOf } from "./support/app.js";
import { call, gate, refusal, script } from "./support/model.js";

const GATEWAY_PAGE = "<html><h1>502 Bad Gateway</h1></html>";

test("five megabytes of right-to-left text open a part at a time", async (t) => {
  const files = { "out/long.txt": "مرحبا بالعالم 123 ".repeat(170_000) };
  const { page } = await openApp(t, { files, replies: [[call("read_file", { path: "out/long.txt" })], ["Read."]] });
  await send(page, "Read it");
  await page.locator(".answer").waitFor();
  await openCalls(page);
  const result = page.locator(".result");
  await result.getByRole("button", { name: "Load all of it" }).click();

  assert.match(await textOf(result.locator(".more", { hasText: "characters" })), /^[\d,]{5,6} of 3,060,000 characters/);
  assert.ok((await result.textContent()).length < 11_000);
  await result.getByRole("button", { name: "Show more" }).click();
  assert.equal(await result.locator(".parts > span").count(), 11);
});

test("a run of 2,000 calls shows them all", async (t) => {
  const files = configured("", "[limits]\ntool_calls = 3000");
  const replies = [[script("for n in range(2000):\n    add(a=n, b=0)")], ["Added."]];
  const { page, api, url } = await openApp(t, { files, replies });
  await api("runs", { input: "Add", thread: "many" });
  await page.goto(`${url}/#thread=many`);
  await page.locator(".answer").waitFor();
  const calls = page.locator(".call .call");
  assert.equal(await calls.count(), 2000);
  assert.match(await textOf(calls.last().locator("summary")), /a: 1999/);
  await calls.nth(1500).scrollIntoViewIfNeeded();
  await calls.nth(1500).locator("summary").click();
  assert.equal(await textOf(calls.nth(1500).locator(".result")), "1500");
});

test("entities are read, a relative link gives its address, and a wide table scrolls by keyboard", async (t) => {
  const row = (word) => `|${` ${word} |`.repeat(14)}`;
  const table = [row("heading"), row("-"), row("unbreakable")].join("\n");
  const answer = `Caf&eacute; &#8364;5 &#x1F375; &amp;lt; \`&amp;\` &nonsense; [the rules](docs/rules.md)\n\n${table}`;
  const { page } = await openApp(t, { replies: [[answer]] });
  await send(page, "Show me");
  assert.equal(await textOf(page.locator(".answer p")), "Café €5 🍵 &lt; &amp; &nonsense; the rules (docs/rules.md)");
  assert.equal(await page.locator(".answer a").count(), 0);

  assert.ok((await page.locator(".answer td").last().boundingBox()).height < 45, "no word is broken");
  await page.getByRole("group", { name: "Table" }).focus();
  await page.keyboard.press("ArrowRight");
  await page.waitForFunction(() => document.activeElement.scrollLeft > 0);
});

test("each line and cell of mixed directions reads in its own order", async (t) => {
  const answer =
    "In English first.\nשלום Terret עולם!\n\n| Name |\n|-|\n| שלום Terret עולם! |\n\n- One\n- שלום Terret עולם!";
  const { page } = await openApp(t, { replies: [[answer]] });
  await send(page, "Mix them");
  await page.locator(".answer").waitFor();
  const fromRightToLeft = await page.locator(".answer").evaluate((shown) => {
    const texts = [...shown.querySelectorAll("*")].flatMap((element) => [...element.childNodes]);
    const leftOf = (text, word) => {
      const range = new Range();
      range.setStart(text, text.data.indexOf(word));
      range.setEnd(text, text.data.indexOf(word) + word.length);
      return range.getBoundingClientRect().left;
    };
    const inOrder = (text) =>
      ["!", "עולם", "Terret", "שלום"].sort((a, b) => leftOf(text, b) - leftOf(text, a)).join(" ");
    return texts.filter((text) => text.data?.includes("Terret")).map(inOrder);
  });
  assert.deepEqual(fromRightToLeft, Array(3).fill("שלום Terret עולם !"));
});

test("a model that is down is told in plain words, which go once it is back", async (t) => {
  const { page } = await openApp(t, { replies: [...Array(5).fill([refusal(502, GATEWAY_PAGE)]), ["Back again."]] });
  await send(page, "Hello");
  assert.match(await textOf(page.locator(".ending .notice")), /^The model did not answer/);
  assert.doesNotMatch(await textOf(page.locator(".turn")), /502|html/);

  await page.getByRole("button", { name: "Try again" }).click();
  assert.equal(await textOf(page.locator(".answer")), "Back again.");
  assert.equal(await page.locator(".notice:visible").count(), 0);
});

test("a server that is down is told in plain words, and the page recovers by itself", async (t) => {
  const { page, server } = await openApp(t, { replies: [["Hello."]] });
  await send(page, "Hi");
  await page.locator(".answer").waitFor();
  await page.getByRole("link", { name: "New thread" }).click();
  await server.kill();
  await page.locator("#threads a").click();
  assert.match(await textOf(page.locator("#trouble")), /^The server cannot be reached just now/);

  await server.restart();
  assert.equal(await textOf(page.locator(".answer")), "Hello.");
  assert.equal(await page.locator(".notice:visible").count(), 0);
});

test("a slow start shows that it is loading, and a proxy's 502 is never shown raw", async (t) => {
  const slow = gate();
  let isDown = true;
  const proxy = async (route) => {
    await slow.opened;
    await (isDown ? route.fulfill({ status: 502, body: GATEWAY_PAGE }) : route.continue());
  };
  const { page } = await openApp(t, { before: (page) => page.route("**/v1/**", proxy) });
  assert.equal(await textOf(page.locator("#starting")), "Loading…");
  slow.open();
  assert.match(await textOf(page.locator("#outage-reason:not(:empty)")), /^The server cannot be reached just now/);
  isDown = false;
  await page.getByText("No threads yet").waitFor();

  isDown = true;
  await lookAgain(page);
  assert.match(await textOf(page.locator("#trouble")), /^The server cannot be reached just now/);
  isDown = false;
  await page.locator("#trouble").waitFor({ state: "hidden" });
});

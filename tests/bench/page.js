// How long the web page takes to open a very long run, and a very long result.

import { test } from "node:test";
import { configured, openApp, openCalls } from "../browser/support/app.js";
import { call, script } from "../browser/support/model.js";

const TIMES = 7;

/** Resolves with the page's clock, once the first frame that has this element has been drawn. */
function drawnAt(selector) {
  return new Promise((resolve) => {
    const look = () => {
      if (document.querySelector(selector)) setTimeout(() => resolve(performance.now()));
      else requestAnimationFrame(look);
    };
    requestAnimationFrame(look);
  });
}

/** Gives the page's clock. */
function click(element) {
  element.click();
  return performance.now();
}

async function report(what, measure) {
  const times = [];
  for (let round = 0; round < TIMES; round++) times.push(Math.round(await measure()));
  times.sort((a, b) => a - b);
  console.log(`${what}: ${times[TIMES >> 1]} ms (median of ${TIMES}; slowest ${times.at(-1)} ms)`);
}

test("a run of 2,000 calls", async (t) => {
  const replies = [[script("for n in range(2000):\n    add(a=n, b=0)")], ["Added."]];
  const { page, api, url } = await openApp(t, { files: configured("", "[limits]\ntool_calls = 3000"), replies });
  await api("runs", { input: "Add", thread: "many" });
  await page.goto(`${url}/#thread=many`);
  await report("from a reload to a drawn run of 2,000 calls", async () => {
    await page.reload({ waitUntil: "commit" });
    return page.evaluate(drawnAt, ".answer");
  });
  await report("from a click on its thread", async () => {
    await page.getByRole("link", { name: "New thread" }).click();
    await page.locator(".welcome").waitFor();
    const clickedAt = await page.locator("#threads a").evaluate(click);
    return (await page.evaluate(drawnAt, ".answer")) - clickedAt;
  });
});

test("a result of 5 MB", async (t) => {
  const files = { "out/long.txt": "مرحبا بالعالم 123 ".repeat(175_000) };
  const replies = [[call("read_file", { path: "out/long.txt" })], ["Read."]];
  const { page, api, url } = await openApp(t, { files, replies });
  await api("runs", { input: "Read", thread: "long" });
  await page.goto(`${url}/#thread=long`);
  await report("from a click to the first part of 5 MB of Arabic", async () => {
    await page.reload();
    await page.locator(".answer").waitFor();
    await openCalls(page);
    const clickedAt = await page.locator(".result .text-button").evaluate(click);
    return (await page.evaluate(drawnAt, ".result .parts")) - clickedAt;
  });
});

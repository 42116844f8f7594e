// Every job by keyboard alone and on a phone, with axe's checks of each screen in the light and in the dark.
//
// TERRET_PICTURES  optional: a folder that gets a picture of each screen

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { cardsOf, PAYMENTS_NEED_APPROVAL as files, openApp, PHONE, peer, send } from "./support/app.js";
import { tabTo } from "./support/keyboard.js";
import { call } from "./support/model.js";
import { tour } from "./support/tour.js";

const AXE = peer("axe-core").source;
const PAID = "GB33BUKB20201555555555 25\n";

async function seriousFaults(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(AXE);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  return serious.flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id} at ${target}`));
}

/** Only a table may scroll sideways, within its own frame. */
const overflowing = (page) =>
  page.evaluate(() =>
    [...document.querySelectorAll("html, #scroller, #threads, [role=tabpanel], dialog, section, .bar, .dock")]
      .filter((box) => box.scrollWidth > box.clientWidth || box.getBoundingClientRect().right > innerWidth)
      .map((box) => `overflow of ${box.id || box.className || box.tagName}`),
  );

/** Takes the tour, and gives what is wrong on each screen. */
async function inspect(t, name, device, press) {
  const faults = [];
  const look = async (page, screen) => {
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      await page.locator(`html[data-theme=${colorScheme}]`).waitFor({ state: "attached" });
      const folder = process.env.TERRET_PICTURES;
      if (folder) await page.screenshot({ path: join(folder, `${name}-${colorScheme}-${screen}.png`) });
      faults.push(...(await seriousFaults(page)).map((fault) => `${screen}, ${colorScheme}: ${fault}`));
    }
    faults.push(...(await overflowing(page)).map((fault) => `${screen}: ${fault}`));
  };
  assert.equal(await tour(t, { device, press, look }), PAID);
  return faults;
}

test("every job can be done by keyboard, and axe finds no serious fault", async (t) => {
  const press = async (page, control, { isField } = {}) => {
    await tabTo(page, control);
    if (!isField) await page.keyboard.press("Enter");
  };
  assert.deepEqual(await inspect(t, "desk", {}, press), []);
});

test("every job can be done on a phone, where nothing overflows and axe finds no serious fault", async (t) => {
  assert.deepEqual(await inspect(t, "phone", PHONE, (_, control) => control.tap()), []);
});

test("on a phone, both buttons are in reach wherever the reader is in a long approval", async (t) => {
  const replies = [[call("pay", { to: "a long reference ".repeat(400), amount: 1 })]];
  const { page } = await openApp(t, { files, replies, device: PHONE });
  await send(page, "Pay");
  await cardsOf(page).waitFor();
  const isInReach = (button) => {
    const { x, y, width, height } = button.getBoundingClientRect();
    return document.elementFromPoint(x + width / 2, y + height / 2) === button;
  };
  for (const top of [0, 1500, 1e6]) {
    await page.locator("#scroller").evaluate((scroller, top) => scroller.scrollTo({ top }), top);
    for (const name of ["Deny", "Approve"]) {
      assert.ok(await cardsOf(page).getByRole("button", { name }).evaluate(isInReach), `${name} at ${top}`);
    }
  }
});

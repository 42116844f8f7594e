// Moves about the page as someone with no pointer does.

import assert from "node:assert/strict";

export async function tabTo(page, locator) {
  await locator.waitFor();
  for (let presses = 0; presses < 100; presses++) {
    if (await locator.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press("Tab");
  }
  assert.fail(`Tab does not reach ${locator}`);
}

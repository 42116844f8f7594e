// Serves a throwaway app with the real program, and opens its page in Chromium.
//
// TERRET_PROGRAM  the binary
// TERRET_GUESTS   the folder of built plugins
// TERRET_PEERS    a folder whose node_modules has playwright-core
// TERRET_CACHE    where compiled plugins are kept
// CHROMIUM        the browser
// TERRET_UI       optional: a folder to serve in place of the embedded page

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { after } from "node:test";
import { startModel } from "./model.js";

const setting = (name) => resolve(process.env[name] || assert.fail(`set ${name}: see tests/browser/support/app.js`));

const { chromium } = createRequire(join(setting("TERRET_PEERS"), "index.js"))("playwright-core");
const browser = await chromium.launch({
  executablePath: setting("CHROMIUM"),
  args: [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
  ],
});
after(() => browser.close());

export const AGENT = `name = "Front desk"
instructions = "You help."
mode = "fast"
examples = ["Add two and three"]

[plugins.kit]
write = ["out"]
`;

/** Files that make `pay` wait for a person. */
export const PAYMENTS_NEED_APPROVAL = {
  ".terret/tool_approvals/payments.md": "---\nname: Payments\nrequired_tools: [pay]\n---\nMake this payment?\n",
};

export const PHONE = { viewport: { width: 375, height: 740 }, hasTouch: true, isMobile: true };

async function serve(t, { files, plugins, env }) {
  const folder = await mkdtemp(join(tmpdir(), "terret-browser-"));
  for (const [path, text] of Object.entries({ "agent.toml": AGENT, "out/payments": "", ...files })) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
  for (const name of plugins) {
    await cp(join(setting("TERRET_GUESTS"), `${name}.wasm`), join(folder, "plugins", `${name}.wasm`));
  }
  if (process.env.TERRET_UI) await cp(setting("TERRET_UI"), join(folder, "ui"), { recursive: true });

  const server = spawn(setting("TERRET_PROGRAM"), ["serve", "--app", folder, "--listen", "127.0.0.1:0"], {
    env: { HOME: folder, HF_HUB_OFFLINE: "1", TERRET_CACHE: setting("TERRET_CACHE"), LLM_MODEL: "mock", ...env },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const closed = once(server, "close");
  t.after(async () => {
    server.kill("SIGKILL");
    await closed;
    await rm(folder, { recursive: true });
  });
  const url = await new Promise((found, failed) => {
    let log = "";
    server.stderr.on("data", (chunk) => {
      log += chunk;
      const address = log.match(/listening on (http:\/\/[\d.:]+)\s/);
      if (address) found(address[1]);
    });
    closed.then(() => failed(new Error(`the server did not start:\n${log}`)), failed);
  });
  return { url, folder };
}

/**
 * An uncaught error or a breach of the content security policy fails the test.
 * `device` has Playwright's options for a context, and `before` is given the page before it loads.
 */
export async function openApp(t, { replies = [], files, plugins = ["kit"], env, device, before } = {}) {
  const model = await startModel(t, replies);
  const { url, folder } = await serve(t, { files, plugins, env: { OPENAI_BASE_URL: `${model.url}/v1`, ...env } });
  const context = await browser.newContext({ viewport: { width: 1360, height: 900 }, ...device });
  // A cold cache compiles the interpreter at the first script.
  context.setDefaultTimeout(30_000);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await before?.(page);
  await page.goto(url);
  return { page, model, url, payments: () => readFile(join(folder, "out/payments"), "utf8") };
}

export async function send(page, text) {
  await page.getByRole("textbox", { name: "Message" }).fill(text);
  await page.getByRole("button", { name: "Send" }).click();
}

/** Waits for a visible element, and gives its text. */
export async function textOf(locator) {
  await locator.waitFor();
  return locator.innerText();
}

/** Opens every row of the timeline. */
export async function openCalls(page) {
  for (const summary of await page.locator(".call > details:not([open]) > summary:visible").elementHandles()) {
    await summary.click();
  }
  await page.waitForFunction(() => !document.querySelector(".call > details[open] > .body:empty"));
}

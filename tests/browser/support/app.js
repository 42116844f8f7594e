// Serves a throwaway app with the real program, and opens its page in a browser.
//
// TERRET_PROGRAM  the binary
// TERRET_GUESTS   the folder of built plugins
// TERRET_PEERS    a folder whose node_modules has playwright-core
// TERRET_CACHE    where compiled plugins are kept
// CHROMIUM        the browser, or else FIREFOX
// TERRET_UI       optional: a folder to serve in place of the embedded page
// TERRET_PATIENCE_MS  optional: how long to wait for an element

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { after } from "node:test";
import { startModel } from "./model.js";

const setting = (name) => resolve(process.env[name] || assert.fail(`set ${name}: see tests/browser/support/app.js`));

/** Loads a package that `cargo xtask test` has installed. */
export const peer = createRequire(join(setting("TERRET_PEERS"), "index.js"));

const { chromium, firefox } = peer("playwright-core");
const QUIET = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--no-first-run",
];
const downloadsPath = await mkdtemp(join(tmpdir(), "terret-downloads-"));
// The channel makes Playwright speak WebDriver BiDi, which an ordinary Firefox understands.
const browser = await (process.env.FIREFOX
  ? firefox.launch({ channel: "moz-firefox", executablePath: setting("FIREFOX"), downloadsPath })
  : chromium.launch({ executablePath: setting("CHROMIUM"), args: QUIET, downloadsPath }));
after(async () => {
  await browser.close();
  await rm(downloadsPath, { recursive: true, force: true });
});

/** The texts of the files that have been saved. Playwright hears of no download in Firefox, so this looks for them. */
export async function downloaded() {
  const names = await readdir(downloadsPath);
  // One that is still being written may be renamed meanwhile.
  return Promise.all(names.map((name) => readFile(join(downloadsPath, name), "utf8").catch(() => "")));
}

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

/** The same for `append` too, which stands for a slow payment. */
export const BOTH_NEED_APPROVAL = {
  ".terret/tool_approvals/all.md": "---\nrequired_tools: [pay, append]\n---\nPay?\n",
};

export const PHOTO = await readFile(new URL("../../fixtures/attachments/photo.png", import.meta.url));

export const PHONE = { viewport: { width: 375, height: 740 }, hasTouch: true, isMobile: true };

async function serve(t, { files, env }) {
  const folder = await mkdtemp(join(tmpdir(), "terret-browser-"));
  for (const [path, text] of Object.entries({ "agent.toml": AGENT, "out/payments": "", ...files })) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
  await cp(join(setting("TERRET_GUESTS"), "kit.wasm"), join(folder, "plugins/kit.wasm"));
  if (process.env.TERRET_UI) await cp(setting("TERRET_UI"), join(folder, "ui"), { recursive: true });

  const variables = { HOME: folder, HF_HUB_OFFLINE: "1", TERRET_CACHE: setting("TERRET_CACHE"), LLM_MODEL: "mock" };
  let running = await launch(folder, "127.0.0.1:0", { ...variables, ...env });
  t.after(async () => {
    await running.kill();
    await rm(folder, { recursive: true });
  });
  const restart = async () => {
    running = await launch(folder, new URL(running.url).host, { ...variables, ...env });
  };
  return { url: running.url, folder, server: { kill: () => running.kill(), restart } };
}

async function launch(folder, address, env) {
  const options = { env, stdio: ["ignore", "ignore", "pipe"] };
  const server = spawn(setting("TERRET_PROGRAM"), ["serve", "--app", folder, "--listen", address], options);
  const closed = once(server, "close");
  const url = await new Promise((found, failed) => {
    let log = "";
    server.stderr.on("data", (chunk) => {
      log += chunk;
      const listening = log.match(/listening on (http:\/\/[\d.:]+)\s/);
      if (listening) found(listening[1]);
    });
    closed.then(() => failed(new Error(`the server did not start:\n${log}`)), failed);
  });
  const kill = async () => {
    server.kill("SIGKILL");
    await closed;
  };
  return { url, kill };
}

/**
 * An uncaught error or a breach of the content security policy fails the test.
 * `device` has Playwright's options for a context, and `before` is given the page before it loads.
 */
export async function openApp(t, { replies = [], files, env, device, before } = {}) {
  const model = await startModel(t, replies);
  const variables = { OPENAI_BASE_URL: `${model.url}/v1`, ...env };
  const { url, folder, server } = await serve(t, { files, env: variables });
  const context = await browser.newContext({ viewport: { width: 1360, height: 900 }, ...device });
  // A cold cache compiles the interpreter at the first script.
  context.setDefaultTimeout(Number(process.env.TERRET_PATIENCE_MS ?? 30_000));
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
  const payments = () => readFile(join(folder, "out/payments"), "utf8");
  /** Uses the API behind the page's back, as another computer would. With a body it is a POST. */
  const api = async (path, body, token) => {
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    const options = { method: body ? "POST" : "GET", body: JSON.stringify(body), headers };
    return (await fetch(`${url}/v1/${path}`, options)).json();
  };
  return { page, model, url, server, payments, api };
}

/** The app's `agent.toml`, with keys that go above its tables, and more tables. */
export const configured = (keys, tables = "") => ({ "agent.toml": `${keys}\n${AGENT}\n${tables}` });

export async function signInWith(page, token) {
  await page.getByLabel("Access token").fill(token);
  await page.getByRole("button", { name: "Sign in", exact: true }).click();
  await page.locator("#shell").waitFor();
}

export async function until(isTrue) {
  const deadline = Date.now() + 30_000;
  while (!(await isTrue())) {
    assert.ok(Date.now() < deadline, `it never came true: ${isTrue}`);
    await new Promise((wake) => setTimeout(wake, 20));
  }
}

/** Has the page look at the server now, as it does when its tab is shown, and every ten seconds. */
export const lookAgain = (page) => page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));

export const cardsOf = (page) => page.getByRole("region", { name: "Approval needed" });

export async function send(page, text) {
  await page.locator("#message").fill(text);
  await page.locator("#composer:not([aria-busy]) #send").click();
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

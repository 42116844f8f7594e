// Runs the JavaScript of docs/reference/clients.md as it is written, but for the addresses.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cp, readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { ASK, call, INVOICE, PAY, serve, until } from "./support/case.js";
import { PROJECT } from "./support/project.js";
import { PEERS, ROOT } from "./support/settings.js";

const PAGE = await readFile(join(ROOT, "docs/reference/clients.md"), "utf8");
const SAVED = PAGE.matchAll(/Save this as\s`(\S+)`:\n\n```js\n(.*?)^```/gms);
const EXAMPLES = Object.fromEntries(Array.from(SAVED, ([, name, source]) => [name, source]));

async function launch(t, name, source, server) {
  await writeFile(join(PROJECT, name), source.replace("http://127.0.0.1:7860", server.url));
  const program = spawn(process.execPath, [name], { cwd: PROJECT, stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => program.kill());
  return program;
}

async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return port;
}

test("every example has a test here", () => {
  assert.deepEqual(Object.keys(EXAMPLES), ["invoice.mjs", "route.mjs"]);
  assert.equal(PAGE.match(/```js/g).length, 2);
});

test("the invoice is paid", async (t) => {
  const { server } = await serve(t, [[ASK], [PAY], [call("final_answer", { payee: "Acme", amount: 120 })]]);
  await writeFile(join(PROJECT, "invoice.pdf"), INVOICE);
  const program = await launch(t, "invoice.mjs", EXAMPLES["invoice.mjs"], server);
  let printed = "";
  for await (const chunk of program.stdout) {
    printed += chunk;
    if (printed.endsWith("account? ")) program.stdin.write("main\n");
    if (printed.endsWith("[y/n] ")) program.stdin.write("y\n");
  }
  assert.equal(printed, "From which account? Make this payment? [y/n] Paid Acme\n");
  assert.equal(await server.payments(), "Acme 120\n");
});

test("ten lines put the agent behind an Express route", async (t) => {
  const { server, told } = await serve(t, [["Go to the sea."]]);
  const source = EXAMPLES["route.mjs"];
  assert.ok(source.trimEnd().split("\n").length <= 10);
  const port = await freePort();
  const program = await launch(t, "route.mjs", source.replace("8000", port), server);
  const headers = { "Content-Type": "application/json" };
  const request = { method: "POST", headers, body: JSON.stringify({ text: "Plan my Saturday" }) };
  let response;
  await until(async () => {
    assert.equal(program.exitCode, null);
    response = await fetch(`http://127.0.0.1:${port}/ask`, request).catch(() => undefined);
    return response;
  });
  assert.deepEqual(await response.json(), { answer: "Go to the sea." });
  assert.match(told(0), /Plan my Saturday/);
});

test("TypeScript finds the installed package's types", async () => {
  await cp(join(import.meta.dirname, "typed-use.ts"), join(PROJECT, "typed-use.mts"));
  const options = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2023", "typed-use.mts"];
  const checked = spawnSync(join(PEERS, "node_modules/.bin/tsc"), options, { cwd: PROJECT, encoding: "utf8" });
  assert.equal(checked.status, 0, checked.stdout);
});

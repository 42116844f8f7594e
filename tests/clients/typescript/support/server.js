// The real program, serving a copy of tests/clients/app, at an address that it keeps through a restart.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFile, cp, mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CACHE, GUESTS, PROGRAM, ROOT } from "./settings.js";

// The runner ends a file that takes too long with SIGTERM, and no server may outlive it.
const ending = new AbortController();
process.once("SIGTERM", () => {
  ending.abort();
  process.exit(1);
});

export class Server {
  url = "http://127.0.0.1:0";
  #folder;
  #env;
  #flags;
  #process;
  #closed;
  #restarted;

  /** `additions` is text to append to the app's files, by their paths. */
  static async launch(t, env, { additions = {}, flags = [] } = {}) {
    const server = new Server();
    const folder = await mkdtemp(join(tmpdir(), "terret-served-"));
    await cp(join(ROOT, "tests/clients/app"), folder, { recursive: true });
    await cp(join(GUESTS, "kit.wasm"), join(folder, "plugins/kit.wasm"));
    await mkdir(join(folder, "out"));
    await writeFile(join(folder, "out/payments"), "");
    for (const [path, text] of Object.entries(additions)) await appendFile(join(folder, path), text);
    server.#folder = folder;
    server.#flags = flags;
    server.#env = { TERRET_CACHE: CACHE, HF_HUB_OFFLINE: "1", LLM_MODEL: "mock", ...env };
    t.after(async () => {
      await server.#restarted;
      await server.stop("SIGKILL");
      await rm(folder, { recursive: true });
    });
    await server.start();
    return server;
  }

  async start() {
    const options = { cwd: this.#folder, env: this.#env, stdio: ["ignore", "ignore", "pipe"] };
    const lifetime = { signal: ending.signal, killSignal: "SIGKILL" };
    const command = ["serve", "--listen", new URL(this.url).host, ...this.#flags];
    this.#process = spawn(PROGRAM, command, { ...options, ...lifetime });
    this.#closed = once(this.#process, "close");
    this.url = await new Promise((found, failed) => {
      let log = "";
      this.#process.stderr.on("data", (chunk) => {
        log += chunk;
        const address = log.match(/listening on (\S+)\n/);
        if (address) found(address[1]);
      });
      this.#closed.then(() => failed(new Error(`the server did not start:\n${log}`)), failed);
    });
  }

  stop(signal) {
    this.#process.kill(signal);
    return this.#closed;
  }

  /** Kills it now, and starts it a moment later, so that the client's next attempt finds nobody there. */
  async crash() {
    await this.stop("SIGKILL");
    this.#restarted = sleep(300).then(() => this.start());
  }

  payments() {
    return readFile(join(this.#folder, "out/payments"), "utf8");
  }
}

// A user's project, with the client in its node_modules as npm packs it. The tests import it from there.

import { execFileSync } from "node:child_process";
import { mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { PEERS, ROOT } from "./settings.js";

export const PROJECT = await mkdtemp(join(tmpdir(), "terret-client-"));
after(() => rm(PROJECT, { recursive: true }));

const installed = join(PROJECT, "node_modules/@terret/client");
await mkdir(installed, { recursive: true });
const packing = ["pack", "--offline", "--silent", "--cache", join(PROJECT, "cache"), join(ROOT, "clients/typescript")];
const archive = execFileSync("npm", packing, { cwd: PROJECT, encoding: "utf8" }).trim();
execFileSync("tar", ["-xzf", archive, "--strip-components=1", "-C", installed], { cwd: PROJECT });
for (const name of ["eventsource-parser", "express", "zod"]) {
  await symlink(join(PEERS, "node_modules", name), join(PROJECT, "node_modules", name));
}

const imports = join(PROJECT, "imports.mjs");
await writeFile(imports, 'export * from "@terret/client";\nexport { z } from "zod";\n');
export const { Terret, TerretError, z } = await import(pathToFileURL(imports));

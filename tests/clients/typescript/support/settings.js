// What the tests are told by their environment.

import assert from "node:assert/strict";
import { resolve } from "node:path";

const setting = (name) => resolve(process.env[name] || assert.fail(`set ${name}, as tests/e2e/clients.rs does`));

export const PROGRAM = setting("TERRET_PROGRAM");
export const GUESTS = setting("TERRET_GUESTS");
export const PEERS = setting("TERRET_PEERS");
export const CACHE = setting("TERRET_CACHE");
export const ROOT = resolve(import.meta.dirname, "../../../..");

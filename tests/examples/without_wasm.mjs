// `node without_wasm.mjs SOURCE CALLS` runs a plugin as its component would, but in Node. CALLS is a JSON list of
// [tool or stage, arguments or subject]. It prints the plugin's tools and stages, and what came of each call.

import { pathToFileURL } from "node:url";
import { readExports } from "../../sdk/js/build/exports.js";
import { exportPolicy } from "../../sdk/js/src/guest/policy.js";
import { exportTools } from "../../sdk/js/src/guest/tools.js";

const [source, calls] = process.argv.slice(2);
const declared = readExports(source);
const plugin = await import(pathToFileURL(source));
const tools = exportTools(plugin, declared.tools);
const policy = declared.policy && exportPolicy(plugin[declared.policy]);
const stages = policy?.stages() ?? [];

const outcomes = [];
for (const [name, input] of JSON.parse(calls)) {
  const json = JSON.stringify(input);
  const outcome = stages.includes(name) ? policy.check(name, json) : tools.callTool(name, json).then(JSON.parse);
  outcomes.push(await outcome.catch((failure) => failure));
}
console.log(JSON.stringify({ tools: tools.listTools(), stages, outcomes }));

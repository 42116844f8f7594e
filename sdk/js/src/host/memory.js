// A host in memory, for plugins that run in Node.

/** @type {import("terret").Context} */
const DEFAULT_CONTEXT = {
  id: "call",
  agent: "agent",
  user: "user",
  thread: "thread",
  run: "run",
  config: {},
  metadata: {},
  roles: [],
};

/** @type {Map<string, string>} */
const values = new Map();
let context = DEFAULT_CONTEXT;

/** @type {import("terret:host").Host} */
export const host = {
  beginCall() {},
  context: () => JSON.stringify(context),
  env: (name) => process.env[name],
  get: (key) => values.get(key),
  set: (key, json) => values.set(key, json),
  remove: (key) => values.delete(key),
  keys: () => [...values.keys()].sort(),
};

/** @type {typeof import("terret/testing").reset} */
export const reset = () => {
  values.clear();
  context = DEFAULT_CONTEXT;
};

/** @type {typeof import("terret/testing").setContext} */
export const setContext = (fields) => {
  context = { ...context, ...fields };
};

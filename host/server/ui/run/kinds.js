// Tells scripts and questions from other calls.

import { isRecord } from "../content/json.js";

export const SCRIPT_TOOL = "run_python";

/**
 * @param {unknown} values a call's arguments
 * @param {string} key
 */
export const textOf = (values, key) => (isRecord(values) && typeof values[key] === "string" ? values[key] : undefined);

/** @type {(tool: string, values: unknown) => string | undefined} */
export const scriptOf = (tool, values) => (tool === SCRIPT_TOOL ? textOf(values, "code") : undefined);

/** @type {(tool: string, values: unknown) => string | undefined} */
export const questionOf = (tool, values) =>
  /^(terret_)?ask_user$/.test(tool) ? textOf(values, "question") : undefined;

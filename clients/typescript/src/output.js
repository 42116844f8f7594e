// The schema that a run's answer must fit, and the value that the answer becomes.

import { TerretError, unanswered } from "./error.js";

/** @import * as api from "../index.js" */

/** @param {api.OutputSchema<unknown>} [schema] */
export function jsonSchemaOf(schema) {
  return isTyped(schema) ? schema["~standard"].jsonSchema.input({ target: "draft-2020-12" }) : schema;
}

/**
 * @template Answer
 * @param {api.Outcome} outcome
 * @param {api.OutputSchema<Answer>} [schema]
 * @returns {Promise<Answer>}
 */
export async function answerOf(outcome, schema) {
  if (outcome.status !== "answered") throw unanswered(outcome);
  if (!isTyped(schema)) return /** @type {Answer} */ (outcome.answer);
  const checked = await schema["~standard"].validate(outcome.answer);
  if (!checked.issues) return checked.value;
  const issues = checked.issues.map((issue) => issue.message).join("; ");
  throw new TerretError("bad_answer", `the answer does not fit its type: ${issues}`, { outcome });
}

/**
 * @template Answer
 * @param {api.OutputSchema<Answer>} [schema]
 * @returns {schema is api.TypedSchema<Answer>}
 */
function isTyped(schema) {
  return schema?.["~standard"] !== undefined;
}

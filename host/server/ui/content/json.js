// Reads JSON without rounding it: an approval must show the 64-bit id that the tool will get.

/** An integer too large for a JavaScript number, as it was written. */
class LongNumber {
  /** @param {string} digits */
  constructor(digits) {
    this.digits = digits;
  }

  toString() {
    return this.digits;
  }

  toJSON() {
    return /** @type {JSON & { rawJSON(text: string): unknown }} */ (JSON).rawJSON(this.digits);
  }
}

/** @type {(key: string, value: unknown, context?: { source?: string }) => unknown} */
const keepDigits = (_key, value, context) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) && context?.source ? new LongNumber(context.source) : value;

/** @param {string} text */
export const parse = (text) => JSON.parse(text, /\d{16}/.test(text) ? keepDigits : undefined);

/** @param {unknown} value */
export const isNumber = (value) => typeof value === "number" || value instanceof LongNumber;

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export const isRecord = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !isNumber(value);

/** @param {unknown} value */
export const isPlain = (value) => !Array.isArray(value) && !isRecord(value);

// Shows any JSON value for a reader. A list of objects becomes a table where one fits, and otherwise cards.

import { button, el, fill } from "../dom.js";
import { asJson } from "./exact.js";
import { isNumber, isPlain, isRecord } from "./json.js";
import { inParts, PART_LENGTH, paged } from "./long.js";
import { link, tableFrame } from "./markdown.js";
import { label, reasonOf } from "./words.js";

const DEEPEST = 4;
const LONGEST_CELL = 48;
const TITLE_KEYS = ["title", "name", "label", "subject"];

/** The most columns that a table may have, by where it is. */
export const COLUMNS = { panel: 4, conversation: 8 };

/**
 * @param {unknown} value
 * @param {number} columns
 * @returns {HTMLElement}
 */
export function data(value, columns, depth = 0) {
  if (isPlain(value)) return plain(value);
  if (depth > DEEPEST) return asJson(value);
  /** @param {unknown} member */
  const inner = (member) => data(member, columns, depth + 1);
  if (isRecord(value)) return fields(Object.entries(value), inner);
  const items = /** @type {unknown[]} */ (value);
  if (items.length === 0) return el("span", "muted", "Empty");
  if (!items.every(isRecord)) {
    const list = el("ul", items.every(isCell) ? "chips" : "cards");
    return paged(list, list, items, (item) => el("li", "", inner(item)));
  }
  const keys = [...new Set(items.flatMap(Object.keys))];
  if (items.length > 1 && keys.length <= columns && items.every((item) => Object.values(item).every(isCell))) {
    return table(items, keys);
  }
  const list = el("ul", "cards");
  return paged(list, list, items, (item) => card(item, inner));
}

/**
 * A value of which only a preview has come, with a button that fetches the rest.
 * @param {unknown} preview
 * @param {(value: unknown) => HTMLElement} draw
 * @param {() => Promise<unknown>} load
 */
export function previewed(preview, draw, load) {
  const note = el("span", "muted", "This is a preview. ");
  const whole = button("text-button", "Load all of it", async () => {
    fill(note, "Loading… ");
    try {
      fill(holder, draw(await load())).focus({ preventScroll: true });
    } catch (error) {
      fill(note, `${reasonOf(error)} `);
    }
  });
  const holder = el("div", { tabindex: "-1" }, draw(preview), el("p", "more", note, whole));
  return holder;
}

/** @param {unknown} value */
const isCell = (value) => isPlain(value) && String(value).length <= LONGEST_CELL;

/** @type {(value: unknown) => boolean} Whether two decimals, which line up in a column, lose nothing. */
const hasCents = (value) => typeof value === "number" && Number(value.toFixed(2)) === value;

/** @param {unknown} value */
function plain(value) {
  if (value === null || value === undefined || value === "") return el("span", "muted", value === null ? "null" : "—");
  const text = String(value);
  if (text.length > PART_LENGTH) return el("div", { class: "verbatim", dir: "auto" }, inParts(text));
  if (/^https?:\/\/\S+$/.test(text)) return link(text, text);
  return el("bdi", /\s/.test(text) || text.length > 16 ? "verbatim" : "word", text);
}

/**
 * @param {[string, unknown][]} entries
 * @param {(value: unknown) => HTMLElement} inner
 */
function fields(entries, inner) {
  if (entries.length === 0) return el("span", "muted", "Empty");
  const list = el("dl", "fields");
  return paged(list, list, entries, ([key, value]) =>
    el("div", isPlain(value) ? "" : "nested", el("dt", "", el("bdi", "", inParts(key))), el("dd", "", inner(value))),
  );
}

/**
 * @param {Record<string, unknown>} item
 * @param {(value: unknown) => HTMLElement} inner
 */
function card(item, inner) {
  const title = TITLE_KEYS.find((key) => typeof item[key] === "string");
  const rest = Object.entries(item).filter(([key]) => key !== title);
  const heading = title && el("p", { class: "card-title", dir: "auto" }, inParts(String(item[title])));
  return el("li", "", heading, (rest.length > 0 || !title) && fields(rest, inner));
}

/**
 * @param {Record<string, unknown>[]} items
 * @param {string[]} keys
 */
function table(items, keys) {
  /** @type {(item: Record<string, unknown>, key: string) => unknown} */
  const cell = (item, key) => (Object.hasOwn(item, key) ? item[key] : undefined);
  const columns = keys.map((key) => {
    const values = items.map((item) => cell(item, key) ?? 0);
    const isMoneyLike = values.every(hasCents) && !values.every(Number.isInteger);
    return { key, isMoneyLike, class: values.every(isNumber) ? "align-right" : "" };
  });
  /** @type {(value: unknown, isMoneyLike: boolean) => HTMLElement} */
  const shown = (value, isMoneyLike) => plain(isMoneyLike && typeof value === "number" ? value.toFixed(2) : value);
  const head = columns.map((column) => el("th", { class: column.class, scope: "col" }, label(column.key)));
  const body = el("tbody");
  const frame = tableFrame(el("tr", "", head), body);
  return paged(frame, body, items, (item) =>
    el("tr", "", ...columns.map((column) => el("td", column.class, shown(cell(item, column.key), column.isMoneyLike)))),
  );
}

// Shows what is long a part at a time. Laying out megabytes of text at once freezes a tab, most of all from right to left.

import { button, el, fill } from "../dom.js";

/** @import { Child } from "../dom.js" */

const FIRST_ITEMS = 25;
const MORE_ITEMS = 100;
export const PART_LENGTH = 10_000;

/**
 * A count of what is shown, and a button that shows more.
 * @param {{ shown: () => number, total: number, unit: string }} progress
 * @param {() => void} showMore
 */
function moreLine({ shown, total, unit }, showMore) {
  const words = () => `${shown().toLocaleString("en")} of ${total.toLocaleString("en")}${unit}. `;
  const count = el("span", { class: "muted", tabindex: "-1" }, words());
  const more = button("text-button", "Show more", () => {
    showMore();
    fill(count, words());
    if (shown() < total) return;
    count.focus({ preventScroll: true });
    more.remove();
  });
  return el("span", { class: "more", dir: "ltr" }, count, more);
}

/**
 * @template Item
 * @param {HTMLElement} frame
 * @param {HTMLElement} parent the element in the frame that takes the items
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} draw
 */
export function paged(frame, parent, items, draw) {
  const shown = () => parent.children.length;
  /** @param {number} count */
  const show = (count) => parent.append(...items.slice(shown(), shown() + count).map(draw));
  show(FIRST_ITEMS);
  if (items.length <= FIRST_ITEMS) return frame;
  return el(
    "div",
    "",
    frame,
    moreLine({ shown, total: items.length, unit: "" }, () => show(MORE_ITEMS)),
  );
}

/**
 * Where the part that begins at `start` ends: after a line or a word if it can, and never inside a character.
 * @param {string} text
 * @param {number} start
 */
function endOfPart(text, start) {
  const limit = start + PART_LENGTH;
  if (limit >= text.length) return text.length;
  const tail = text.slice(limit - 500, limit);
  const gap = tail.includes("\n") ? tail.lastIndexOf("\n") : tail.lastIndexOf(" ");
  if (gap >= 0) return limit - tail.length + gap + 1;
  return /[\ud800-\udbff]$/.test(tail) ? limit - 1 : limit;
}

/**
 * The children for an element that shows a text. A long one is in blocks, which are laid out only when in view.
 * @param {string} text
 * @param {{ draw?: (part: string) => Child | Child[], isWhole?: boolean }} [options] `isWhole` holds no part back
 * @returns {Child[]}
 */
export function inParts(text, { draw = (part) => part, isWhole = false } = {}) {
  if (text.length <= PART_LENGTH) return [draw(text)].flat();
  const parts = el("span", "parts");
  let shown = 0;
  /** @param {number} count */
  const show = (count) => {
    for (let added = 0; added < count && shown < text.length; added++) {
      const end = endOfPart(text, shown);
      parts.append(el("span", "", draw(text.slice(shown, end))));
      shown = end;
    }
  };
  show(isWhole ? Infinity : 1);
  const progress = { shown: () => shown, total: text.length, unit: " characters" };
  return [parts, !isWhole && moreLine(progress, () => show(10))];
}

/**
 * Someone's words, with their lines kept.
 * @param {string} text
 * @param {string} [className]
 */
export const verbatim = (text, className = "") =>
  el("p", { class: `verbatim ${className}`, dir: "auto" }, inParts(text));

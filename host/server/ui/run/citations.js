// Numbers the passages that an answer cites, and leads from each mark to its passage.

import { verbatim } from "../content/long.js";
import { button, disclosure, el } from "../dom.js";

/** @import { Passage } from "../types.js" */

/**
 * Puts a mark in place of each cited id in an answer, and gives the list of sources. An id that was made up stays.
 * @param {HTMLElement} answer
 * @param {Passage[]} [passages]
 */
export function cite(answer, passages = []) {
  if (passages.length === 0) return null;
  const sources = new Map(passages.map((passage, index) => [passage.id, source(passage, index + 1)]));
  const id = `\\b(?:${[...sources.keys()].join("|")})\\b`;
  const citation = new RegExp(`([[(【]${id}(?:[,;\\s]+${id})*[\\])】]|${id})`);
  for (const text of textsIn(answer)) {
    // `split` gives the text between two citations, and then a citation.
    const pieces = text.data.split(citation).flatMap((piece, index) => {
      if (index % 2 === 0) return [piece];
      return (piece.match(/\w+/g) ?? []).map((cited) => sources.get(cited)?.mark() ?? cited);
    });
    if (pieces.length > 1) text.replaceWith(...pieces);
  }
  const rows = [...sources.values()].map(({ element }) => el("li", "", element));
  return el("ol", { class: "sources", "aria-label": "Sources" }, rows);
}

/** @param {HTMLElement} answer */
function textsIn(answer) {
  const holders = [answer, ...answer.querySelectorAll("*")].filter((holder) => !holder.closest("a, pre"));
  return holders.flatMap((holder) => [...holder.childNodes].filter((child) => child instanceof Text));
}

/**
 * @param {Passage} passage
 * @param {number} number
 */
function source({ collection, file, page, heading, text }, number) {
  const path = collection ? `${collection}/${file}` : file;
  const place = [page && `page ${page}`, heading].filter(Boolean).join(", ");
  const summary = [
    el("span", "mark", String(number)),
    el("bdi", "", path),
    el("span", { class: "gist", dir: "auto" }, place),
  ];
  const { element, redraw } = disclosure("", summary, () => el("blockquote", "", verbatim(text)));
  const follow = () => {
    element.open = true;
    redraw();
    element.querySelector("summary")?.focus({ preventScroll: true });
    element.scrollIntoView({ block: "nearest" });
  };
  const mark = () => {
    const marker = button("mark", String(number), follow);
    marker.ariaLabel = marker.title = `Source ${number}: ${path}`;
    return marker;
  };
  return { element, mark };
}

// Shows names, arguments and code as they are, with nothing hidden and nothing reordered.

import { el } from "../dom.js";
import { isRecord } from "./json.js";

/** What prints as nothing, passes for a space or changes the order of text. A space, tab or newline is let be. */
const UNSEEN = /((?![ \t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

/**
 * Text in which each such character is replaced by a badge with its code point.
 * @param {string} text
 */
export function visible(text) {
  return text.split(UNSEEN).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const point = (piece.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
    return el("span", { class: "code-point", dir: "ltr", title: "An invisible character" }, `U+${point}`);
  });
}

/**
 * The same, but for the joiners, marks and spaces that Persian, emoji or French need.
 * @param {string} text
 */
export function visibleInProse(text) {
  const pieces = text.split(/(\u00a0|\u200c|\u200d|\u202f|\u3000|\ufe0f)/u);
  return pieces.flatMap((piece, index) => (index % 2 === 0 ? visible(piece) : [piece]));
}

/** @param {string} text the name of a tool, variable or the like */
export const name = (text) => el("bdi", "name", visible(text));

/**
 * Indented JSON. Each string is isolated, so that right-to-left text cannot trade places with its neighbours.
 * @param {unknown} value
 * @returns {HTMLElement}
 */
export function json(value, indent = "") {
  if (typeof value === "string") return el("bdi", "string", visible(JSON.stringify(value)));
  if (!Array.isArray(value) && !isRecord(value)) return el("span", "literal", String(value));
  const isList = Array.isArray(value);
  const inner = `${indent}  `;
  const members = Object.entries(value).flatMap(([key, member], index) => [
    `${index ? "," : ""}\n${inner}`,
    !isList && el("bdi", "", visible(JSON.stringify(key))),
    !isList && ": ",
    json(member, inner),
  ]);
  return el("span", "", isList ? "[" : "{", members, members.length > 0 && `\n${indent}`, isList ? "]" : "}");
}

/**
 * A call's arguments, whole. Text keeps its lines, and is quoted so that its ends show.
 * @param {unknown} values
 */
export function argumentList(values) {
  if (!isRecord(values)) return el("pre", "code", json(values));
  const rows = Object.entries(values).flatMap(([key, value]) => [
    el("dt", "", name(key)),
    el("dd", "", typeof value === "string" ? el("bdi", "string quoted", visible(value)) : json(value)),
  ]);
  return rows.length ? el("dl", "arguments", rows) : el("p", "muted", "No arguments");
}

const PYTHON =
  /(#.*)|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|\b(\d[\d_.]*|True|False|None)\b|\b(and|as|async|await|break|continue|def|elif|else|except|for|from|if|import|in|is|lambda|not|or|raise|return|try|while|with)\b/g;
const PYTHON_CLASSES = ["comment", "string", "literal", "keyword"];

/** @param {string} code */
export function python(code) {
  // `split` gives the text between two matches, and then each group of the match.
  const pieces = code.split(PYTHON).flatMap((piece, index) => {
    const kind = PYTHON_CLASSES[(index % (PYTHON_CLASSES.length + 1)) - 1];
    if (!piece) return [];
    return kind ? [el("bdi", kind, visible(piece))] : visible(piece);
  });
  return el("pre", "code", pieces);
}

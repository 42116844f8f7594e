// Shows names, arguments and code as they are, with nothing hidden and nothing reordered.

import { el } from "../dom.js";
import { isRecord } from "./json.js";
import { inParts, PART_LENGTH } from "./long.js";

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
function json(value, indent = "") {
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
 * JSON with its colours, unless it is too long for them.
 * @param {unknown} value
 * @param {boolean} isWhole
 */
function jsonInParts(value, isWhole) {
  const text = JSON.stringify(value, null, 2) ?? "null";
  return text.length > PART_LENGTH ? inParts(text, { draw: visible, isWhole }) : [json(value)];
}

/** @type {(value: unknown, isWhole?: boolean) => HTMLElement} */
export const asJson = (value, isWhole = false) => el("pre", "code", jsonInParts(value, isWhole));

const GIST_LENGTH = 140;

/**
 * The start of a text, or of a call's arguments, for one line.
 * @param {unknown} values
 */
export function gist(values) {
  const pairs = isRecord(values) ? Object.entries(values) : [];
  const listed = pairs.map(([key, value]) => `${key}: ${JSON.stringify(value)}`).join(", ");
  const text = typeof values === "string" ? values : listed;
  const cut = text.length > GIST_LENGTH ? `${text.slice(0, GIST_LENGTH)}…` : text;
  return el("span", { class: "gist", dir: "auto" }, visible(cut));
}

/**
 * A call's arguments, whole. Text keeps its lines, and is quoted so that its ends show.
 * @param {unknown} values
 */
export function argumentList(values) {
  if (!isRecord(values)) return asJson(values, true);
  const rows = Object.entries(values).flatMap(([key, value]) => [
    el("dt", "", name(key)),
    el("dd", "", typeof value === "string" ? quoted(value) : jsonInParts(value, true)),
  ]);
  return rows.length ? el("dl", "arguments", rows) : el("p", "muted", "No arguments");
}

/** @param {string} text */
const quoted = (text) => el("bdi", "string quoted", inParts(text, { draw: visible, isWhole: true }));

const PYTHON =
  /(#.*)|("""(?:\\[\s\S]|[^\\])*?"""|'''(?:\\[\s\S]|[^\\])*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|\b(\d[\d_.]*|True|False|None)\b|\b(and|as|async|await|break|continue|def|elif|else|except|for|from|if|import|in|is|lambda|not|or|raise|return|try|while|with)\b/g;
const PYTHON_CLASSES = ["comment", "string", "literal", "keyword"];

/** @param {string} code */
export function python(code) {
  // A part may begin inside a string, where colours would make code look like a comment.
  const draw = code.length > PART_LENGTH ? visible : coloured;
  return el("pre", "code", inParts(code, { draw, isWhole: true }));
}

/** @param {string} code */
function coloured(code) {
  // `split` gives the text between two matches, and then each group of the match.
  return code.split(PYTHON).flatMap((piece, index) => {
    const kind = PYTHON_CLASSES[(index % (PYTHON_CLASSES.length + 1)) - 1];
    if (!piece) return [];
    return kind ? [el("bdi", kind, visible(piece))] : visible(piece);
  });
}

/** @param {string} text what a program printed */
export const printed = (text) => el("pre", "code", inParts(text));

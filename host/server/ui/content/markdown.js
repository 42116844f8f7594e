// Markdown as DOM nodes, built from the lexer's tokens. HTML stays text, and an image is only ever a link.

import { el, fill } from "../dom.js";
import { Lexer } from "../vendor/marked/marked.esm.js";
import { printed, python } from "./exact.js";
import { verbatim } from "./long.js";

/** @import { Child } from "../dom.js" */
/** @import { MarkedToken, Token, Tokens } from "../vendor/marked/marked.esm.js" */

const AUTO = { dir: "auto" };
const HEADINGS = /** @type {const} */ (["h2", "h3", "h4", "h5", "h6"]);
const ENTITY = /&(?:\w{2,32}|#\d{1,7}|#x[\da-f]{1,6});/gi;
/** A longer text is shown as it is, in parts. */
const LONGEST = 200_000;

/** @type {WeakMap<Node, string>} The Markdown from which each top-level block was built. */
const sources = new WeakMap();

/**
 * A link if it leads to the web or to mail, and otherwise its label and its address as text.
 * @param {string} address
 * @param {Child | Child[]} label
 */
export function link(address, label) {
  const url = URL.parse(address);
  if (!url || !["http:", "https:", "mailto:"].includes(url.protocol)) {
    const words = el("span", "", label);
    const saysMore = address !== "" && !words.textContent.includes(address);
    return el("span", "", words, saysMore && [" (", el("bdi", "", address), ")"]);
  }
  return el("a", { href: url.href, title: url.href, target: "_blank", rel: "noopener noreferrer" }, label);
}

/** @param {string} text */
export const markdown = (text) => updateMarkdown(el("div", "prose"), text);

/**
 * Keeps the leading blocks that have not changed, so that a selection outlives the stream.
 * @param {HTMLElement} container
 * @param {string} text
 */
export function updateMarkdown(container, text) {
  if (text.length > LONGEST) return fill(container, verbatim(text));
  try {
    const blocks = Lexer.lex(text, { gfm: true, breaks: true }).filter(({ type }) => !["space", "def"].includes(type));
    const old = [...container.children];
    const changed = old.findIndex((child, index) => !blocks[index] || sources.get(child) !== blocks[index].raw);
    for (const child of changed < 0 ? [] : old.slice(changed)) child.remove();
    for (const block of blocks.slice(container.children.length)) {
      const built = block.type === "html" ? verbatim(block.raw.trimEnd()) : node(block);
      sources.set(container.appendChild(built instanceof Element ? built : el("p", AUTO, built)), block.raw);
    }
  } catch {
    // Thousands of nested quotes overflow the lexer's stack.
    fill(container, verbatim(text));
  }
  return container;
}

/** @type {(tokens?: Token[]) => Child[]} */
const nodes = (tokens = []) => tokens.map(node);

/** @type {(entity: string) => string} The browser knows every name. It is given nothing but the entity. */
const character = (entity) => new DOMParser().parseFromString(`<body>${entity}`, "text/html").body.textContent;

/** @type {(text: string) => string} */
const decoded = (text) => text.replace(ENTITY, character);

/**
 * @param {Token} any
 * @returns {Child}
 */
function node(any) {
  const token = /** @type {MarkedToken} */ (any);
  switch (token.type) {
    case "paragraph":
      return el("p", AUTO, nodes(token.tokens));
    case "heading":
      return el(HEADINGS[token.depth - 1] ?? "h6", AUTO, nodes(token.tokens));
    case "blockquote":
      return el("blockquote", AUTO, undirected(nodes(token.tokens)));
    case "list": {
      const items = token.items.map((item) => el("li", "", undirected(nodes(item.tokens))));
      return el(token.ordered ? "ol" : "ul", { ...AUTO, start: String(token.start) }, items);
    }
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return table(token);
    case "code":
      return /^py(thon)?$/.test(token.lang ?? "") ? python(token.text) : printed(token.text);
    case "codespan":
      return el("code", AUTO, token.text);
    case "strong":
    case "em":
    case "del":
      return el(token.type, "", nodes(token.tokens));
    case "br":
    case "hr":
      return el(token.type);
    case "link":
      return link(decoded(token.href), nodes(token.tokens));
    case "image":
      return link(decoded(token.href), `Image: ${token.text || token.href}`);
    case "text":
      return token.tokens ? el("span", "", nodes(token.tokens)) : decoded(token.text);
    case "escape":
      return token.text;
    case "space":
    case "def":
      return null;
    default:
      return token.raw;
  }
}

/**
 * `dir="auto"` looks past children that have their own, so a list or quote would never see its text.
 * @param {Child[]} children
 */
function undirected(children) {
  for (const child of children) if (child instanceof HTMLParagraphElement) child.removeAttribute("dir");
  return children;
}

/** @param {Tokens.Table} token */
function table({ header, rows }) {
  /** @type {(tag: "th" | "td", cells: Tokens.TableCell[]) => HTMLElement} */
  const row = (tag, cells) =>
    el("tr", "", ...cells.map((cell) => el(tag, cell.align ? `align-${cell.align}` : "", nodes(cell.tokens))));
  const body = rows.map((cells) => row("td", cells));
  return tableFrame(row("th", header), el("tbody", "", body));
}

/**
 * A wide table scrolls inside this, by keyboard too.
 * @param {HTMLElement} heading a row
 * @param {HTMLElement} body
 */
export function tableFrame(heading, body) {
  const frame = { class: "table", role: "group", "aria-label": "Table", tabindex: "0", ...AUTO };
  return el("div", frame, el("table", "", el("thead", "", heading), body));
}

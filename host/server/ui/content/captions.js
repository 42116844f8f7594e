// Puts a label to a piece of content.

import { el } from "../dom.js";

/** @import { Child } from "../dom.js" */

/** @type {(caption: string, ...content: Child[]) => HTMLElement} */
export const part = (caption, ...content) => el("div", "part", el("p", "caption", caption), content);

/** @type {(term: string, value: Child | Child[]) => HTMLElement} A row of a `<dl>`. */
export const field = (term, value) => el("div", "", el("dt", "", term), el("dd", "", value));

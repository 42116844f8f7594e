// What an empty conversation shows.

import { button, el } from "../dom.js";

/**
 * @param {import("../types.js").App} app
 * @param {(prompt: string) => void} send
 * @returns {import("../types.js").View}
 */
export function welcome({ name, description, examples }, send) {
  const offers = examples.map((text) =>
    el(
      "li",
      "",
      button("example", el("span", { dir: "auto" }, text), () => send(text)),
    ),
  );
  const words = [el("h2", { dir: "auto" }, name), el("p", { dir: "auto" }, description || "What would you like done?")];
  const mark = el("img", { src: "icon.svg", width: "48", height: "48" });
  mark.alt = "";
  const element = el("div", "welcome", mark, words, el("ul", { "aria-label": "Examples" }, offers));
  return { element, title: "New thread", refresh: async () => {} };
}

// Builds and finds elements. Text only ever becomes a text node, so nothing that a run says is markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} [attributes] a string is the class
 * @param {(Child | Child[])[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  const pairs = typeof attributes === "string" ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(pairs)) if (value) element.setAttribute(name, value);
  return fill(element, ...children);
}

/**
 * Replaces an element's children, leaving out those that are absent.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {(Child | Child[])[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat()) if (child) parent.append(child);
  return parent;
}

/**
 * @param {string} className
 * @param {Child | Child[]} label
 * @param {(event: MouseEvent) => unknown} action
 */
export function button(className, label, action) {
  const element = el("button", { type: "button", class: className }, label);
  element.addEventListener("click", action);
  return element;
}

/**
 * A `<details>` whose body is built each time that it opens. `redraw` builds it again if it is open.
 * @param {string} className
 * @param {Child[]} summary
 * @param {() => Child | Child[]} build
 * @param {boolean} [open]
 */
export function disclosure(className, summary, build, open = false) {
  const body = el("div", "body");
  const element = el("details", className, el("summary", "", summary), body);
  let isDrawn = false;
  const redraw = () => {
    isDrawn = element.open;
    fill(body, isDrawn && build());
  };
  element.addEventListener("toggle", () => element.open === isDrawn || redraw());
  element.open = open;
  redraw();
  return { element, redraw };
}

/** @type {WeakMap<Element, Map<string, Element>>} */
const drawnIn = new WeakMap();

/**
 * Gives an element a child for each item. One that has not changed is left alone, with its focus and its selection.
 * @template Item
 * @param {Element} parent
 * @param {Item[]} items
 * @param {(item: Item) => Element} draw
 */
export function reconcile(parent, items, draw) {
  const before = drawnIn.get(parent) ?? new Map();
  /** @type {Map<string, Element>} */
  const now = new Map();
  for (const item of items) {
    const key = JSON.stringify(item);
    now.set(key, before.get(key) ?? draw(item));
  }
  for (const [key, child] of before) if (!now.has(key)) child.remove();
  let next = parent.firstElementChild;
  for (const child of now.values()) {
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
  drawnIn.set(parent, now);
}

/** @param {string} words such as "Loading…" */
export const busy = (words) => el("p", { class: "progress", role: "status" }, el("span", "spinner"), words);

/** @param {string} id an element of `index.html` */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`index.html has no #${id}`);
  return element;
}

/** @param {string} text for a screen reader to say */
export function announce(text) {
  byId("announcer").textContent = text;
}

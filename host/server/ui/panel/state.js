// The side panel's view of a thread: what its plugins keep, and its variables.

import * as api from "../api.js";
import { COLUMNS, data, previewed } from "../content/data.js";
import { name } from "../content/exact.js";
import { isPlain } from "../content/json.js";
import { counted } from "../content/words.js";
import { byId, disclosure, el, fill } from "../dom.js";
import { empty, section } from "./section.js";

/** @import { Thread } from "../types.js" */
/** @typedef {{ element: HTMLDetailsElement, content: string }} Entry */

/** This many variables start open, of those that are lists or objects. */
const OPEN_VARIABLES = 4;

/** @type {Map<string, Entry>} What is on show, so that an entry that has not changed stays as the reader left it. */
let shown = new Map();

/** @type {(key: string, value: unknown) => boolean} Every result is a variable, even of a script that printed nothing. */
const isBookkeeping = (key, value) => /^update_plan_\d+$/.test(key) || (/^run_python_\d+$/.test(key) && value === "");

/** @param {unknown} value */
const draw = (value) => data(value, COLUMNS.panel);

/** @param {Thread} [thread] */
export function showState(thread) {
  const before = shown;
  shown = new Map();
  /** @type {(path: string[], held: Thread["variables"][string], open: boolean) => HTMLElement} */
  const entry = (path, { value, description, ref }, open) => {
    const id = JSON.stringify(path);
    const content = ref ?? JSON.stringify(value);
    const old = before.get(id);
    const run = thread?.runs.at(-1)?.run ?? "";
    const summary = [name(path.at(-1) ?? ""), el("span", { class: "gist", dir: "auto" }, description)];
    const build = () => (ref ? previewed(value, draw, () => api.value(run, ref)) : draw(value));
    const { element } = old?.content === content ? old : disclosure("entry", summary, build, old?.element.open ?? open);
    shown.set(id, { element, content });
    return element;
  };

  const plugins = Object.entries(thread?.state ?? {}).map(([plugin, values]) => {
    const entries = Object.entries(values).map(([key, value]) =>
      entry([plugin, key], { value, description: Array.isArray(value) ? counted(value.length, "item") : "" }, true),
    );
    return { plugin, entries };
  });
  const all = Object.entries(thread?.variables ?? {}).filter(([key, { value }]) => !isBookkeeping(key, value));
  const open = all.filter(([, { value }]) => !isPlain(value)).slice(0, OPEN_VARIABLES);
  const variables = all.map((variable) => {
    const [key, held] = variable;
    const description = isPlain(held.value) ? String(held.value).slice(0, 80) : held.description;
    return entry([key], { ...held, description }, open.includes(variable));
  });
  const isSame =
    shown.size === before.size && [...shown].every(([id, { element }]) => before.get(id)?.element === element);
  if (isSame && shown.size > 0) return;

  const panel = byId("state");
  const { scrollTop } = panel;
  const focused = document.activeElement;
  const sections = plugins.map(({ plugin, entries }) => section(plugin, "plugin state", entries));
  const nothing = empty("layers", "Nothing kept yet", "A thread's variables, and what its plugins keep, appear here.");
  fill(panel, shown.size > 0 ? [...sections, section("Variables", "", variables)] : nothing);
  panel.scrollTop = scrollTop;
  if (focused instanceof HTMLElement && panel.contains(focused)) focused.focus({ preventScroll: true });
}

// The side panel's view of the app: its tools, what each plugin may do, and its policies.

import { field } from "../content/captions.js";
import { name } from "../content/exact.js";
import { label } from "../content/words.js";
import { byId, disclosure, el, fill } from "../dom.js";
import { icon } from "../icons.js";
import { empty, section } from "./section.js";

/** @import { App, Described, Grants, Tool } from "../types.js" */

/** @param {string | undefined} text */
const description = (text) => el("p", { class: "description", dir: "auto" }, text);

/** @param {string[]} names */
const chips = (names) => el("ul", "chips", ...names.map((each) => el("li", "", name(each))));

/** @param {Described} item */
const described = (item) => el("div", "item", name(item.name), description(item.description));

/** @param {App} app */
export function showTools({ tools, plugins, agents, skills, problems }) {
  /** @param {string} source */
  const from = (source) => tools.filter((each) => each.source === source).map(tool);
  const others = [...new Set(tools.map(({ source }) => source))].filter(
    (source) => source !== "terret" && !plugins.some((plugin) => plugin.name === source),
  );
  const content = [
    ...problems.map((text) => el("div", "notice warn", icon("alert"), el("p", "verbatim", text))),
    ...plugins.map((plugin) => section(plugin.name, "sandboxed plugin", [grants(plugin.grants), ...from(plugin.name)])),
    ...others.map((source) => section(source, "outside the sandbox", from(source))),
    section("Specialists", "", agents.map(described)),
    section("Terret", "built in", from("terret")),
    section("Skills", "", skills.map(described)),
  ];
  fill(byId("tools"), content.some(Boolean) ? content : empty("tool", "No tools", "This app only talks."));
}

/** @param {App} app */
export function showPolicies({ policies }) {
  const sections = [...new Set(policies.map(({ type }) => type))].map((type) => {
    const items = policies
      .filter((policy) => policy.type === type)
      .map((policy) => el("div", "item", el("b", { dir: "auto" }, policy.name), chips(policy.tools ?? [])));
    return section(label(type), "", items);
  });
  const nothing = empty("shield", "No policies", "Guards, approvals and playbooks in .terret/ are listed here.");
  fill(byId("policies"), sections.length > 0 ? sections : nothing);
}

/** @param {Grants} granted */
function grants({ http, read, write, env, secrets, state, timeout, memory }) {
  const sent = Object.entries(secrets).map(([secret, hosts]) => `${secret} → ${hosts.join(", ")}`);
  /** @type {[string, HTMLElement | string | false][]} */
  const rows = [
    ["Network", http.length > 0 ? chips(http) : "None"],
    ["Files", read.length + write.length === 0 && "None"],
    ["Reads", read.length > 0 && chips(read)],
    ["Writes", write.length > 0 && chips(write)],
    ["Environment", env.length > 0 && chips(env)],
    ["Secrets", sent.length > 0 && chips(sent)],
    ["State", state === "app" ? "Shared by the app" : `For each ${state}`],
    ["Limits", `${timeout} a call, ${memory}`],
  ];
  const list = rows.map(([term, value]) => value && field(term, value));
  return el("dl", { class: "fields grants", "aria-label": "Grants" }, list);
}

/** @param {Tool} tool */
function tool({ name: called, description: text, input_schema: schema, annotations }) {
  const isReadOnly = Boolean(annotations?.readOnlyHint);
  const parameters = () =>
    Object.entries(schema.properties ?? {}).map(([key, { type, description: meaning }]) => {
      const facts = [[type ?? []].flat().join(" or "), schema.required?.includes(key) && "required"];
      return el(
        "div",
        "parameter",
        name(key),
        el("span", "muted", ` ${facts.filter(Boolean).join(", ")}`),
        description(meaning),
      );
    });
  const summary = [name(called), el("span", "gist"), isReadOnly && el("span", "tag", "read-only")];
  return disclosure("entry", summary, () => [description(text), ...parameters()]).element;
}

// A row of the timeline for one tool call, script, question or delegation, with whatever nests under it.

import * as api from "../api.js";
import { part } from "../content/captions.js";
import { COLUMNS, data, previewed } from "../content/data.js";
import { argumentList, gist, name, printed, python, visible } from "../content/exact.js";
import { isRecord } from "../content/json.js";
import { verbatim } from "../content/long.js";
import { duration } from "../content/words.js";
import { disclosure, el, fill } from "../dom.js";
import { icon } from "../icons.js";
import { Draft } from "./draft.js";
import { fileList } from "./files.js";
import { questionOf, scriptOf, textOf } from "./kinds.js";
import { Track } from "./track.js";

/** @import { ToolCallEvent, ToolResultEvent } from "../types.js" */

/** @typedef {"running" | "waiting" | "unfinished"} Activity */

const DELEGATION = "delegate_to_";

export class Call {
  element = el("li", "call");
  /** @type {{ details: ReturnType<typeof disclosure>, state: HTMLElement } | undefined} */
  #drawn;
  /** @type {Track | undefined} */
  #track;
  /** @type {Draft | undefined} */
  #draft;
  /** @type {HTMLElement[]} */
  #asides = [];
  /** @type {Activity | undefined} */
  #activity;
  /** @type {ToolResultEvent | undefined} */
  #ending;
  #run;
  #call;
  #code;
  #question;

  /**
   * @param {string} run
   * @param {ToolCallEvent} call
   */
  constructor(run, call) {
    this.#run = run;
    this.#call = call;
    this.#code = scriptOf(call.tool, call.arguments);
    this.#question = questionOf(call.tool, call.arguments);
    // The plan itself is shown, so the call that sets it is of interest only if it fails.
    this.element.hidden = call.tool === "update_plan";
  }

  /** Whether it begins as one line, which has a known height before it is drawn. */
  get isBrief() {
    return (this.#code ?? this.#question) === undefined;
  }

  /** Until this is called its row is empty, and it only takes note of what it is told. */
  draw() {
    const state = el("span", "state");
    const details = disclosure("", [...this.#heading(), state], () => this.#body(), !this.isBrief);
    this.#drawn = { details, state };
    this.element.prepend(details.element);
    this.#showState();
  }

  /** @param {unknown} values the arguments that a person has put in place of the model's */
  revise(values) {
    this.#call = { ...this.#call, arguments: values };
    this.#code = scriptOf(this.#call.tool, values);
    if (!this.#drawn) return;
    this.#drawn.details.element.remove();
    this.draw();
  }

  /** What happens inside it. Few calls have any, and a run may have thousands of calls, so it is made when needed. */
  get track() {
    if (!this.#track) {
      this.#track = new Track();
      this.element.insertBefore(this.#track.element, this.#draft?.element ?? null);
    }
    return this.#track;
  }

  /** What the specialist is writing, if this is a delegation. */
  get draft() {
    if (!this.#draft) {
      this.#draft = new Draft();
      this.element.append(this.#draft.element);
    }
    return this.#draft;
  }

  clearDraft() {
    this.#draft?.clear();
  }

  /** @param {Activity} activity shown until there is a result */
  setActivity(activity) {
    if (activity === this.#activity) return;
    this.#activity = activity;
    this.#showState();
  }

  /** @param {HTMLElement} row something routine, which shows only when the call is opened */
  addAside(row) {
    this.#asides.push(row);
    this.#drawn?.details.redraw();
  }

  /** @param {ToolResultEvent} ending */
  finish(ending) {
    this.#ending = ending;
    this.#showState();
    this.element.hidden &&= ending.result.ok;
    this.clearDraft();
    this.#drawn?.details.redraw();
  }

  #showState() {
    if (!this.#drawn) return;
    const ending = this.#ending;
    fill(this.#drawn.state, ending ? [duration(ending.duration_ms), mark(ending)] : sign(this.#activity));
  }

  #heading() {
    const { tool, arguments: values } = this.#call;
    if (this.#code !== undefined) return [icon("code"), el("b", "", "Script"), gist("Python")];
    if (this.#question !== undefined) return [icon("speech"), el("b", "", "Question"), gist("")];
    if (!tool.startsWith(DELEGATION)) return [icon("tool"), name(tool), gist(values)];
    return [icon("agent"), el("b", "", visible(tool.slice(DELEGATION.length))), gist(textOf(values, "task"))];
  }

  #body() {
    const ending = this.#ending;
    return [
      this.#input(),
      ending && this.#result(ending),
      ending?.output && part("Printed", printed(ending.output)),
      this.#asides.length > 0 && el("ol", "rows", this.#asides),
    ];
  }

  #input() {
    if (this.#code !== undefined) return python(this.#code);
    if (this.#question !== undefined) return verbatim(this.#question);
    return part("Arguments", argumentList(this.#call.arguments));
  }

  /** @param {ToolResultEvent} ending */
  #result({ result, ref, variable, files }) {
    const isScript = this.#code !== undefined;
    if (!result.ok) return part("Error", isScript ? printed(result.error) : verbatim(result.error, "bad"));
    if (isScript && !result.data) return null;
    /** @param {unknown} value */
    const draw = (value) => {
      if (isScript && typeof value === "string") return printed(value.trimEnd());
      return data(files?.length ? withoutFiles(value) : value, COLUMNS.conversation);
    };
    const view = ref ? previewed(result.data, draw, () => api.value(this.#run, ref)) : draw(result.data);
    const frame = el("div", { class: "result", tabindex: "0" }, fileList(this.#run, files), view);
    if (isScript) return part("Output", frame);
    if (this.#question !== undefined) return part("Answer", frame);
    return part(variable ? `Result, kept as ${variable}` : "Result", frame);
  }
}

/** @param {Activity} [activity] */
function sign(activity = "running") {
  if (activity !== "running") return el("span", `tag ${activity}`, activity);
  return el("span", { class: "spinner", role: "img", "aria-label": "Running" });
}

/** @param {ToolResultEvent} ending */
function mark({ result, may_have_happened: mayHaveHappened }) {
  if (result.ok) return el("span", { class: "good", role: "img", "aria-label": "Succeeded" }, icon("check"));
  return mayHaveHappened ? el("span", "tag waiting", "may have happened") : el("span", "tag bad", result.code);
}

/**
 * A result's files are shown as files, so their base64 is left out.
 * @param {unknown} value
 */
function withoutFiles(value) {
  if (!isRecord(value) || !Array.isArray(value.content)) return value;
  const content = value.content.map((block) => textOf(block, "text") ?? `(${textOf(block, "type")})`);
  return { ...value, content };
}

// The user's memories and reminders, and the app's schedules.

import { addressOf } from "../address.js";
import * as api from "../api.js";
import { field } from "../content/captions.js";
import { visible } from "../content/exact.js";
import { verbatim } from "../content/long.js";
import { label, moment } from "../content/words.js";
import { confirm } from "../dialog.js";
import { button, el, reconcile } from "../dom.js";
import { oneAtATime } from "../freshness.js";
import { icon } from "../icons.js";
import { empty } from "../panel/section.js";
import { showTrouble } from "../trouble.js";

/** @import { App, Fact, Reminder, ScheduleWithRun, View } from "../types.js" */

/**
 * @template Item
 * @param {{ title: string, about: string, nothing: HTMLElement }} words
 * @param {() => Promise<Item[]>} read
 * @param {(item: Item) => HTMLElement} draw
 * @returns {View}
 */
function listView({ title, about, nothing }, read, draw) {
  const list = el("ul", { class: "listing", "aria-label": title });
  const introduction = el("p", "muted", about);
  const refresh = oneAtATime(async () => {
    const items = await read();
    reconcile(list, items, draw);
    nothing.hidden = items.length > 0;
    introduction.hidden = list.hidden = items.length === 0;
  });
  return { element: el("div", "view list", introduction, list, nothing), title, refresh };
}

/** @param {boolean | undefined} isUntrusted */
const warning = (isUntrusted) => isUntrusted && el("span", "tag waiting", "written after reading untrusted content");

/**
 * @param {{ title: string, text: string, consequence: string, action: string }} words
 * @param {() => Promise<unknown>} remove
 */
function removeButton({ title, text, consequence, action }, remove) {
  const content = [verbatim(text, "excerpt"), el("p", "", consequence)];
  const control = button("icon-button", icon("bin"), () => confirm({ title, content, action }, remove));
  control.ariaLabel = `${action}: ${text}`;
  control.title = action;
  return control;
}

export function memory() {
  const about = "The agent remembers these about you, in every thread.";
  const nothing = empty("memory", "Nothing is remembered", "Facts that the agent keeps about you appear here.");
  return listView({ title: "Memory", about, nothing }, api.facts, factRow);
}

/** @param {Fact} fact */
function factRow({ id, fact, created_at: time, untrusted }) {
  const consequence =
    "No later request is given it. Threads where it has come up still hold it, until you delete them.";
  const words = { title: "Forget this fact?", text: fact, consequence, action: "Forget" };
  const facts = el("p", "muted", `${moment(time)} `, warning(untrusted));
  return el(
    "li",
    "",
    el("div", "", verbatim(fact), facts),
    removeButton(words, () => api.forget(id)),
  );
}

/** @param {App} app */
export function reminders(app) {
  const about = "At its time, each of these is sent to the agent, in the thread where it was set.";
  const nothing = empty("bell", "No reminders", "Ask the agent to remind you of something.");
  return listView({ title: "Reminders", about, nothing }, api.reminders, (reminder) => reminderRow(reminder, app));
}

/**
 * @param {Reminder} reminder
 * @param {App} app
 */
function reminderRow({ id, prompt, at, user, thread, run, untrusted }, app) {
  const consequence = "It will not fire. Its thread stays.";
  const words = { title: "Delete this reminder?", text: prompt, consequence, action: "Delete" };
  const source = el("a", { href: addressOf(user === app.user ? { thread } : { run }) }, "Where it was set");
  const facts = el("p", "muted", `Due ${moment(at)}. `, source, " ", warning(untrusted));
  return el(
    "li",
    "",
    el("div", "", verbatim(prompt), facts),
    removeButton(words, () => api.cancelReminder(id)),
  );
}

export function schedules() {
  const about = "These start runs by themselves. Next and last times are in your own time zone.";
  const nothing = empty("clock", "No schedules", "Those in agent.toml that you may run appear here.");
  return listView({ title: "Schedules", about, nothing }, api.schedules, scheduleRow);
}

/** @param {ScheduleWithRun} schedule */
function scheduleRow({ name, when, timezone, prompt, next, last_run: last }) {
  const lastRun = last && [
    el("a", { href: addressOf({ run: last.run }) }, moment(last.started_at)),
    " ",
    el("span", `tag ${last.status}`, label(last.status)),
  ];
  const facts = Object.entries({
    When: [el("span", "name", when), ` in ${timezone}`],
    Next: next[0] ? moment(next[0]) : "Never",
    "Last run": lastRun || "None yet",
  });
  const rows = facts.map(([term, value]) => field(term, value));
  const fire = button("button", "Run now", async ({ detail }) => {
    if (detail > 1 || fire.ariaBusy) return;
    fire.ariaBusy = "true";
    await api.fire(name).then(({ run }) => location.assign(addressOf({ run })), showTrouble);
    fire.ariaBusy = null;
  });
  fire.ariaLabel = `Run now: ${name}`;
  return el("li", "", el("div", "", el("h2", "", visible(name)), verbatim(prompt), el("dl", "fields", rows)), fire);
}

// One run, as a notification or a schedule links to it. Its reader may be an approver, who sees only what waits for them.

import { addressOf } from "../address.js";
import * as api from "../api.js";
import { button, el, fill } from "../dom.js";
import { oneAtATime, reportChange } from "../freshness.js";
import { empty } from "../panel/section.js";
import { Turn } from "../run/turn.js";
import { showTrouble } from "../trouble.js";
import { OpenApprovals } from "./open-approvals.js";

/** @import { App, RunEvent, View } from "../types.js" */

/** @param {unknown} error */
function unlessHidden(error) {
  if (!(error instanceof api.ApiError && error.status === 404)) throw error;
}

/**
 * @param {string} run
 * @param {App} app
 * @param {AbortSignal} signal aborts when the reader goes elsewhere
 * @returns {View}
 */
export function linkedRun(run, app, signal) {
  const cards = new OpenApprovals(app);
  const nothing = empty("inbox", "Nothing in that run waits for you", "It has been decided, or it is someone else's.");
  const toThread = el("p", "earlier");
  const stop = button("button earlier", "Stop this run", ({ detail }) => detail > 1 || turn?.stop().catch(showTrouble));
  stop.hidden = true;
  let maySteer = false;
  const element = el("div", "view", nothing, cards.element, stop, toThread);
  /** @type {Turn | undefined} */
  let turn;
  /** @param {RunEvent} event */
  const onEvent = (event) => {
    if (event.type === "run_started") {
      const isUnattended = event.user.startsWith("trigger:") || (event.trigger?.kind ?? "reminder") !== "reminder";
      maySteer = event.user === app.user || (app.runs_the_app && isUnattended);
    }
    stop.hidden = !(maySteer && turn?.isBusy);
    if (event.type === "run_finished") reportChange();
    if (event.type !== "run_started" || event.user !== app.user) return;
    fill(toThread, el("a", { class: "button", href: addressOf({ thread: event.thread }) }, "Open its thread"));
  };
  const refresh = oneAtATime(async () => {
    if (!turn && (await api.standing(run).catch(unlessHidden))) {
      turn = new Turn({ run, input: "" }, { signal, onEvent, showsApprovals: false });
      turn.timeline.element.open = true;
      element.prepend(turn.element);
    }
    turn?.catchUp();
    const { found } = await api.approvals(Infinity);
    const waiting = found.filter((approval) => approval.run === run);
    cards.update(waiting, cards.isEmpty ? [] : await api.decisions(50));
    nothing.hidden = turn !== undefined || !cards.isEmpty;
  });
  return { element, title: "Run", refresh };
}

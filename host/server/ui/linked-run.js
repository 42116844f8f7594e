// The run that a notification links to. Its reader may be an approver, who sees only what waits for them.

import * as api from "./api.js";
import { showTrouble } from "./composer.js";
import { byId, el, fill } from "./dom.js";
import { approvalCard } from "./run/approval.js";
import { Turn } from "./run/turn.js";

export const addressedRun = () => new URLSearchParams(location.hash.slice(1)).get("run") ?? undefined;

/**
 * @param {string} run
 * @param {AbortSignal} signal aborts when the reader goes elsewhere
 */
export async function showLinkedRun(run, signal) {
  const waiting = (await api.approvals()).filter((approval) => approval.run === run);
  const isReadable = waiting.length === 0 && (await api.canRead(run));
  if (signal.aborted) return;
  if (isReadable) {
    const turn = new Turn({ run, input: "", status: "running" }, signal, () => {});
    fill(byId("turns"), turn.element);
    return turn.catchUp();
  }
  const cards = waiting.map((approval) => {
    const card = approvalCard({ ...approval, approvers: undefined }, async (approve, reason) => {
      const decided = () => card.replaceWith(el("p", "notice", approve ? "Approved." : "Denied."));
      await api.decide(run, approval.id, approve, reason).then(decided, showTrouble);
    });
    return card;
  });
  fill(byId("turns"), cards.length > 0 ? cards : el("p", "notice", "Nothing in that run waits for you."));
}

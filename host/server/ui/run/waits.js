// What a run waits on people for: a card for each approval and question, and their count.

import * as api from "../api.js";
import { counted } from "../content/words.js";
import { el, fill } from "../dom.js";
import { approvalCard } from "./approval.js";
import { questionCard } from "./question.js";

/** @import { Approval, Question } from "../types.js" */

/**
 * Words for a reply that came too late. Anything else is thrown again.
 * @param {unknown} error
 * @param {string} subject such as "The call of pay"
 */
export function tooLate(error, subject) {
  if (!(error instanceof api.ApiError && error.status === 409)) throw error;
  return `${error.message.replace(/^(Approval|Question) \S+/, () => subject)} Your reply changed nothing.`;
}

/** @param {Approval} approval */
export const subjectOf = ({ tool }) => (tool ? `That call of ${tool}` : "That");

/** How long the buttons ignore the pointer after they have moved. */
const SETTLING_MS = 700;

export class Waits {
  #count = el("p", "caption count");
  #cards = el("div", "cards-in-line");
  #lateness = el("p", { class: "notice warn", role: "alert" });
  element = el("div", "waits", this.#lateness, this.#count, this.#cards);
  /** @type {Map<string, { approval?: Approval, card: HTMLElement | null }>} */
  #open = new Map();
  #settling = 0;
  #run;
  #showsApprovals;
  #onReply;

  /**
   * @param {string} run
   * @param {boolean} showsApprovals false where they have cards elsewhere
   * @param {() => void} onReply called when the server has taken or refused a reply
   */
  constructor(run, showsApprovals, onReply) {
    this.#run = run;
    this.#showsApprovals = showsApprovals;
    this.#onReply = onReply;
  }

  get firstCard() {
    return /** @type {HTMLElement | null} */ (this.#cards.firstElementChild);
  }

  /** The thread's next request then answers it. */
  get isOneQuestion() {
    return this.#open.size === 1 && this.#approvals.length === 0;
  }

  /** The ids of the calls that are held. */
  get calls() {
    return new Set(this.#approvals.flatMap(({ call }) => call ?? []));
  }

  get #approvals() {
    return [...this.#open.values()].flatMap(({ approval }) => approval ?? []);
  }

  /** @param {Approval} approval */
  addApproval(approval) {
    const { id } = approval;
    if (this.#open.has(id)) return;
    /** @type {import("./approval.js").Decide} */
    const decide = (approve, reason) => this.#reply(api.decide(this.#run, id, approve, reason), subjectOf(approval));
    const card = this.#showsApprovals ? approvalCard(approval, approval.approvers?.length ? null : decide) : null;
    this.#add(id, card, approval);
  }

  /** @param {Question} question */
  addQuestion(question) {
    const { id } = question;
    if (this.#open.has(id)) return;
    this.#add(
      id,
      questionCard(question, (text) => this.#reply(api.answer(this.#run, id, text), "That question")),
    );
  }

  /**
   * Gives the approval, if it was one.
   * @param {string} id
   */
  remove(id) {
    const removed = this.#open.get(id);
    removed?.card?.remove();
    if (removed) this.#holdOffPointer();
    this.#open.delete(id);
    this.#showCount();
    return removed?.approval;
  }

  /** @param {{ approvals: Approval[], questions?: Question[] }} outcome all that the run now waits for */
  set({ approvals, questions = [] }) {
    const ids = new Set([...approvals, ...questions].map(({ id }) => id));
    for (const id of this.#open.keys()) if (!ids.has(id)) this.remove(id);
    for (const approval of approvals) this.addApproval(approval);
    for (const question of questions) this.addQuestion(question);
  }

  /**
   * @param {string} id
   * @param {HTMLElement | null} card
   * @param {Approval} [approval]
   */
  #add(id, card, approval) {
    this.#open.set(id, { approval, card });
    if (card) this.#cards.append(card);
    this.#showCount();
  }

  /**
   * Each reply is sent at once, and the server has it wait its turn. A queue in the page would be lost on a reload.
   * @param {Promise<unknown>} sent
   * @param {string} subject
   */
  async #reply(sent, subject) {
    fill(this.#lateness);
    await sent.catch((error) => fill(this.#lateness, tooLate(error, subject)));
    this.#onReply();
  }

  /** The cards below one that has gone move up, so a click that was aimed at one payment could approve another. */
  #holdOffPointer() {
    this.#cards.classList.add("moved");
    clearTimeout(this.#settling);
    this.#settling = window.setTimeout(() => this.#cards.classList.remove("moved"), SETTLING_MS);
  }

  #showCount() {
    const approvals = this.#approvals.length;
    const questions = this.#open.size - approvals;
    const kinds = [approvals > 0 && counted(approvals, "approval"), questions > 0 && counted(questions, "question")];
    const isPlain = this.#open.size === 0 || (this.#open.size === 1 && this.firstCard);
    fill(this.#count, !isPlain && `Waiting for ${kinds.filter(Boolean).join(" and ")}`);
  }
}

// The message box, with its mode and its send and stop buttons. Each thread has a draft of its own.

import { byId } from "../dom.js";
import { keep, recall } from "../kept.js";
import { showTrouble } from "../trouble.js";
import { encode, Tray } from "./tray.js";

/** @import { Mode, NewRun } from "../types.js" */

/** @typedef {(ask: NewRun, key: string) => Promise<void>} Send */

/** The draft's key for a thread that has yet to begin. No thread has an empty id. */
const NEW_THREAD = "";

/** `randomUUID` is missing over plain HTTP. */
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** @type {(thread: string, text: string) => void} */
export const keepDraft = (thread, text) => keep(`draft ${thread}`, text || undefined);

/** @type {(thread: string) => string} */
const draftOf = (thread) => recall(`draft ${thread}`) ?? "";

export class Composer {
  #form = byId("composer");
  #box = /** @type {HTMLTextAreaElement} */ (byId("message"));
  #mode = /** @type {HTMLSelectElement} */ (byId("mode"));
  #tray = new Tray();
  #thread = NEW_THREAD;
  #canSend = true;
  /** The same request keeps its key, so that sending it again after a lost reply starts no second run. */
  #attempt = { request: "", key: "" };
  #send;

  /**
   * @param {string} mode
   * @param {Send} send
   * @param {() => Promise<void> | undefined} stop
   */
  constructor(mode, send, stop) {
    this.#mode.value = mode;
    this.#send = send;
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.submit();
    });
    this.#box.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.submit();
    });
    this.#box.addEventListener("input", () => keepDraft(this.#thread, this.#box.value));
    // Stop takes the place of Send, so it would get the second half of a double click.
    byId("stop").addEventListener("click", ({ detail }) => detail > 1 || stop()?.catch(showTrouble));
    byId("skip").addEventListener("click", () => this.#box.focus());
  }

  /** Whether the keyboard's focus can be taken without interrupting anybody. */
  get canYieldFocus() {
    const focused = document.activeElement;
    return focused === document.body || (focused === this.#box && this.#box.value === "");
  }

  /**
   * @param {boolean} isShown
   * @param {string} [thread]
   */
  enter(isShown, thread = NEW_THREAD) {
    this.#form.hidden = byId("skip").hidden = !isShown;
    this.#thread = thread;
    this.#box.value = draftOf(thread);
    if (isShown) this.#tray.enter(thread);
  }

  /** @param {string | null} [thread] none for a thread that has yet to begin */
  isOpenOn(thread) {
    return !this.#form.hidden && this.#thread === (thread ?? NEW_THREAD);
  }

  /** On a touch screen this would raise the keyboard over the conversation, so there it does nothing. */
  focus() {
    if (!matchMedia("(pointer: coarse)").matches) this.#box.focus({ preventScroll: true });
  }

  /** @param {import("../run/turn.js").Turn} [turn] the thread's latest */
  follow(turn) {
    const isBusy = turn?.isBusy ?? false;
    const answers = turn?.status === "waiting" && turn.waits.isOneQuestion;
    this.#canSend = !isBusy || answers;
    this.#box.placeholder = answers ? "Answer here to send a file too" : "Ask, or describe a task";
    for (const [id, isShown] of Object.entries({ send: this.#canSend, stop: isBusy })) {
      if (!isShown && document.activeElement === byId(id)) this.focus();
      byId(id).hidden = !isShown;
    }
  }

  /** @param {string} [example] sent in place of what was typed */
  async submit(example) {
    const thread = this.#thread;
    const files = this.#tray.files;
    const typed = example === undefined ? this.#box.value : "";
    const input = (example ?? typed).trim();
    if ((!input && files.length === 0) || !this.#canSend || this.#form.ariaBusy) return;
    const mode = /** @type {Mode} */ (this.#mode.value);
    const request = JSON.stringify([
      thread,
      mode,
      input,
      files.map((file) => [file.name, file.size, file.lastModified]),
    ]);
    if (request !== this.#attempt.request) this.#attempt = { request, key: newKey() };
    this.#form.ariaBusy = "true";
    this.#setDraft(thread, (draft) => (typed ? "" : draft));
    showTrouble();
    try {
      const attachments = await Promise.all(files.map(encode));
      await this.#send({ input, mode, attachments, thread: thread || undefined }, this.#attempt.key);
      this.#attempt.request = "";
      this.#tray.remove(files);
    } catch (error) {
      this.#setDraft(thread, (draft) => typed + draft);
      showTrouble(error);
    }
    this.#form.ariaBusy = null;
  }

  /**
   * What was typed or attached while a thread's first request was on its way belongs to that thread.
   * @param {string} thread
   */
  carryDraftTo(thread) {
    keepDraft(thread, this.#box.value);
    keepDraft(NEW_THREAD, "");
    this.#tray.carryTo(thread);
  }

  /**
   * @param {string} thread it may no longer be the open one
   * @param {(draft: string) => string} change
   */
  #setDraft(thread, change) {
    const isOpen = thread === this.#thread;
    const text = change(isOpen ? this.#box.value : draftOf(thread));
    keepDraft(thread, text);
    if (isOpen) this.#box.value = text;
  }
}

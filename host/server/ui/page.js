// Shows the view that the address names, and joins it to the message box, the lists and the side panel.

import { addressed, addressOf } from "./address.js";
import * as api from "./api.js";
import { Composer, keepDraft } from "./compose/composer.js";
import { busy, byId, fill } from "./dom.js";
import { keepFresh } from "./freshness.js";
import { countApprovals, markOpenLink, showLinks } from "./navigation.js";
import { showPolicies, showTools } from "./panel/app.js";
import { showState } from "./panel/state.js";
import { Scrolling } from "./scrolling.js";
import { askToDelete, askToRename } from "./thread-actions.js";
import { Threads } from "./threads.js";
import { showReadTrouble, showTrouble } from "./trouble.js";
import { Conversation } from "./views/conversation.js";
import { inbox } from "./views/inbox.js";
import { linkedRun } from "./views/linked-run.js";
import { memory, reminders, schedules } from "./views/lists.js";
import { welcome } from "./views/welcome.js";

/** @import { App, View } from "./types.js" */

/** @type {Map<string | undefined, (app: App) => View>} */
const LISTS = new Map(Object.entries({ approvals: inbox, memory, reminders, schedules }));

export class Page {
  /** @type {View | undefined} */
  #view;
  #leaving = new AbortController();
  #threads = new Threads(showTrouble);
  #scrolling = new Scrolling();
  /** Whether the line at the foot tells of a failure to read, which the next success takes back. */
  #hasFailedToRead = false;
  #app;
  #composer;

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
    this.#composer = new Composer(app.mode, this.#send.bind(this), () => this.#conversation?.latest?.stop());
    fill(byId("app-name"), app.name);
    fill(byId("user"), api.token.get() ? app.user : "Runs on Terret");
    showTools(app);
    showPolicies(app);
    showLinks(app).catch(showTrouble);
    this.#setUpThreadActions();
    addEventListener("hashchange", () => this.open());
    byId("new-thread").addEventListener("click", () => this.#composer.focus());
    keepFresh(() => this.#refresh());
  }

  get #conversation() {
    return this.#view instanceof Conversation ? this.#view : undefined;
  }

  open() {
    this.#enter();
    fill(byId("turns"), busy("Loading…"));
    return this.#refresh();
  }

  #enter() {
    this.#leaving.abort();
    this.#leaving = new AbortController();
    this.#scrolling.leave();
    const { thread, run, view } = addressed();
    const list = LISTS.get(view);
    const { signal } = this.#leaving;
    if (thread) this.#view = new Conversation(thread, signal, () => this.#followRun());
    else if (run) this.#view = linkedRun(run, this.#app, signal);
    else this.#view = list ? list(this.#app) : welcome(this.#app, (example) => this.#composer.submit(example));
    const takesMessages = Boolean(thread) || !(run || list);
    showTrouble();
    this.#composer.enter(takesMessages, thread);
    this.#composer.follow(undefined);
    byId("rename").hidden = byId("delete").hidden = !thread;
    showState();
    markOpenLink();
    this.#showTitle();
    if (takesMessages) this.#composer.focus();
    else byId("title").focus();
  }

  /** Reads everything that is on show. What fails is tried again at the next look. */
  async #refresh() {
    const results = await Promise.allSettled([this.#refreshView(), this.#threads.refresh(), countApprovals()]);
    const failure = results.find((result) => result.status === "rejected");
    if (failure) showReadTrouble(failure.reason);
    else if (this.#hasFailedToRead) showReadTrouble();
    this.#hasFailedToRead = failure !== undefined;
  }

  async #refreshView() {
    const view = this.#view;
    try {
      await view?.refresh();
    } catch (error) {
      if (view !== this.#view) return;
      if (!(view instanceof Conversation && error instanceof api.ApiError && error.status === 404)) throw error;
      this.#startAfresh();
      showTrouble("That thread is not here. It may have been deleted.");
    }
    if (view !== this.#view) return;
    this.#showTitle();
    if (!view?.element.isConnected) this.#showView();
  }

  #showView() {
    fill(byId("turns"), this.#view?.element);
    this.#scrolling.arrive(this.#conversation !== undefined);
    if (this.#conversation) this.#followRun();
  }

  #startAfresh() {
    history.replaceState(null, "", location.pathname);
    this.#enter();
    this.#showView();
  }

  /** @type {import("./compose/composer.js").Send} */
  async #send(ask, key) {
    const { run, thread } = await api.start(ask, key);
    // The reader may have gone elsewhere meanwhile.
    if (!this.#composer.isOpenOn(ask.thread)) return;
    if (this.#conversation) {
      this.#conversation.add({ run, input: ask.input });
      return this.#scrolling.goToEnd();
    }
    this.#composer.carryDraftTo(thread);
    history.pushState(null, "", addressOf({ thread }));
    this.#enter();
    /** @type {Conversation} */ (this.#view).begin({ run, input: ask.input });
    this.#showView();
  }

  #followRun() {
    const turn = this.#conversation?.latest;
    this.#composer.follow(turn);
    const card = turn?.status === "waiting" && turn.waits.firstCard;
    // The card takes the focus and not its button, so that a stray Enter approves nothing.
    if (card && this.#composer.canYieldFocus) card.focus({ preventScroll: true });
    else if (document.activeElement === document.body) this.#composer.focus();
  }

  #showTitle() {
    const title = this.#view?.title ?? "";
    if (byId("title").textContent !== title) fill(byId("title"), title);
    document.title = `${title} · ${this.#app.name}`;
  }

  #setUpThreadActions() {
    byId("rename").addEventListener("click", () => this.#conversation && askToRename(this.#conversation));
    byId("delete").addEventListener("click", () => {
      const doomed = this.#conversation;
      if (!doomed) return;
      askToDelete(doomed, () => {
        keepDraft(doomed.thread, "");
        if (doomed === this.#view) this.#startAfresh();
      });
    });
  }
}

// Starts the page, and joins its parts. The address names the open thread.

import * as api from "./api.js";
import { Composer, showTrouble } from "./composer.js";
import { reasonOf } from "./content/words.js";
import { Conversation } from "./conversation.js";
import { byId, fill } from "./dom.js";
import { placeIcons } from "./icons.js";
import { addressedRun, showLinkedRun } from "./linked-run.js";
import { showPolicies, showTools } from "./panel/app.js";
import { showState } from "./panel/state.js";
import { followEnd, setUpSides, setUpTabs, setUpTheme } from "./shell.js";
import { setUpSignIn } from "./sign-in.js";
import { addressedThread, addressOf, Threads } from "./threads.js";
import { showWelcome } from "./welcome.js";

class Page {
  /** @type {Conversation | undefined} */
  #conversation;
  #threads = new Threads();
  #goToEnd = followEnd();
  #app;
  #composer;
  #wasWaiting = false;
  #leavingLink = new AbortController();

  /** @param {import("./types.js").App} app */
  constructor(app) {
    this.#app = app;
    this.#composer = new Composer(app.mode, this.#send.bind(this), () => this.#conversation?.latest?.stop());
    fill(byId("app-name"), app.name);
    fill(byId("user"), api.token.get() ? app.user : "Runs on Terret");
    showTools(app);
    showPolicies(app);
    this.#setUpDeleting();
    addEventListener("hashchange", () => this.open());
    byId("new-thread").addEventListener("click", () => this.#composer.focus());
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) return;
      this.#threads.refresh();
      this.#conversation?.catchUp();
    });
  }

  /** Shows the thread that the address names. */
  async open() {
    const conversation = this.#enter(addressedThread());
    const run = addressedRun();
    try {
      if (run) {
        this.#setTitle("From a notification");
        return await showLinkedRun(run, this.#leavingLink.signal);
      }
      const title = await conversation?.load();
      if (conversation === this.#conversation && title) this.#setTitle(title);
    } catch (error) {
      if (conversation !== this.#conversation) return;
      if (error instanceof api.ApiError && error.status === 404) this.#startAfresh();
      showTrouble(error);
    }
  }

  /** @param {string | undefined} thread */
  #enter(thread) {
    this.#conversation?.leave();
    this.#leavingLink.abort();
    this.#leavingLink = new AbortController();
    this.#conversation = thread ? new Conversation(thread, () => this.#changed()) : undefined;
    if (!thread) showWelcome(this.#app, (example) => this.#composer.submit(example));
    showState();
    showTrouble();
    this.#setTitle(thread ? "Thread" : "New thread");
    byId("delete").hidden = !thread;
    this.#changed();
    this.#composer.focus();
    this.#goToEnd();
    return this.#conversation;
  }

  #startAfresh() {
    history.replaceState(null, "", location.pathname);
    this.#enter(undefined);
  }

  /** @type {import("./composer.js").Send} */
  async #send(input, mode, key) {
    const from = this.#conversation;
    const { run, thread } = await api.start({ input, thread: from?.thread, mode }, key);
    if (from !== this.#conversation) return this.#threads.refresh();
    if (!from) {
      history.pushState(null, "", addressOf(thread));
      this.#enter(thread);
      this.#setTitle(input);
    }
    this.#conversation?.add({ run, input, status: "running" });
    this.#goToEnd();
  }

  #changed() {
    const turn = this.#conversation?.latest;
    // Reading the approvals may have meant scrolling up. Once they are settled, the run is followed again.
    if (this.#wasWaiting && turn?.status !== "waiting") this.#goToEnd();
    this.#wasWaiting = turn?.status === "waiting";
    this.#composer.setBusy(turn?.isBusy ?? false);
    this.#threads.refresh();
    // The card takes the focus and not its button, so that a stray Enter approves nothing.
    if (turn?.status === "waiting" && this.#composer.canYieldFocus) turn.firstCard?.focus({ preventScroll: true });
    else if (document.activeElement === document.body) this.#composer.focus();
  }

  /** @param {string} text */
  #setTitle(text) {
    const title = text.slice(0, 120);
    fill(byId("title"), title);
    document.title = `${title} · ${this.#app.name}`;
  }

  #setUpDeleting() {
    const dialog = /** @type {HTMLDialogElement} */ (byId("confirm"));
    byId("delete").addEventListener("click", () => dialog.showModal());
    byId("keep").addEventListener("click", () => dialog.close());
    addEventListener("hashchange", () => dialog.close());
    byId("really-delete").addEventListener("click", () => {
      dialog.close();
      const doomed = this.#conversation;
      if (!doomed) return;
      const after = () => (doomed.hasLeft ? this.#threads.refresh() : this.#startAfresh());
      api.deleteThread(doomed.thread).then(after, showTrouble);
    });
  }
}

setUpTheme();
placeIcons();
await setUpSignIn();
setUpSides();
setUpTabs();
byId("reload").addEventListener("click", () => location.reload());

try {
  const page = new Page(await api.app());
  byId("shell").hidden = false;
  page.open();
} catch (error) {
  byId("outage").hidden = error instanceof api.ApiError && error.status === 401;
  fill(byId("outage-reason"), reasonOf(error));
}

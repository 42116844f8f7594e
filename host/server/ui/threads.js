// The list of threads, newest first and grouped by day, with its search.

import { addressed, addressOf } from "./address.js";
import * as api from "./api.js";
import { moment } from "./content/words.js";
import { busy, button, byId, el, fill, reconcile } from "./dom.js";
import { oneAtATime } from "./freshness.js";
import { keep, recall } from "./kept.js";

/** @import { ListedThread } from "./types.js" */

/** @type {Record<string, string>} */
const FLAGS = { running: "Running", waiting: "Waiting", failed: "Failed", interrupted: "Interrupted" };
const DAY_MS = 86_400_000;
const TYPING_PAUSE_MS = 200;

/** @param {number} time */
function age(time) {
  const date = new Date(time);
  const days = Math.round((new Date().setHours(0, 0, 0, 0) - new Date(time).setHours(0, 0, 0, 0)) / DAY_MS);
  if (days < 2) {
    const clock = date.toLocaleTimeString(undefined, { timeStyle: "short" });
    return { period: days < 1 ? "Today" : "Yesterday", when: clock };
  }
  const month = date.toLocaleDateString("en", { month: "long", year: "numeric" });
  const day = date.toLocaleDateString(undefined, { day: "numeric", month: "short" });
  return { period: days < 7 ? "Past week" : month, when: day };
}

export class Threads {
  #scroller = byId("threads");
  #search = /** @type {HTMLInputElement} */ (byId("search"));
  #list = el("ul");
  #foot = el("div", "", busy("Loading…"));
  #more = button("text-button", "Show older threads", () => this.#change({ pages: this.#view.pages + 1 }));
  /** What the reader has asked of the list, and where they are in it. */
  #view = { search: "", waiting: false, pages: 1, top: 0, ...recall("threads") };
  #isDrawn = false;

  /** Reads again as many pages as are shown. */
  refresh = oneAtATime(async () => {
    const { search, waiting, pages } = this.#view;
    let { threads, next } = await api.threads({ search, waiting });
    for (let page = 1; page < pages && next; page++) {
      const older = await api.threads({ search, waiting, before: next });
      threads = threads.concat(older.threads);
      next = older.next;
    }
    this.#draw(threads, next !== null);
  });
  #onError;

  /** @param {(error: unknown) => void} onError */
  constructor(onError) {
    this.#onError = onError;
    fill(this.#scroller, this.#list, this.#foot);
    this.#search.value = this.#view.search;
    let timer = 0;
    this.#search.addEventListener("input", () => {
      clearTimeout(timer);
      timer = window.setTimeout(() => this.#change({ search: this.#search.value, pages: 1 }), TYPING_PAUSE_MS);
    });
    const filter = byId("only-waiting");
    filter.ariaPressed = String(this.#view.waiting);
    filter.addEventListener("click", () => {
      this.#change({ waiting: !this.#view.waiting, pages: 1 });
      filter.ariaPressed = String(this.#view.waiting);
    });
    this.#scroller.addEventListener("scroll", () => this.#keep({ top: this.#scroller.scrollTop }));
    // A drawer that is closed forgets how far it was scrolled.
    new ResizeObserver(() => this.#restorePlace()).observe(this.#scroller);
  }

  /** @param {object} changes */
  #keep(changes) {
    Object.assign(this.#view, changes);
    keep("threads", this.#view);
  }

  /** @param {object} changes */
  #change(changes) {
    this.#keep(changes);
    this.refresh().catch(this.#onError);
  }

  #restorePlace() {
    if (this.#isDrawn) this.#scroller.scrollTop = this.#view.top;
  }

  /**
   * @param {ListedThread[]} threads
   * @param {boolean} hasMore
   */
  #draw(threads, hasMore) {
    const focused = this.#list.contains(document.activeElement) && document.activeElement?.getAttribute("href");
    const rows = threads.map((thread) => ({ ...thread, ...age(thread.updated_at) }));
    const items = rows.flatMap((row, index) => (rows[index - 1]?.period === row.period ? [row] : [row.period, row]));
    reconcile(this.#list, items, (item) => (typeof item === "string" ? el("li", "caption", item) : threadRow(item)));
    const open = addressOf({ thread: addressed().thread ?? "" });
    for (const link of this.#list.querySelectorAll("a")) {
      link.ariaCurrent = link.getAttribute("href") === open ? "page" : null;
      if (link.getAttribute("href") === focused) link.focus({ preventScroll: true });
    }
    const isFiltered = this.#view.search || this.#view.waiting;
    const nothing = threads.length === 0 && el("p", "caption", isFiltered ? "No thread matches" : "No threads yet");
    if (!(hasMore && this.#more.isConnected)) fill(this.#foot, nothing, hasMore && this.#more);
    if (this.#isDrawn) return;
    this.#isDrawn = true;
    this.#restorePlace();
  }
}

/** @param {ListedThread & { when: string }} listed */
function threadRow({ thread, title, status, updated_at: time, when }) {
  const flag = FLAGS[status];
  return el(
    "li",
    "thread",
    el("a", { href: addressOf({ thread }), title, dir: "auto" }, title || "Untitled"),
    flag && el("span", `tag ${status}`, flag),
    el("time", { datetime: new Date(time).toISOString(), title: `Last used ${moment(time)}` }, when),
  );
}

// Keeps the end of a conversation in view until the reader scrolls up, and remembers their place at each address.

import { byId } from "./dom.js";
import { keep, recall } from "./kept.js";

/** @import { Place } from "./types.js" */

/** @returns {Place | undefined} where the reader was at this address, unless they were following its end */
export const keptPlace = () => recall(`place ${location.hash}`);

/** @type {WeakMap<Element, () => void>} */
const awaited = new WeakMap();

const nearing = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearing.unobserve(target);
      awaited.get(target)?.();
      awaited.delete(target);
    }
  },
  { root: byId("scroller"), rootMargin: "100% 0px" },
);

/**
 * @param {Element} element
 * @param {() => void} act called once, when the element is within a screen of being seen
 */
export function whenNearView(element, act) {
  awaited.set(element, act);
  nearing.observe(element);
}

export class Scrolling {
  #scroller = byId("scroller");
  #turns = byId("turns");
  /** @type {string | undefined} Undefined while a view is loading, when the scroller moves by itself. */
  #address;
  #hasEnd = false;
  #isFollowing = false;
  /** @type {Place | undefined} A place that the content is not yet long enough for. */
  #wanted;
  #top = 0;

  constructor() {
    this.#scroller.addEventListener("scroll", () => this.#scrolled());
    // What the reader opens must not scroll away.
    this.#scroller.addEventListener("click", ({ target }) => {
      const opener = "summary, .text-button, .earlier, .mark, .picture";
      if (target instanceof Element && target.closest(opener)) this.#isFollowing = false;
    });
    for (const type of ["wheel", "pointerdown", "keydown"]) {
      this.#scroller.addEventListener(type, () => this.#stopSeeking(), { passive: true });
    }
    const observer = new ResizeObserver(() => this.#move());
    observer.observe(this.#scroller);
    observer.observe(this.#turns);
  }

  leave() {
    this.#address = this.#wanted = undefined;
    this.#isFollowing = false;
  }

  /** @param {boolean} hasEnd whether the view that has just loaded is read from its end */
  arrive(hasEnd) {
    const place = keptPlace();
    this.#address = location.hash;
    this.#hasEnd = hasEnd;
    this.#isFollowing = hasEnd && !place;
    this.#wanted = this.#isFollowing ? undefined : (place ?? { offset: 0 });
    this.#move();
  }

  goToEnd() {
    this.#stopSeeking();
    this.#isFollowing = true;
    this.#move();
  }

  #stopSeeking() {
    this.#wanted = undefined;
  }

  #move() {
    if (this.#isFollowing) this.#scroller.scrollTop = this.#scroller.scrollHeight;
    if (this.#wanted) {
      const { run, offset } = this.#wanted;
      const top = (this.#runs().find((turn) => turn.dataset.run === run)?.offsetTop ?? 0) + offset;
      this.#scroller.scrollTop = top;
      if (Math.abs(this.#scroller.scrollTop - top) <= 1) this.#stopSeeking();
    }
    this.#top = this.#scroller.scrollTop;
  }

  #scrolled() {
    if (this.#address !== location.hash || this.#wanted) return;
    const { scrollHeight, scrollTop, clientHeight } = this.#scroller;
    const isAtEnd = scrollHeight - scrollTop - clientHeight < 8;
    this.#isFollowing = this.#hasEnd && (isAtEnd || (this.#isFollowing && scrollTop >= this.#top));
    this.#top = scrollTop;
    keep(`place ${this.#address}`, this.#isFollowing ? undefined : this.#place());
  }

  /** @returns {Place} by a run, since the runs above it may not be loaded next time */
  #place() {
    const { scrollTop } = this.#scroller;
    const runs = this.#runs();
    const turn = runs.findLast(({ offsetTop }) => offsetTop <= scrollTop) ?? runs[0];
    const isOpen = Boolean(turn?.querySelector(".timeline[open]"));
    return { run: turn?.dataset.run, isOpen, offset: scrollTop - (turn?.offsetTop ?? 0) };
  }

  #runs() {
    return [...this.#turns.getElementsByTagName("article")];
  }
}

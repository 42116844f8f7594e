// Keeps the page in step with what other tabs, other people and the clock do.

const PAUSE_MS = 10_000;
const PAUSE_WHILE_DOWN_MS = 2000;

/**
 * Gives a function that does the work, and does it once more if it was called again meanwhile.
 * @param {() => Promise<unknown>} work
 */
export function oneAtATime(work) {
  /** @type {Promise<void> | undefined} */
  let current;
  let isWanted = false;
  const repeat = async () => {
    try {
      while (isWanted) {
        isWanted = false;
        await work();
      }
    } finally {
      current = undefined;
    }
  };
  return () => {
    isWanted = true;
    current ??= repeat();
    return current;
  };
}

/** Has this tab and the others of its browser read everything again. */
export const reportChange = () => void dispatchEvent(new Event("changed"));

/** @param {() => void} refresh called after each change, and now and then while the tab is in view */
export function keepFresh(refresh) {
  const otherTabs = new BroadcastChannel("terret");
  let timer = 0;
  /** @param {number} pause */
  const schedule = (pause) => {
    clearTimeout(timer);
    timer = window.setTimeout(look, pause);
  };
  const look = () => {
    schedule(PAUSE_MS);
    if (!document.hidden) refresh();
  };
  addEventListener("changed", () => {
    otherTabs.postMessage("changed");
    look();
  });
  otherTabs.addEventListener("message", look);
  document.addEventListener("visibilitychange", look);
  addEventListener("unreachable", () => schedule(PAUSE_WHILE_DOWN_MS));
  schedule(PAUSE_MS);
}

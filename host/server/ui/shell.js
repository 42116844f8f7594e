// The frame around the conversation: theme, drawers and tabs.

import { byId } from "./dom.js";

const THEME = "terret.theme";

export function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const current = () => localStorage.getItem(THEME) ?? (system.matches ? "dark" : "light");
  const apply = () => {
    document.documentElement.dataset.theme = current();
    byId("theme").ariaPressed = String(current() === "dark");
  };
  byId("theme").addEventListener("click", () => {
    const chosen = current() === "dark" ? "light" : "dark";
    // Choosing what the system has goes back to following it.
    if ((chosen === "dark") === system.matches) localStorage.removeItem(THEME);
    else localStorage.setItem(THEME, chosen);
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}

/** Each side is a column where there is room, and otherwise a drawer over the rest. `layout.css` has these widths. */
export function setUpSides() {
  const sides = Object.entries({ sidebar: 800, panel: 1160 }).map(([id, width]) => ({
    element: byId(id),
    toggle: byId(`${id}-toggle`),
    room: matchMedia(`(width >= ${width}px)`),
  }));
  const drawer = () => sides.find(({ element, room }) => !element.hidden && !room.matches);
  /** @type {(side: (typeof sides)[number], isOpen: boolean) => void} */
  const set = ({ element, toggle }, isOpen) => {
    element.hidden = !isOpen;
    toggle.ariaExpanded = String(isOpen);
    const over = drawer()?.element;
    byId("shell").classList.toggle("covered", over !== undefined);
    for (const id of ["skip", "sidebar", "main", "panel"]) byId(id).inert = over !== undefined && over.id !== id;
  };
  const closeDrawer = () => {
    const side = drawer();
    if (!side) return;
    set(side, false);
    side.toggle.focus();
  };
  for (const side of sides) {
    side.toggle.addEventListener("click", () => {
      set(side, Boolean(side.element.hidden));
      drawer()?.element.querySelector("button")?.focus();
    });
    side.room.addEventListener("change", () => set(side, side.room.matches));
    set(side, side.room.matches);
  }
  addEventListener("keydown", ({ key }) => key === "Escape" && closeDrawer());
  addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest(".dismiss, .sidebar a")) closeDrawer();
  });
}

export function setUpTabs() {
  const tabs = [...byId("tabs").querySelectorAll("button")];
  /** @param {HTMLElement | undefined} chosen */
  const select = (chosen) => {
    for (const tab of tabs) {
      tab.ariaSelected = String(tab === chosen);
      tab.tabIndex = tab === chosen ? 0 : -1;
      byId(tab.getAttribute("aria-controls") ?? "").hidden = tab !== chosen;
    }
  };
  tabs.forEach((tab, index) => {
    tab.addEventListener("click", () => select(tab));
    tab.addEventListener("keydown", ({ key }) => {
      const forward = tab.matches(":dir(rtl)") ? -1 : 1;
      const to = { ArrowRight: index + forward, ArrowLeft: index - forward, Home: 0, End: -1 }[key];
      const next = to === undefined ? undefined : tabs.at(to % tabs.length);
      next?.focus();
      next?.click();
    });
  });
  select(tabs[0]);
}

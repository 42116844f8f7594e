// Dialogs over the page. Each is made when it is needed, and goes when it is closed or the reader goes elsewhere.

import { button, el } from "./dom.js";
import { showOn, troubleLine } from "./trouble.js";

/** @import { Child } from "./dom.js" */

/** Longer than a double click, so that the click which opened a dialog cannot also confirm it. */
const ARMING_MS = 700;

/**
 * @param {string} className
 * @param {string} title
 * @param {(close: () => void) => (Child | Child[])[]} build
 */
export function openDialog(className, title, build) {
  const dialog = el("dialog", { class: className, "aria-label": title });
  const close = () => dialog.close();
  dialog.append(el("div", "", el("h2", "", title), ...build(close)));
  addEventListener("hashchange", close);
  dialog.addEventListener("close", () => {
    removeEventListener("hashchange", close);
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * A dialog that stays open, and says why, if its action fails.
 * @param {{ title: string, content: Child[], dismiss: string, submit: HTMLButtonElement }} parts
 * @param {() => Promise<unknown>} act
 */
function askTo({ title, content, dismiss, submit }, act) {
  openDialog("", title, (close) => {
    const trouble = troubleLine();
    const leave = button("button", dismiss, ({ detail }) => detail > 1 || close());
    const form = el("form", "", content, trouble, el("div", "actions", leave, submit));
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      if (form.ariaBusy) return;
      form.ariaBusy = "true";
      await act().then(close, (error) => showOn(trouble, error));
      form.ariaBusy = null;
    });
    return [form];
  });
}

/**
 * Asks before something that cannot be undone.
 * @param {{ title: string, content: Child[], action: string }} words
 * @param {() => Promise<unknown>} act
 */
export function confirm({ title, content, action }, act) {
  const submit = el("button", { type: "submit", class: "button danger", disabled: "disabled" }, action);
  setTimeout(() => submit.removeAttribute("disabled"), ARMING_MS);
  askTo({ title, content, dismiss: "Keep it", submit }, act);
}

/**
 * Asks for one line of text.
 * @param {{ title: string, label: string, value: string, longest: number }} words
 * @param {(text: string) => Promise<unknown>} act
 */
export function askForText({ title, label, value, longest }, act) {
  const field = el("input", { type: "text", dir: "auto", maxlength: String(longest), value });
  const submit = el("button", { type: "submit", class: "button primary" }, "Save");
  askTo({ title, content: [el("label", "", label, field)], dismiss: "Cancel", submit }, () => act(field.value));
  field.select();
}

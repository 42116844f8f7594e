// Renaming and deleting the open thread.

import * as api from "./api.js";
import { askForText, confirm } from "./dialog.js";
import { el } from "./dom.js";

/** @import { Conversation } from "./views/conversation.js" */

/** @param {Conversation} conversation */
export function askToRename({ thread, title }) {
  const words = { title: "Rename this thread", label: "Title", value: title, longest: 200 };
  askForText(words, (text) => api.renameThread(thread, text));
}

/**
 * @param {Conversation} conversation
 * @param {() => void} onDeleted
 */
export function askToDelete({ thread, title }, onDeleted) {
  const goes =
    "Its messages, files, variables and state, and the record of your own decisions in it, for good. " +
    "Its reminders, and any approval that waits, are cancelled.";
  const stays =
    "Whatever its tools have done, such as a payment. So do the facts that the agent remembers, what plugins keep " +
    "for you or for the app, and decisions that someone else had to make.";
  const content = [
    el("p", { class: "excerpt", dir: "auto" }, title),
    el("p", "", el("b", "", "What goes: "), goes),
    el("p", "", el("b", "", "What stays: "), stays),
  ];
  confirm({ title: "Delete this thread?", content, action: "Delete" }, () => api.deleteThread(thread).then(onDeleted));
}

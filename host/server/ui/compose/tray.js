// The files that wait to be sent with a message. They come by the button, by pasting, or by a drop anywhere on the page.

import { visible } from "../content/exact.js";
import { size } from "../content/words.js";
import { announce, button, byId, el, fill } from "../dom.js";
import { icon } from "../icons.js";
import { keep, recall } from "../kept.js";
import { showTrouble } from "../trouble.js";

/** The server's limit for one request. */
const MOST_BYTES = 20 * 1024 * 1024;

/**
 * A file as the API takes it.
 * @param {File} file
 * @returns {Promise<import("../types.js").Attachment>}
 */
export const encode = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: String(reader.result).split("base64,")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read. Remove it, and attach the file again.`));
    reader.readAsDataURL(file);
  });

export class Tray {
  /** @type {Map<string, File[]>} By thread. */
  #drafts = new Map();
  #thread = "";

  constructor() {
    const picker = /** @type {HTMLInputElement} */ (byId("picker"));
    byId("attach").addEventListener("click", () => picker.click());
    picker.addEventListener("change", () => {
      this.#add([...(picker.files ?? [])]);
      picker.value = "";
    });
    byId("message").addEventListener("paste", (event) => {
      const pasted = event.clipboardData;
      // Cells that are copied from a spreadsheet come both as text and as a picture of them.
      const isDocumentText = pasted?.types.includes("text/html") && pasted.types.includes("text/plain");
      if (!pasted?.files.length || isDocumentText) return;
      event.preventDefault();
      this.#add([...pasted.files]);
    });
    this.#takeDrops();
  }

  get files() {
    return this.#drafts.get(this.#thread) ?? [];
  }

  /** @param {string} thread */
  enter(thread) {
    this.#thread = thread;
    // A reload keeps a draft's words but not its files, so it keeps their names in order to say so.
    const lost = this.files.length === 0 && recall(`files ${thread}`);
    if (lost) showTrouble(`The files of this draft were not kept. Attach them again: ${lost.join(", ")}`);
    this.#set(thread, this.files);
  }

  /** @param {string} thread takes over the open draft's files */
  carryTo(thread) {
    this.#set(thread, this.files);
    this.#set(this.#thread, []);
  }

  /** @param {File[]} gone from whichever draft has them */
  remove(gone) {
    for (const [thread, files] of this.#drafts) {
      const left = files.filter((file) => !gone.includes(file));
      this.#set(thread, left);
    }
  }

  /**
   * @param {string} thread
   * @param {File[]} files
   */
  #set(thread, files) {
    this.#drafts.set(thread, files);
    keep(`files ${thread}`, files.length > 0 ? files.map((file) => file.name) : undefined);
    this.#draw();
  }

  /** @param {File[]} added */
  #add(added) {
    const files = [...this.files, ...added];
    const bytes = files.reduce((sum, file) => sum + file.size, 0);
    if (bytes > MOST_BYTES) {
      return showTrouble(
        `A message can have 20 MiB of files, and these make ${size(bytes)}. Attach fewer or smaller ones.`,
      );
    }
    showTrouble();
    this.#set(this.#thread, files);
    announce(`Attached ${added.map((file) => file.name).join(", ")}`);
  }

  #takeDrops() {
    const composer = byId("composer");
    /** @param {DragEvent} event */
    const hasFiles = (event) => event.dataTransfer?.types.includes("Files");
    addEventListener("dragover", (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      composer.classList.add("dropping");
    });
    addEventListener("dragleave", () => composer.classList.remove("dropping"));
    addEventListener("drop", (event) => {
      if (!hasFiles(event)) return;
      // The browser would otherwise leave the page to show the file.
      event.preventDefault();
      composer.classList.remove("dropping");
      if (!composer.hidden) this.#add([...(event.dataTransfer?.files ?? [])]);
    });
  }

  #draw() {
    const items = this.files.map((file) => {
      const remove = button("icon-button", icon("close"), () => {
        this.remove([file]);
        byId("attach").focus();
      });
      remove.ariaLabel = `Remove ${file.name}`;
      const words = [el("bdi", "", visible(file.name)), el("span", "muted", size(file.size))];
      return el("li", "file", icon("file"), words, remove);
    });
    fill(byId("tray"), items);
  }
}

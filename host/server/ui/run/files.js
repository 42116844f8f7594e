// A run's files: those that came with its request, and those that its tools returned.

import * as api from "../api.js";
import { visible } from "../content/exact.js";
import { size } from "../content/words.js";
import { button, el } from "../dom.js";
import { icon } from "../icons.js";
import { showTrouble } from "../trouble.js";

/** @typedef {{ name: string, media_type: string, bytes: number, ref?: string | null }} RunFile */

/** Not SVG, which can hold scripts. */
const IMAGES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/** Long enough for a browser to have begun the download. */
const ADDRESS_LIFE_MS = 60_000;

/**
 * The route needs the token, so a file is fetched first, and then given an address of this page's own.
 * @param {string} run
 * @param {string} ref
 * @param {string} type
 */
async function addressOfFile(run, ref, type) {
  const address = URL.createObjectURL(new Blob([await api.file(run, ref)], { type }));
  setTimeout(() => URL.revokeObjectURL(address), ADDRESS_LIFE_MS);
  return address;
}

/**
 * @param {string} run
 * @param {RunFile} file
 */
export function fileItem(run, { name, media_type: type, bytes, ref }) {
  const words = [el("bdi", "", visible(name)), el("span", "muted", size(bytes))];
  // Of a document, only the text that was read is stored.
  if (!ref) return el("li", "", el("span", "file", icon("file"), words));
  const download = async () => {
    const href = await addressOfFile(run, ref, "application/octet-stream");
    el("a", { href, download: name }).click();
  };
  const label = [icon("download"), el("span", "unseen", "Download "), ...words];
  const save = button("file", label, () => download().catch(showTrouble));
  return el("li", "", IMAGES.includes(type) && picture(name, addressOfFile(run, ref, type)), save);
}

/**
 * @param {string} name
 * @param {Promise<string>} address
 */
function picture(name, address) {
  const image = el("img", { alt: name });
  const frame = button("picture", image, () => {
    frame.ariaPressed = String(frame.ariaPressed !== "true");
  });
  frame.ariaPressed = "false";
  frame.ariaLabel = `Enlarge ${name}`;
  const giveUp = () => frame.remove();
  image.addEventListener("error", giveUp);
  address.then((source) => image.setAttribute("src", source), giveUp);
  return frame;
}

/**
 * @param {string} run
 * @param {RunFile[]} [files]
 */
export const fileList = (run, files = []) =>
  files.length > 0 && el("ul", { class: "files", "aria-label": "Files" }, ...files.map((file) => fileItem(run, file)));

// Files to send with a request.

/** @import * as api from "../index.js" */

// A multiple of three, so that only the last piece is padded, and few enough to be a call's arguments.
const PIECE_BYTES = 3 * 8192;

/** @param {readonly api.AttachmentSource[]} attachments */
export async function encodeAttachments(attachments) {
  if (!Array.isArray(attachments)) throw new TypeError("attachments must be an array");
  const loaded = await Promise.all(attachments.map(load));
  return loaded.map(({ name, data, mediaType }) => ({ name, data: base64(data), media_type: mediaType }));
}

/**
 * @param {api.AttachmentSource} attachment
 * @returns {Promise<{ name: string, data: Uint8Array, mediaType?: string | undefined }>}
 */
async function load(attachment) {
  if (typeof attachment === "string") {
    // Imported here, so that the rest works where there are no files.
    const { readFile } = await import("node:fs/promises");
    const { basename } = await import("node:path");
    return { name: basename(attachment), data: await readFile(attachment) };
  }
  if (attachment instanceof File) {
    const data = new Uint8Array(await attachment.arrayBuffer());
    return { name: attachment.name, data, mediaType: attachment.type || undefined };
  }
  if (!(attachment.data instanceof Uint8Array)) {
    throw new TypeError("an attachment must be a path, a File, or { name, data } with a Uint8Array as its data");
  }
  return attachment;
}

/** @param {Uint8Array} bytes */
function base64(bytes) {
  let text = "";
  for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
    const piece = bytes.subarray(start, start + PIECE_BYTES);
    // Spreading the piece would take about four times as long.
    text += btoa(Reflect.apply(String.fromCharCode, undefined, piece));
  }
  return text;
}

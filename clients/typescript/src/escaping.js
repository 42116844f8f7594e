// Puts a caller's text in a path or a header, so that it cannot change what the request means.

import { TerretError } from "./error.js";

/** @param {string[]} segments */
export function apiPath(...segments) {
  for (const segment of segments) {
    // Escaping does not help: fetch still takes these as steps between folders.
    if (typeof segment !== "string" || ["", ".", ".."].includes(segment)) {
      throw new TerretError("bad_input", `${JSON.stringify(segment)} cannot be an id in a URL`);
    }
  }
  return `/v1/${segments.map(encodeURIComponent).join("/")}`;
}

/** @param {string} user */
export function userHeader(user) {
  // Each would become another user's name: `null` as text, space that HTTP drops, and what UTF-8 cannot hold.
  if (typeof user !== "string" || /^$|^[ \t\r\n]|[ \t\r\n]$|\p{Surrogate}/u.test(user)) {
    throw new TerretError("bad_input", `${JSON.stringify(user)} cannot be a user's name in a header`);
  }
  return { "Terret-User": user };
}

/** @param {Record<string, string>} headers */
export function encodeHeaders(headers) {
  const encoded = new Headers();
  for (const [name, value] of Object.entries(headers)) {
    // A header is sent as one byte for each character, so its characters must be the bytes of the text's UTF-8.
    const bytes = new TextEncoder().encode(value);
    try {
      encoded.set(name, String.fromCharCode(...bytes));
    } catch {
      // The value may be a secret, so neither it nor the error that quotes it is shown.
      throw new TerretError(
        "bad_input",
        `the header ${JSON.stringify(name)} has a character that a header cannot hold`,
      );
    }
  }
  return encoded;
}

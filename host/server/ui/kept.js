// What this tab keeps across a reload: drafts, and where its reader was. Each user who signs in has their own.

let owner = "";

/** @param {string} user */
export function keepFor(user) {
  owner = user;
}

/** @param {string} key */
const fullKey = (key) => `terret.kept.${JSON.stringify([owner, key])}`;

/** @param {string} key */
export const recall = (key) => JSON.parse(sessionStorage.getItem(fullKey(key)) ?? "null") ?? undefined;

/**
 * @param {string} key
 * @param {unknown} value undefined forgets it
 */
export function keep(key, value) {
  try {
    if (value === undefined) sessionStorage.removeItem(fullKey(key));
    else sessionStorage.setItem(fullKey(key), JSON.stringify(value));
  } catch {
    // The storage is full. What it held under this key is now out of date, and must not come back.
    sessionStorage.removeItem(fullKey(key));
  }
}

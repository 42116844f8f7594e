// The page's address names what it shows, so Back, a reload and a link all work.

/** @typedef {{ thread?: string, run?: string, view?: string }} Address */

/** @param {Record<string, string>} address */
export const addressOf = (address) => `#${new URLSearchParams(address)}`;

/** @returns {Address} */
export const addressed = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

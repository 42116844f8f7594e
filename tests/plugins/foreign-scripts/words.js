// A component for jco that knows nothing of Terret.

/** @param {string} text */
export function countWords(text) {
  const words = text.split(" ").filter((word) => word !== "");
  if (words.length === 0) throw "There are no words.";
  return { wordCount: words.length, longest: words.reduce((best, word) => (word.length > best.length ? word : best)) };
}

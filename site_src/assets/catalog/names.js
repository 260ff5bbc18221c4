/* Looks names up in the indexes that site/catalog/names.py writes. */
(() => {
  "use strict";

  const MOST_SHARDS = 32;

  /** Spelled by the index's own rules, and with no space but between two numbers. */
  const searchKey = ({ nameRules }, name) =>
    nameRules
      .reduce(
        (text, [pattern, replacement]) => text.replace(new RegExp(pattern, "g"), replacement),
        name.normalize("NFKC").toLowerCase(),
      )
      .replace(/(?<!\d) | (?!\d)/g, "");

  /** How many of the sorted keys pass a test that only the first ones pass. */
  function countWhile(keys, passes) {
    let [low, high] = [0, keys.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (passes(keys[middle])) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The numbers of the shards that may hold keys from `low` to `high`. */
  function shardsBetween(firstKeys, low, high) {
    const [first, last] = [low, high].map((key) => countWhile(firstKeys, (at) => at <= key) - 1);
    const start = Math.max(first, 0);
    return Array.from({ length: last - start + 1 }, (_, i) => start + i);
  }

  /** The distinct rows, in order, of the keys within the ranges; null if they are too many. */
  async function rowsBetween(store, index, ranges) {
    const firstKeys = store.manifest[index];
    const numbers = new Set(ranges.flatMap(([low, high]) => shardsBetween(firstKeys, low, high)));
    if (numbers.size > MOST_SHARDS) return null;
    const shards = await Promise.all(
      [...numbers].map((number) => store.load(`${index}/${number}`)),
    );
    const found = new Set();
    for (const { keys, offsets, rows } of shards) {
      for (const [low, high] of ranges) {
        const start = offsets[countWhile(keys, (key) => key < low)];
        const end = offsets[countWhile(keys, (key) => key <= high)];
        for (let at = start; at < end; at++) found.add(rows[at]);
      }
    }
    return Uint32Array.from(found).sort();
  }

  const rowOfId = async (store, id) => (await rowsBetween(store, "ids", [[id, id]]))[0];

  /** The rows with a word that begins with `text`. With `whole`, 157 does not find 1575. */
  async function rowsNamed(store, text, { whole }) {
    const key = searchKey(store.manifest, text);
    if (!key) return new Uint32Array();
    const last = `${key}\uffff`;
    // A slash and a colon are the characters on either side of the digits.
    const ranges =
      whole && /\d$/.test(key)
        ? [
            [key, `${key}/`],
            [`${key}:`, last],
          ]
        : [[key, last]];
    return rowsBetween(store, "names", ranges);
  }

  Object.assign(window.Flarebook.catalog, { rowOfId, rowsNamed });
})();

/* Looks names up in the indexes that publish/catalog/names.py writes. */
(() => {
  "use strict";

  const MOST_SHARDS = 32;

  /** Case and separators are dropped, but for a space between two numbers. */
  const searchKey = (name) =>
    name
      .normalize("NFKC")
      .toLowerCase()
      .replace(/[\s_/]+/g, " ")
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

  /** The distinct rows, in order, of the keys within any of the ranges. */
  async function rowsBetween(store, index, ranges) {
    const firstKeys = store.manifest[index];
    const numbers = new Set(ranges.flatMap(([low, high]) => shardsBetween(firstKeys, low, high)));
    if (numbers.size > MOST_SHARDS) throw new Error("Too many names begin so. Type a little more.");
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
  function rowsNamed(store, text, { whole }) {
    const key = searchKey(text);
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

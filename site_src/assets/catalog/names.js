/* Looks names up in the indexes that site/catalog/names.py writes. */
(() => {
  "use strict";

  const MOST_SHARDS = 32;
  /** SIMBAD writes these before a name, as in `V* AB Dor` and `NAME Sgr A*`. */
  const SIMBAD_PREFIX = /^\s*(name|(v|sv|em|cl|\*)?\*)\s+/i;

  /** Removes all spaces, except those between two numbers. */
  const joinedWords = (words) => words.replace(/(?<!\d) | (?!\d)/g, "");

  /** The name as a key of the index, by the rules that the build used. */
  const searchKey = ({ nameRules }, name) =>
    joinedWords(
      nameRules.reduce(
        (text, [pattern, replacement]) => text.replace(new RegExp(pattern, "g"), replacement),
        name.normalize("NFKC").toLowerCase(),
      ),
    );

  /** Whether `start`, with which the key begins, ends at the end of a word. */
  function endsWord(key, start) {
    const words = key.split("\t").at(-1);
    const ends = words.matchAll(/[^\p{L}\p{N}]|$/gu);
    return [...ends].some(({ index }) => joinedWords(words.slice(0, index)) === start);
  }

  /** Binary search: the number of leading keys that pass the test. */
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
  async function rowsBetween(store, index, ranges, isWanted = () => true) {
    const firstKeys = store.manifest[index];
    const numbers = new Set(ranges.flatMap(([low, high]) => shardsBetween(firstKeys, low, high)));
    if (numbers.size > MOST_SHARDS) return null;
    const shards = await Promise.all(
      [...numbers].map((number) => store.load(`${index}/${number}`)),
    );
    const found = new Set();
    for (const { keys, offsets, rows } of shards) {
      for (const [low, high] of ranges) {
        const end = countWhile(keys, (key) => key <= high);
        for (let place = countWhile(keys, (key) => key < low); place < end; place++) {
          if (!isWanted(keys[place])) continue;
          for (let at = offsets[place]; at < offsets[place + 1]; at++) found.add(rows[at]);
        }
      }
    }
    return Uint32Array.from(found).sort();
  }

  const rowOfId = async (store, id) => (await rowsBetween(store, "ids", [[id, id]]))[0];

  async function rowsBeginning(store, text, whole) {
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
    return rowsBetween(store, "names", ranges, (it) => whole !== "words" || endsWord(it, key));
  }

  /**
   * The rows with a word that begins with `text`. With `whole` as "numbers", 157 does not find
   * 1575. With "words", `AB Do` does not find `AB Dor` either.
   */
  async function rowsNamed(store, text, { whole } = {}) {
    const rows = await rowsBeginning(store, text, whole);
    const bare = text.replace(SIMBAD_PREFIX, "");
    return rows?.length === 0 && bare !== text ? rowsBeginning(store, bare, whole) : rows;
  }

  Object.assign(window.Flarebook.catalog, { rowOfId, rowsNamed });
})();

/*
 * What a search or a pasted list finds: `rows`; the row with that very id as `first`; for
 * positions, `matches` by row, and `isByPosition`; a `note` that goes on from the count; and
 * `remarks`, which are sentences. `isUnread` says that the text was no name and no position.
 */
(() => {
  "use strict";

  const { catalog } = window.Flarebook;
  const { rowOfId, rowsNamed, sky, counted, number, parsePosition, findPosition } = catalog;
  const MOST_RADIUS = 10 * 3600;
  const MOST_LINES = 5000;
  const QUOTED_LINES = 10;
  /** A label such as `7` or `s1` would match names by chance. */
  const TELLING_LABEL = /\p{L}.*\p{L}.*\p{L}|\p{L}.*\d\d/u;

  function checkedRadius({ positions }, given) {
    const radius = given === "" ? positions.searchArcsec : Number(given);
    if (radius > 0 && radius <= MOST_RADIUS) return radius;
    throw new Error(`The radius must be above 0 and at most ${MOST_RADIUS} arcseconds (10°).`);
  }

  /** Each row once, with the nearest of the lines that found it. */
  function merged(foundByLine, lines) {
    const matches = new Map();
    foundByLine.forEach((found, i) => {
      for (const { row, separation = NaN } of found) {
        const known = matches.get(row)?.separation;
        if (known >= 0 && !(separation < known)) continue;
        matches.set(row, lines ? { input: lines[i], separation } : { separation });
      }
    });
    return { rows: Uint32Array.from(matches.keys()).sort(), matches };
  }

  async function search(store, text, radius) {
    const { manifest } = store;
    // Some names read as positions too, and the name wins. A few shards tell.
    const [named, first] = await Promise.all([
      rowsNamed(store, text, { whole: true }),
      rowOfId(store, text),
    ]);
    if (named?.length) return { rows: named, first };
    const loose = manifest.positions ? findPosition(text) : {};
    const position = manifest.positions && (parsePosition(text) ?? loose.position);
    if (!position) {
      const rows = await rowsNamed(store, text, { whole: false });
      if (!rows) throw new Error("Too many names begin so. Type a little more.");
      return { rows, isUnread: !rows.length && loose.isGarbled };
    }
    position.radius = checkedRadius(manifest, position.radius ?? radius);
    const note = `within ${number(position.radius)}″ of ${sky.sexagesimal(position.ra, position.dec)}`;
    return { ...merged(await store.cones([position])), note, isByPosition: true };
  }

  function quoted(heading, entries) {
    if (!entries.length) return "";
    const lines = entries.slice(0, QUOTED_LINES).map(({ line }) => `“${line.trim()}”`);
    const more = entries.length > QUOTED_LINES ? ` and ${entries.length - QUOTED_LINES} more` : "";
    return `${heading}: ${lines.join(", ")}${more}.`;
  }

  /** The rows that each entry finds: by its name, or else by its position. */
  async function matchEntries(store, entries, radius) {
    const named = async (name) =>
      Array.from((await rowsNamed(store, name, { whole: true })) ?? [], (row) => ({ row }));
    const hasUnplaced = !store.hasPosition(store.manifest.count - 1);
    const found = [];
    const cones = [];
    for (const [i, { name, position, label }] of entries.entries()) {
      found[i] = name ? await named(name) : [];
      if (!position || found[i].length) continue;
      cones.push({ ...position, radius: checkedRadius(store.manifest, radius), i });
      // No cone finds a row without a position, but the line's label may.
      if (hasUnplaced && TELLING_LABEL.test(label)) {
        found[i] = (await named(label)).filter(({ row }) => !store.hasPosition(row));
      }
    }
    const inCones = cones.length ? await store.cones(cones) : [];
    cones.forEach(({ i }, at) => (found[i] = found[i].concat(inCones[at])));
    return { found, isByPosition: cones.length > 0 };
  }

  async function matchList(store, list, radius) {
    const { entries, columns } = catalog.readList(list);
    if (entries.length > MOST_LINES) {
      throw new Error(`A list may have ${counted(MOST_LINES, "line")}. Split this one.`);
    }
    const { found, isByPosition } = await matchEntries(store, entries, radius);
    const missed = entries.filter((_, i) => !found[i].length);
    const causes = Object.groupBy(missed, ({ isGarbled, hasNoPosition }) =>
      isGarbled ? "garbled" : hasNoPosition ? "unplaced" : "absent",
    );
    const remarks = [
      columns && `Positions are from the columns ${columns.join(" and ")}.`,
      quoted("Could not read a position in", causes.garbled ?? []),
      quoted("Your table gives no position for", causes.unplaced ?? []),
      quoted("Not in this archive", causes.absent ?? []),
    ];
    const note = `for ${entries.length - missed.length} of ${counted(entries.length, "line")}`;
    const lines = entries.map(({ line }) => line.trim());
    return { ...merged(found, lines), note, remarks, isByPosition };
  }

  Object.assign(catalog, { search, matchList });
})();

/*
 * Searches by name or position, and matches a pasted list. Both give an object with the found
 * `rows`. It may also have `first`, the row with exactly that id; `matches`, the separation of each
 * row; `isByPosition`; a `note` and `remarks` for the status line; the `unmatched` lines of a list;
 * and `isUnread`, if the text was neither a name nor a position.
 */
(() => {
  "use strict";

  const { catalog } = window.Flarebook;
  const { rowOfId, rowsNamed, sky, counted, number, parsePosition, findPosition } = catalog;
  const MOST_RADIUS = 10 * 3600;
  const MOST_LINES = 5000;
  const QUOTED_LINES = 10;
  /** A label such as `7` or `s1` would match names by chance. */
  const DISTINCTIVE_LABEL = /\p{L}.*\p{L}.*\p{L}|\p{L}.*\d\d/u;
  const CAUSES = {
    garbled: "Could not read a position in",
    unplaced: "Your table gives no position for",
    absent: "Not in this archive",
  };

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
    // Some names can also be read as positions. A matching name has priority.
    const [named, first] = await Promise.all([
      rowsNamed(store, text, { whole: "numbers" }),
      rowOfId(store, text),
    ]);
    if (named?.length) return { rows: named, first };
    const loose = manifest.positions ? findPosition(text) : {};
    const position = manifest.positions && (parsePosition(text) ?? loose.position);
    if (!position) {
      const rows = await rowsNamed(store, text);
      if (!rows) throw new Error("Too many names begin so. Type a little more.");
      return { rows, isUnread: !rows.length && loose.isGarbled };
    }
    position.radius = checkedRadius(manifest, position.radius ?? radius);
    const note = `within ${number(position.radius)}″ of ${sky.sexagesimal(position.ra, position.dec)}`;
    return { ...merged(await store.cones([position])), note, isByPosition: true };
  }

  function quoted(heading, entries) {
    if (!entries.length) return "";
    const lines = entries.slice(0, QUOTED_LINES).map(({ line }) => `“${line}”`);
    const more = entries.length > QUOTED_LINES ? ` and ${entries.length - QUOTED_LINES} more` : "";
    return `${heading}: ${lines.join(", ")}${more}.`;
  }

  /**
   * The rows that have this name in whole words. With a `column`, that cell must equal the name.
   */
  async function rowsOfName(store, name, column) {
    const rows = (await rowsNamed(store, name, { whole: "words" })) ?? [];
    if (!store.columns.has(column)) return rows;
    const cells = await store.values(column, rows);
    return rows.filter((_, i) => String(cells[i]).toLowerCase() === name.toLowerCase());
  }

  /** The rows that each entry finds: by its name, or else by its position or its label. */
  async function matchEntries(store, { entries, idColumn }, radius) {
    const named = async (name) =>
      Array.from(await rowsOfName(store, name, idColumn), (row) => ({ row }));
    const hasUnplaced = !store.hasPosition(store.manifest.count - 1);
    const found = [];
    const cones = [];
    for (const [i, { name, position, label = "" }] of entries.entries()) {
      found[i] = name ? await named(name) : [];
      if (found[i].length) continue;
      if (position) cones.push({ ...position, radius: checkedRadius(store.manifest, radius), i });
      if (!(idColumn || DISTINCTIVE_LABEL.test(label)) || (position && !hasUnplaced)) continue;
      // A row without a position cannot be in a cone, but the line's label may match its name.
      found[i] = (await named(label)).filter(({ row }) => !position || !store.hasPosition(row));
    }
    const inCones = cones.length ? await store.cones(cones) : [];
    cones.forEach(({ i }, at) => (found[i] = found[i].concat(inCones[at])));
    return { found, isByPosition: cones.length > 0 };
  }

  /** A remark if a number in the list is the id of one curve and the observation id of others. */
  async function ambiguityWords(store, { entries, idColumn }, found) {
    if (idColumn) return "";
    for (const [i, { name = "" }] of entries.entries()) {
      if (found[i].length < 2 || !/^\d+$/.test(name)) continue;
      if ((await rowOfId(store, name)) === undefined) continue;
      const cure = "To search one column, put curve_id or obs_id on the first line.";
      return `“${name}” is the id of one curve, and also names others. ${cure}`;
    }
    return "";
  }

  async function matchList(store, text, radius) {
    const list = catalog.readList(text);
    const { entries, columns } = list;
    if (entries.length > MOST_LINES) {
      throw new Error(`A list may have ${counted(MOST_LINES, "line")}. Split this one.`);
    }
    const { found, isByPosition } = await matchEntries(store, list, radius);
    const unmatched = entries
      .filter((_, i) => !found[i].length)
      .map(({ line, isGarbled, hasNoPosition }) => ({
        line: line.trim(),
        cause: isGarbled ? "garbled" : hasNoPosition ? "unplaced" : "absent",
      }));
    const byCause = Object.groupBy(unmatched, ({ cause }) => cause);
    const remarks = [
      columns && `Positions are from the columns ${columns.join(" and ")}.`,
      await ambiguityWords(store, list, found),
      ...Object.entries(CAUSES).map(([cause, heading]) => quoted(heading, byCause[cause] ?? [])),
    ];
    const matched = entries.length - unmatched.length;
    const note = matched ? `for ${matched} of ${counted(entries.length, "line")}` : "for your list";
    const lines = entries.map(({ line }) => line.trim());
    return { ...merged(found, lines), note, remarks, unmatched, isByPosition };
  }

  Object.assign(catalog, { search, matchList });
})();

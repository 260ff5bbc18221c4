/* What a search or a pasted list finds: `{rows, note}`, and for positions `matches` by row. */
(() => {
  "use strict";

  const { rowsNamed, sky, counted, number } = window.Flarebook.catalog;
  const DEFAULT_RADIUS = 10;
  const MOST_RADIUS = 10 * 3600;
  const MOST_LINES = 5000;
  const SHOWN_MISSES = 10;

  function positionIn(store, text, radius) {
    const position = store.manifest.hasPositions && sky.parsePosition(text);
    if (!position) return null;
    position.radius ??= Number(radius || DEFAULT_RADIUS);
    if (position.radius > 0 && position.radius <= MOST_RADIUS) return position;
    throw new Error(`The radius must be above 0 and at most ${MOST_RADIUS} arcseconds (10°).`);
  }

  /** Each row once, with the nearest of the lines that found it. */
  function merged(foundByLine, lines) {
    const matches = new Map();
    foundByLine.forEach((found, i) => {
      for (const { row, separation = NaN } of found) {
        if (matches.get(row)?.separation <= separation) continue;
        matches.set(row, lines ? { input: lines[i], separation } : { separation });
      }
    });
    return { rows: Uint32Array.from(matches.keys()).sort(), matches };
  }

  async function search(store, text, radius) {
    const position = positionIn(store, text, radius);
    // Some names read as positions too, and the name wins. A few shards tell.
    const named = await rowsNamed(store, text, { whole: true });
    if (named.length) return { rows: named };
    if (!position) return { rows: await rowsNamed(store, text, { whole: false }) };
    const note = `within ${number(position.radius)}″ of ${sky.sexagesimal(position.ra, position.dec)}`;
    return { ...merged(await store.cones([position])), note };
  }

  /** A line is a position, a label and then a position, or a name. */
  async function matchList(store, list, radius) {
    const lines = list.split("\n").map((line) => line.trim());
    const entries = lines.filter((line) => line && !line.startsWith("#"));
    if (entries.length > MOST_LINES) {
      throw new Error(`A list may have ${counted(MOST_LINES, "line")}. Split this one.`);
    }
    const found = [];
    const cones = [];
    for (const [i, line] of entries.entries()) {
      const unlabelled = line.replace(/[,;|\t]/.test(line) ? /^[^,;|\t]*./ : /^\S+/, "");
      const position = positionIn(store, line, radius) ?? positionIn(store, unlabelled, radius);
      const mayBeName = !position || /j\d{6}/i.test(line);
      const named = mayBeName ? await rowsNamed(store, line, { whole: true }) : [];
      found[i] = Array.from(named, (row) => ({ row }));
      if (position && !named.length) cones.push({ ...position, i });
    }
    if (cones.length) (await store.cones(cones)).forEach((rows, at) => (found[cones[at].i] = rows));
    const missed = entries.filter((_, i) => !found[i].length);
    const note = `for ${entries.length - missed.length} of ${counted(entries.length, "line")}`;
    const more = missed.length > SHOWN_MISSES ? ` and ${missed.length - SHOWN_MISSES} more` : "";
    const misses = missed.slice(0, SHOWN_MISSES).map((line) => `“${line}”`);
    const hint = missed.length ? `Nothing matches ${misses.join(", ")}${more}.` : "";
    return { ...merged(found, entries), note, hint };
  }

  Object.assign(window.Flarebook.catalog, { search, matchList });
})();

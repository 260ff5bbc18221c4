/*
 * What a search or a pasted list finds: `rows`; the row with that very id as `first`; for
 * positions, `matches` by row; and a `note` and a `hint` for the reader.
 */
(() => {
  "use strict";

  const { rowOfId, rowsNamed, sky, counted, number } = window.Flarebook.catalog;
  const DEFAULT_RADIUS = 10;
  const MOST_RADIUS = 10 * 3600;
  const MOST_LINES = 5000;
  const SHOWN_MISSES = 10;

  const positionIn = (store, text) =>
    store.manifest.hasPositions ? sky.parsePosition(text) : null;

  function checkedRadius(given) {
    const radius = given === "" ? DEFAULT_RADIUS : Number(given);
    if (radius > 0 && radius <= MOST_RADIUS) return radius;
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
    const position = positionIn(store, text);
    // Some names read as positions too, and the name wins. A few shards tell.
    const [named, first] = await Promise.all([
      rowsNamed(store, text, { whole: true }),
      rowOfId(store, text),
    ]);
    if (named.length) return { rows: named, first };
    if (!position) return { rows: await rowsNamed(store, text, { whole: false }) };
    position.radius = checkedRadius(position.radius ?? radius);
    const note = `within ${number(position.radius)}″ of ${sky.sexagesimal(position.ra, position.dec)}`;
    return { ...merged(await store.cones([position])), note };
  }

  /** A table's fields, which in CSV may be quoted. */
  function fieldsOf(line) {
    const separator = /\t/.test(line) ? "\t" : (line.match(/[;|]/)?.[0] ?? line.match(/,/)?.[0]);
    if (!separator) return line.trim().split(/\s+/);
    const outsideQuotes = new RegExp(`[${separator}](?=(?:[^"]*"[^"]*")*[^"]*$)`);
    const fields = line.split(/(^|[,;|\t])"/.test(line) ? outsideQuotes : separator);
    return fields.map((field) => field.trim().replace(/^"(.*)"$/, "$1"));
  }

  /** The places of the right ascension and the declination, if the line is a header with both. */
  function positionColumns(line) {
    const names = fieldsOf(line.replace(/^\s*#/, ""));
    const places = [/^_?ra(j2000|deg|[_ ].*)?$/i, /^_?dec?(j2000|deg|[_ ].*)?$/i].map((pattern) =>
      names.findIndex((name) => pattern.test(name)),
    );
    return places.includes(-1) ? null : { places, count: names.length };
  }

  /** Under a header the columns decide. Without one, a label or a running number may come first. */
  function positionOfLine(store, line, columns) {
    const fields = fieldsOf(line);
    if (fields.length === columns?.count) {
      return positionIn(store, columns.places.map((place) => fields[place]).join(" "));
    }
    const [whole, unlabelled] = [line, fields.slice(1).join(" ")].map((it) =>
      positionIn(store, it),
    );
    const isNumbered = whole?.radius !== undefined && /^\d+$/.test(fields[0]);
    return isNumbered ? (unlabelled ?? whole) : (whole ?? unlabelled);
  }

  async function matchList(store, list, radius) {
    const lines = list.split(/\r?\n/).filter((line) => line.trim());
    const columns = positionColumns(lines[0] ?? "");
    const entries = lines.slice(columns ? 1 : 0).filter((line) => !line.startsWith("#"));
    if (entries.length > MOST_LINES) {
      throw new Error(`A list may have ${counted(MOST_LINES, "line")}. Split this one.`);
    }
    const found = [];
    const cones = [];
    for (const [i, line] of entries.entries()) {
      const position = positionOfLine(store, line, columns);
      const named = await rowsNamed(store, line, { whole: true });
      found[i] = Array.from(named, (row) => ({ row }));
      // A further number on a line may be anything, so it is never taken as a radius.
      if (position && !named.length) cones.push({ ...position, radius: checkedRadius(radius), i });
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

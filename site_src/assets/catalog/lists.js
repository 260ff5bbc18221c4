/* Reads a pasted list: loose lines, or a table as a spreadsheet, astropy or VizieR writes it. */
(() => {
  "use strict";

  const { sky, positionOfCells, findPosition } = window.Flarebook.catalog;
  const COMMENT = /^\s*(#|\\|\/\/)/;
  const RULE = /^[\s|+,;:]*[-=][-=\s|+,;:]*$/;
  const BLANK = /^(nan|null|-*)$/i;
  /** A header may have a line of units and a line of types before its rule. */
  const MOST_HEADER_LINES = 4;
  const AXES = [
    { first: /^(ra|alpha|rightascension)$/, second: /^(dec?|delta|decl|declination)$/ },
    { first: /^(l|lii|glon)$/, second: /^(b|bii|glat)$/, isGalactic: true },
  ];
  const DEGREES_PER_UNIT = { rad: 180 / Math.PI, h: 15, hour: 15, hours: 15, hourangle: 15 };
  /** Words that only give the frame or the unit, as in `RA (J2000, deg)`. */
  const PLAIN_WORD = /^(j?2000|icrs|fk5|deg(rees?)?|d|rad|h|hours?|hms|dms|m|s)$/;
  const NOT_THE_POSITION = /^(e|err(or)?|pm|unc|sig(ma)?|off(set)?|b?1950|fk4)$/;
  const POINTING = /^(pnt|pointing|nom|obj|targ(et)?)$/;
  const NAME_COLUMN =
    /^((source|src|obj(ect)?|star|targ(et)?|iau|main)([_ ]?(name|id))?|name|id|identifier|designation)$/i;
  /** Source names that look like a header, such as SIMBAD's `NAME Sgr A*` or `Source 12`. */
  const LIKE_A_HEADER = /^\s*(NAME [^,;|\t]+|\w+ \d+)\s*$/;
  /** A header such as `obsid` names one of the catalog's columns, and only that one is searched. */
  const ID_COLUMNS = { curve_id: /^curve[_ ]?id$/i, obs_id: /^obs(ervation)?[_ ]?id$/i };
  /**
   * Values after a name, such as magnitudes. A whole number is kept, as it may be part of the name.
   */
  const FURTHER_VALUES = /\s*[,;|\t].*|\s+[+−-]?(\d*\.\d+|\d+(?=e))(e[+-]?\d+)?(\s.*)?$/i;
  /**
   * Gliese numbers have a decimal, as in `GJ 1245.1`, which must not be taken for a further value.
   */
  const GLIESE = /^(gj|gl|gliese)\s+\d+\.\d\s*[a-d]?$/i;

  /** The function that cuts a line where the header is cut. Fields may be quoted. */
  function splitterOf(header) {
    const separator = ["\t", "|", ";", ","].find((it) => header.includes(it));
    const field = separator
      ? new RegExp(`(?:^|[${separator}]) *("(?:[^"]|"")*"|[^${separator}]*)`, "g")
      : /("(?:[^"]|"")*"|\S+)/g;
    const unquoted = (text) => text.replace(/^"(.*)"$/, "$1").replaceAll('""', '"');
    return (line) => {
      // A space keeps an empty first field from swallowing its separator.
      const matches = ` ${line}`.matchAll(field);
      return Array.from(matches, ([, text]) => unquoted(text.trim()));
    };
  }

  /** The same for columns of fixed width, each of which `pattern` finds in the line `ruler`. */
  function fixedSplitter(ruler, pattern) {
    const starts = Array.from(ruler.matchAll(pattern), ({ index }) => index);
    const cut = (line, start, i) => line.slice(start, starts[i + 1]).replaceAll("|", "");
    return (line) => starts.map((start, i) => cut(line, start, i).trim());
  }

  /** `SC_RA`, `RA(J2000)` and `_RAJ2000` as their words. */
  const wordsOf = (name) =>
    name
      .toLowerCase()
      .replace(/right\W?ascension/, "rightascension")
      .replace(/\b(r)\.(a)\./, "$1$2")
      .replace(/(?<=ra|de|dec)(j?2000|b?1950|icrs|deg|rad)/, " $1")
      .match(/[a-z\d]+/g) ?? [];

  /**
   * Every pair of columns that holds a position. Plain RA and Dec come first, and the pointing
   * last.
   */
  function positionPairs(names) {
    const words = names.map(wordsOf);
    const along = (axis) =>
      words.flatMap((own, place) => {
        const others = own.filter((word) => !axis.test(word));
        if (others.length !== own.length - 1) return [];
        if (others.some((word) => NOT_THE_POSITION.test(word))) return [];
        return { place, qualifier: others.filter((word) => !PLAIN_WORD.test(word)).join(" ") };
      });
    const pairs = AXES.flatMap(({ first, second, isGalactic }) =>
      along(first).flatMap(({ place, qualifier }) => {
        const partner = along(second).find((it) => it.qualifier === qualifier);
        const isPointing = qualifier.split(" ").some((word) => POINTING.test(word));
        const rank = isPointing ? 3 : isGalactic ? 2 : qualifier ? 1 : 0;
        return partner ? { places: [place, partner.place], isGalactic, rank } : [];
      }),
    );
    return pairs.sort((a, b) => a.rank - b.rank);
  }

  /** A unit may stand in a column's name, in a line under it, or in the comments of ECSV. */
  function degreesPerUnit(name, under, comments) {
    const declared = comments.find((line) => line.includes(`{name: ${name},`));
    const stated = [name, ...under, declared?.match(/unit: (\w+)/)?.[1] ?? ""].flatMap(wordsOf);
    return DEGREES_PER_UNIT[stated.find((word) => Object.hasOwn(DEGREES_PER_UNIT, word))] ?? 1;
  }

  /** The number of lines in the header, and the function that splits a line into fields. */
  function layoutOf(lines) {
    const [header] = lines;
    const lastBarred = lines.findLastIndex((line) => line.startsWith("|"));
    if (header.startsWith("|") && lastBarred < MOST_HEADER_LINES && lastBarred < lines.length - 1) {
      // IPAC: bars in the header alone.
      return { length: lastBarred + 1, split: fixedSplitter(header, /\|(?=.)/g) };
    }
    const rule = lines.slice(0, MOST_HEADER_LINES).findIndex((line) => RULE.test(line));
    const isFixed = rule > 0 && /^[-= ]+$/.test(lines[rule]) && /[-=] +[-=]/.test(lines[rule]);
    const split = isFixed ? fixedSplitter(lines[rule], /[-=]+/g) : splitterOf(header);
    if (rule > 0) return { length: rule + 1, split };
    const [pair] = positionPairs(split(header));
    const isWord = (place) => /^\D+$/.test(split(lines[1] ?? "")[place] ?? "");
    const hasUnits = pair?.places.every(isWord) && !BLANK.test(split(lines[1])[pair.places[0]]);
    return { length: hasUnits ? 2 : 1, split };
  }

  /** `lines` as a table whose first line is its header, or null if that names no useful column. */
  function readTable(lines, comments) {
    const { length, split } = layoutOf(lines);
    const [names, ...under] = lines.slice(0, length).map(split);
    const [pair, otherPair] = positionPairs(names);
    const [nameColumn = -1] = [
      ID_COLUMNS.curve_id,
      NAME_COLUMN,
      ...(pair ? [] : [ID_COLUMNS.obs_id]),
    ]
      .map((pattern) => names.findIndex((name) => pattern.test(name)))
      .filter((place) => place >= 0);
    const idColumn = Object.keys(ID_COLUMNS).find((it) => ID_COLUMNS[it].test(names[nameColumn]));
    const isName = LIKE_A_HEADER.test(lines[0]) || findPosition(lines[0]).position;
    if (!pair && (nameColumn < 0 || isName)) return null;
    const at = (place) => under.map((fields) => fields[place] ?? "");
    const units = pair?.places.map((place) => degreesPerUnit(names[place], at(place), comments));

    function entry(line) {
      const fields = split(line);
      // In a table that is divided by spaces, a name or a sexagesimal position adds fields.
      if (fields.length !== names.length) {
        if (!pair && names.length === 1) return { line, name: line };
        const isSafe = !otherPair && !pair?.isGalactic && (units ?? []).every((it) => it === 1);
        return isSafe ? looseEntry(line) : { line, isGarbled: true };
      }
      const isWords = (field, place) => !pair.places.includes(place) && /\p{L}{2}/u.test(field);
      const label = fields[nameColumn] ?? fields.find(isWords) ?? "";
      if (!pair) return { line, name: label };
      // Where a comma does not divide the fields, it is a decimal comma.
      const cells = pair.places.map((place) => fields[place].replace(/^([^,]*\d),(\d+)$/, "$1.$2"));
      if (cells.every((cell) => BLANK.test(cell))) {
        return { line, name: label, hasNoPosition: true };
      }
      let position = positionOfCells(cells, units);
      if (position && pair.isGalactic) {
        const [ra, dec] = sky.toAngles(sky.fromGalactic(sky.toVector(position.ra, position.dec)));
        position = { ra, dec };
      }
      return position ? { line, position, label } : { line, isGarbled: true };
    }
    const rows = lines.slice(length).filter((line) => !RULE.test(line));
    const columns = pair?.places.map((place) => names[place]);
    return { entries: rows.map(entry), columns, idColumn };
  }

  /** Some names read as positions too, so the whole line is also tried as a name. */
  function looseEntry(line) {
    const [name, found] = [line.trim(), findPosition(line)];
    const mayHaveValues = !found.position && !GLIESE.test(name);
    return { line, name, label: mayHaveValues ? name.replace(FURTHER_VALUES, "") : "", ...found };
  }

  /**
   * Reads the text into `{entries, columns, idColumn}`. Each entry has its `line`. It may have a
   * `name` to look up, a `position`, and a `label`, which is the name without the numbers beside
   * it. It may be marked `isGarbled` or `hasNoPosition`. `columns` names the columns of the
   * positions, and `idColumn` is the catalog's column to search, if the header names one.
   */
  function readList(text) {
    const all = text.split(/\r\n?|\n/).filter((line) => line.trim());
    const comments = all.filter((line) => COMMENT.test(line));
    const lines = all.filter((line) => !COMMENT.test(line));
    while (lines.length && RULE.test(lines[0])) lines.shift();
    if (!lines.length) return { entries: [] };
    const table = readTable(lines, comments);
    if (table) return table;
    if (/(?<![a-z\d.])(b1950|fk4)|(ra|dec?)_?b?1950/i.test(lines[0])) {
      throw new Error(
        "Could not read this list: its positions are for B1950. Give them for J2000.",
      );
    }
    // The header may be a comment. Accept one only if it gives the first row a position.
    for (const comment of all.slice(0, all.indexOf(lines[0])).reverse()) {
      const commented = readTable([comment.replace(COMMENT, ""), ...lines], comments);
      const [first] = commented?.entries ?? [];
      if (first?.position && !first.name) return commented;
    }
    return { entries: lines.filter((line) => !RULE.test(line)).map(looseEntry) };
  }

  window.Flarebook.catalog.readList = readList;
})();

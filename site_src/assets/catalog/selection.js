/* From a query to its rows in order: search, then filter, then sort. */
(() => {
  "use strict";

  const { search, matchList, csvLine } = window.Flarebook.catalog;
  const MOST_SAVED_ROWS = 200_000;
  const ROWS_AT_ONCE = 64;

  /** A missing number passes none of them. The longer signs come first, for parsing. */
  const COMPARISONS = {
    ">=": (cell, value) => cell >= value,
    "<=": (cell, value) => cell <= value,
    "!=": (cell, value) => cell < value || cell > value,
    ">": (cell, value) => cell > value,
    "<": (cell, value) => cell < value,
    "=": (cell, value) => cell === value,
    "~": (cell, value) => String(cell).includes(value),
  };

  /** `probability>=0.9` as `{column, sign, value}`. */
  function parseFilter(store, filter) {
    for (const column of store.columns.values()) {
      const sign = Object.keys(COMPARISONS).find((it) => filter.startsWith(column.name + it));
      if (!sign) continue;
      const value = filter.slice(column.name.length + sign.length);
      if (column.kind === "text" || (value.trim() && !Number.isNaN(Number(value)))) {
        return { column, sign, value };
      }
    }
    return null;
  }

  function testOf({ column, sign, value }, cells) {
    if (column.name === "flags")
      return (cell) => cell.split(",").includes(value) === (sign === "=");
    const compare = COMPARISONS[sign];
    if (column.kind === "text") {
      const wanted = value.toLowerCase();
      const allowsEmpty = sign.endsWith("=") && !/[<>]/.test(sign);
      return (cell) => (allowsEmpty || cell !== "") && compare(cell.toLowerCase(), wanted);
    }
    const wanted = cells instanceof Float32Array ? Math.fround(value) : Number(value);
    return (cell) => compare(cell, wanted);
  }

  /** As `filter`, which at a million rows takes several times the memory. */
  function keep(rows, passesAt) {
    const kept = new Uint32Array(rows.length);
    let count = 0;
    for (let i = 0; i < rows.length; i++) if (passesAt(i)) kept[count++] = rows[i];
    return kept.subarray(0, count);
  }

  /** Missing values go last either way, and ties keep their order. */
  function sorted(rows, keys, descending) {
    const isMissing = (i) => keys[i] === "" || Number.isNaN(keys[i]);
    const after = descending ? -1 : 1;
    function compare(a, b) {
      if (isMissing(a) || isMissing(b)) return isMissing(a) - isMissing(b);
      return keys[a] > keys[b] ? after : keys[a] < keys[b] ? -after : 0;
    }
    const places = rows.map((_, i) => i).sort(compare);
    for (let i = 0; i < places.length; i++) places[i] = rows[places[i]];
    return places;
  }

  class Selection {
    #ordered;

    /** `sortedAs` names, for a column such as a flare's class, the one that orders it. */
    static async of(store, query, sortedAs = {}) {
      const { q, list, radius, filter: filters } = query;
      let found = {};
      if (list) found = await matchList(store, list, radius);
      else if (q) found = await search(store, q, radius);
      let { rows } = found;
      for (const text of filters) {
        const filter = parseFilter(store, text);
        if (!filter) throw new Error(`“${text}” is not a filter that this catalog knows.`);
        rows ??= store.everyRow;
        const cells = await store.values(filter.column.name, rows);
        const passes = testOf(filter, cells);
        rows = keep(rows, (i) => passes(cells[i]));
      }
      return new Selection(store, { ...found, rows }, query, sortedAs);
    }

    constructor(store, { rows, first, matches, note, hint }, { sort, list }, sortedAs) {
      Object.assign(this, { store, rows, matches, note, hint, sortedAs });
      this.count = rows?.length ?? store.manifest.count;
      /** The columns that the search adds. */
      this.added = [
        list && { name: "input", label: "Your line", kind: "text" },
        matches && { name: "separation", label: "Offset", unit: "arcsec", kind: "number" },
      ].filter(Boolean);
      const usual = matches ? "separation" : `-${store.manifest.rankedBy}`;
      const name = sort.replace(/^-/, "");
      const isKnown = store.columns.has(name) || this.added.some((it) => it.name === name);
      this.sort = isKnown ? sort : usual;
      this.first = isKnown ? undefined : first;
      this.isRanking = !rows && this.sort === usual;
    }

    /** Every row, in the order in which they are stored. */
    unordered() {
      return this.rows ?? this.store.everyRow;
    }

    /** The rows in order: at least the first `needed`, if there are so many. */
    async ordered(needed = this.count) {
      const { leading } = this.store.manifest;
      if (this.#ordered) return this.#ordered;
      if (this.isRanking && Math.min(needed, this.count) <= leading.length) return leading;
      const rows = this.unordered();
      const name = this.sort.replace(/^-/, "");
      const keys = this.added.some((it) => it.name === name)
        ? Array.from(rows, (row) => this.matches.get(row)[name])
        : await this.store.values(this.sortedAs[name] ?? name, rows);
      const ordered = sorted(rows, keys, this.sort.startsWith("-"));
      const place = ordered.indexOf(this.first);
      if (place > 0) ordered.copyWithin(1, 0, place)[0] = this.first;
      return (this.#ordered = ordered);
    }

    async records(start, end) {
      const records = await this.store.records((await this.ordered(end)).subarray(start, end));
      return records.map((record) => ({ ...record, added: this.matches?.get(record.row) }));
    }

    /** The lines of a CSV file of every column. `report` is told the share that is done. */
    async csv(report) {
      if (this.count > MOST_SAVED_ROWS) {
        const limit = `A selection may have ${MOST_SAVED_ROWS.toLocaleString("en")} rows to be saved here`;
        throw new Error(`${limit}. Narrow it, or take the whole catalog from the downloads.`);
      }
      const { columns } = this.store.manifest;
      const typed = ({ kind }, cell) => (kind === "truth" && cell >= 0 ? cell === 1 : cell);
      const lines = new Map();
      // In the order of storage, so that each block is loaded once.
      const rows = this.unordered();
      for (let start = 0; start < rows.length; start += ROWS_AT_ONCE) {
        const records = await this.store.records(rows.subarray(start, start + ROWS_AT_ONCE));
        for (const { row, cells } of records) {
          const own = columns.map((column) => typed(column, cells[column.name]));
          const added = this.added.map(({ name }) => this.matches.get(row)[name]);
          lines.set(row, csvLine([...own, ...added]));
        }
        report(start / rows.length);
      }
      const header = [
        ...columns.map(({ name }) => name),
        ...this.added.map(({ name }) => `match_${name}`),
      ];
      return [csvLine(header), ...Array.from(await this.ordered(), (row) => lines.get(row))];
    }
  }

  Object.assign(window.Flarebook.catalog, { Selection, parseFilter });
})();

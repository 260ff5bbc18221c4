/* From a query to its rows in order: search, then filter, then sort. */
(() => {
  "use strict";

  const { search, matchList, filters, savedCell } = window.Flarebook.catalog;
  const MOST_SAVED_ROWS = 200_000;
  const ROWS_AT_ONCE = 64;

  /** A circle of the sky map, from its `ra,dec,radius` in degrees; the radius in arcseconds. */
  function parseCone(text) {
    const [ra, dec, radius] = text.split(",").map(parseFloat);
    const isCone = Number.isFinite(ra) && Math.abs(dec) <= 90 && radius > 0;
    return isCone ? { ra, dec, radius: 3600 * Math.min(radius, 180) } : null;
  }

  /** Missing values go last either way, and ties keep their order. */
  function sorted(rows, cells, descending) {
    const order = filters.orderFor(cells);
    const isMissing = (i) => filters.isMissing(cells[i]);
    const after = descending ? -1 : 1;
    function compare(a, b) {
      if (isMissing(a) || isMissing(b)) return isMissing(a) - isMissing(b);
      return after * order(cells[a], cells[b]);
    }
    const places = rows.map((_, i) => i).sort(compare);
    for (let i = 0; i < places.length; i++) places[i] = rows[places[i]];
    return places;
  }

  class Selection {
    #ordered;

    static async of(store, query) {
      const { q, list, radius } = query;
      let found = {};
      if (list) found = await matchList(store, list, radius);
      else if (q) found = await search(store, q, radius);
      let { rows } = found;
      for (const filter of query.filter) {
        rows = await filters.filtered(store, filter, rows ?? store.everyRow);
      }
      const selection = { ...found, rows, mapped: rows, beforeFilters: found.rows?.length };
      if (query.cone) {
        const cone = store.manifest.positions && parseCone(query.cone);
        if (!cone) throw new Error(`Could not read “${query.cone}” as a circle on the sky.`);
        rows = await store.within(cone, rows ?? store.everyRow);
        Object.assign(selection, { rows, cone, isByPosition: true });
      }
      return new Selection(store, selection, query);
    }

    /**
     * `found` is the result of search.js, with the map's `cone`, and `mapped`: the rows before the
     * cone is applied.
     */
    constructor(store, found, { sort, list }) {
      const { rows, first, matches } = found;
      Object.assign(this, { store, ...found });
      this.count = rows?.length ?? store.manifest.count;
      /** The columns that the search adds. */
      this.added = [
        list && { name: "input", label: "Your line", kind: "text" },
        matches && {
          name: "separation",
          label: "Offset",
          unit: "arcsec",
          csvUnit: "arcsec",
          kind: "number",
        },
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
        : await this.store.values(this.store.columns.get(name).orderedBy ?? name, rows);
      const ordered = sorted(rows, keys, this.sort.startsWith("-"));
      const place = ordered.indexOf(this.first);
      if (place > 0) ordered.copyWithin(1, 0, place)[0] = this.first;
      return (this.#ordered = ordered);
    }

    /** Where a row stands in the order, or −1. */
    async placeOf(row) {
      const place = (await this.ordered(0)).indexOf(row);
      if (place >= 0 || (this.rows && !this.rows.includes(row))) return place;
      return (await this.ordered()).indexOf(row);
    }

    async records(start, end) {
      const records = await this.store.records((await this.ordered(end)).subarray(start, end));
      return records.map((record) => ({ ...record, added: this.matches?.get(record.row) }));
    }

    /** The selection as a table to save. `report` is called with the share that is done. */
    async table(columns, report) {
      if (this.count > MOST_SAVED_ROWS) {
        const limit = `A selection may have ${MOST_SAVED_ROWS.toLocaleString("en")} rows to be saved here`;
        throw new Error(`${limit}. Narrow it, or take the whole catalog from the downloads.`);
      }
      const lines = new Map();
      // In the order of storage, so that each block is loaded once.
      const rows = this.unordered();
      for (let start = 0; start < rows.length; start += ROWS_AT_ONCE) {
        const records = await this.store.records(rows.subarray(start, start + ROWS_AT_ONCE));
        for (const { row, cells } of records) {
          const own = columns.map((column) => savedCell(column, cells[column.name]));
          const added = this.added.map(({ name }) => this.matches.get(row)[name]);
          lines.set(row, [...own, ...added]);
        }
        report(start / rows.length);
      }
      const added = this.added.map((column) => ({ ...column, name: `match_${column.name}` }));
      return {
        columns: [...columns, ...added],
        rows: Array.from(await this.ordered(), (row) => lines.get(row)),
      };
    }
  }

  Object.assign(window.Flarebook.catalog, { Selection, parseCone });
})();

/*
 * A catalog's table. It loads blocks of rows or whole columns, whichever is smaller. A `row` is a
 * row's number.
 */
(() => {
  "use strict";

  const { loadShard, exact, sky } = window.Flarebook.catalog;
  const MOST_BLOCKS = 32;

  /** Like `filter`, which at a million rows would take several times as much memory. */
  function keep(rows, passesAt) {
    const kept = new Uint32Array(rows.length);
    let count = 0;
    for (let i = 0; i < rows.length; i++) if (passesAt(i)) kept[count++] = rows[i];
    return kept.subarray(0, count);
  }

  class Store {
    #everyRow;

    static async open(name) {
      // Never a cached manifest: it may name the shards of an earlier build.
      return new Store(name, await loadShard(`data/${name}/manifest.js?${Date.now()}`));
    }

    constructor(name, manifest) {
      this.name = name;
      this.manifest = manifest;
      this.columns = new Map(manifest.columns.map((it, place) => [it.name, { ...it, place }]));
    }

    get everyRow() {
      return (this.#everyRow ??= new Uint32Array(this.manifest.count).map((_, row) => row));
    }

    load(shard) {
      return loadShard(`data/${this.name}/${this.manifest.stamp}/${shard}.js`);
    }

    blockOf(row) {
      return Math.floor(row / this.manifest.block);
    }

    /** `{row, id, cells, preview}`, with the cells by the names of their columns. */
    async record(row) {
      const block = await this.load(`rows/${this.blockOf(row)}`);
      const i = row % this.manifest.block;
      const { points } = this.manifest.preview;
      const cells = this.manifest.columns.map(({ name }, place) => [name, exact(block[place], i)]);
      const preview = block.previews.subarray(i * points, (i + 1) * points);
      return { row, id: String(cells[0][1]), cells: Object.fromEntries(cells), preview };
    }

    records(rows) {
      return Promise.all(Array.from(rows, (row) => this.record(row)));
    }

    /** The values of one column at `rows`, which must be in rising order. */
    async values(name, rows) {
      if (!rows.length) return [];
      const { place } = this.columns.get(name);
      const wanted = new Set();
      for (const row of rows) if (wanted.add(this.blockOf(row)).size > MOST_BLOCKS) break;
      let partOf;
      if (wanted.size > MOST_BLOCKS) {
        const { values } = await this.load(`columns/${place}`);
        if (rows.length === values.length) return values;
        partOf = () => values;
      } else {
        const parts = [];
        const load = async (block) => (parts[block] = (await this.load(`rows/${block}`))[place]);
        await Promise.all([...wanted].map(load));
        partOf = (row) => parts[this.blockOf(row)];
      }
      const size = wanted.size > MOST_BLOCKS ? this.manifest.count : this.manifest.block;
      const values = new (partOf(rows[0]).constructor)(rows.length);
      for (let i = 0; i < rows.length; i++) values[i] = partOf(rows[i])[rows[i] % size];
      return values;
    }

    /** Rows without a position are stored last. */
    hasPosition(row) {
      return row < this.manifest.positions.count;
    }

    /** For each `{ra, dec, radius}`, the rows in that cone as `{row, separation}`. */
    async cones(centres) {
      const { boxes } = await this.load("sky");
      const { block: size, count } = this.manifest;
      const vectors = centres.map(({ ra, dec }) => sky.toVector(ra, dec));
      const near = centres.map(({ radius }, i) => sky.blocksNear(boxes, vectors[i], radius));
      const starts = new Map();
      const rows = [];
      for (const block of Uint32Array.from(new Set(near.flat())).sort()) {
        starts.set(block, rows.length);
        for (let row = block * size; row < Math.min(count, (block + 1) * size); row++)
          rows.push(row);
      }
      const [ra, dec] = await Promise.all([this.values("ra", rows), this.values("dec", rows)]);
      return centres.map(({ radius }, i) => {
        const found = [];
        for (const block of near[i]) {
          for (let at = starts.get(block); this.blockOf(rows[at]) === block; at++) {
            const separation = sky.separation(vectors[i], sky.toVector(ra[at], dec[at]));
            if (separation <= radius) found.push({ row: rows[at], separation });
          }
        }
        return found;
      });
    }

    /** Those of `rows` in a circle on the map, by the map's own points: good to 0.2 arcseconds. */
    async within(cone, rows) {
      const { ra, dec } = await this.load("map");
      const centre = sky.toVector(cone.ra, cone.dec);
      const offsetOf = (row) => sky.separation(centre, sky.toVector(ra[row], dec[row]));
      return keep(rows, (i) => offsetOf(rows[i]) <= cone.radius);
    }
  }

  Object.assign(window.Flarebook.catalog, { Store, keep });
})();

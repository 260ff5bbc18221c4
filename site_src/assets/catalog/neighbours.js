/* The other curves at a source's place on the sky. */
(() => {
  "use strict";

  const { part, element, fill, smallTable, probability, breakable } = window.Flarebook.catalog;
  const { dateText, timeOfMjd, savedCell, address, previewPicture } = window.Flarebook.catalog;
  const SAVED = ["curve_id", "obs_id", "mjd_start", "probability", "candidate"];
  const OFFSET = { name: "separation", label: "Offset", unit: "arcsec" };

  /** The other curves within the build's match radius, the earliest first. */
  async function neighboursOf(store, { row, cells: { ra, dec } }) {
    if (!store.hasPosition(row)) return [];
    const [found] = await store.cones([{ ra, dec, radius: store.manifest.positions.matchArcsec }]);
    const others = found.filter((other) => other.row !== row);
    const records = await store.records(others.map((other) => other.row));
    return records
      .map((record, i) => ({ ...record, ...others[i] }))
      .sort((a, b) => (a.cells.mjd_start || 0) - (b.cells.mjd_start || 0));
  }

  /**
   * Returns the function that shows them. Each link keeps the user's place in the list, as `from`.
   */
  function connectNeighbours(viewer) {
    const { store } = viewer;
    let source;
    viewer.offerToSave("neighbours", () => {
      const columns = SAVED.map((name) => store.columns.get(name));
      const rows = source.neighbours.map(({ cells, separation }) => [
        ...columns.map((column) => savedCell(column, cells[column.name])),
        Number(separation.toFixed(2)),
      ]);
      return { name: `${source.id}-other-observations`, columns: [...columns, OFFSET], rows };
    });
    return (opened, state) => {
      source = opened;
      const home = state.from || source.id;
      const href = (id) => address.href({ ...address.opening(id), from: id === home ? "" : home });
      const rows = source.neighbours.map(({ id, cells, separation, preview }) => [
        element("a", { href: href(id) }, breakable(id)),
        probability(cells.probability),
        element("span", { class: "fb-preview" }, previewPicture(preview, store.manifest.preview)),
        dateText(timeOfMjd(cells.mjd_start), 10),
        `${separation.toFixed(1)}″`,
      ]);
      const heads = ["Curve", "Probability", "Preview", "Date", "Offset"];
      part("neighbours-section").hidden = !rows.length;
      fill(part("neighbours"), smallTable("Table of other observations", heads, rows));
    };
  }

  Object.assign(window.Flarebook.catalog, { neighboursOf, connectNeighbours });
})();

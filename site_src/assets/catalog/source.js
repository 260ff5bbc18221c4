/* Unpacks what site/catalog/sources.py writes about one source. */
(() => {
  "use strict";

  const { exact, curves, unitOf } = window.Flarebook.catalog;
  // As in site/charts/flare_lines.py.
  const [CLOSE_UP_LENGTHS, CLOSE_UP_BINS] = [3, 15];

  /** The index of a row in the shard's list `name`, or −1 if it is not in that list. */
  const placeIn = (content, name, place) => content[name]?.indexOf(place) ?? -1;

  function reasonsAt(content, place, features, { id, cells }) {
    const count = content.shap.length / content.base.length;
    const shares = Array.from({ length: count }, (_, i) => place * count + i).map((at) => {
      const feature = features[content.feature[at]];
      const [shap, value] = [content.shap[at], exact(content.input, at)];
      return { ...feature, unit: unitOf(feature, cells), shap, value };
    });
    const base = exact(content.base, place);
    const total = shares.reduce((sum, { shap }) => sum + shap, base + content.rest[place]);
    return { name: id, base, total, shares, features: features.length };
  }

  /** The arrays of a shard whose names begin with `prefix`, without it. */
  const section = (content, prefix) =>
    Object.fromEntries(
      Object.entries(content)
        .filter(([name]) => name.startsWith(prefix))
        .map(([name, value]) => [name.slice(prefix.length), value]),
    );

  /** A line to plot as it is, broken at each NaN. */
  function lineAt({ offsets, x, y }, place) {
    const own = (array) => Array.from(array.subarray(offsets[place], offsets[place + 1]));
    return { x: own(x), y: own(y) };
  }

  /** The deciding excess: its listed flare, or else its times and the view that shows it. */
  function decidingAt(content, fitted, { bins, width }, place) {
    const [t_start, t_end] = [0, content.fitted.length].map(
      (first) => bins[0].time + content.deciding[first + fitted],
    );
    if (Number.isNaN(t_start + t_end)) return null;
    const middle = (t_start + t_end) / 2;
    const listed = content.flares[place].find((it) => it.t_start <= middle && middle <= it.t_end);
    const reach = Math.max(CLOSE_UP_LENGTHS * (t_end - t_start), CLOSE_UP_BINS * width);
    return listed ?? { t_start, t_end, view_start: t_start - reach, view_end: t_end + reach };
  }

  /**
   * `series` are the curve's `{width, bins}`, the finest first and the catalog's own last; null
   * where the site has no curve. `lines` draw its listed flares and its quiescent level, and
   * `deciding` is the excess that gave it its probability.
   */
  async function loadSource(store, record) {
    const { features, fitColumns, block, judgesFlares } = store.manifest;
    const content = await store.load(`details/${store.blockOf(record.row)}`);
    const place = record.row % block;
    const [scored, drawn, fitted, flaring, fine] = [
      "scored",
      "drawn",
      "fitted",
      "flaring",
      "fine",
    ].map((name) => placeIn(content, name, place));
    const fit = ({ name }, i) => [name, content.fits[i * content.fitted.length + fitted]];
    const seriesAt = (arrays, at, width) => ({ width, bins: curves.unpackBins(arrays, at, width) });
    const line = (name) => [name, lineAt(section(content, `${name}_`), flaring)];
    const own = drawn >= 0 && seriesAt(content, drawn, record.cells.bin_seconds);
    const finer = fine >= 0 && seriesAt(section(content, "fine_"), fine, content.fine_width[fine]);
    return {
      ...record,
      summary: content.summaries?.[place] ?? "",
      flares: content.flares[place],
      deciding: judgesFlares && own && fitted >= 0 ? decidingAt(content, fitted, own, place) : null,
      reasons: scored < 0 ? null : reasonsAt(content, scored, features, record),
      series: own ? [finer, own].filter(Boolean) : null,
      bins: own ? own.bins : null,
      lines: flaring < 0 ? {} : Object.fromEntries(["baseline", "flares"].map(line)),
      fits: fitted < 0 ? null : Object.fromEntries(fitColumns.map(fit)),
      isLeftOut: drawn < 0 && "drawn" in content,
    };
  }

  window.Flarebook.catalog.loadSource = loadSource;
})();

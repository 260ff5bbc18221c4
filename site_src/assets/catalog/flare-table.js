/* The table of a source's flares, with their errors and limits. */
(() => {
  "use strict";

  const { part, element, fill, term, heading, smallTable, flagTerms } = window.Flarebook.catalog;
  const { flagList, number, rounded, cellText, unitOf, curves } = window.Flarebook.catalog;
  const LIMIT_SIGNS = { upper_limit: "< ", lower_limit: "> " };
  const MOMENTS = ["t_start", "t_peak", "t_end"];

  /** A cell as text: a limit, a value ± its error, or a plain value. */
  function measured(column, flare) {
    const { name } = column;
    const flags = flare.flags.split(",");
    // A luminosity is an amplitude in other units, so it is a limit whenever that is.
    const limited = name === "luminosity" ? "amplitude" : name;
    const limit = Object.keys(LIMIT_SIGNS).find((it) => flags.includes(`${limited}_${it}`));
    if (limit) return LIMIT_SIGNS[limit] + number(flare[name]);
    if (name === "peak_ratio") return rounded(flare[name] ?? NaN);
    const error = flare[`${name}_err`];
    if (!error) return cellText(column, flare[name] ?? NaN);
    // The value ends at the error's second digit.
    const power = Math.floor(Math.log10(error)) - 1;
    const pair = [flare[name], error].map((it) => Math.round(it / 10 ** power) * 10 ** power);
    const spelled = (it) =>
      power < 0 && power > -6 ? it.toFixed(-power).replace("-", "−") : number(it);
    return pair.map(spelled).join(" ± ");
  }

  /** Enough decimals of a kilosecond to tell the start of the briefest flare from its peak. */
  function decimalsFor(flares) {
    const briefest = Math.min(...flares.map(({ t_start, t_end }) => t_end - t_start || Infinity));
    return briefest < 100 ? 3 : briefest < 1000 ? 2 : 1;
  }

  /** The columns worth showing, and their cells as text. Times count as on the plot. */
  function shownTable({ flareColumns, shownFlareColumns }, { flares, bins, cells }) {
    const columns = shownFlareColumns
      .filter((name) => flares.some((flare) => name in flare))
      .map((name) => flareColumns.find((it) => it.name === name))
      .map((it) => {
        const isMoment = it.format === "moment" && bins?.length > 0;
        return { ...it, isMoment, unit: isMoment ? "ks" : unitOf(it, cells) };
      });
    const moment = (time) =>
      time === undefined
        ? "–"
        : curves.ksSince(bins)(time).toFixed(decimalsFor(flares)).replace("-", "−");
    const text = (column, flare) =>
      column.isMoment ? moment(flare[column.name]) : measured(column, flare);
    return { columns, rows: flares.map((flare) => columns.map((column) => text(column, flare))) };
  }

  /** A note on how the plot's times relate to those of downloads, good times and edits. */
  function clockNote({ bins }) {
    if (!bins?.length) return "";
    const words = `Times count from the middle of the first bin, which is at ${bins[0].time} s in the curve's own time.`;
    return element("p", { class: "fb-note" }, words);
  }

  /** Notes on what the sources table must give for an energy. Each is shown once. */
  const energyNotes = (flares) =>
    [...new Set(flares.map((flare) => flare.energy_missing).filter(Boolean))].map((names) => {
      const words = "For an energy, the sources table must give ";
      const columns = names.split(" and ").map((it, i) => [i && " and ", element("code", {}, it)]);
      return element("p", { class: "fb-note" }, words, columns, ".");
    });

  /** Returns the function that shows a source's flares. */
  function connectFlares(viewer) {
    const { manifest } = viewer.store;
    let source;

    function everyColumn() {
      const { id, cells, flares, bins } = source;
      const own = manifest.flareColumns.map((it) => ({
        ...it,
        csvUnit: it.csvUnits?.[cells.unit] ?? it.csvUnit,
      }));
      const moments = bins?.length ? MOMENTS : [];
      const onPlot = (time) => Number(curves.ksSince(bins)(time).toFixed(6));
      const rows = flares.map((flare) => [
        id,
        ...own.map(({ name }) => flare[name] ?? NaN),
        ...moments.map((name) => onPlot(flare[name])),
      ]);
      const plotted = moments.map((name) => ({ name: `${name}_on_plot`, csvUnit: "ks" }));
      return { columns: [manifest.columns[0], ...own, ...plotted], rows };
    }

    viewer.offerToSave("flares", (format) => ({
      name: `${source.id}-flares`,
      ...(format === "tex" ? shownTable(manifest, source) : everyColumn()),
    }));
    return (opened) => {
      const { flares } = (source = opened);
      part("flares-section").hidden = !flares.length;
      const { columns, rows } = shownTable(manifest, source);
      const heads = columns.map((column) => term(heading(column), column.meaning));
      const inWords = ({ flags, summary }) => [flagTerms(flags, manifest.flags, 0), summary];
      const whole = rows.map((row, i) => [...row, ...inWords(flares[i])]);
      const flags = new Set(flares.flatMap((it) => it.flags.split(",")).filter(Boolean));
      fill(
        part("flares"),
        smallTable("Table of flares", [...heads, "Flags", "Summary"], whole),
        clockNote(source),
        energyNotes(flares),
        flagList([...flags].join(), manifest.flags),
      );
    };
  }

  window.Flarebook.catalog.connectFlares = connectFlares;
})();

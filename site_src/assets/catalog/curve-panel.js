/* The open source's curve, with the choice of binning and of model, and its download. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const { part, element, fill, term, number, measure, csvLine, saveCsv } = Flarebook.catalog;
  const { curves, plotCurve } = Flarebook.catalog;
  const FACTORS = [1, 2, 4, 8, 16];
  /** Longer curves are joined before they are drawn: error bars and blocks are slow. */
  const MOST_POINTS = 2000;
  const CSV_COLUMNS = ["time", "rate", "error", "exposure", "counts", "background"];

  /** The narrowest bin, a power of two times the curve's own, that leaves few enough points. */
  function finestWidth({ bins, width }) {
    while (curves.rebinned(bins, width).length > MOST_POINTS) width *= 2;
    return width;
  }

  /** Returns the function that shows a source. The choices carry over from one to the next. */
  function connectCurve(viewer) {
    const { models, fitColumns, simulated } = viewer.store.manifest;
    const [binning, modelChoice, withBlocks] = ["binning", "model", "blocks"].map(part);
    let source;
    let finest;

    function chosenFit() {
      const model = models[modelChoice.value];
      if (!model || !source.fits) return null;
      const { fits, bins } = source;
      const values = model.parameters.map((name) => fits[name]);
      const shape = curves.MODELS[modelChoice.value];
      return { ...model, rateAt: (time) => fits.flux_unit * shape(time - bins[0].time, ...values) };
    }

    function parameter(name) {
      const { label, meaning, unit } = fitColumns.find((column) => column.name === name);
      return element(
        "span",
        {},
        term(label, meaning),
        " ",
        element("b", {}, measure(source.fits[name], unit)),
      );
    }

    async function draw() {
      if (!source.bins?.length) return;
      const { bins, width } = source;
      const seconds = finest * binning.value;
      const shown = seconds === width ? bins : curves.rebinned(bins, seconds);
      const blocks = withBlocks.ariaPressed === "true" && curves.bayesianBlocks(shown);
      const fit = chosenFit();
      fill(
        part("parameters"),
        fit && [...fit.parameters, fit.goodness].map(parameter),
        fit && "(fluxes over the mean)",
      );
      await plotCurve(part("curve"), { ...source, shown, blocks, fit });
    }

    function shiftBinning(by) {
      binning.selectedIndex = Math.max(0, Math.min(FACTORS.length - 1, binning.selectedIndex + by));
      return draw();
    }

    function toggleBlocks() {
      withBlocks.ariaPressed = withBlocks.ariaPressed !== "true";
      return draw();
    }

    function save() {
      const { id, bins } = source;
      const rows = bins.map((bin) => [id, ...CSV_COLUMNS.map((name) => bin[name])]);
      saveCsv(id, [["curve_id", ...CSV_COLUMNS], ...rows].map(csvLine), simulated);
    }

    fill(
      binning,
      FACTORS.map((value) => element("option", { value })),
    );
    modelChoice.append(
      ...Object.entries(models).map(([value, { label }]) => element("option", { value }, label)),
    );
    modelChoice.value = "flare";
    for (const choice of [binning, modelChoice]) {
      choice.addEventListener("change", () => viewer.act(draw));
    }
    withBlocks.addEventListener("click", () => viewer.act(toggleBlocks));
    part("save-curve").addEventListener("click", save);
    Object.assign(viewer.keys, {
      "[": () => shiftBinning(-1),
      "]": () => shiftBinning(1),
      b: toggleBlocks,
    });

    return async (opened) => {
      source = opened;
      part("curve-section").hidden = !source.bins?.length;
      if (!source.bins?.length) return;
      finest = finestWidth(source);
      for (const option of binning.options) option.text = `${number(finest * option.value)} s`;
      modelChoice.disabled = !source.fits;
      await draw();
    };
  }

  Flarebook.catalog.connectCurve = connectCurve;
})();

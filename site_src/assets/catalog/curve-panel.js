/* The open source's curve, with the choice of flare, binning and fit, and its download. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const { part, element, fill, term, number, measure } = Flarebook.catalog;
  const { curves, plotCurve, figureOf } = Flarebook.catalog;
  /** Longer curves are rebinned before they are drawn, because error bars and blocks are slow. */
  const MOST_POINTS = 4096;
  const DOUBLINGS = 4;
  const [WHOLE_CURVE, DECIDING] = ["all", "deciding"];

  /**
   * The series at this bin width. If there are too many bins, a close-up keeps those near its view.
   */
  function binsAt(series, width, closeUp) {
    const bins = width === series.width ? series.bins : curves.rebinned(series.bins, width);
    if (bins.length <= MOST_POINTS || !closeUp) return bins;
    const { view_start: start, view_end: end } = closeUp;
    return bins.filter(({ time }) => time > 2 * start - end && time < 2 * end - start);
  }

  /**
   * The bin widths of the menu in rising order, each with the series that is rebinned to make it.
   */
  function binningsOf({ series }, closeUp) {
    const offered = [];
    series.forEach((own, i) => {
      const next = series[i + 1]?.width;
      let { width } = own;
      while (binsAt(own, width, closeUp).length > MOST_POINTS) width *= 2;
      const widest = next ? next / Math.SQRT2 : width * 2 ** DOUBLINGS;
      for (; width <= widest; width *= 2) offered.push({ width, series: own });
    });
    return offered;
  }

  function nearest(binnings, seconds) {
    const distance = ({ width }) => Math.abs(Math.log(width / seconds));
    return binnings.reduce((best, it) => (distance(it) < distance(best) ? it : best));
  }

  /** The listed flares, and the deciding excess if it is none of them. */
  const excessesOf = ({ flares, deciding }) => [...new Set([...flares, deciding].filter(Boolean))];
  const keyOf = ({ flare_number = DECIDING }) => String(flare_number);

  /**
   * The excess that the URL names, or else the most probable flare, and whether to zoom in on it.
   */
  function chosenFlare(source, wanted) {
    const asked = excessesOf(source).find((it) => keyOf(it) === wanted);
    const flare = asked ?? source.flares.find(({ is_leading }) => is_leading);
    return { flare, isClose: Boolean(asked || (wanted !== WHOLE_CURVE && flare?.is_brief)) };
  }

  function menuWords(excess, { deciding }) {
    if (!excess.flare_number) return "Deciding excess";
    return `Flare ${excess.flare_number}${excess === deciding ? " (deciding)" : ""}`;
  }

  /** The note under the plot: what the dotted outline marks, or which other flare is shown. */
  function markWords({ deciding }, closeUp) {
    if (closeUp && closeUp !== deciding)
      return `This is flare ${closeUp.flare_number}. ${closeUp.summary ?? ""}`;
    if (!deciding) return "";
    const which = deciding.flare_number
      ? `flare ${deciding.flare_number}`
      : "not listed as a flare";
    return `The dotted outline marks the deciding excess, which gives the curve its probability. It is ${which}.`;
  }

  function chosenFit({ fits, bins }, models, name) {
    if (!fits || !Object.hasOwn(models, name)) return null;
    const values = models[name].parameters.map((parameter) => fits[parameter]);
    const rateAt = (time) => fits.flux_unit * curves.MODELS[name](time - bins[0].time, ...values);
    return { ...models[name], rateAt };
  }

  /** Returns the function that shows a source as the address asks. */
  function connectCurve(viewer, showEdits) {
    const { manifest } = viewer.store;
    const { models, fitColumns, binHeaders } = manifest;
    const [flareChoice, binning, modelChoice, withBlocks] = [
      "flare",
      "binning",
      "model",
      "blocks",
    ].map(part);
    const choose = (changes) => viewer.go(changes, { replace: true });
    const option = (value, words) => element("option", { value }, words);
    let source;

    function parameter(name) {
      const { label, meaning, unit } = fitColumns.find((column) => column.name === name);
      const value = element("b", {}, measure(source.fits[name], unit));
      return element("span", {}, term(label, meaning), " ", value);
    }

    function shiftBinning(by) {
      const next = binning.options[binning.selectedIndex + by];
      return next && choose({ bin: next.value });
    }

    function table() {
      const headers = binHeaders[source.cells.unit];
      const fields = Object.keys(headers);
      return {
        columns: ["curve_id", ...Object.values(headers)].map((name) => ({ name })),
        rows: source.series[0].bins.map((bin) => [source.id, ...fields.map((it) => bin[it])]),
      };
    }

    const toggleBlocks = () => choose({ blocks: withBlocks.ariaPressed === "true" ? "" : "1" });
    modelChoice.append(...Object.entries(models).map(([name, { label }]) => option(name, label)));
    flareChoice.addEventListener("change", () => choose({ flare: flareChoice.value, bin: "" }));
    binning.addEventListener("change", () => choose({ bin: binning.value }));
    modelChoice.addEventListener("change", () => choose({ fit: modelChoice.value }));
    withBlocks.addEventListener("click", toggleBlocks);
    viewer.offerToSave("curve", (format) => ({
      name: source.id,
      ...(format === "svg" ? figureOf(part("curve")) : table()),
    }));
    Object.assign(viewer.keys, {
      "[": () => shiftBinning(-1),
      "]": () => shiftBinning(1),
      b: toggleBlocks,
    });

    return async (opened, state) => {
      source = opened;
      part("curve-section").hidden = !source.bins?.length;
      if (!source.bins?.length) return void fill(binning);
      const { flare, isClose } = chosenFlare(source, state.flare);
      const [excesses, closeUp] = [excessesOf(source), isClose && flare];
      fill(
        flareChoice,
        option(WHOLE_CURVE, "Whole curve"),
        excesses.map((it) => option(keyOf(it), menuWords(it, source))),
      );
      flareChoice.value = isClose ? keyOf(flare) : WHOLE_CURVE;
      flareChoice.parentElement.hidden = !excesses.length;
      part("marked").textContent = markWords(source, closeUp);

      const binnings = binningsOf(source, closeUp);
      const asked = Number(state.bin) > 0 && Number(state.bin);
      const chosen = nearest(binnings, asked || flare?.view_bin || source.cells.bin_seconds);
      const { width, series } = chosen;
      fill(
        binning,
        binnings.map((it) => option(Number(it.width.toPrecision(4)), `${number(it.width)} s`)),
      );
      binning.selectedIndex = binnings.indexOf(chosen);
      const shown = binsAt(series, width, closeUp);

      const fit = chosenFit(source, models, state.fit);
      modelChoice.value = fit ? state.fit : "";
      modelChoice.disabled = !source.fits;
      withBlocks.ariaPressed = Boolean(state.blocks);
      fill(
        part("parameters"),
        fit && [[...fit.parameters, fit.goodness].map(parameter), "(fluxes over the mean)"],
      );
      const blocks = state.blocks && curves.bayesianBlocks(shown);
      await plotCurve(part("curve"), manifest, {
        ...source,
        shown,
        blocks,
        fit,
        closeUp,
        edits: showEdits(source, flare),
      });
    };
  }

  Flarebook.catalog.connectCurve = connectCurve;
})();

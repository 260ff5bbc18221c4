/* The open source's curve, with the choice of flare, binning and fit, and its download. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const { part, element, fill, term, number, measure } = Flarebook.catalog;
  const { curves, plotCurve, figureOf } = Flarebook.catalog;
  /** Longer curves are joined before they are drawn: error bars and blocks are slow. */
  const MOST_POINTS = 4096;
  const DOUBLINGS = 4;
  const WHOLE_CURVE = "all";

  /** The widths on offer, rising, each with the series whose bins are joined to make it. */
  function binningsOf({ series }) {
    const offered = [];
    series.forEach((own, i) => {
      const next = series[i + 1]?.width;
      let { width } = own;
      while (curves.rebinned(own.bins, width).length > MOST_POINTS) width *= 2;
      const widest = next ? next / Math.SQRT2 : width * 2 ** DOUBLINGS;
      for (; width <= widest; width *= 2) offered.push({ width, series: own });
    });
    return offered;
  }

  function nearest(binnings, seconds) {
    const distance = ({ width }) => Math.abs(Math.log(width / seconds));
    return binnings.reduce((best, it) => (distance(it) < distance(best) ? it : best));
  }

  /** The flare in the address or else the curve's leading one, and whether to look at it closely. */
  function chosenFlare({ flares }, wanted) {
    const asked = flares.find(({ flare_number }) => String(flare_number) === wanted);
    const flare = asked ?? flares.find(({ is_leading }) => is_leading);
    return { flare, isClose: Boolean(asked || (wanted !== WHOLE_CURVE && flare?.is_brief)) };
  }

  function chosenFit({ fits, bins }, models, name) {
    if (!fits || !Object.hasOwn(models, name)) return null;
    const values = models[name].parameters.map((parameter) => fits[parameter]);
    const rateAt = (time) => fits.flux_unit * curves.MODELS[name](time - bins[0].time, ...values);
    return { ...models[name], rateAt };
  }

  /** Returns the function that shows a source as the address asks. */
  function connectCurve(viewer) {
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
      const numbers = source.flares.map(({ flare_number }) => flare_number);
      fill(
        flareChoice,
        option(WHOLE_CURVE, "Whole curve"),
        numbers.map((it) => option(it, `Flare ${it}`)),
      );
      flareChoice.value = isClose ? flare.flare_number : WHOLE_CURVE;
      flareChoice.parentElement.hidden = !flare;

      const binnings = binningsOf(source);
      const asked = Number(state.bin) > 0 && Number(state.bin);
      const chosen = nearest(binnings, asked || flare?.view_bin || source.cells.bin_seconds);
      const { width, series } = chosen;
      fill(
        binning,
        binnings.map((it) => option(Number(it.width.toPrecision(4)), `${number(it.width)} s`)),
      );
      binning.selectedIndex = binnings.indexOf(chosen);
      const shown = width === series.width ? series.bins : curves.rebinned(series.bins, width);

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
        closeUp: isClose && flare,
      });
    };
  }

  Flarebook.catalog.connectCurve = connectCurve;
})();

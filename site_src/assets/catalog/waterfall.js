/* The SHAP waterfall of both catalogs: a table with bars, so that it wraps and can be read aloud. */
(() => {
  "use strict";

  const { part, element, fill, term, rounded, probability, counted } = window.Flarebook.catalog;
  const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
  const chance = (logOdds) => `probability ${probability(1 / (1 + Math.exp(-logOdds)))}`;
  const sumOf = (shares) => shares.reduce((sum, { shap }) => sum + shap, 0);
  const SAVED_COLUMNS = [
    { name: "feature", label: "Feature", unit: "" },
    { name: "value", label: "Value", unit: "" },
    { name: "unit", label: "Unit", unit: "" },
    { name: "shap", label: "SHAP value", unit: "log-odds" },
  ];
  const USUAL = ["low", "median", "high"];

  /**
   * How many features to show: at least `least`, and so many that the rest sum to less than the
   * largest.
   */
  function enoughShares({ base, total, shares }, least) {
    const leftOver = (count) => Math.abs(total - base - sumOf(shares.slice(0, count)));
    let count = least;
    while (count < shares.length && leftOver(count) > Math.abs(shares[0].shap)) count++;
    return count;
  }

  /** The first `count` features, and the others as one. */
  function stepsOf({ base, total, shares, features }, count) {
    const shown = shares.slice(0, count);
    if (shown.length === features) return shown;
    const label = counted(features - shown.length, "other feature");
    return [...shown, { label, shap: total - base - sumOf(shown) }];
  }

  function valueWords({ value, unit }) {
    if (value === undefined) return "";
    return Number.isNaN(value) ? "not measured" : `${rounded(value)} ${unit}`.trim();
  }

  function usualWords({ usual: { low, high } = {}, unit }) {
    if (!Number.isFinite(low + high)) return "";
    const ends = [...new Set([low, high].map((end) => rounded(end, 2)))];
    return ` (flares: ${`${ends.join(" to ")} ${unit}`.trim()})`;
  }

  function linesOf({ base, total }, steps, names, withKeywords) {
    const level = (words, at) => ({ words, detail: chance(at), from: at, to: at });
    let reached = base;
    const bars = steps.map((step) => {
      const { name, label, meaning, shap } = step;
      const value = [element("b", {}, valueWords(step)), usualWords(step)];
      const detail = name && [withKeywords && `${name}: `, value];
      return { words: term(label, meaning), detail, shap, from: reached, to: (reached += shap) };
    });
    return [level(names.start, base), ...bars, level(names.end, total)];
  }

  function fillTable(table, lines, names) {
    const reached = [0, ...lines.map(({ to }) => to)];
    const [low, high] = [Math.min(...reached), Math.max(...reached)];
    const across = (logOdds) => `${2 + (96 * (logOdds - low)) / (high - low || 1)}%`;
    function row({ words, detail, shap, from, to }) {
      const kind = shap === undefined ? "fb-level" : shap < 0 ? "fb-lowers" : "fb-raises";
      const [left, right] = [Math.min(from, to), Math.max(from, to)].map(across);
      const style = `--left: ${left}; --right: ${right}; --to: ${across(to)}`;
      return element(
        "tr",
        { class: kind, "data-log-odds": shap ?? to },
        element("th", { scope: "row" }, words, detail && element("small", {}, detail)),
        element("td", { class: "fb-track", style }, element("span")),
        element("td", { class: "fb-number" }, signed(shap ?? to)),
      );
    }
    const heads = [names.feature, "←\u00a0lowers · raises\u00a0→", "Log-odds"].map((words) =>
      element("th", { scope: "col" }, words),
    );
    table.style.setProperty("--even", across(0));
    fill(
      table,
      element("thead", {}, element("tr", {}, heads)),
      element("tbody", {}, lines.map(row)),
    );
  }

  /** In lines that leave a journal's column room for the bars. Plotly would read a name as markup. */
  const wrapped = (label) =>
    label
      .match(/\S.{0,35}(?= |$)|\S+/g)
      .map((line) => line.replaceAll("&", "&amp;").replaceAll("<", "&lt;"))
      .join("<br>");

  function figureOf(chart, { base, total, subject }, steps) {
    const y = steps.map((step) =>
      [step.label, valueWords(step) + usualWords(step)].filter(Boolean).map(wrapped).join("<br>"),
    );
    const lines = Math.max(...y.map((label) => label.split("<br>").length));
    const x = steps.map(({ shap }) => shap);
    const layout = structuredClone(chart.layout);
    // A saved figure has no tooltips, so its numbers and its key are printed on it.
    const key = [
      `Log-odds, from ${signed(base)} (${chance(base)}) to ${signed(total)} (${chance(total)}).`,
      "Orange raises them, and blue lowers them.",
    ];
    layout.xaxis.title = { text: key.map(wrapped).join("<br>"), font: { size: 11 } };
    if (subject) layout.title = { text: subject, font: { size: 12 }, x: 0.02 };
    const numbers = { text: x.map(signed), textposition: "outside", cliponaxis: false };
    return {
      traces: [{ ...chart.trace, ...numbers, textfont: { size: 10 }, base, x, y }],
      layout: { ...layout, margin: { r: 36 } },
      height: 130 + (7 + 14 * lines) * steps.length,
    };
  }

  function tableOf(reasons) {
    const known = reasons.shares.some(({ usual }) => usual) ? USUAL : [];
    const steps = [{ name: "base_value", shap: reasons.base }, ...stepsOf(reasons, Infinity)];
    const rows = steps.map(({ name, label, value = NaN, unit = "", shap, usual }) => [
      ...Object.values(reasons.keys ?? {}),
      name ?? label,
      value,
      unit,
      Number(shap.toPrecision(7)),
      ...known.map((it) => usual?.[it] ?? NaN),
    ]);
    const usual = known.map((it) => ({ name: `usual_${it}`, label: `Usual ${it}`, unit: "" }));
    const keys = Object.keys(reasons.keys ?? {}).map((name) => ({ name, unit: "" }));
    return { columns: [...keys, ...SAVED_COLUMNS, ...usual], rows };
  }

  /**
   * Returns the function that shows `reasons`: the log-odds at the `base` and in `total`; `shares`,
   * which are declared features with `shap`, `value` and perhaps what is `usual` for flares; how
   * many `features` the model has, of which the shares may be the leading ones; and a `name` to save
   * by. A saved figure is headed by any `subject`, and a saved table begins with any `keys`.
   * `names` are what to call a `feature`, the `start` and the `end`. `withKeywords` also shows
   * each feature's own name, for a field that knows its features by those.
   */
  function connectWaterfall(viewer, names, { withKeywords = false } = {}) {
    const chart = viewer.store.manifest.charts.waterfall;
    const showAll = part("all-reasons");
    let reasons;
    let steps;

    function draw() {
      const enough = enoughShares(reasons, chart.steps);
      steps = stepsOf(reasons, showAll.ariaPressed === "true" ? Infinity : enough);
      showAll.hidden = enough >= reasons.shares.length;
      part("leading-only").hidden = reasons.shares.length === reasons.features;
      fillTable(part("waterfall"), linesOf(reasons, steps, names, withKeywords), names);
    }

    showAll.addEventListener("click", () => {
      showAll.ariaPressed = showAll.ariaPressed !== "true";
      draw();
    });
    viewer.offerToSave("reasons", (format) => ({
      name: `${reasons.name}-reasons`,
      ...(format === "svg" ? figureOf(chart, reasons, steps) : tableOf(reasons)),
    }));
    return (given) => {
      part("reasons-section").hidden = !given;
      if (!given) return;
      const shares = given.shares.toSorted((a, b) => Math.abs(b.shap) - Math.abs(a.shap));
      reasons = { ...given, shares };
      draw();
    };
  }

  window.Flarebook.catalog.connectWaterfall = connectWaterfall;
})();

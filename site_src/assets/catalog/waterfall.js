/* The SHAP waterfall of both catalogs: a table with bars, so that it wraps and can be read aloud. */
(() => {
  "use strict";

  const { element, fill, term, measure, probability, counted } = window.Flarebook.catalog;
  const FIRST_STEPS = 10;

  /** The reasons at `place` in arrays written by publish/catalog/reasons.py. */
  function reasonsAt(content, place, features, suffix = "") {
    const [which, shap, input, rest, base] = ["feature", "shap", "input", "rest", "base"].map(
      (name) => content[name + suffix],
    );
    const count = shap.length / base.length;
    const leading = Array.from({ length: count }, (_, i) => place * count + i).map((at) => ({
      ...features[which[at]],
      shap: shap[at],
      value: input[at],
    }));
    return { base: base[place], leading, rest: rest[place], others: features.length - count };
  }

  const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
  const chance = (logOdds) => `probability ${probability(1 / (1 + Math.exp(-logOdds)))}`;

  function featureStep({ name, label, meaning, unit, value, shap }) {
    const shown = Number.isNaN(value) ? "is missing" : `= ${measure(value, unit)}`;
    return { words: term(label, meaning), detail: `${name} ${shown}`, shap };
  }

  /** The first `count` reasons, and the others as one. */
  function stepsOf({ leading, rest, others }, count, showMore) {
    const steps = leading.slice(0, count).map(featureStep);
    const hidden = leading.slice(count);
    if (!others && !hidden.length) return steps;
    const words = counted(others + hidden.length, "other feature");
    const more =
      hidden.length && element("button", { class: "fb-chip", onclick: showMore }, "Show more");
    return [
      ...steps,
      { words: [words, " ", more], shap: hidden.reduce((sum, it) => sum + it.shap, rest) },
    ];
  }

  /** `names` are what to call the `start` and the `end`. */
  function showWaterfall(table, reasons, names, count = FIRST_STEPS) {
    const { base } = reasons;
    const steps = stepsOf(reasons, count, () => {
      showWaterfall(table, reasons, names, 3 * count);
      table.tBodies[0].rows[count + 1].querySelector("abbr")?.focus();
    });
    let total = base;
    for (const step of steps) Object.assign(step, { from: total, to: (total += step.shap) });
    const level = (words, at) => ({ words, detail: chance(at), from: at, to: at });
    const lines = [level(names.start, base), ...steps, level(names.end, total)];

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
    const heads = ["Feature", "← lowers · raises →", "Log-odds"];
    table.style.setProperty("--even", across(0));
    fill(
      table,
      element(
        "thead",
        {},
        element(
          "tr",
          {},
          heads.map((it) => element("th", { scope: "col" }, it)),
        ),
      ),
      element("tbody", {}, lines.map(row)),
    );
  }

  Object.assign(window.Flarebook.catalog, { reasonsAt, showWaterfall });
})();

/* A region's forecasts over its flares: the chart of site/charts/templates.py, filled in. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const { dateText } = Flarebook.catalog;
  const HOUR = 3600e3;
  /** A daily forecast is still one line. */
  const LONGEST_STEP = 25 * HOUR;
  const MARGIN = 3 * HOUR;

  /** A large point is a forecast that a flare followed. The line breaks where records lack. */
  function forecastTrace(style, content, { name, label }, color) {
    const points = Array.from(content.time).flatMap((time, i) =>
      time - content.time[i - 1] > LONGEST_STEP ? [null, i] : [i],
    );
    const at = (value) => points.map((i) => (i === null ? null : value(i)));
    const size = points.map((i) => (content[`observed_${name}`][i] === 1 ? 6 : 1));
    return {
      ...style,
      name: label,
      customdata: at(() => name),
      x: at((i) => dateText(content.time[i])),
      y: at((i) => content[`p_${name}`][i]),
      line: { ...style.line, color },
      marker: { ...style.marker, color, size },
    };
  }

  /** The axes reach every flare, also one from before the first record or after the last. */
  function plotRegion(target, manifest, { id, content }, chosen) {
    const { targets, windowHours, goesClasses } = manifest;
    const { traces: styles, layout, colours, ...shapes } = structuredClone(manifest.charts.region);
    const { flares, time } = content;
    const starts = flares.map(({ start }) => start);
    const powers = flares.map(({ flux }) => Math.log10(flux));
    const traces = [
      ...targets.map((it, i) =>
        forecastTrace(styles.forecast, content, it, colours[i % colours.length]),
      ),
      {
        ...styles.flares,
        x: starts.map((start) => dateText(start)),
        y: flares.map(({ flux }) => flux),
        text: flares.map(({ goes_class }) => goes_class.replace(/[^\w.]/g, "")),
      },
    ];
    const ending = (start) => start + windowHours * HOUR;
    const first = Math.min(time[0], ...starts) - MARGIN;
    const last = Math.max(ending(time.at(-1)), ...starts) + MARGIN;
    layout.xaxis.range = [dateText(first), dateText(last)];
    Object.assign(layout.yaxis2, {
      range: [
        Math.min(goesClasses.B, ...powers) - 0.25,
        Math.max(goesClasses.X + 1, ...powers) + 0.25,
      ],
      tickvals: Object.values(goesClasses).map((power) => 10 ** power),
      ticktext: Object.keys(goesClasses),
    });
    const x0 = dateText(time[chosen]);
    layout.shapes = [
      { ...shapes.window, x0, x1: dateText(ending(time[chosen])) },
      { ...shapes.issued, x0, x1: x0 },
    ];
    // The reader's own zoom lasts until this changes.
    layout.uirevision = id;
    return Flarebook.plot(target, traces, layout);
  }

  Object.assign(Flarebook.catalog, { plotRegion, HOUR });
})();

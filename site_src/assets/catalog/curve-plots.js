/* A source's two plots: the charts of site/charts/templates.py, with their numbers filled in. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const { ksSince } = Flarebook.catalog.curves;
  const pluck = (items, name) => items.map((item) => item[name]);

  function backgroundLine({ bins, shown }, clock) {
    const points = shown.flatMap((bin, i) =>
      bin.start - shown[i - 1]?.end > (bins[0].end - bins[0].start) / 2
        ? [{ time: bin.start, background: null }, bin]
        : [bin],
    );
    return { x: pluck(points, "time").map(clock), y: pluck(points, "background") };
  }

  /** The range of the vertical axis in a close-up. Plotly would use that of the whole curve. */
  function heightsWithin([start, end], traces) {
    const heights = traces
      .filter(({ yaxis }) => !yaxis)
      .flatMap(({ x, y, error_y }) =>
        y.flatMap((height, i) => {
          const error = error_y?.array[i] ?? 0;
          return x[i] >= start && x[i] <= end ? [height - error, height + error] : [];
        }),
      );
    const [low, high] = [Math.min(...heights), Math.max(...heights)];
    return [low - 0.05 * (high - low), high + 0.05 * (high - low)];
  }

  /**
   * Draws the light curve. In `source`, `shown` has the bins to draw, `fit` is `{label, rateAt}`,
   * `closeUp` is the excess to zoom in on, and `edits` has the reviewer's edits. `fit`, `blocks`
   * and `closeUp` are optional.
   */
  function plotCurve(target, { charts, rateTitles }, source) {
    const { id, cells, bins, shown, blocks, fit, flares, deciding, lines, closeUp } = source;
    // Plotly writes into what it is given.
    const { traces: styles, layout, ...chart } = structuredClone(charts.curve);
    const clock = ksSince(bins);
    const traces = [
      {
        ...styles.measured,
        ...(shown.length > chart.dense_points && !closeUp && { marker: chart.dense_marker }),
        x: pluck(shown, "time").map(clock),
        y: pluck(shown, "rate"),
        error_y: { ...styles.measured.error_y, array: pluck(shown, "error") },
      },
      ...Object.entries(lines).map(([name, line]) => ({ ...styles[name], ...line })),
    ];
    if (fit) {
      // The fit is drawn only at the bins that it was fitted to, since it is not constrained
      // between them.
      const times = pluck(bins, "time");
      const name = `${fit.label} fit`;
      traces.push({ ...styles.fit, name, x: times.map(clock), y: times.map(fit.rateAt) });
    }
    if (blocks) {
      traces.push({
        ...styles.blocks,
        x: blocks.flatMap(({ start, end }) => [clock(start), clock(end)]),
        y: blocks.flatMap(({ rate }) => [rate, rate]),
      });
    }
    if (shown.some(({ background }) => Number.isFinite(background))) {
      traces.push({ ...styles.background, ...backgroundLine(source, clock) });
      for (const [axis, options] of Object.entries(chart.background_layout)) {
        layout[axis] = { ...layout[axis], ...options };
      }
    }
    const clamped = (time) => clock(Math.max(bins[0].start, Math.min(time, bins.at(-1).end)));
    const band = (style, { t_start = -Infinity, t_end = Infinity }) => ({
      ...style,
      x0: clamped(t_start),
      x1: clamped(t_end),
    });
    layout.shapes = flares.map((flare) => {
      const text = closeUp || flare.is_apart ? String(flare.flare_number) : "";
      return { ...band(chart.flare_span, flare), label: { ...chart.flare_span.label, text } };
    });
    if (deciding) layout.shapes.push(band(chart.deciding_span, deciding));
    for (const { start, stop, action } of source.edits) {
      layout.shapes.push(band(chart.edit_spans[action], { t_start: start, t_end: stop }));
    }
    layout.yaxis.title = { text: rateTitles[cells.unit] };
    if (closeUp) {
      layout.xaxis.range = [closeUp.view_start, closeUp.view_end].map(clamped);
      layout.yaxis.range = heightsWithin(layout.xaxis.range, traces);
    }
    // Plotly keeps the user's zoom until this value changes.
    layout.uirevision = JSON.stringify([id, closeUp?.view_start]);
    return Flarebook.plot(target, traces, layout);
  }

  /** The cumulative distribution of the flux, drawn through the percentiles that are features. */
  function plotDistribution(target, { charts, percentiles }, features) {
    const { traces: styles, layout } = structuredClone(charts.distribution);
    const y = pluck(percentiles, "share");
    const own = percentiles.map(({ name, gaussian }) => (name ? features[name] : gaussian));
    const traces = [
      { ...styles.gaussian, x: pluck(percentiles, "gaussian"), y },
      { ...styles.curve, x: own, y },
    ];
    return Flarebook.plot(target, traces, layout);
  }

  Object.assign(Flarebook.catalog, { plotCurve, plotDistribution });
})();

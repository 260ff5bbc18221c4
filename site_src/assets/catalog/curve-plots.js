/* A source's two plots. Plotly reads markup in text, so no name from a catalog is given to it. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const { curves, COLOURS } = Flarebook.catalog;
  const CDF_POINTS = 80;
  const pluck = (items, name) => items.map((item) => item[name]);
  const line = (name, color, style) => ({
    name,
    mode: "lines",
    line: { color, width: 2, ...style },
  });
  const rateTitle = (bins) => (bins[0].isPlain ? "Rate (count/s)" : "Rate or flux, as given");

  /** `shown` are the bins as joined; `fit` is `{label, rateAt}`; `blocks` may be absent. */
  function plotCurve(target, { bins, shown, blocks, fit, flares }) {
    const clock = (time) => (time - bins[0].time) / 1000;
    const x = pluck(shown, "time").map(clock);
    const isDense = shown.length > 150;
    const traces = [
      {
        name: "Measured",
        mode: "markers",
        x,
        y: pluck(shown, "rate"),
        marker: { color: COLOURS.blue, size: isDense ? 3.5 : 5 },
        error_y: {
          array: pluck(shown, "error"),
          color: `${COLOURS.blue}b0`,
          thickness: 1,
          width: 0,
        },
        hovertemplate: "%{x:.2f} ks: %{y:.3g} ± %{error_y.array:.2g}<extra></extra>",
      },
    ];
    // Models are drawn at the bins, since a peak between two of them is not constrained.
    const model = (style, times, rateAt) =>
      traces.push({ ...style, x: times.map(clock), y: times.map(rateAt), hoverinfo: "skip" });
    const times = pluck(bins, "time");
    flares.forEach(({ t_start, t_end, t_peak, baseline, amplitude, decay, rise }, i) => {
      const margin = bins[0].end - bins[0].start;
      const style = line("Single flares", `${COLOURS.green}a0`, { width: 5 });
      model(
        { ...style, legendgroup: "flares", showlegend: i === 0 },
        times.filter((time) => time > t_start - margin && time < t_end + margin),
        (time) => curves.MODELS.flare(time, baseline, amplitude, t_peak, decay, rise),
      );
    });
    if (fit) model(line(`${fit.label} fit`, COLOURS.orange), times, fit.rateAt);
    if (blocks) {
      traces.push({
        ...line("Bayesian blocks", COLOURS.purple, { width: 2.5 }),
        x: blocks.flatMap(({ start, end }) => [clock(start), clock(end)]),
        y: blocks.flatMap(({ rate }) => [rate, rate]),
        hoverinfo: "skip",
      });
    }
    const within = (time) => clock(Math.max(bins[0].start, Math.min(time, bins.at(-1).end)));
    const layout = {
      showlegend: true,
      xaxis: { title: { text: "Time since the first bin (ks)" }, zeroline: false },
      yaxis: { title: { text: rateTitle(bins) }, exponentformat: "power" },
      shapes: flares.map(({ t_start, t_end, flare_number }) => ({
        x0: within(t_start),
        x1: within(t_end),
        yref: "paper",
        y0: 0,
        y1: 1,
        layer: "below",
        fillcolor: `${COLOURS.green}22`,
        line: { width: 0 },
        label: { text: String(flare_number), textposition: "top right" },
      })),
    };
    if (shown.some(({ background }) => Number.isFinite(background))) {
      const style = line("Background", COLOURS.grey, { shape: "hvh", width: 1.5 });
      traces.push({ ...style, x, y: pluck(shown, "background"), yaxis: "y2" });
      layout.xaxis.anchor = "y2";
      layout.yaxis.domain = [0.28, 1];
      layout.yaxis2 = { domain: [0, 0.22], title: { text: "Bkg" }, rangemode: "tozero", nticks: 3 };
    }
    return Flarebook.plot(target, traces, layout);
  }

  function plotDistribution(target, bins) {
    const [low, high] = [0.01, 0.99].map((share) => curves.smoothedQuantile(bins, share));
    const grid = Array.from({ length: CDF_POINTS + 1 }, (_, i) => -0.1 + (1.2 * i) / CDF_POINTS);
    const rising = bins.toSorted((a, b) => a.rate - b.rate);
    let exposure = 0;
    const below = rising.map((bin) => (exposure += bin.exposure));
    const traces = [
      {
        ...line("Bins", COLOURS.grey, { shape: "hv", width: 1.5 }),
        x: [rising[0], ...rising].map(({ rate }) => (rate - low) / (high - low)),
        y: [0, ...below].map((seconds) => seconds / exposure),
      },
      {
        ...line("Smoothed", COLOURS.blue),
        x: grid,
        y: grid.map((flux) => curves.smoothedShare(bins, low + flux * (high - low))),
      },
    ];
    return Flarebook.plot(target, traces, {
      xaxis: { title: { text: "Flux: 0 at 1%, 1 at 99%" }, range: [-0.1, 1.1], hoverformat: ".2f" },
      yaxis: { title: { text: "Share of time below" }, range: [-0.02, 1.02], hoverformat: ".2f" },
    });
  }

  Object.assign(Flarebook.catalog, { plotCurve, plotDistribution });
})();

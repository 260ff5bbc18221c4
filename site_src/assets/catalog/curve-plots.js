/* A source's two plots. Plotly reads markup in text, so no name from a catalog is given to it. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const { curves, COLOURS } = Flarebook.catalog;
  const pluck = (items, name) => items.map((item) => item[name]);
  const line = (name, color, style) => ({
    name,
    mode: "lines",
    line: { color, width: 2, ...style },
  });

  function rateTitle(bins, { flux_factor }) {
    if (flux_factor === 1) return "Flux (erg/s/cm²)";
    return Number.isNaN(bins[0].counts) ? "Rate or flux, as given" : "Rate (count/s)";
  }

  /** `shown` are the bins as joined; `fit` is `{label, rateAt}`; `blocks` may be absent. */
  function plotCurve(target, { bins, shown, blocks, fit, flares, cells }) {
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
      // Margins that already hold the axes spare Plotly a second pass.
      margin: { l: 64, r: 10, t: 40, b: 52 },
      xaxis: { title: { text: "Time since the first bin (ks)" }, zeroline: false },
      yaxis: { title: { text: rateTitle(bins, cells) }, exponentformat: "power" },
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
      const broken = shown.flatMap((bin, i) =>
        bin.start - shown[i - 1]?.end > (bins[0].end - bins[0].start) / 2
          ? [{ time: bin.start, background: null }, bin]
          : [bin],
      );
      traces.push({
        ...style,
        x: pluck(broken, "time").map(clock),
        y: pluck(broken, "background"),
        yaxis: "y2",
      });
      layout.xaxis.anchor = "y2";
      layout.yaxis.domain = [0.28, 1];
      layout.yaxis2 = {
        domain: [0, 0.22],
        title: { text: "Bkg" },
        rangemode: "tozero",
        exponentformat: "power",
        nticks: 3,
      };
    }
    return Flarebook.plot(target, traces, layout);
  }

  /** Drawn through the features themselves, so that it is the distribution that the model saw. */
  function plotDistribution(target, percentiles, features) {
    const y = [0.01, ...pluck(percentiles, "share"), 0.99];
    const traces = [
      {
        ...line("A Gaussian", COLOURS.grey, { shape: "spline", dash: "dot", width: 1.5 }),
        x: [0, ...pluck(percentiles, "gaussian"), 1],
        y,
        hoverinfo: "skip",
      },
      {
        ...line("This curve", COLOURS.blue, { shape: "spline" }),
        mode: "lines+markers",
        x: [0, ...percentiles.map(({ name }) => features[name]), 1],
        y,
      },
    ];
    return Flarebook.plot(target, traces, {
      xaxis: { title: { text: "Flux: 0 at 1%, 1 at 99%" }, hoverformat: ".2f" },
      yaxis: { title: { text: "Share of time below" }, range: [-0.02, 1.02], hoverformat: ".2f" },
    });
  }

  Object.assign(Flarebook.catalog, { plotCurve, plotDistribution });
})();

/* Loads Plotly on first use, and draws every plot in the colours of the current theme. */
(() => {
  "use strict";

  const root = new URL("../../", document.currentScript.src).href;
  const loading = new Map();
  const drawn = new Map();
  let options;

  /** Script tags, unlike fetch, also work from file://. */
  function loadScript(path) {
    if (!loading.has(path)) {
      const promise = new Promise((resolve, reject) => {
        const script = document.createElement("script");
        script.src = root + path;
        script.onload = () => resolve();
        script.onerror = () => {
          loading.delete(path);
          reject(new Error(`Could not load ${path}`));
        };
        document.head.append(script);
      });
      loading.set(path, promise);
    }
    return loading.get(path);
  }

  const loadPlotly = () => loadScript("assets/vendor/plotly.min.js");

  function pageTheme() {
    const style = getComputedStyle(document.body);
    const colour = (name) => style.getPropertyValue(`--fb-${name}`).trim();
    const [ink, grid, paper] = ["ink", "grid", "paper"].map(colour);
    return { ink, grid, paper, font: style.fontFamily };
  }

  /** The ticks of a logarithmic axis. Those between powers of ten get labels if there is room. */
  function logTicks(name, traces) {
    const [letter, id] = [name[0], name.replace("axis", "")];
    const values = traces
      .filter((trace) => (trace[`${letter}axis`] ?? letter) === id)
      .flatMap((trace) => [...(trace[letter] ?? [])].filter((value) => value > 0));
    const least = values.reduce((a, b) => Math.min(a, b), Infinity);
    const most = values.reduce((a, b) => Math.max(a, b), 0);
    const span = most / least;
    return {
      exponentformat: least >= 1e-4 && most <= 1e6 ? "none" : "power",
      minorloglabels: span <= 200 ? "complete" : "none",
      // Ticks stand only at 1, 2 and 5. Plotly would label every digit, and the labels overlap.
      ...(span >= 8 && span <= 200 && { dtick: "D2" }),
    };
  }

  /** A theme as a Plotly template, which any layout may override. */
  function plotTemplate({ ink, grid, paper, font, frame }, traces, layout) {
    // Powers of ten and whole numbers, where Plotly would write "50f" and "2, 5, 10k".
    const ticks = { exponentformat: "power", minexponent: 4 };
    const axis = {
      ...ticks,
      gridcolor: grid,
      zerolinecolor: grid,
      linecolor: grid,
      automargin: true,
      title: { standoff: 8, font: { size: 13 } },
      ...frame,
    };
    const logAxes = Object.keys(layout)
      .filter((name) => /^[xy]axis/.test(name) && layout[name].type === "log")
      .map((name) => [name, { ...axis, ...logTicks(name, traces) }]);
    return {
      data: { heatmap: [{ colorbar: ticks }], scatter: [{ marker: { colorbar: ticks } }] },
      layout: {
        font: { family: font, size: 12, color: ink },
        paper_bgcolor: "rgba(0,0,0,0)",
        plot_bgcolor: "rgba(0,0,0,0)",
        margin: { l: 10, r: 10, t: 28, b: 10 },
        xaxis: axis,
        yaxis: axis,
        ...Object.fromEntries(logAxes),
        hovermode: "closest",
        // On a touch screen a swipe must scroll the page, not zoom the plot.
        dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
        hoverlabel: { bgcolor: paper, font: { color: ink }, namelength: -1 },
        // The legend is always shown whole, because it cannot scroll in a saved figure.
        legend: {
          orientation: "h",
          x: 0,
          y: 1.02,
          yanchor: "bottom",
          maxheight: 0.8,
          tracegroupgap: 0,
          font: { size: 11 },
        },
        modebar: { bgcolor: paper, color: ink, activecolor: ink, orientation: "v" },
      },
    };
  }

  /** The height that a long legend needs beyond the few lines that any chart allows for. */
  function legendRoom(traces, width) {
    const [linePixels, letterPixels, swatchPixels, axisPixels, linesAllowed] = [19, 5.5, 50, 70, 3];
    const names = traces.filter((trace) => trace.name && trace.showlegend !== false);
    const longest = Math.max(0, ...names.map(({ name }) => name.length));
    const entryPixels = longest * letterPixels + swatchPixels;
    const across = Math.max(1, Math.floor((width - axisPixels) / entryPixels));
    return Math.max(0, Math.ceil(names.length / across) - linesAllowed) * linePixels;
  }

  function saveAsShown(element) {
    const name = element.dataset.name ?? element.dataset.figure ?? "figure";
    const height = Number(element.dataset.height ?? element.offsetHeight);
    window.Flarebook.saveFigure(element.data, element.layout, name, { height });
  }

  function plotOptions() {
    const save = { name: "Save SVG", icon: window.Plotly.Icons.camera, click: saveAsShown };
    // The buttons are listed here, because one of Plotly's default buttons uploads the figure.
    const modeBarButtons = [["zoom2d", "pan2d", "resetScale2d", save]];
    options ??= { responsive: true, displaylogo: false, modeBarButtons };
    return options;
  }

  async function plot(element, traces, layout = {}) {
    await loadPlotly();
    drawn.set(element, { traces, layout });
    const themed = { ...layout, template: plotTemplate(pageTheme(), traces, layout) };
    return window.Plotly.react(element, traces, themed, plotOptions());
  }

  function redrawAll() {
    for (const [element, { traces, layout }] of drawn) {
      if (element.isConnected) plot(element, traces, layout);
      else drawn.delete(element);
    }
  }

  document.addEventListener("DOMContentLoaded", () => {
    new MutationObserver(redrawAll).observe(document.body, {
      attributeFilter: ["data-md-color-scheme"],
    });
  });

  window.Flarebook = { root, loadScript, loadPlotly, plot, plotTemplate, legendRoom };
})();

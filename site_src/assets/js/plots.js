/* Loads Plotly on first use, and draws every plot in the colours of the current theme. */
(() => {
  "use strict";

  const root = new URL("../../", document.currentScript.src).href;
  const loading = new Map();
  const drawn = new Map();
  const PLOT_OPTIONS = {
    responsive: true,
    displaylogo: false,
    // A list of our own, because Plotly's default holds a button that uploads the figure.
    modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
  };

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

  /** The theme as a Plotly template, which any layout may override. */
  function template() {
    const style = getComputedStyle(document.body);
    const colour = (name) => style.getPropertyValue(name).trim();
    const [ink, grid, paper] = ["--fb-ink", "--fb-grid", "--fb-paper"].map(colour);
    const axis = {
      gridcolor: grid,
      zerolinecolor: grid,
      linecolor: grid,
      automargin: true,
      title: { standoff: 8, font: { size: 13 } },
    };
    return {
      layout: {
        font: { family: style.fontFamily, size: 12, color: ink },
        paper_bgcolor: "rgba(0,0,0,0)",
        plot_bgcolor: "rgba(0,0,0,0)",
        margin: { l: 10, r: 10, t: 28, b: 10 },
        xaxis: axis,
        yaxis: axis,
        hovermode: "closest",
        // On a touch screen a swipe must scroll the page, not zoom the plot.
        dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
        hoverlabel: { bgcolor: paper, font: { color: ink }, namelength: -1 },
        legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", font: { size: 11 } },
        modebar: { bgcolor: paper, color: ink, activecolor: ink, orientation: "v" },
      },
    };
  }

  async function plot(element, traces, layout = {}) {
    await loadPlotly();
    drawn.set(element, { traces, layout });
    return window.Plotly.react(element, traces, { ...layout, template: template() }, PLOT_OPTIONS);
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

  window.Flarebook = { root, loadScript, loadPlotly, plot };
})();

/* The report's figures: drawn as they come into view, all with the same methods showing. */
(() => {
  "use strict";

  const { Flarebook } = window;
  Flarebook.figures = {};
  const drawn = new Set();

  /** The methods that the figure's legend can hide. A trace names its method in `meta`. */
  const listed = (traces) =>
    traces.filter((trace) => typeof trace.meta === "string" && trace.showlegend !== false);

  function showChosenMethods(traces) {
    const names = listed(traces).map((trace) => trace.meta);
    const { only, hidden = [] } = Flarebook.choices.get("methods") ?? {};
    const shown = names.includes(only) ? [only] : names.filter((name) => !hidden.includes(name));
    for (const trace of traces.filter(({ meta }) => names.includes(meta))) {
      trace.visible = shown.includes(trace.meta) || !shown.length || "legendonly";
    }
  }

  function rememberMethods(element) {
    const names = (wanted) => listed(element.data).flatMap((t) => (wanted(t) ? t.meta : []));
    const hidden = names((trace) => trace.visible === "legendonly");
    const shown = names((trace) => trace.visible !== "legendonly");
    if (!hidden.length && !shown.length) return;
    const isAlone = shown.length === 1 && hidden.length > 1;
    Flarebook.choices.set("methods", isAlone ? { only: shown[0] } : { hidden });
    for (const figure of drawn) {
      if (listed(figure.data).length) draw(figure);
    }
  }

  async function load(element) {
    await Flarebook.loadScript(`figures/${element.dataset.figure}.js`);
    const figure = Flarebook.figures[element.dataset.figure];
    showChosenMethods(figure.data);
    return figure;
  }

  async function draw(element, isResized = !drawn.has(element)) {
    const { data, layout } = await load(element);
    const room = Flarebook.legendRoom(data, element.offsetWidth);
    if (isResized) element.style.height = `${Number(element.dataset.height) + room}px`;
    await Flarebook.plot(element, data, layout);
  }

  function openSource(element, { customdata }) {
    if (customdata === undefined) return;
    location.href = `${Flarebook.root}${element.dataset.opens}#id=${encodeURIComponent(customdata)}`;
  }

  async function drawFirst(element) {
    try {
      await draw(element);
    } catch (error) {
      element.textContent = `This figure could not be drawn. ${error.message}.`;
      return;
    }
    drawn.add(element);
    element.on("plotly_restyle", () => rememberMethods(element));
    if (element.dataset.opens) {
      element.on("plotly_click", ({ points: [point] }) => openSource(element, point));
    }
  }

  async function save(element) {
    const { data, layout } = drawn.has(element) ? element : await load(element);
    const height = Number(element.dataset.height);
    const name = element.dataset.name ?? element.dataset.figure;
    await Flarebook.saveFigure(data, layout, name, { height });
  }

  /** Draws a figure again, after a script has changed its entry in `Flarebook.figures`. */
  Flarebook.redrawFigure = (element) => drawn.has(element) && draw(element, true);

  const observer = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        observer.unobserve(target);
        drawFirst(target);
      }
    },
    { rootMargin: "300px" },
  );

  for (const element of document.querySelectorAll("[data-figure]")) {
    observer.observe(element);
    const button = element.closest("figure")?.querySelector(".fb-save-figure");
    if (!button) continue;
    button.hidden = false;
    button.addEventListener("click", () => save(element));
  }
})();

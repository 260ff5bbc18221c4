/* Connects the buttons that save a part of the page: a table as CSV or LaTeX, a figure as SVG. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const { part } = Flarebook.catalog;

  /** A cell of a catalog's table, to save. */
  function savedCell({ kind }, cell) {
    if (Number.isNaN(cell)) return cell;
    if (kind === "date") return new Date(cell).toISOString().slice(0, 19);
    return kind === "truth" ? cell === 1 : cell;
  }

  /** A plot as the reader sees it, zoom and all. */
  const figureOf = ({ data, layout, offsetHeight }) => ({
    traces: data,
    layout,
    height: offsetHeight,
  });

  /**
   * `content(format, report)` gives a `name` and either `columns` and `rows`, or `traces`, `layout`
   * and `height`. If it is slow, it may `report` the share that is done.
   */
  function offerToSave(group, content, complain) {
    async function save(button) {
      const { format } = button.dataset;
      const words = button.textContent;
      button.disabled = true;
      try {
        const report = (share) => (button.textContent = `${Math.round(100 * share)}%`);
        const { name, traces, layout, height, ...table } = await content(format, report);
        if (format === "svg") await Flarebook.saveFigure(traces, layout, name, { height });
        else await Flarebook.saveTable(name, { caption: name, ...table }, format);
      } catch (error) {
        complain(error);
      }
      button.textContent = words;
      button.disabled = false;
    }
    for (const button of part(`save-${group}`).querySelectorAll("button")) {
      button.addEventListener("click", () => save(button));
    }
  }

  Object.assign(Flarebook.catalog, { savedCell, figureOf, offerToSave });
})();

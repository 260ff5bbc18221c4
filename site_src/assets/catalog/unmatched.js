/* Every line of a pasted list that matched nothing, to read and to save. */
(() => {
  "use strict";

  const { catalog } = window.Flarebook;
  const { part, fill, counted, smallTable } = catalog;
  const CAUSES = {
    garbled: "Its position could not be read",
    unplaced: "It gives no position",
    absent: "Not in this archive",
  };

  /** Returns the function that shows a selection's unmatched lines. */
  function connectUnmatched(viewer) {
    let rows = [];
    viewer.offerToSave("unmatched", () => ({
      name: "unmatched-lines",
      columns: [{ name: "line" }, { name: "cause" }],
      rows,
    }));
    return (selection) => {
      rows = (selection?.unmatched ?? []).map(({ line, cause }) => [line, CAUSES[cause]]);
      part("unmatched").hidden = !rows.length;
      part("unmatched-count").textContent = `${counted(rows.length, "line")} without a match`;
      fill(part("unmatched-lines"), smallTable("Unmatched lines", ["Your line", "Why"], rows));
    };
  }

  catalog.connectUnmatched = connectUnmatched;
})();

/* Marks of flare or not, kept in this browser, and saved as the file that `stellar.labels` reads. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const { part, counted, csvLine, saveCsv } = Flarebook.catalog;

  /** Returns the function that shows the marks. */
  function connectReview(viewer) {
    const { simulated } = viewer.store.manifest;
    // A key for each mark, so that two tabs never overwrite each other's work.
    const prefix = `flarebook-label:${simulated ? "simulated:" : ""}${Flarebook.root}#`;

    function marks() {
      const stored = Object.entries(localStorage).filter(([key]) => key.startsWith(prefix));
      return new Map(stored.map(([key, flare]) => [key.slice(prefix.length), Number(flare)]));
    }

    function show() {
      let all;
      try {
        all = marks();
      } catch {
        part("marks").textContent =
          "This browser lets the page store nothing, so marks cannot be kept.";
        return;
      }
      const flare = all.get(viewer.record?.id);
      part("mark-flare").ariaPressed = flare === 1;
      part("mark-none").ariaPressed = flare === 0;
      part("unmark").disabled = flare === undefined;
      part("save-marks").disabled = part("clear-marks").disabled = all.size === 0;
      part("marks").textContent = `${counted(all.size, "curve")} marked`;
      for (const { dataset } of part("results").querySelectorAll("tbody tr")) {
        dataset.mark = ["no flare", "flare"][all.get(dataset.id)] ?? "";
      }
    }

    function mark(flare) {
      if (!viewer.record) return undefined;
      if (flare === null) localStorage.removeItem(prefix + viewer.record.id);
      else localStorage.setItem(prefix + viewer.record.id, flare);
      show();
      return flare === null ? undefined : viewer.step(1);
    }

    for (const [name, key, flare] of [
      ["mark-flare", "f", 1],
      ["mark-none", "x", 0],
      ["unmark", "u", null],
    ]) {
      viewer.keys[key] = () => mark(flare);
      part(name).addEventListener("click", () => viewer.act(viewer.keys[key]));
    }
    part("save-marks").addEventListener("click", () => {
      const rows = [...marks()].sort(([a], [b]) => (a < b ? -1 : 1));
      saveCsv("labels", [["curve_id", "flare"], ...rows].map(csvLine), simulated);
    });
    part("clear-marks").addEventListener("click", () => {
      const ids = [...marks().keys()];
      if (!confirm(`Remove the marks of ${counted(ids.length, "curve")} from this browser?`))
        return;
      for (const id of ids) localStorage.removeItem(prefix + id);
      show();
    });
    addEventListener("storage", show);
    return show;
  }

  Flarebook.catalog.connectReview = connectReview;
})();

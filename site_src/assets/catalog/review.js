/* Marks of flare or not, kept in this browser, and saved as the file that `stellar.labels` reads. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const { part, counted, csvLine, saveCsv, rowOfId } = Flarebook.catalog;
  const PREFIX = "flarebook-mark:";

  /**
   * A mark belongs to a curve and not to a site, since many archives are served at one address and
   * may share their ids. The mean rate tells such curves apart, and no rebinning changes it.
   * Each mark has its own key, so that two tabs never overwrite each other's work.
   */
  const keyOf = ({ id, cells }) => PREFIX + JSON.stringify([id, cells.mean_rate?.toPrecision(5)]);

  /** Every mark in this browser; `stamp` names the build in which it was made. */
  const storedMarks = () =>
    Object.entries(localStorage)
      .filter(([key]) => key.startsWith(PREFIX))
      .map(([key, value]) => ({ key, ...JSON.parse(value) }));

  /** Returns the function that shows the marks. */
  function connectReview(viewer) {
    const { store } = viewer;
    const { simulated, stamp } = store.manifest;
    /** From an id to the key of this catalog's curve of that name, if it has one. */
    const keysHere = new Map();
    let turn = 0;

    async function keyHere(id) {
      if (!keysHere.has(id)) {
        const row = await rowOfId(store, id);
        keysHere.set(id, row === undefined ? undefined : keyOf(await store.record(row)));
      }
      return keysHere.get(id);
    }

    async function ownMarks() {
      const stored = storedMarks();
      const isOwn = await Promise.all(
        stored.map(async (it) => it.stamp === stamp || it.key === (await keyHere(it.id))),
      );
      return stored.filter((_, i) => isOwn[i]);
    }

    async function show() {
      const current = ++turn;
      let count;
      try {
        count = storedMarks().length;
      } catch {
        part("marks").textContent =
          "This browser lets the page store nothing, so marks cannot be kept.";
        return;
      }
      const own = new Map((await ownMarks()).map(({ id, flare }) => [id, flare]));
      if (current !== turn) return;
      const flare = own.get(viewer.record?.id);
      part("mark-flare").ariaPressed = flare === 1;
      part("mark-none").ariaPressed = flare === 0;
      part("unmark").disabled = flare === undefined;
      part("save-marks").disabled = part("clear-marks").disabled = own.size === 0;
      const others = count > own.size ? `, and ${count - own.size} not in this catalog` : "";
      part("marks").textContent = `${counted(own.size, "curve")} marked${others}`;
      for (const { dataset } of part("results").querySelectorAll("tbody tr")) {
        dataset.mark = ["no flare", "flare"][own.get(dataset.id)] ?? "";
      }
    }

    async function mark(flare) {
      const { record } = viewer;
      if (!record) return;
      if (flare === null) localStorage.removeItem(keyOf(record));
      else localStorage.setItem(keyOf(record), JSON.stringify({ id: record.id, flare, stamp }));
      await show();
      if (flare !== null) await viewer.step(1);
    }

    async function save() {
      const rows = (await ownMarks()).map(({ id, flare }) => [id, flare]);
      rows.sort(([a], [b]) => (a < b ? -1 : 1));
      saveCsv("labels", [["curve_id", "flare"], ...rows].map(csvLine), simulated);
    }

    async function clear() {
      const own = await ownMarks();
      if (!confirm(`Remove the marks of ${counted(own.length, "curve")} from this browser?`))
        return;
      for (const { key } of own) localStorage.removeItem(key);
      await show();
    }

    for (const [name, key, flare] of [
      ["mark-flare", "f", 1],
      ["mark-none", "x", 0],
      ["unmark", "u", null],
    ]) {
      viewer.keys[key] = () => mark(flare);
      part(name).addEventListener("click", () => viewer.act(viewer.keys[key]));
    }
    part("save-marks").addEventListener("click", () => viewer.act(save));
    part("clear-marks").addEventListener("click", () => viewer.act(clear));
    addEventListener("storage", () => viewer.act(show));
    return show;
  }

  Flarebook.catalog.connectReview = connectReview;
})();

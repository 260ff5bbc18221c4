/* Marks of flare or not, kept in this browser, and saved as the file that `stellar.labels` reads. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const { part, counted, rowOfId, address } = Flarebook.catalog;
  const PREFIX = "flarebook-mark:";
  const REVIEWER = "flarebook-reviewer";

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

  /** Why the curve came before the reviewer. Training needs that, and a rebuild changes it. */
  const offerOf = ({ offered, offer_chance, probability }, { unoffered }) =>
    offered ? { offered, offer_chance, probability } : { offered: unoffered, probability };

  /** Returns the function that shows the marks. */
  function connectReview(viewer) {
    const { store } = viewer;
    const { stamp, review } = store.manifest;
    /** From an id to the key of this catalog's curve of that name, if it has one. */
    const keysHere = new Map();
    /** The curve that ended the list. It stays open, and a key too many must not mark it anew. */
    let finishedAt;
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
      if (viewer.record?.id !== finishedAt) finishedAt = undefined;
      part("finished").hidden = !finishedAt;
      let count;
      try {
        count = storedMarks().length;
        part("reviewer").value ||= localStorage.getItem(REVIEWER) ?? "";
      } catch {
        part("labels").hidden = !viewer.record;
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
      part("labels").hidden = count === 0;
      part("save-labels").disabled = part("clear-marks").disabled = own.size === 0;
      const others = count > own.size ? `, and ${count - own.size} not in this catalog` : "";
      part("marks").textContent = `${counted(own.size, "curve")} marked${others}`;
      for (const { dataset } of part("results").querySelectorAll("tbody tr")) {
        dataset.mark = ["no flare", "flare"][own.get(dataset.id)] ?? "";
      }
    }

    /** Marks the open curve and goes on: from a side trip back to the list, else down it. */
    async function mark(flare) {
      const { record } = viewer;
      if (!record) return;
      const { id, cells } = record;
      const stored = { id, flare, stamp, ...offerOf(cells, review) };
      localStorage.setItem(keyOf(record), JSON.stringify(stored));
      const { from } = address.read();
      if (from) return viewer.go(address.opening(from));
      const isListed = viewer.selection?.rows?.includes(record.row) ?? true;
      if (isListed && !(await viewer.step(1))) finishedAt = id;
      await show();
    }

    function unmark() {
      if (viewer.record) localStorage.removeItem(keyOf(viewer.record));
      finishedAt = undefined;
      return show();
    }

    async function labels() {
      const reviewer = part("reviewer").value.trim();
      const marks = (await ownMarks()).sort((a, b) => (a.id < b.id ? -1 : 1));
      const rows = marks
        .map((it) => ({ ...it, curve_id: it.id, reviewer }))
        .map((it) => review.columns.map((name) => it[name] ?? ""));
      const columns = review.columns.map((name) => ({ name }));
      return { name: reviewer ? `labels-${reviewer}` : "labels", columns, rows };
    }

    async function clear() {
      const own = await ownMarks();
      if (!confirm(`Remove the marks of ${counted(own.length, "curve")} from this browser?`))
        return;
      for (const { key } of own) localStorage.removeItem(key);
      finishedAt = undefined;
      await show();
    }

    Object.assign(viewer.keys, {
      f: () => finishedAt || mark(1),
      x: () => finishedAt || mark(0),
      u: unmark,
    });
    for (const [name, action] of Object.entries({
      "mark-flare": () => mark(1),
      "mark-none": () => mark(0),
      unmark,
      "clear-marks": clear,
    })) {
      part(name).addEventListener("click", () => viewer.act(action));
    }
    part("reviewer").addEventListener("input", ({ target }) =>
      viewer.act(() => localStorage.setItem(REVIEWER, target.value)),
    );
    viewer.offerToSave("labels", labels);
    addEventListener("storage", () => viewer.act(show));
    return show;
  }

  Flarebook.catalog.connectReview = connectReview;
})();

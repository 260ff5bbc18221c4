/* Marks of flare or not, kept in this browser, and saved as the file that `stellar.labels` reads. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const { part, counted, notesOf, address } = Flarebook.catalog;
  const PREFIX = "flarebook-mark:";
  const REVIEWER = "flarebook-reviewer";

  /**
   * Why the curve was offered for review. It is stored with the mark, as a rebuild may change it.
   */
  const offerOf = ({ offered, offer_chance, probability }, { unoffered }) =>
    offered ? { offered, offer_chance, probability } : { offered: unoffered, probability };

  /** Returns the function that shows the marks. */
  function connectReview(viewer) {
    const { store } = viewer;
    const { review } = store.manifest;
    const notes = notesOf(store, PREFIX);
    /**
     * The last curve of the list, once it is marked. It stays open, and F and X then do nothing.
     */
    let finishedAt;
    let turn = 0;

    async function show() {
      const current = ++turn;
      if (viewer.record?.id !== finishedAt) finishedAt = undefined;
      part("finished").hidden = !finishedAt;
      let count;
      try {
        count = notes.all().length;
        part("reviewer").value ||= localStorage.getItem(REVIEWER) ?? "";
      } catch {
        part("labels").hidden = !viewer.record;
        part("marks").textContent =
          "This browser lets the page store nothing, so marks cannot be kept.";
        return;
      }
      const own = new Map((await notes.own()).map(({ id, flare }) => [id, flare]));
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

    /**
     * Marks the open curve and opens the next. From another observation, it returns to the list's
     * curve.
     */
    async function mark(flare) {
      const { record } = viewer;
      if (!record) return;
      const { id, cells } = record;
      notes.set(record, { flare, ...offerOf(cells, review) });
      const { from } = address.read();
      if (from) return viewer.go(address.opening(from));
      const isListed = viewer.selection?.rows?.includes(record.row) ?? true;
      if (isListed && !(await viewer.step(1))) finishedAt = id;
      await show();
    }

    function unmark() {
      if (viewer.record) notes.remove(viewer.record);
      finishedAt = undefined;
      return show();
    }

    async function labels() {
      const reviewer = part("reviewer").value.trim();
      const marks = (await notes.own()).sort((a, b) => (a.id < b.id ? -1 : 1));
      const rows = marks
        .map((it) => ({ ...it, curve_id: it.id, reviewer }))
        .map((it) => review.columns.map((name) => it[name] ?? ""));
      const columns = review.columns.map((name) => ({ name }));
      return { name: reviewer ? `labels-${reviewer}` : "labels", columns, rows };
    }

    async function clear() {
      const own = await notes.own();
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

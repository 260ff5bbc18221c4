/* Flares that a reviewer draws or rejects, saved as the table that `stellar.edits` reads. */
(() => {
  "use strict";

  const { catalog } = window.Flarebook;
  const { part, element, fill, counted, curves } = catalog;
  const PREFIX = "flarebook-edits:";
  /** A press that moves fewer pixels than this is a tap, not a drag. */
  const TAP_PIXELS = 5;
  const VERBS = { add: "Add", reject: "Reject", ignore: "Ignore" };
  const UNCHANGED = { made: [], undone: [] };

  // An edit is {start, stop, action}, in seconds of the curve's own time.
  const isSame = (a, b) => a.action === b.action && a.start === b.start && a.stop === b.stop;
  const isAmong = (edits, edit) => edits.some((it) => isSame(it, edit));
  const contains = ({ start, stop }, time) => start <= time && time <= stop;
  const overlap = (a, b) => a.start < b.stop && b.start < a.stop;
  const areOverlappingAdds = (a, b) => a.action === "add" && b.action === "add" && overlap(a, b);

  /**
   * A curve's edits: those of the build, plus those `made` and minus those `undone` in this
   * browser.
   */
  function merged(built, { made, undone }) {
    const isReplaced = (edit) =>
      made.some((it) => isSame(it, edit) || areOverlappingAdds(it, edit));
    const kept = built.filter((edit) => !isAmong(undone, edit) && !isReplaced(edit));
    return [...kept, ...made].sort((a, b) => a.start - b.start);
  }

  /** Calls `done` with the two ends of each drag across the plot, in its axis's unit. */
  function followDrags(plot, isOn, done) {
    const band = element("div", { class: "fb-drawn" });
    let from;
    const area = () => plot.querySelector(".nsewdrag").getBoundingClientRect();
    const within = ({ clientX }) => Math.min(Math.max(clientX, area().left), area().right);

    function onAxis(pixel) {
      const [{ left, width }, [low, high]] = [area(), plot.layout.xaxis.range];
      return low + ((pixel - left) / width) * (high - low);
    }

    function end() {
      band.remove();
      from = undefined;
    }

    plot.addEventListener("pointerdown", (event) => {
      if (!isOn() || event.button !== 0) return;
      from = within(event);
      plot.setPointerCapture(event.pointerId);
    });
    plot.addEventListener("pointermove", (event) => {
      if (from === undefined) return;
      const to = within(event);
      band.style.left = `${Math.min(from, to) - plot.getBoundingClientRect().left}px`;
      band.style.width = `${Math.abs(to - from)}px`;
      plot.append(band);
    });
    plot.addEventListener("pointerup", (event) => {
      if (from === undefined) return;
      const to = Math.abs(within(event) - from) < TAP_PIXELS ? from : within(event);
      done(onAxis(Math.min(from, to)), onAxis(Math.max(from, to)));
      end();
    });
    plot.addEventListener("pointercancel", end);
  }

  /** Returns `showCount()`, and `show(source, flare)`, which gives the source's edits to draw. */
  function connectEdits(viewer) {
    const { columns, rows } = viewer.store.manifest.edits;
    const notes = catalog.notesOf(viewer.store, PREFIX);
    const built = Map.groupBy(rows, ({ curve_id }) => curve_id);
    const [plot, toggle, rejecter] = ["curve", "edit", "reject"].map(part);
    const isOn = () => toggle.ariaPressed === "true";
    let source;
    let shownFlare;

    /** A browser may refuse all storage. review.js tells the user if it does. */
    function changesOf(record) {
      try {
        return notes.get(record) ?? UNCHANGED;
      } catch {
        return UNCHANGED;
      }
    }

    const editsOf = (record) => merged(built.get(record.id) ?? [], changesOf(record));

    function change({ make = [], undo = [] }) {
      const { made, undone } = changesOf(source);
      const others = made.filter(
        (it) => !isAmong(undo, it) && !make.some((edit) => areOverlappingAdds(it, edit)),
      );
      notes.set(source, { made: [...others, ...make], undone: [...undone, ...undo] });
      return viewer.render();
    }

    /** Rejects the flare at this time. If an edit already covers that time, the edit is undone. */
    function reject(time) {
      const undo = editsOf(source).filter((it) => it.action !== "ignore" && contains(it, time));
      const added = undo.filter(({ action }) => action === "add");
      if (undo.length) return change({ undo: added.length ? added : undo });
      const flare = source.flares.find((it) => it.t_start <= time && time <= it.t_end);
      if (!flare) return;
      const action = flare.origin === "added" ? "add" : "reject";
      return change({ make: [{ start: flare.t_start, stop: flare.t_end, action }] });
    }

    function add(from, to) {
      const { bins } = source.series[0];
      const ends = [Math.max(from, bins[0].start), Math.min(to, bins.at(-1).end)];
      const [start, stop] = ends.map((time) => Number(time.toFixed(3)));
      const edit = { start, stop, action: "add" };
      if (!(start < stop) || !bins.some(({ start, end }) => overlap(edit, { start, stop: end })))
        throw new Error("No flare was added, because the curve has no data there.");
      return change({ make: [edit] });
    }

    function switchMode() {
      toggle.ariaPressed = plot.classList.toggle("fb-editing", !isOn());
      part("edit-hint").hidden = !isOn();
    }

    async function allEdits() {
      const changes = new Map((await notes.own()).map((it) => [it.id, it]));
      return [...new Set([...built.keys(), ...changes.keys()])].sort().flatMap((id) =>
        merged(built.get(id) ?? [], changes.get(id) ?? UNCHANGED).map((it) => ({
          ...it,
          curve_id: id,
        })),
      );
    }

    async function showCount() {
      const edits = await allEdits().catch(() => rows);
      part("edits").hidden = !edits.length && !rows.length;
      part("edit-count").textContent = counted(edits.length, "edit");
    }

    function chip(edit) {
      const ends = [edit.start, edit.stop].map(curves.ksSince(source.bins));
      const span = ends.map((it) => it.toFixed(2).replace("-", "−")).join(" to ");
      const words = `${VERBS[edit.action]} ${span} ks`;
      const onclick = () => viewer.act(() => change({ undo: [edit] }));
      const attributes = { class: "fb-chip", "aria-label": `Undo: ${words}`, onclick };
      return element("button", attributes, `${words} ×`);
    }

    function show(opened, flare) {
      [source, shownFlare] = [opened, flare?.flare_number ? flare : undefined];
      const edits = editsOf(source);
      rejecter.hidden = !shownFlare;
      part("reject-words").textContent = `Reject flare ${shownFlare?.flare_number ?? ""}`;
      fill(part("own-edits"), edits.map(chip));
      return edits;
    }

    const isDrawn = () => source?.id === viewer.record?.id;
    const rejectShown = () => isDrawn() && shownFlare && reject(shownFlare.t_peak);
    followDrags(plot, isOn, (...ends) => {
      const [from, to] = ends.map((ks) => source.bins[0].time + 1000 * ks);
      viewer.act(() => (from === to ? reject(from) : add(from, to)));
    });
    Object.assign(viewer.keys, { a: switchMode, r: rejectShown });
    toggle.addEventListener("click", switchMode);
    rejecter.addEventListener("click", () => viewer.act(rejectShown));
    viewer.offerToSave("edits", async () => ({
      name: "edits",
      columns: columns.map((name) => ({ name })),
      rows: (await allEdits()).map((edit) => columns.map((name) => edit[name])),
    }));
    addEventListener("storage", ({ key }) => key?.startsWith(PREFIX) && viewer.render());
    return { show, showCount };
  }

  catalog.connectEdits = connectEdits;
})();

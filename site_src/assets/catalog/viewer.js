/* The viewer of both catalogs: shows what the address asks for, a list and an open record. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const { Store, Selection, address, part, counted, saveCsv } = Flarebook.catalog;
  const { connectControls, showTable, parseFilter, rowOfId } = Flarebook.catalog;
  const PAGE_ROWS = 25;
  const PAGE_TITLE = document.title;

  function say(where, message) {
    part(where).textContent = message;
    part(where).hidden = !message;
  }

  const complain = ({ message }) => say("problem", message);

  function fitPlots() {
    for (const plot of part("record").querySelectorAll(".js-plotly-plot")) {
      const drawn = plot.querySelector("svg")?.clientWidth;
      if (plot.clientWidth && plot.clientWidth !== drawn) window.Plotly.Plots.resize(plot);
    }
  }

  /** Scrolls the list's own box, and never the page, until a line shows. */
  function keepInView(line) {
    const box = line.closest(".fb-scroll");
    const [inner, outer] = [line, box].map((it) => it.getBoundingClientRect());
    const top = outer.top + 2 * inner.height;
    box.scrollTop += Math.min(0, inner.top - top) + Math.max(0, inner.bottom - outer.bottom);
  }

  /**
   * What differs between the catalogs is its `subject`: `name`, `noun`, `columns`, `sortedAs`,
   * `previewLabel`, `shortcuts` (filter to words), `searchHint`, and `connect(viewer)`, which
   * returns `load(record)`, `show(loaded, state)` and, if it likes, `listed(selection, state)`.
   */
  class Viewer {
    /** What each key does while a record is open. */
    keys = {
      j: () => this.step(1),
      k: () => this.step(-1),
      ArrowRight: () => this.step(1),
      ArrowLeft: () => this.step(-1),
      Escape: () => this.close(),
    };
    record = null;
    selection = null;
    #page = [];
    #shown = {};
    #query = "";
    #pending = null;
    #turn = 0;
    #actions = Promise.resolve();

    constructor(store, subject) {
      Object.assign(this, { store, subject });
      this.showControls = connectControls(store, subject.shortcuts, this.go, () => {
        const [only, other] = this.#page;
        if (only && !other) this.go(address.opening(only.id), { replace: true });
      });
      this.panel = subject.connect(this);
      for (const [name, action] of Object.entries({
        next: () => this.step(1),
        previous: () => this.step(-1),
        close: () => this.close(),
        "next-page": () => this.#turnPage(1),
        "previous-page": () => this.#turnPage(-1),
      })) {
        part(name).addEventListener("click", () => this.act(action));
      }
      part("save").addEventListener("click", () => this.#save());
      // Plotly follows the window's width only while its plot is shown.
      new ResizeObserver(fitPlots).observe(part("record"));
      addEventListener("hashchange", () => this.render());
      addEventListener("keydown", (event) => this.#onKey(event));
    }

    go = (changes, { replace = false } = {}) => {
      const href = address.href(changes);
      history[replace || href === (location.hash || "#") ? "replaceState" : "pushState"](
        null,
        "",
        href,
      );
      return this.render();
    };

    /** Actions wait their turn, so that each of several quick keys meets its own record. */
    act(action) {
      this.#actions = this.#actions.then(action).catch(complain);
    }

    async render() {
      const state = address.read();
      const turn = ++this.#turn;
      const isCurrent = () => turn === this.#turn;
      const root = part("viewer");
      const wasOpen = this.record?.id;
      root.ariaBusy = true;
      root.classList.toggle("fb-open", Boolean(state.id));
      this.showControls(state);
      const problems = await Promise.allSettled([
        this.#showList(state, isCurrent),
        this.#showRecord(state, isCurrent),
      ]);
      if (!isCurrent()) return;
      say("problem", [...new Set(problems.map(({ reason }) => reason?.message))].join(" ").trim());
      root.classList.toggle("fb-open", Boolean(this.record));
      this.#showPlace();
      document.title = this.record ? `${part("title").textContent} - ${PAGE_TITLE}` : PAGE_TITLE;
      if (this.record && this.record.id !== wasOpen) this.#reveal(!wasOpen);
      await this.panel.listed?.(this.selection, state).catch(complain);
      if (isCurrent()) root.ariaBusy = false;
    }

    async step(direction) {
      const { selection, record } = this;
      if (!selection || !record) return;
      let place = (await selection.ordered(0)).indexOf(record.row);
      if (place < 0) place = (await selection.ordered()).indexOf(record.row);
      place += direction;
      if (place < 0 || place >= selection.count) return;
      const [{ id }] = await selection.records(place, place + 1);
      const page = Math.floor(place / PAGE_ROWS) + 1;
      await this.go({ ...address.opening(id), page: page > 1 ? page : "" });
    }

    async close() {
      await this.go(address.opening(""));
      part("results").querySelector(".fb-last-open a")?.focus();
    }

    #pageNumber(state) {
      const last = Math.ceil((this.selection?.count ?? 0) / PAGE_ROWS);
      return Math.max(1, Math.min(last, parseInt(state.page) || 1));
    }

    async #turnPage(direction) {
      const page = this.#pageNumber(address.read()) + direction;
      await this.go({ page: page > 1 ? page : "" });
      part("status").scrollIntoView({ block: "nearest" });
    }

    async #showList(state, isCurrent) {
      const { q, radius, list, filter, sort } = state;
      const query = JSON.stringify([q, radius, list, filter, sort]);
      if (query !== this.#query) {
        this.#query = query;
        this.#pending = Selection.of(this.store, state, this.subject.sortedAs);
        part("status").textContent = "Searching…";
      }
      try {
        const selection = await this.#pending;
        if (!isCurrent()) return;
        this.selection = selection;
        const start = (this.#pageNumber(state) - 1) * PAGE_ROWS;
        if (this.#shown.selection === selection && this.#shown.start === start) return;
        const records = await selection.records(start, start + PAGE_ROWS);
        if (isCurrent()) this.#showPage(state, records, start);
      } catch (error) {
        if (!isCurrent()) return;
        [this.#query, this.#page, this.selection] = ["", [], null];
        part("status").textContent = "";
        part("listing").hidden = part("save").disabled = true;
        throw error;
      }
    }

    #showPage(state, records, start) {
      const { count, note = "", hint, sort } = this.selection;
      const { noun, columns, previewLabel, searchHint } = this.subject;
      const filtered = state.filter.map((text) => parseFilter(this.store, text).column.name);
      const { main, minor } = columns(this.store.manifest);
      const names = [...minor, ...filtered, sort.replace(/^-/, "")];
      this.#page = records;
      this.#shown = { selection: this.selection, start };
      showTable(this.selection, records, { main, names, previewLabel }, this.go);
      const found = count ? counted(count, noun) : `No ${noun} found`;
      const advice = state.filter.length
        ? "Try without a filter."
        : note
          ? "Try a wider radius."
          : searchHint;
      part("status").textContent = `${`${found} ${note}`.trim()}. ${hint || (count ? "" : advice)}`;
      part("range").textContent = [start + 1, start + records.length]
        .map((n) => n.toLocaleString("en"))
        .join("–");
      part("previous-page").disabled = start === 0;
      part("next-page").disabled = start + PAGE_ROWS >= count;
      part("listing").hidden = part("save").disabled = count === 0;
    }

    async #showRecord(state, isCurrent) {
      const { id } = state;
      const settle = (record) => {
        if (!isCurrent()) return false;
        this.record = record;
        part("record").hidden = !record;
        return true;
      };
      if (!id) return void settle(null);
      try {
        const row = this.#page.find((it) => it.id === id)?.row ?? (await rowOfId(this.store, id));
        if (row === undefined) throw new Error(`This catalog has no ${this.subject.noun} “${id}”.`);
        const record = await this.store.record(row);
        const loaded = await this.panel.load(record);
        if (settle(record)) await this.panel.show(loaded, state);
      } catch (error) {
        settle(null);
        throw error;
      }
    }

    #showPlace() {
      for (const line of part("results").querySelectorAll("tbody tr")) {
        const isOpen = line.dataset.id === this.record?.id;
        line.ariaCurrent = isOpen ? "true" : null;
        if (isOpen) keepInView(line);
        line.classList.toggle("fb-last-open", line.dataset.id === this.lastId && !this.record);
      }
      this.lastId = this.record?.id ?? this.lastId;
    }

    /** Brings the head of the record into view, and the keyboard to it. */
    #reveal(isNew) {
      const { top } = part("record").getBoundingClientRect();
      if (top < 0 || top > innerHeight / 3) part("record").scrollIntoView();
      const isTyping = document.activeElement.matches("input");
      if (isNew || isTyping) part("title").focus({ preventScroll: true });
    }

    async #save() {
      const button = part("save");
      const words = button.textContent;
      button.disabled = true;
      try {
        const report = (share) => (button.textContent = `${Math.round(100 * share)}%`);
        const lines = await this.selection.csv(report);
        saveCsv(`${this.store.name}-selection`, lines, this.store.manifest.simulated);
      } catch (error) {
        complain(error);
      }
      button.textContent = words;
      button.disabled = false;
    }

    #onKey(event) {
      const { key, target } = event;
      if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
      if (target.closest("textarea, #fb-filter-form, input:not([type=range], [type=radio])"))
        return;
      if (key.startsWith("Arrow") && target.closest("input, select, [tabindex].fb-scroll")) return;
      const action = this.keys[key] ?? this.keys[key.toLowerCase()];
      if (key === "/") part("query").select();
      else if (!action || !this.record) return;
      else if (!event.repeat) this.act(action);
      event.preventDefault();
    }
  }

  /** Plotly is large and its first plot is slow, so both are paid for while the list is read. */
  function warmUpPlots() {
    const trace = { x: [0, 1], y: [0, 1], error_y: { array: [1, 1] } };
    const layout = { showlegend: true, xaxis: { title: { text: "x" } }, shapes: [{}] };
    return Flarebook.plot(document.createElement("div"), [trace], layout);
  }

  async function startViewer(subject) {
    let store;
    try {
      store = await Store.open(subject.name);
    } catch (error) {
      part("status").textContent = "";
      return complain(error);
    }
    const viewer = new Viewer(store, subject);
    const typed = part("query").value.trim();
    await (typed && !location.hash ? viewer.go({ q: typed }) : viewer.render());
    setTimeout(() => warmUpPlots().catch(complain), 200);
  }

  Flarebook.catalog.startViewer = startViewer;
})();

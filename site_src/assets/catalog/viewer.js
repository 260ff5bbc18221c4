/*
 * The viewer of both catalogs. It shows the list and the open record that the URL describes. The
 * data take this way: address.js reads the URL, selection.js finds the rows in store.js, and
 * table.js draws them. stellar.js or regions.js draws the open record.
 */
(() => {
  "use strict";

  const { Flarebook } = window;
  const { Store, Selection, address, part, filters, offerToSave } = Flarebook.catalog;
  const { connectControls, showTable, showStatus, rowOfId, search } = Flarebook.catalog;
  const PAGE_ROWS = 25;
  const PAGE_TITLE = document.title;

  /** The theme turns the manual's pages with these, which would end a review. */
  const THEME_KEYS = ["n", "p", ",", "."];

  function complain({ message }) {
    const problem = part("problem");
    const isNew = message && message !== problem.textContent;
    problem.textContent = message;
    problem.hidden = !message;
    if (isNew) problem.scrollIntoView({ block: "nearest" });
  }

  function fitPlots() {
    for (const plot of part("record").querySelectorAll(".js-plotly-plot")) {
      const drawn = plot.querySelector("svg")?.clientWidth;
      if (plot.clientWidth && plot.clientWidth !== drawn) window.Plotly.Plots.resize(plot);
    }
  }

  /** The theme's link would put its anchor in place of the address, which holds the search. */
  function skipToContent(event) {
    event.preventDefault();
    part(part("record").hidden ? "query" : "title").focus();
  }

  /** Scrolls the list's own box, and never the page, until a line shows. */
  function keepInView(line) {
    const box = line.closest(".fb-scroll");
    const [inner, outer] = [line, box].map((it) => it.getBoundingClientRect());
    const top = outer.top + 2 * inner.height;
    box.scrollTop += Math.min(0, inner.top - top) + Math.max(0, inner.bottom - outer.bottom);
  }

  /**
   * `subject` holds what differs between the catalogs: `name`, `noun`, `columns`, `previewLabel`,
   * `shortcuts` (from a filter to its label), `searchHint`, `whyAbsent(text, manifest)` and
   * `connect(viewer)`. That function returns `load(record)`, `show(loaded, state)` and optionally
   * `listed(selection, state)`.
   */
  class Viewer {
    /** What each key does while a record is open. */
    keys = {
      j: () => this.step(1),
      k: () => this.step(-1),
      n: () => this.step(1),
      p: () => this.step(-1),
      ArrowRight: () => this.step(1),
      ArrowLeft: () => this.step(-1),
      Escape: () => this.close(),
    };
    record = null;
    selection = null;
    #page = [];
    #columns = [];
    #lastId;
    #shown = {};
    #query = "";
    #pending = null;
    #listed = null;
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
      this.offerToSave("selection", (format, report) => this.#table(format, report));
      // Plotly follows the window's width only while its plot is shown.
      new ResizeObserver(fitPlots).observe(part("record"));
      addEventListener("hashchange", () => this.render());
      document.querySelector(".md-skip")?.addEventListener("click", skipToContent);
      // On the document, to be heard before the theme, which listens on the window.
      document.addEventListener("keydown", (event) => this.#onKey(event));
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

    offerToSave(group, content) {
      offerToSave(group, content, complain);
    }

    /**
     * Actions run one after the other, so that each of several quick keys acts on its own record.
     */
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
        (this.#listed = this.#showList(state, isCurrent)),
        this.#showRecord(state, isCurrent),
      ]);
      if (!isCurrent()) return;
      root.classList.toggle("fb-open", Boolean(this.record));
      this.#markOpenLine();
      this.#showPlace(state);
      document.title = this.record ? `${part("title").textContent} - ${PAGE_TITLE}` : PAGE_TITLE;
      if (this.record && this.record.id !== wasOpen) this.#reveal(!wasOpen);
      const messages = new Set(problems.map(({ reason }) => reason?.message));
      complain({ message: [...messages].join(" ").trim() });
      await this.panel.listed?.(this.selection, state).catch(complain);
      if (isCurrent()) root.ariaBusy = false;
    }

    /**
     * The place of the open record in the list, or −1. While another observation of a source is
     * open, it is the place of that source.
     */
    async #place({ id, from }) {
      const { selection } = this;
      const row = selection && id ? await this.#rowOf(from || id) : undefined;
      return row === undefined ? -1 : selection.placeOf(row);
    }

    async #rowOf(id) {
      return this.#page.find((it) => it.id === id)?.row ?? rowOfId(this.store, id);
    }

    /** Returns whether there was a record to go to. */
    async step(direction) {
      const { selection } = this;
      const place = (await this.#place(address.read())) + direction;
      if (!selection || place < 0 || place >= selection.count) return false;
      const [{ id }] = await selection.records(place, place + 1);
      const page = Math.floor(place / PAGE_ROWS) + 1;
      await this.go({ ...address.opening(id), page: page > 1 ? page : "" });
      return true;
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
      const { q, radius, list, cone, filter, sort } = state;
      const query = JSON.stringify([q, radius, list, cone, filter, sort]);
      if (query !== this.#query) {
        this.#query = query;
        this.#pending = Selection.of(this.store, state);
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
        part("listing").hidden = part("save-selection").disabled = true;
        throw error;
      }
    }

    #showPage(state, records, start) {
      const { count, sort } = this.selection;
      const { columns, previewLabel } = this.subject;
      const filtered = state.filter.map((it) => filters.parseFilter(this.store, it).column.name);
      const { main, minor } = columns(this.store.manifest);
      const shown = { main, minor: [...minor, ...filtered, sort.replace(/^-/, "")], previewLabel };
      this.#page = records;
      this.#shown = { selection: this.selection, start };
      this.#columns = showTable(this.selection, records, shown, this.go);
      showStatus(this.selection, state, this.subject);
      part("range").textContent = [start + 1, start + records.length]
        .map((n) => n.toLocaleString("en"))
        .join("–");
      part("previous-page").disabled = start === 0;
      part("next-page").disabled = start + PAGE_ROWS >= count;
      part("listing").hidden = part("save-selection").disabled = count === 0;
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
        const row = await this.#rowOf(id);
        if (row === undefined) throw new Error(`This archive has no ${this.subject.noun} “${id}”.`);
        const record = await this.store.record(row);
        const loaded = await this.panel.load(record);
        if (settle(record)) await this.panel.show(loaded, state);
      } catch (error) {
        settle(null);
        throw error;
      }
    }

    /** Shows the place of the open record in the list, if it is on the current page. */
    #showPlace(state) {
      const { selection, record } = this;
      const back = part("back");
      back.hidden = !state.from;
      back.href = address.href(address.opening(state.from));
      back.textContent = `Back to ${state.from}`;
      const listed = this.#page.findIndex(({ id }) => id === (state.from || record?.id));
      const place = listed < 0 ? NaN : this.#shown.start + listed + 1;
      const [at, count] = [place, selection?.count].map((it) => it?.toLocaleString("en"));
      const isLast = place === selection?.count;
      part("place").textContent = place ? `${at} of ${count}${isLast ? ": the last" : ""}` : "";
      part("previous").disabled = place === 1;
      part("next").disabled = isLast;
    }

    #markOpenLine() {
      for (const line of part("results").querySelectorAll("tbody tr")) {
        const isOpen = line.dataset.id === this.record?.id;
        line.ariaCurrent = isOpen ? "true" : null;
        if (isOpen) keepInView(line);
        line.classList.toggle("fb-last-open", line.dataset.id === this.#lastId && !this.record);
      }
      this.#lastId = this.record?.id ?? this.#lastId;
    }

    /** Scrolls the record's heading into view, and gives it the focus. */
    #reveal(isNew) {
      const { top } = part("record").getBoundingClientRect();
      if (top < 0 || top > innerHeight / 3) part("record").scrollIntoView();
      const isTyping = document.activeElement.matches("input");
      if (isNew || isTyping) part("title").focus({ preventScroll: true });
    }

    /**
     * The table to save. It waits for the latest search. LaTeX gets only the columns on the screen.
     */
    async #table(format, report) {
      await this.#listed;
      const selection = await this.#pending;
      const columns = format === "tex" ? this.#columns : this.store.manifest.columns;
      return { name: `${this.store.name}-selection`, ...(await selection.table(columns, report)) };
    }

    #onKey(event) {
      const { key, target } = event;
      if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
      if (target.closest("textarea, #fb-filter-form, input:not([type=range], [type=radio])"))
        return;
      // In a menu, a letter chooses the entry that begins with it.
      if (/^\p{L}$/u.test(key) && target.closest("select")) return;
      if (key.startsWith("Arrow") && target.closest("input, select, [tabindex].fb-scroll")) return;
      const action = this.keys[key] ?? this.keys[key.toLowerCase()];
      const isOurs = key === "/" || (action && address.read().id);
      if (isOurs || THEME_KEYS.includes(key)) event.stopPropagation();
      if (!isOurs) return;
      event.preventDefault();
      if (key === "/") part("query").select();
      else if (!event.repeat) this.act(action);
    }
  }

  /**
   * Plotly is large and its first plot is slow, so it is loaded and run once while the user reads
   * the list.
   */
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
    for (const [name, colour] of Object.entries(store.manifest.colours)) {
      part("viewer").style.setProperty(`--fb-${name}`, colour);
    }
    const viewer = new Viewer(store, subject);
    Flarebook.catalog.finds = async (text) => (await search(store, text, "")).rows.length > 0;
    const typed = part("query").value.trim();
    await (typed && !location.hash ? viewer.go({ q: typed }) : viewer.render());
    setTimeout(() => warmUpPlots().catch(complain), 200);
  }

  Flarebook.catalog.startViewer = startViewer;
})();

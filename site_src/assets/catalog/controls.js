/* The search box, the filters and the pasted list: they change the address, and mirror it. */
(() => {
  "use strict";

  const { part, element, fill, heading, parseFilter } = window.Flarebook.catalog;
  const TYPING_PAUSE_MS = 150;
  const SIGNS = {
    number: { ">=": "≥", "<=": "≤", ">": ">", "<": "<", "=": "=", "!=": "≠" },
    text: { "~": "contains", "=": "is", "!=": "is not", ">=": "from", "<=": "up to" },
    truth: { "=": "is" },
    flags: { "!=": "lack", "=": "include" },
  };
  const kindOf = (column) => (column.name === "flags" ? "flags" : column.kind);
  const options = (pairs) => pairs.map(([value, words]) => element("option", { value }, words));

  function connectSearch(ask, openIfAlone) {
    let timer;
    let isRefining = false;
    // One search, however slowly it is typed, is one step of the history.
    function submit() {
      clearTimeout(timer);
      const changes = { q: part("query").value.trim(), list: "", id: "", at: "", sort: "" };
      const done = ask(changes, { replace: isRefining });
      isRefining = true;
      return done;
    }
    part("query").addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(submit, TYPING_PAUSE_MS);
    });
    part("query").addEventListener("blur", () => (isRefining = false));
    addEventListener("popstate", () => (isRefining = false));
    part("search").addEventListener("submit", async (event) => {
      event.preventDefault();
      const done = submit();
      isRefining = false;
      await done;
      openIfAlone();
    });
    part("radius")?.addEventListener("change", ({ target }) => ask({ radius: target.value }));
    part("list-form")?.addEventListener("submit", (event) => {
      event.preventDefault();
      ask({ list: part("list").value, q: "", id: "", sort: "" });
    });
  }

  function connectFilterForm(store, add) {
    const [columns, signs, typed, chosen] = ["column", "sign", "value", "choice"].map(part);
    function showFields() {
      const kind = kindOf(store.columns.get(columns.value));
      const choices = {
        truth: [
          ["1", "yes"],
          ["0", "no"],
        ],
        flags: Object.keys(store.manifest.flags).map((name) => [name, name]),
      }[kind];
      fill(signs, options(Object.entries(SIGNS[kind])));
      fill(chosen, options(choices ?? []));
      typed.type = kind === "number" ? "number" : "text";
      typed.hidden = typed.disabled = Boolean(choices);
      chosen.hidden = !choices;
    }
    fill(columns, options(store.manifest.columns.map((column) => [column.name, heading(column)])));
    columns.value = store.manifest.rankedBy;
    columns.addEventListener("change", showFields);
    showFields();
    part("filter-form").addEventListener("submit", (event) => {
      event.preventDefault();
      add(columns.value + signs.value + (typed.hidden ? chosen : typed).value.trim());
    });
  }

  function connectDrawers() {
    for (const button of part("viewer").querySelectorAll("[aria-controls]")) {
      const drawer = document.getElementById(button.getAttribute("aria-controls"));
      button.addEventListener("click", () => {
        button.ariaExpanded = !(drawer.hidden = !drawer.hidden);
        drawer.elements[0].focus();
      });
    }
  }

  function filterWords(store, text) {
    const filter = parseFilter(store, text);
    if (!filter) return text;
    const { column, sign, value } = filter;
    const shown = column.kind === "truth" ? (Number(value) ? "yes" : "no") : value;
    return `${heading(column)} ${SIGNS[kindOf(column)][sign] ?? sign} ${shown}`;
  }

  /** Returns the function that makes the controls show a state. */
  function connectControls(store, shortcuts, go, openIfAlone) {
    let state = {};
    const ask = (changes, manner) => go({ ...changes, page: "" }, manner);
    const without = (filter) => state.filter.filter((other) => other !== filter);
    const add = (filter) => ask({ filter: [...without(filter), filter] });
    const toggle = (it) => (state.filter.includes(it) ? ask({ filter: without(it) }) : add(it));
    const chip = (words, attributes) =>
      element("button", { class: "fb-chip", ...attributes }, words);
    const removable = (words, onclick) =>
      chip(`${words} ×`, { onclick, "aria-label": `Remove: ${words}`, "data-on": "" });
    const toggles = Object.entries(shortcuts)
      .filter(([filter]) => parseFilter(store, filter))
      .map(([filter, words]) => chip(words, { value: filter, onclick: () => toggle(filter) }));
    fill(part("shortcuts"), toggles);
    connectSearch(ask, openIfAlone);
    connectFilterForm(store, add);
    connectDrawers();

    return (next) => {
      for (const [field, name] of Object.entries({ q: "query", radius: "radius", list: "list" })) {
        const input = part(name);
        const isStale = next[field] !== state[field] && input?.value.trim() !== next[field].trim();
        // What was typed before the catalog arrived is kept.
        if (input && isStale && (next[field] || state[field])) input.value = next[field];
      }
      state = next;
      for (const button of toggles) button.ariaPressed = state.filter.includes(button.value);
      const others = state.filter.filter((filter) => !Object.hasOwn(shortcuts, filter));
      fill(
        part("filters"),
        others.map((filter) => removable(filterWords(store, filter), () => toggle(filter))),
        state.list && removable("Your list", () => ask({ list: "" })),
      );
    };
  }

  window.Flarebook.catalog.connectControls = connectControls;
})();

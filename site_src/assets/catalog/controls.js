/* The search box, the filters and the pasted list. They change the URL, and show its state. */
(() => {
  "use strict";

  const { part, element, fill, heading, filters, address } = window.Flarebook.catalog;
  const TYPING_PAUSE_MS = 150;
  /** Signs of the filter form that take no value. */
  const PRESENCE = { missing: "=", known: "!=" };
  const options = (pairs) => pairs.map(([value, words]) => element("option", { value }, words));

  function connectSearch(ask, openIfAlone) {
    let timer;
    let isRefining = false;
    // Further typing replaces the entry in the browser's history, so one search makes one entry.
    function submit() {
      timer = clearTimeout(timer);
      const changes = { ...address.opening(""), q: part("query").value.trim(), list: "", sort: "" };
      const done = ask(changes, { replace: isRefining });
      isRefining = true;
      return done;
    }
    part("query").addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(submit, TYPING_PAUSE_MS);
    });
    part("query").addEventListener("blur", () => {
      // Search at once, so that the next click acts on the results of what was typed.
      if (timer) submit();
      isRefining = false;
    });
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
      ask({ ...address.opening(""), list: part("list").value, q: "", sort: "" });
    });
  }

  function connectFilterForm(store, add) {
    const [columns, signs, typed, chosen] = ["column", "sign", "value", "choice"].map(part);
    function choicesOf({ name, kind }) {
      if (kind === "truth") return Object.entries({ 1: "yes", 0: "no" }).reverse();
      return name === "flags" && Object.keys(store.manifest.flags).map((it) => [it, it]);
    }
    function showValue() {
      const column = store.columns.get(columns.value);
      const takesValue = !(signs.value in PRESENCE);
      typed.hidden = typed.disabled = !takesValue || Boolean(choicesOf(column));
      chosen.hidden = !takesValue || !choicesOf(column);
      typed.placeholder = filters.KINDS[column.kind].example ?? "";
    }
    function showFields() {
      const column = store.columns.get(columns.value);
      const choices = choicesOf(column);
      const own = Object.entries(filters.KINDS[column.kind].signs);
      const presence = Object.keys(PRESENCE).map((it) => [it, `is ${it}`]);
      const offered = choices ? own.filter(([sign]) => !/[<>]/.test(sign)) : own;
      fill(signs, options([...offered, ...presence]));
      fill(chosen, options(choices || []));
      showValue();
    }
    fill(columns, options(store.manifest.columns.map((column) => [column.name, heading(column)])));
    columns.value = store.manifest.rankedBy;
    columns.addEventListener("change", showFields);
    signs.addEventListener("change", showValue);
    showFields();
    part("filter-form").addEventListener("submit", (event) => {
      event.preventDefault();
      const value = (typed.hidden ? chosen : typed).value.trim();
      add(columns.value + (PRESENCE[signs.value] ?? signs.value + value));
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

  /** Returns the function that makes the controls show a state. */
  function connectControls(store, shortcuts, go, openIfAlone) {
    let state = {};
    const ask = (changes, manner) => go({ view: "", ...changes, page: "" }, manner);
    const without = (filter) => state.filter.filter((other) => other !== filter);
    const add = (filter) => ask({ filter: [...without(filter), filter] });
    const toggle = (it) => (state.filter.includes(it) ? ask({ filter: without(it) }) : add(it));
    const chip = (words, attributes) =>
      element("button", { class: "fb-chip", ...attributes }, words);
    const removable = (words, onclick) =>
      chip(`${words} ×`, { onclick, "aria-label": `Remove: ${words}`, "data-on": "" });
    const toggles = Object.entries(shortcuts)
      .filter(([filter]) => filters.parseFilter(store, filter))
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
        others.map((filter) => removable(filters.filterWords(store, filter), () => toggle(filter))),
        state.list && removable("Your list", () => ask({ list: "" })),
        state.cone && removable("Circle on the map", () => go({ cone: "", page: "" })),
      );
    };
  }

  window.Flarebook.catalog.connectControls = connectControls;
})();

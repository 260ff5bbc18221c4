/* Shows the panels that match a page's switches. Without JavaScript, every panel shows. */
(() => {
  "use strict";

  const { choices } = window.Flarebook;
  const controls = [...document.querySelectorAll(".fb-switch input, .fb-switch select")];
  const offered = new Map();
  for (const control of controls) {
    const values = [...(control.options ?? [control])].map((option) => option.value);
    offered.set(control.name, [...(offered.get(control.name) ?? []), ...values]);
  }
  const chosen = new Map();

  function show() {
    for (const control of controls) {
      if (control.type === "radio") control.checked = control.value === chosen.get(control.name);
      else control.value = chosen.get(control.name);
    }
    for (const panel of document.querySelectorAll(".fb-panel")) {
      panel.hidden = [...chosen].some(([name, value]) => (panel.dataset[name] ?? value) !== value);
    }
  }

  /** Writes the state of the switches into the address, except those that were never moved. */
  function writeAddress() {
    const address = new URL(location.href);
    for (const [name, value] of chosen) {
      const isNamed = address.searchParams.has(name) || value !== offered.get(name)[0];
      if (isNamed) address.searchParams.set(name, value);
    }
    history.replaceState(history.state, "", address);
  }

  /**
   * Sets the switches from the address. One that the address does not name keeps its state from the
   * previous page if the reader is `arriving`. After the Back button, it takes its default.
   */
  function followAddress({ arriving }) {
    const query = new URLSearchParams(location.search);
    for (const [name, values] of offered) {
      const wishes = [query.get(name), arriving && choices.get(name), values[0]];
      const value = wishes.find((wish) => values.includes(wish));
      chosen.set(name, value);
      if (!arriving || value === query.get(name)) choices.set(name, value);
    }
    show();
    writeAddress();
  }

  if (!controls.length) return;
  for (const control of controls) {
    control.autocomplete = "off";
    control.addEventListener("change", () => {
      chosen.set(control.name, control.value);
      choices.set(control.name, control.value);
      show();
      writeAddress();
    });
  }
  addEventListener("popstate", () => followAddress({ arriving: false }));
  followAddress({ arriving: true });
  document.querySelectorAll(".fb-switch").forEach((element) => (element.hidden = false));
})();

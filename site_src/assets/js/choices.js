/* What the reader chose, such as a flare class, kept from page to page within one tab. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const key = (name) => `flarebook ${Flarebook.root} ${name}`;
  const ofThisPage = new Map();

  // A browser that blocks storage throws on any use of it; choices then last for one page.
  function get(name) {
    try {
      return ofThisPage.get(name) ?? JSON.parse(sessionStorage.getItem(key(name)));
    } catch {
      return null;
    }
  }

  function set(name, value) {
    try {
      sessionStorage.setItem(key(name), JSON.stringify(value));
    } catch {
      ofThisPage.set(name, value);
    }
  }

  Flarebook.choices = { get, set };
})();

/* The viewer's whole state is kept after the # of the URL, so that links and Back work. */
(() => {
  "use strict";

  const OF_THE_LIST = ["q", "radius", "list", "cone", "sort", "page", "map", "view"];
  /** These fields are kept when another record is opened. */
  const OF_ANY_RECORD = ["target", "fit", "blocks"];
  const OF_ONE_RECORD = ["id", "from", "at", "flare", "bin"];
  const FIELDS = [...OF_ONE_RECORD, ...OF_THE_LIST, ...OF_ANY_RECORD];
  let latest = "";

  /** Every field as text, empty if absent, and `filter` as a list. */
  function read() {
    const hash = location.hash.slice(1);
    // A plain anchor, as the site's search makes, leaves the state as it was.
    if (!hash || hash.includes("=")) latest = hash;
    // Many source names contain a plus sign, so it is not read as a space.
    const fields = new URLSearchParams(latest.replaceAll("+", "%2B"));
    const state = Object.fromEntries(FIELDS.map((name) => [name, fields.get(name) ?? ""]));
    return { ...state, filter: fields.getAll("filter") };
  }

  /** The URL fragment of the current state with these changes. */
  function href(changes) {
    const fields = Object.entries({ ...read(), ...changes }).flatMap(([name, value]) =>
      [value]
        .flat()
        .filter(Boolean)
        .map((it) => `${name}=${encodeURIComponent(it)}`),
    );
    return `#${fields.join("&")}`;
  }

  /** The changes that open a record, or with "" close it. */
  const opening = (id) => ({ ...Object.fromEntries(OF_ONE_RECORD.map((it) => [it, ""])), id });

  window.Flarebook.catalog.address = { read, href, opening };
})();

/* One page of the selection, as a plain table. */
(() => {
  "use strict";

  const { part, element, fill, term, heading, cellText, unitOf, breakable, flagTerms, address } =
    window.Flarebook.catalog;
  const SVG = "http://www.w3.org/2000/svg";

  /** Heights run from 1 to `levels`; 0 is a gap. */
  function previewPicture(heights, { points, levels }) {
    const [picture, line] = ["svg", "polyline"].map((tag) => document.createElementNS(SVG, tag));
    picture.setAttribute("viewBox", `0 -1 ${points - 1} ${levels + 1}`);
    picture.setAttribute("preserveAspectRatio", "none");
    picture.setAttribute("aria-hidden", "true");
    const corners = Array.from(heights, (height, x) => (height ? `${x},${levels - height} ` : ""));
    line.setAttribute("points", corners.join(""));
    return fill(picture, line);
  }

  const isText = ({ kind }) => kind === "text" || kind === "list";

  /** Beside an open record, and on a phone, only the main columns have room. */
  const classOf = ({ kind, isMain }) =>
    `${kind === "number" ? "fb-number" : ""} ${isMain ? "" : "fb-minor"}`;

  function head(column, sort, go) {
    const direction = { [column.name]: "ascending", [`-${column.name}`]: "descending" }[sort];
    const descend = direction ? direction === "ascending" : !isText(column);
    const onclick = () => go({ sort: `${descend ? "-" : ""}${column.name}`, page: "" });
    const words = term(heading(column), column.meaning, null);
    const button = element("button", { onclick, "data-key": column.name }, words);
    return element("th", { scope: "col", class: classOf(column), "aria-sort": direction }, button);
  }

  function cell(column, record, { flags }) {
    const value = column.isAdded ? record.added[column.name] : record.cells[column.name];
    const unit = !column.unit && !Number.isNaN(value) && unitOf(column, record.cells);
    const text = cellText(column, value) + (unit ? ` ${unit}` : "");
    const content = column.name === "flags" ? flagTerms(value, flags) : text;
    return element("td", { class: classOf(column) }, content);
  }

  function line(record, columns, { manifest }, go) {
    const changes = address.opening(record.id);
    const name = element(
      "a",
      { href: address.href(changes), "data-key": record.id },
      breakable(record.id),
    );
    function onclick(event) {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      if (event.target.closest("abbr")) return;
      event.preventDefault();
      go(changes);
    }
    return element(
      "tr",
      { onclick, "data-id": record.id, class: record.cells.candidate ? "fb-candidate" : undefined },
      element("th", { scope: "row" }, name),
      columns.main.map((column) => cell(column, record, manifest)),
      element("td", { class: "fb-preview" }, previewPicture(record.preview, manifest.preview)),
      columns.minor.map((column) => cell(column, record, manifest)),
    );
  }

  /** Shows the id, the `main` columns, the preview and the `minor` ones, and returns the columns. */
  function showTable({ store, added, sort }, records, { main, minor, previewLabel }, go) {
    const [id] = store.manifest.columns;
    const declared = (names) =>
      [...new Set(names)].flatMap((name) => (name !== id.name && store.columns.get(name)) || []);
    const columns = {
      main: declared(main).map((column) => ({ ...column, isMain: true })),
      minor: [
        ...added.map((column) => ({ ...column, isAdded: true })),
        ...declared(minor.filter((name) => !main.includes(name))),
      ],
    };
    const heads = [
      head({ ...id, kind: "text", isMain: true }, sort, go),
      columns.main.map((column) => head(column, sort, go)),
      element("th", { scope: "col" }, previewLabel),
      columns.minor.map((column) => head(column, sort, go)),
    ];
    const table = part("results");
    const focused = table.contains(document.activeElement) && document.activeElement.dataset.key;
    fill(
      table,
      element("thead", {}, element("tr", {}, heads)),
      element(
        "tbody",
        {},
        records.map((record) => line(record, columns, store, go)),
      ),
    );
    if (focused) table.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus();
    return [id, ...columns.main, ...columns.minor.filter(({ isAdded }) => !isAdded)];
  }

  Object.assign(window.Flarebook.catalog, { showTable, previewPicture });
})();

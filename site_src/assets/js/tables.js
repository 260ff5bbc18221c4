/* The tables of the report and the manual: sorted by any column, and saved as CSV or LaTeX. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const SPREADS = ["low", "high", "std"];
  // A saved file is named by this many words of the caption, enough to tell a page's tables apart.
  const WORDS_IN_A_NAME = 14;
  const withTools = new WeakSet();
  const textOf = (cell) => cell.textContent.trim();
  const isNumeric = (cell) => cell.classList.contains("fb-number");

  function button(text, action) {
    const made = Object.assign(document.createElement("button"), { type: "button" });
    made.append(...text);
    made.addEventListener("click", action);
    return made;
  }

  function sortBy(table, head) {
    const ascending = head.getAttribute("aria-sort") !== "ascending";
    for (const other of head.parentElement.cells) other.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const compare = (...rows) => {
      const [a, b] = rows.map((row) => row.cells[head.cellIndex]);
      const value = (cell) => Number(cell.dataset.value ?? -Number.MAX_VALUE);
      if (isNumeric(head)) return value(a) - value(b);
      return textOf(a).localeCompare(textOf(b), "en", { numeric: true });
    };
    const [body] = table.tBodies;
    body.append(...[...body.rows].sort((a, b) => (ascending ? compare(a, b) : compare(b, a))));
  }

  function makeSortable(table) {
    for (const head of table.tHead.rows[0].cells) {
      head.querySelector("[tabindex]")?.removeAttribute("tabindex");
      head.append(button(head.childNodes, () => sortBy(table, head)));
    }
  }

  const headsOf = (table) => [...table.tHead.rows[0].cells];

  /** For print: each cell as the page shows it. */
  function asShown(table) {
    return {
      caption: table.caption?.textContent.trim(),
      columns: headsOf(table).map((head) => ({ name: textOf(head), numeric: isNumeric(head) })),
      rows: [...table.tBodies[0].rows].map((row) => [...row.cells].map(textOf)),
    };
  }

  /** For a program: plain numbers, with each interval or deviation in columns of its own. */
  function asValues(table) {
    const rows = [...table.tBodies[0].rows];
    const columns = headsOf(table).flatMap((head, i) => {
      const name = head.dataset.name ?? textOf(head);
      if (!isNumeric(head)) return { name, read: (row) => textOf(row.cells[i]) };
      const spreads = SPREADS.filter((key) => rows.some((row) => key in row.cells[i].dataset));
      return ["value", ...spreads].map((key) => ({
        name: key === "value" ? name : `${name}_${key}`,
        read: (row) => Number(row.cells[i].dataset[key]),
      }));
    });
    return { columns, rows: rows.map((row) => columns.map(({ read }) => read(row))) };
  }

  function fileName(table) {
    const title = table.caption?.textContent ?? document.querySelector("h1").textContent;
    const words = title.toLowerCase().match(/[a-z0-9]+(?:\.[0-9]+)?/g) ?? ["table"];
    return words.slice(0, WORDS_IN_A_NAME).join("-");
  }

  /** A phone first shows only the columns that matter most. */
  function allColumnsButton(table) {
    table.classList.add("fb-brief");
    const toggle = button("All columns", () => {
      toggle.ariaPressed = String(!table.classList.toggle("fb-brief"));
    });
    return Object.assign(toggle, { className: "fb-phone-only", ariaPressed: "false" });
  }

  function addTools(table) {
    if (withTools.has(table)) return;
    withTools.add(table);
    const tools = Object.assign(document.createElement("p"), { className: "fb-tools" });
    const save = (read, format) => () => Flarebook.saveTable(fileName(table), read(table), format);
    if (table.querySelector(".fb-extra")) tools.append(allColumnsButton(table));
    tools.append(button("Save CSV", save(asValues, "csv")));
    tools.append(button("Save LaTeX", save(asShown, "tex")));
    (table.closest(".fb-scroll, .md-typeset__scrollwrap") ?? table).after(tools);
  }

  Flarebook.addTableTools = addTools;
  // The catalogs' viewers sort and save their own tables.
  const tablesOf = (selector) => document.querySelectorAll(`:is(${selector}):not(.fb-viewer *)`);
  tablesOf(".fb-table").forEach(makeSortable);
  // This waits for `load`, because the theme must first wrap the manual's tables.
  addEventListener("load", () => {
    const tables = tablesOf(".fb-table, .md-typeset__table > table");
    [...tables].filter((table) => table.tHead && table.tBodies.length).forEach(addTools);
    // Wide code and tables scroll sideways, which a keyboard can do only if they take focus.
    const blocks = document.querySelectorAll(".md-typeset pre > code, .md-typeset__scrollwrap");
    blocks.forEach((block) => (block.tabIndex = 0));
  });
})();

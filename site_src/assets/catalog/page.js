/* Elements, numbers and downloads. Text from a catalog only ever becomes a text node. */
(() => {
  "use strict";

  const part = (name) => document.getElementById(`fb-${name}`);

  /** Attributes named on… are listeners. Children that are falsy are left out. */
  function element(tag, attributes = {}, ...children) {
    const node = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) {
      if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
      else if (value !== undefined && value !== null) node.setAttribute(name, value);
    }
    return fill(node, children);
  }

  function fill(node, ...children) {
    node.replaceChildren(...children.flat(Infinity).filter(Boolean));
    return node;
  }

  /** Words that explain themselves, by the site's own tooltips. */
  function term(words, meaning, tabindex = 0) {
    return meaning ? element("abbr", { class: "fb-term", title: meaning, tabindex }, words) : words;
  }

  const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

  /** From the spelling of FITS to that of a page: `s**-2` as s⁻², `W/m2` as W/m². */
  const unitText = (unit) =>
    unit
      .replace("1e-8 Wb", "Mx")
      .replace(/(?:\*\*)?(-?)(\d)/g, (_, minus, digit) => (minus && "⁻") + SUPERSCRIPTS[digit]);

  const measure = (value, unit) => `${number(value)} ${unitText(unit)}`;

  function heading({ name, label, unit }) {
    if (name.startsWith("mjd_")) return `${label} (MJD)`;
    return unit && unit !== "count" ? `${label} (${unitText(unit)})` : label;
  }

  const link = (words, href) => element("a", { href, target: "_blank", rel: "noopener" }, words);

  /** A small table of text, in a box that scrolls on a phone. */
  function smallTable(name, heads, rows) {
    const line = (tag, cells) =>
      element(
        "tr",
        {},
        cells.map((cell) => element(tag, {}, cell)),
      );
    const head = element("thead", {}, line("th", heads));
    const body = element(
      "tbody",
      {},
      rows.map((cells) => line("td", cells)),
    );
    const box = { class: "fb-scroll", tabindex: 0, role: "region", "aria-label": name };
    return element("div", box, element("table", { class: "fb-table" }, head, body));
  }

  function flagList(names, meanings) {
    const item = (name) => element("li", {}, element("code", {}, name), " ", meanings[name] ?? "");
    return names && element("ul", { class: "fb-flags" }, names.split(",").map(item));
  }

  function number(value) {
    if (!Number.isFinite(value)) return value > 0 ? "∞" : value < 0 ? "−∞" : "–";
    const size = Math.abs(value);
    let text = String(size >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
    if (size >= 1e10 || (size > 0 && size < 1e-4)) text = value.toExponential(2).replace("+", "");
    return text.replace(/^-/, "−");
  }

  /** Never rounded to a certainty. */
  function probability(value) {
    if (Number.isNaN(value)) return "–";
    return value > 0.999 ? "> 0.999" : value < 0.001 ? "< 0.001" : value.toFixed(3);
  }

  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

  /** A cell of a catalog's table, to read. */
  function cellText({ name, kind, unit }, value) {
    if (kind === "text") return (name === "noaa_ars" ? value.replaceAll(",", ", ") : value) || "–";
    if (Number.isNaN(value)) return "–";
    if (kind === "truth") return value ? "yes" : "no";
    if (/^(probability$|peak_p_)/.test(name)) return probability(value);
    if (unit === "deg" || unit === "d") return value.toFixed(5).replace("-", "−");
    return Number.isInteger(value) && Math.abs(value) < 2 ** 53 ? String(value) : number(value);
  }

  /** The element of an array, without the noise that widening single precision adds. */
  const exact = (array, i) =>
    array instanceof Float32Array && !Number.isInteger(array[i])
      ? Number(array[i].toPrecision(7))
      : array[i];

  /** An apostrophe guards text that a spreadsheet would run, as in the site's other CSV files. */
  function csvCell(value) {
    if (typeof value !== "string") return Number.isNaN(value) ? "" : String(value);
    const guarded = value.replace(/^('*[-=+@\t\r])/, "'$1");
    return /[",;\t\r\n#]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
  }

  const csvLine = (cells) => cells.map(csvCell).join(",");

  /** `lines` come from csvLine, the header first. Simulated data says so in name and content. */
  function saveCsv(name, lines, simulated) {
    const ending = (i) => (simulated ? (i ? ",true\n" : ",simulated\n") : "\n");
    const file = new Blob([lines.map((line, i) => line + ending(i)).join("")], {
      type: "text/csv",
    });
    const download = `${simulated ? "simulated-" : ""}${name.replace(/[^\w.+-]+/g, "_")}.csv`;
    const href = URL.createObjectURL(file);
    element("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60e3);
  }

  /** Told apart with any colour vision, and legible in both themes. */
  const COLOURS = {
    blue: "#2a85c8",
    orange: "#d9660b",
    green: "#009e73",
    purple: "#b052c0",
    grey: "#8c8c8c",
  };

  Object.assign(window.Flarebook.catalog, {
    part,
    element,
    fill,
    term,
    heading,
    measure,
    link,
    smallTable,
    flagList,
    number,
    probability,
    counted,
    cellText,
    exact,
    csvLine,
    saveCsv,
    COLOURS,
  });
})();

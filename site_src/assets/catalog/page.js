/* Helpers that make elements and format numbers. A catalog's text is never parsed as HTML. */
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

  /** Words with their meaning as a tooltip. */
  function term(words, meaning, tabindex = 0) {
    return meaning ? element("abbr", { class: "fb-term", title: meaning, tabindex }, words) : words;
  }

  const measure = (value, unit) => `${number(value)} ${unit}`.trim();
  const heading = ({ label, unit }) => (unit ? `${label} (${unit})` : label);

  /** A column's unit, which for a rate or a fluence depends on the curve. */
  const unitOf = (column, cells) => column.units?.[cells.unit] ?? column.unit;

  /** Papers print a true minus, or a dash, where a keyboard has a hyphen. */
  const plainSigns = (text) => text.replace(/[\p{Pd}−]/gu, "-");

  /** A name that may break after its separators, and nowhere else. */
  const breakable = (name) =>
    name.split(/(?<=[_/])/).flatMap((piece, i) => [i > 0 && element("wbr"), piece]);

  const DAY = 86400e3;
  const MJD_OF_1970 = 40587;
  const mjdOf = (time) => time / DAY + MJD_OF_1970;
  const timeOfMjd = (mjd) => (mjd - MJD_OF_1970) * DAY;

  /** Milliseconds since 1970 as `2011-02-15 01:44`, or with as many `characters` of that. */
  const dateText = (time, characters = 16) =>
    new Date(time).toJSON()?.slice(0, characters).replace("T", " ") ?? "–";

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

  /** Flags with their tooltips, for a table's cell. By default the Tab key skips them. */
  const flagTerms = (names, meanings, tabindex = -1) =>
    names.split(",").map((it) => it && element("code", {}, term(it, meanings[it], tabindex)));

  function number(value) {
    if (!Number.isFinite(value)) return value > 0 ? "∞" : value < 0 ? "−∞" : "–";
    const size = Math.abs(value);
    let text = String(size >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
    if (size >= 1e10 || (size > 0 && size < 1e-4)) text = value.toExponential(2).replace("+", "");
    return text.replace(/^-/, "−");
  }

  /** A ratio just above 1, as an optical flare has, gets two digits of its excess over 1. */
  function rounded(value, digits = 3) {
    if (!(value > 1 && value < 1.1)) return number(Number(value.toPrecision(digits)));
    return String(Number(value.toPrecision(Math.min(2 - Math.floor(Math.log10(value - 1)), 6))));
  }

  /** A probability as text. It is never rounded to 0 or 1. */
  function probability(value) {
    if (Number.isNaN(value)) return "–";
    return value > 0.999 ? "> 0.999" : value < 0.001 ? "< 0.001" : value.toFixed(3);
  }

  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

  /** A cell of a catalog's table, formatted for display. */
  function cellText({ kind, format }, value) {
    if (typeof value === "string")
      return (kind === "list" ? value.replaceAll(",", ", ") : value) || "–";
    if (Number.isNaN(value)) return "–";
    if (kind === "truth") return value ? "yes" : "no";
    if (kind === "date") return dateText(value);
    if (kind === "mjd") return `${value.toFixed(5)} (${dateText(timeOfMjd(value), 10)})`;
    if (format === "probability") return probability(value);
    if (format === "angle") return value.toFixed(5).replace("-", "−");
    return Number.isSafeInteger(value) ? String(value) : number(value);
  }

  /**
   * An element of an array. A float32 is rounded to 7 digits, so that 0.1 does not print as
   * 0.10000000149.
   */
  const exact = (array, i) =>
    array instanceof Float32Array && !Number.isInteger(array[i])
      ? Number(array[i].toPrecision(7))
      : array[i];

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
    rounded,
    probability,
    counted,
    cellText,
    exact,
    unitOf,
    plainSigns,
    breakable,
    flagTerms,
    mjdOf,
    timeOfMjd,
    dateText,
  });
})();

/* Filters such as `probability>=0.9`, and the order of cells in each kind of column. */
(() => {
  "use strict";

  const { plainSigns, heading, mjdOf, positionOfCells } = window.Flarebook.catalog;
  const PLAIN_NUMBER = /^[+-]?(\d{1,15}\.?\d*|\.\d+)$/;
  const IN_THOUSANDS = /^[+-]?[1-9]\d{0,2}([,\s]\d{3})+(\.\d*)?$/;
  const DATE = /^(\d{4})(?:-(\d\d?)(?:-(\d\d?)(?:[t ](\d\d?)(?::(\d\d)(?::(\d\d))?)?)?)?)?z?$/i;
  const GOES_CLASS = /^([a-z])(\d+(?:\.(\d+))?)?$/i;

  /**
   * The test of each sign. It takes the result of a comparison, which is negative, zero, positive,
   * or NaN for a missing value. Longer signs come first, so that `>=` is not parsed as `>`.
   */
  const SIGNS = {
    ">=": (order) => order >= 0,
    "<=": (order) => order <= 0,
    "!=": (order) => order < 0 || order > 0,
    ">": (order) => order > 0,
    "<": (order) => order < 0,
    "=": (order) => order === 0,
    "~": (order) => order === 0,
  };

  const orderOf = (a, b) => (a < b ? -1 : a > b ? 1 : a === b ? 0 : NaN);
  const isMissing = (cell) => cell === "" || Number.isNaN(cell);

  const [ZERO, NINE, POINT, CAPITAL_A, CAPITAL_Z] = [..."09.AZ"].map((it) => it.charCodeAt(0));
  const isDigit = (code) => code >= ZERO && code <= NINE;
  const folded = (code) => (code >= CAPITAL_A && code <= CAPITAL_Z ? code + 32 : code);

  function endOfDigits(text, at) {
    while (isDigit(text.charCodeAt(at))) at++;
    return at;
  }

  /**
   * Puts `src_9` before `src_10`. It makes no strings, since sort keys for a million names would
   * take hundreds of megabytes, and Intl.Collator is many times slower.
   */
  function naturalOrder(a, b) {
    let [i, j] = [0, 0];
    while (i < a.length && j < b.length) {
      const before = i ? a.charCodeAt(i - 1) : NaN;
      const isFraction = before === POINT && isDigit(a.charCodeAt(i - 2));
      const areDigits = isDigit(a.charCodeAt(i)) && isDigit(b.charCodeAt(j));
      if (areDigits && !isDigit(before) && !isFraction) {
        while (a.charCodeAt(i) === ZERO && isDigit(a.charCodeAt(i + 1))) i++;
        while (b.charCodeAt(j) === ZERO && isDigit(b.charCodeAt(j + 1))) j++;
        const longer = endOfDigits(a, i) - i - (endOfDigits(b, j) - j);
        if (longer) return longer;
      }
      const order = folded(a.charCodeAt(i++)) - folded(b.charCodeAt(j++));
      if (order) return order;
    }
    return a.length - i - (b.length - j);
  }

  /** The function that orders two of these cells. */
  function orderFor(cells) {
    if (typeof cells[0] !== "string") return orderOf;
    const areNumbers = cells.every((cell) => !cell || PLAIN_NUMBER.test(cell));
    return areNumbers ? (a, b) => a - b : naturalOrder;
  }

  /** A date stands for all of its day, month or year: `[start, end)` in milliseconds, or null. */
  function dateSpan(text) {
    const parts = DATE.exec(text)?.slice(1).filter(Boolean).map(Number);
    if (!parts) return null;
    const timeOf = ([year, month = 1, day = 1, ...clock]) =>
      Date.UTC(year, month - 1, day, ...clock);
    const start = new Date(timeOf(parts)).toISOString().match(/\d+/g);
    // 30 February would roll over into March.
    if (parts.some((part, i) => part !== Number(start[i]))) return null;
    return [timeOf(parts), timeOf(parts.with(-1, parts.at(-1) + 1))];
  }

  /** `M` stands for M1.0 to M9.9, and `M5` for M5.0 to M5.9. */
  function classSpan(text, { goesClasses }) {
    const [, letter = "", size, decimals = ""] = GOES_CLASS.exec(text) ?? [];
    const power = goesClasses[letter.toUpperCase()];
    if (power === undefined) return null;
    const flux = (value) => Math.fround(`${value.toFixed(decimals.length)}e${power}`);
    if (size) return [flux(Number(size)), flux(Number(size) + 10 ** -decimals.length)];
    return [flux(1), power === Math.max(...Object.values(goesClasses)) ? Infinity : flux(10)];
  }

  const spanOrder = (span) =>
    span && ((cell) => (cell < span[0] ? -1 : cell >= span[1] ? 1 : cell >= span[0] ? 0 : NaN));

  /** `1,000` is a thousand, and a column of positions takes sexagesimal too. NaN if unread. */
  function numberOf(text, { name } = {}) {
    if (name === "ra" || name === "dec") {
      const cells = name === "ra" ? [text, "0"] : ["0", text];
      return Number.isNaN(Number(text)) && !text.includes(",")
        ? (positionOfCells(cells, [1, 1])?.[name] ?? NaN)
        : Number(text);
    }
    return Number(IN_THOUSANDS.test(text) ? text.replace(/[,\s]/g, "") : text);
  }

  function numberOrder(text, manifest, column) {
    const value = numberOf(text, column);
    if (Number.isNaN(value)) return null;
    return (cell, isSingle) => orderOf(cell, isSingle ? Math.fround(value) : value);
  }

  function textOrder(text) {
    const wanted = text.toLowerCase();
    const isNumber = PLAIN_NUMBER.test(text);
    const isDate = !isNumber && dateSpan(text);
    return (cell) => {
      if (isNumber && PLAIN_NUMBER.test(cell)) return Number(cell) - Number(text);
      if (isNumber && !/^\d/.test(cell)) return NaN;
      if (isDate && cell.startsWith(text)) return 0;
      return naturalOrder(plainSigns(cell).toLowerCase(), wanted);
    };
  }

  const mjdOrder = (text) => spanOrder(dateSpan(text)?.map(mjdOf)) ?? numberOrder(text);
  const BY_SIZE = { ">=": "≥", "<=": "≤", ">": ">", "<": "<", "=": "=", "!=": "≠" };
  const BY_TIME = { ">=": "from", "<=": "up to", "=": "is in", "!=": "is not in" };

  /**
   * For each kind of column: its `signs` with their labels, and `order`, which turns the typed text
   * into a function that compares a cell with it. `order` gives null if the text cannot be read.
   */
  const KINDS = {
    number: { signs: BY_SIZE, order: numberOrder, example: "0.5" },
    truth: { signs: { "=": "is" }, order: numberOrder, example: "1" },
    date: { signs: BY_TIME, order: (text) => spanOrder(dateSpan(text)), example: "2011-02-15" },
    mjd: { signs: BY_TIME, order: mjdOrder, example: "55607 or 2011-02-15" },
    class: {
      signs: { ">=": "from", "<=": "up to", "=": "is" },
      order: (text, manifest) => spanOrder(classSpan(text, manifest)),
      example: "M5",
    },
    text: {
      signs: { "~": "contains", "=": "is", "!=": "is not", ">=": "from", "<=": "up to" },
      order: textOrder,
    },
    list: {
      signs: { "=": "include", "!=": "lack", ">=": "from", "<=": "up to" },
      order: textOrder,
    },
  };

  function textTest(kind, sign, value, order) {
    if (sign === "~") {
      const wanted = value.toLowerCase();
      return (cell) => plainSigns(cell).toLowerCase().includes(wanted);
    }
    const passes = (item) => item !== "" && SIGNS[sign === "!=" ? "=" : sign](order(item));
    const anyPasses = kind === "list" ? (cell) => cell.split(",").some(passes) : passes;
    return sign === "!=" ? (cell) => !anyPasses(cell) : anyPasses;
  }

  function testOf(manifest, column, sign, value) {
    if (!value && sign === "=") return isMissing;
    if (!value && sign === "!=") return (cell) => !isMissing(cell);
    const { order: orderBy, example } = KINDS[column.kind];
    const order = value && orderBy(value, manifest, column);
    if (!order) {
      const cure = example ? ` Write it like ${example}.` : "";
      throw new Error(`Could not read “${value}” as a value of ${column.label}.${cure}`);
    }
    if (orderBy === textOrder) return textTest(column.kind, sign, value, order);
    return (cell, isSingle) => SIGNS[sign](order(cell, isSingle));
  }

  /** `probability>=0.9` as its parts, or null. `ra=` asks for missing cells, `ra!=` for others. */
  function parseFilter(store, filter) {
    for (const column of store.columns.values()) {
      const sign = Object.keys(SIGNS).find((it) => filter.startsWith(column.name + it));
      if (!sign) continue;
      return {
        column,
        sign,
        value: plainSigns(filter.slice(column.name.length + sign.length)).trim(),
      };
    }
    return null;
  }

  /** Those of `rows` that pass. */
  async function filtered(store, filter, rows) {
    const { column, sign, value } = parseFilter(store, filter) ?? {};
    if (!column) throw new Error(`“${filter}” is not a filter that this catalog knows.`);
    const passes = testOf(store.manifest, column, sign, value);
    const cells = await store.values(column.orderedBy ?? column.name, rows);
    const isSingle = cells instanceof Float32Array;
    return window.Flarebook.catalog.keep(rows, (i) => passes(cells[i], isSingle));
  }

  function filterWords(store, filter) {
    const { column, sign, value } = parseFilter(store, filter) ?? {};
    if (!column) return filter;
    if (!value) return `${column.label} is ${sign === "=" ? "missing" : "known"}`;
    const shown = column.kind === "truth" ? (Number(value) ? "yes" : "no") : value;
    return `${heading(column)} ${KINDS[column.kind].signs[sign] ?? sign} ${shown}`;
  }

  window.Flarebook.catalog.filters = {
    KINDS,
    isMissing,
    orderFor,
    parseFilter,
    filtered,
    filterWords,
  };
})();

/* Columns of text as LaTeX tables that fit the page. It follows `latex_text.py` and
   `latex_layout.py`, which give it their rules; a test holds both to the same output. */
(() => {
  "use strict";

  const { latex: rules } = JSON.parse(document.getElementById("fb-site").textContent);
  const FORMULA = new RegExp(rules.formula, "u");
  const WIDTHS = rules.widths.map(([pattern, size]) => [new RegExp(pattern, "u"), size]);
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const most = (values) => values.reduce((a, b) => Math.max(a, b), 0);
  const wordsOf = (text) => text.split(/\s+/).filter(Boolean);
  const knownWidths = new Map();

  /** If LaTeX's fonts lack a character, its Unicode number is printed. */
  function character(given) {
    if (given in rules.escapes || /[ -~]/.test(given)) return rules.escapes[given] ?? given;
    const [letter, mark, ...others] = given.normalize("NFD");
    if (letter <= "~" && mark in rules.accents && !others.length) {
      return `\\${rules.accents[mark]}{${letter}}`;
    }
    return `{[}U+${given.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}{]}`;
  }

  /** Neighbouring symbols join into one formula, and neighbouring powers into one power. */
  const escaped = (text) =>
    Array.from(wordsOf(text).join(" ").normalize("NFC"), character)
      .join("")
      .replace(/\$\$/g, "")
      .replace(/\}[\^_]\{/g, "");

  function cell(text) {
    if (text === rules.missing) return "\\ldots";
    if (!FORMULA.test(text)) return escaped(text);
    return `$${escaped(text).replaceAll("$", "").replaceAll(",", "{,}")}$`;
  }

  function characterWidth(given) {
    if (!knownWidths.has(given)) {
      const code = character(given);
      const size = WIDTHS.find(([pattern]) => pattern.test(given))?.[1] ?? rules.otherWidth;
      knownWidths.set(given, code.includes("U+") ? width(code.replace(/[{}]/g, "")) : size);
    }
    return knownWidths.get(given);
  }

  const width = (text) => sum(Array.from(text, characterWidth));
  const capped = (texts) => Math.min(most(texts.map(width)), rules.widestCell);
  const widthOf = (columns) =>
    sum(columns.map(({ head, bodyWidth }) => Math.max(bodyWidth, capped(head)) + rules.between));
  const linesOf = (text, room = rules.widestCell) =>
    width(text) <= room ? 1 : Math.ceil(width(text) / room / rules.filled);

  function withNarrowHead(column) {
    const [first, ...words] = column.head[0].split(" ");
    const head = [first];
    const room = Math.max(column.bodyWidth, ...[first, ...words].map(width));
    for (const word of words) {
      const joined = `${head.at(-1)} ${word}`;
      if (width(joined) <= room) head[head.length - 1] = joined;
      else head.push(word);
    }
    return { ...column, head };
  }

  /** Empty columns are left out, and those with one value in several rows become a sentence. */
  function withoutConstants(columns) {
    const filled = columns.filter(({ cells }) => cells.some((it) => !rules.empty.includes(it)));
    const varying = filled.filter(({ cells }) => new Set(cells).size > 1);
    if (!varying.length) return [filled.length ? filled : columns, ""];
    const facts = filled
      .filter((column) => !varying.includes(column))
      .map(({ head, cells, unit }) => `${head.join(" ")}: ${cells[0]} ${unit}`.trim());
    return [varying, facts.length ? `These are the same in every row. ${facts.join(". ")}.` : ""];
  }

  /** Each part repeats the columns that name the rows. */
  function partsOf(columns) {
    const keys = columns.slice(0, 1);
    for (const column of columns.slice(1, rules.mostKeys)) {
      const names = column.cells.map((_, row) => keys.map(({ cells }) => cells[row]).join("\n"));
      const areNamed = new Set(names).size === names.length;
      if (areNamed || widthOf([...keys, column]) > rules.smallPage / 2) break;
      keys.push(column);
    }
    const parts = [[...keys]];
    for (const column of columns.slice(keys.length)) {
      if (widthOf([...parts.at(-1), column]) > rules.smallPage) parts.push([...keys]);
      parts.at(-1).push(column);
    }
    return parts;
  }

  /** Splits a part into runs of rows that fit on a page, each with its height. */
  function piecesOf(part, count, room) {
    const head = rules.linesOfAHead + most(part.map((column) => column.head.length)) - 1;
    const pieces = [{ part, rows: [], height: head }];
    for (let row = 0; row < count; row++) {
      const own = most(part.map(({ cells }) => linesOf(cells[row])));
      const { rows, height } = pieces.at(-1);
      if (height + own > room && rows.length) pieces.push({ part, rows: [], height: head });
      pieces.at(-1).rows.push(row);
      pieces.at(-1).height += own;
    }
    return pieces;
  }

  /** Long text runs on over several lines, and a long word may break. */
  function boxed(text) {
    if (width(text) <= rules.widestCell) return cell(text);
    const piece = new RegExp(`.{1,${rules.longestWord}}`, "gu");
    const words = wordsOf(text).map((it) => it.match(piece).map(escaped).join("\\allowbreak{}"));
    return `\\parbox[t]{${rules.widestCell / 2}em}{\\raggedright ${words.join(" ")}\\strut}`;
  }

  const line = (cells) => `${cells.join(" & ")} \\\\`;

  function openingOf(part) {
    const sides = part.map(({ isNumber }) => (isNumber ? "r" : "l"));
    const heads = part.map(({ head }, i) =>
      head.length === 1
        ? boxed(head[0])
        : `\\shortstack[${sides[i]}]{${head.map((it) => `\\strut ${boxed(it)}`).join("\\\\")}}`,
    );
    const units = part.map(({ unit }) => (unit ? `(${escaped(unit)})` : ""));
    const unitRow = units.some(Boolean) ? [`\\vspace{1pt}${line(units)}`] : [];
    const begin = `\\begin{tabular}{${sides.join("")}}`;
    return [begin, "\\hline\\hline", line(heads), ...unitRow, "\\hline"];
  }

  /** `given` is [{label, unit, cells, isNumber}], with every cell as text. */
  function laidOut(given, title) {
    const count = given[0].cells.length;
    let note = "";
    let columns = given.map((it) => ({
      ...it,
      head: [it.label],
      bodyWidth: capped([`(${it.unit})`, ...it.cells]),
    }));
    if (widthOf(columns) > rules.page) columns = columns.map(withNarrowHead);
    if (widthOf(columns) > rules.smallPage && count) [columns, note] = withoutConstants(columns);
    const caption = `${title} ${note}`.trim();
    const parts = partsOf(columns);
    const widest = most(parts.map(widthOf));
    const kind = widest > rules.column ? "table*" : "table";
    const style = ["\\centering", ...(widest > rules.page ? [rules.small] : []), rules.spacing];
    const room =
      rules.linesOnAPage - Math.min(linesOf(caption, rules.page), rules.linesOnAPage / 2);
    const lines = [`\\begin{${kind}}`, `\\caption{${escaped(caption)}}`, ...style];
    const nextPage = [`\\end{${kind}}\\clearpage\\begin{${kind}}`, rules.continued, ...style];
    let left = room;
    const pieces = parts.flatMap((part) => piecesOf(part, count, room));
    for (const [number, { part, rows, height }] of pieces.entries()) {
      const isFull = height > left;
      const between = ["\\hline\\end{tabular}", ...(isFull ? nextPage : ["\\par\\medskip"])];
      lines.push(...(number ? [[...between, ...openingOf(part)].join(" ")] : openingOf(part)));
      left = (isFull ? room : left) - height;
      for (const row of rows) lines.push(line(part.map(({ cells }) => boxed(cells[row]))));
    }
    return [...lines, "\\hline", "\\end{tabular}", `\\end{${kind}}`, ""].join("\n");
  }

  window.Flarebook.latex = { laidOut, missing: rules.missing };
})();

/* Reads positions as people write them. */
(() => {
  "use strict";

  const { plainSigns } = window.Flarebook.catalog;
  const NUMBER =
    /([+-]?)\s*((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*(arcsec|arcmin|deg|''|[hdms°'":])?[\s,;|]*/y;
  const ARCSEC_PER_UNIT = { "'": 60, m: 60, arcmin: 60, d: 3600, deg: 3600, "°": 3600 };
  const SEXAGESIMAL_RANK = 1000;
  const IAU_NAME = /j(\d\d)(\d\d)(\d\d)\.?(\d*)([+-])(\d\d)(\d\d)(\d\d)\.?(\d*)/;

  const normalised = (written) =>
    plainSigns(written)
      .toLowerCase()
      .replace(/[′’]/g, "'")
      .replace(/[″”]/g, '"')
      .replace(/\b(ra|dec|r|radius)\s*[=:]\s*/g, "")
      .replace(/^\s*j2000\s|[()]/g, " ")
      .trim();

  /** The numbers in a text, with their signs and units. Empty if the text holds anything else. */
  function numbersIn(text) {
    const numbers = [];
    NUMBER.lastIndex = 0;
    while (NUMBER.lastIndex < text.length) {
      const match = NUMBER.exec(text);
      if (!match) return [];
      numbers.push({ sign: match[1], value: Number(match[2]), unit: match[3] });
    }
    return numbers;
  }

  /** Degrees or hours, minutes and seconds as one number; NaN if they cannot be that. */
  function joined([first, ...rest]) {
    if (!first || rest.length > 2 || rest.some(({ sign, value }) => sign || value >= 60))
      return NaN;
    if ([first, ...rest].slice(0, -1).some(({ value }) => !Number.isInteger(value))) return NaN;
    const size = rest.reduce((sum, { value }, i) => sum + value / 60 ** (i + 1), first.value);
    return first.sign === "-" ? -size : size;
  }

  /** Sexagesimal is in hours, unless it is marked as degrees. */
  function positionOf(first, second) {
    const unit = first[0]?.unit;
    const inHours = unit === "h" || (first.length > 1 && ARCSEC_PER_UNIT[unit] !== 3600);
    const [ra, dec] = [joined(first) * (inHours ? 15 : 1), joined(second)];
    return ra >= 0 && ra <= 360 && Math.abs(dec) <= 90 ? { ra, dec } : null;
  }

  /** `{ra, dec, radius}` in degrees and arcseconds, or null. The radius is optional, and last. */
  function parsePosition(written) {
    const text = normalised(written);
    const name = IAU_NAME.exec(text);
    const numbers = numbersIn(name ? name[0].replace(IAU_NAME, "$1 $2 $3.$4 $5$6 $7 $8.$9") : text);
    if (numbers.length < 2) return null;
    const signed = numbers.findIndex(({ sign }, i) => i > 0 && sign);
    const split = signed > 0 ? signed : Math.floor(numbers.length / 2);
    if (split > 1 && numbers.length - split < 2) return null;
    const [radius, excess] = numbers.slice(2 * split);
    const position = positionOf(numbers.slice(0, split), numbers.slice(split, 2 * split));
    if (excess || !position) return null;
    return { ...position, radius: radius && radius.value * (ARCSEC_PER_UNIT[radius.unit] ?? 1) };
  }

  /** From a table's two cells. A plain number counts in its column's unit, given in degrees. */
  function positionOfCells(cells, degreesPerUnit) {
    const [first, second] = cells.map((cell, i) => {
      const numbers = numbersIn(normalised(cell));
      const [only] = numbers;
      if (numbers.length === 1 && !only.unit) only.value *= degreesPerUnit[i];
      return numbers;
    });
    return positionOf(first, second);
  }

  /** The number of decimals of a word, or Infinity if it is sexagesimal. A whole number gives 0. */
  const decimalsOf = (word) =>
    numbersIn(word).length > 1 ? Infinity : (word.match(/\.(\d+)/)?.[1].length ?? 0);

  /**
   * The spans of a run of numbers that could be a position. A higher `rank` is more likely: first
   * the whole run, then six sexagesimal numbers, then the pair with the most decimals.
   */
  function* spansOf(run) {
    yield { from: 0, to: run.length, rank: Infinity };
    for (let from = 0; from + 6 <= run.length; from++)
      yield { from, to: from + 6, rank: SEXAGESIMAL_RANK };
    for (let from = 0; from + 2 <= run.length; from++) {
      const rank = Math.min(SEXAGESIMAL_RANK - 1, ...run.slice(from, from + 2).map(decimalsOf));
      if (rank) yield { from, to: from + 2, rank };
    }
  }

  /** The likeliest position in a run of numbers, and the place of its first word. */
  function bestIn(run) {
    const readings = [...spansOf(run)]
      .map((it) => ({ ...it, position: parsePosition(run.slice(it.from, it.to).join(" ")) }))
      // A further number on a line may be anything, so it is never taken as a radius.
      .filter(({ position }) => position && position.radius === undefined)
      .sort((a, b) => b.rank - a.rank);
    const [best, second] = readings;
    // `1 00 42 44 41 16 08` can be read in two ways, so it is not read.
    return best?.rank === SEXAGESIMAL_RANK && second?.rank === SEXAGESIMAL_RANK ? undefined : best;
  }

  /**
   * Finds a position among other words, such as a name before it and a flux after it. Gives
   * `{position, label}`. If the line has enough numbers but they make no position, it gives
   * `{isGarbled: true}`.
   */
  function findPosition(line) {
    const words = normalised(line)
      .replace(/(^|[\s,;|])([+-])\s+(?=\d)/g, "$1$2")
      .split(/[\s,;|]+/)
      .filter(Boolean);
    const runs = [];
    words.forEach((word, i) => {
      if (!numbersIn(word).length) return;
      if (runs.at(-1)?.end !== i) runs.push({ start: i });
      runs.at(-1).end = i + 1;
    });
    for (const { start, end } of runs) {
      const run = words.slice(start, end);
      // `NGC 1 23` is a name, and so is `Sco X 1-2`.
      const isVague = run.length < 3 && run.length < words.length && !run.every(decimalsOf);
      const best = !isVague && bestIn(run);
      if (!best) continue;
      const before = words.slice(0, start + best.from);
      const label = before.length ? before : words.slice(end);
      return { position: best.position, label: label.join(" ") };
    }
    if (IAU_NAME.test(words.join(" "))) return { position: parsePosition(line), label: line };
    const numeric = runs.flatMap(({ start, end }) => words.slice(start, end));
    const isBare = numeric.length > 1 && numeric.length === words.length;
    return { isGarbled: isBare || numeric.length > 3 || numeric.filter(decimalsOf).length > 1 };
  }

  Object.assign(window.Flarebook.catalog, { parsePosition, positionOfCells, findPosition });
})();

/* Positions: reading them as people write them, and geometry on unit vectors. */
(() => {
  "use strict";

  const DEGREE = Math.PI / 180;
  const ARCSEC = DEGREE / 3600;
  const NUMBER = /([+-]?)\s*(\d+\.?\d*|\.\d+)\s*(arcsec|arcmin|deg|''|[hdms°'":])?[\s,;|]*/y;
  const RADIUS_UNITS = { "'": 60, m: 60, arcmin: 60, d: 3600, deg: 3600, "°": 3600 };
  const IAU_NAME = /j(\d\d)(\d\d)(\d\d)\.?(\d*)([+-])(\d\d)(\d\d)(\d\d)\.?(\d*)/;

  function toVector(longitude, latitude) {
    const ring = Math.cos(latitude * DEGREE);
    const angle = longitude * DEGREE;
    return [ring * Math.cos(angle), ring * Math.sin(angle), Math.sin(latitude * DEGREE)];
  }

  const toAngles = ([x, y, z]) => [
    (Math.atan2(y, x) / DEGREE + 360) % 360,
    Math.atan2(z, Math.hypot(x, y)) / DEGREE,
  ];

  const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

  /** The axes of the Galactic frame in the ICRS, as the Hipparcos catalogue defines them. */
  const GALACTIC_AXES = [
    [-0.0548755604, -0.8734370902, -0.4838350155],
    [0.4941094279, -0.44482963, 0.7469822445],
    [-0.867666149, -0.1980763734, 0.4559837762],
  ];
  const toGalactic = (vector) => GALACTIC_AXES.map((axis) => dot(axis, vector));

  /** In arcseconds. The chord keeps its precision at small angles, where a cosine has none. */
  function separation(a, b) {
    const chord = Math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2);
    return (2 * Math.asin(Math.min(1, chord / 2))) / ARCSEC;
  }

  /** The blocks whose box, six numbers each, comes within `radius` arcseconds of `vector`. */
  function blocksNear(boxes, vector, radius) {
    const reach = (radius * ARCSEC + 1e-12) ** 2;
    const near = [];
    for (let at = 0; at < boxes.length; at += 6) {
      let distance = 0;
      for (let axis = 0; axis < 3 && distance <= reach; axis++) {
        const [low, high] = [boxes[at + axis], boxes[at + axis + 3]];
        distance += Math.max(0, low - vector[axis], vector[axis] - high) ** 2;
      }
      if (distance <= reach) near.push(at / 6);
    }
    return near;
  }

  /** The numbers of a text that holds nothing else. */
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
    if (rest.some(({ sign, value }) => sign || value >= 60)) return NaN;
    if (rest.length && !Number.isInteger(first.value)) return NaN;
    const size = rest.reduce((sum, { value }, i) => sum + value / 60 ** (i + 1), first.value);
    return first.sign === "-" ? -size : size;
  }

  /** `{ra, dec, radius}` in degrees and arcseconds, or null. The radius is optional, and last. */
  function parsePosition(written) {
    const text = written
      .toLowerCase()
      .replace(/[−–]/g, "-")
      .replace(/[′’]/g, "'")
      .replace(/[″”]/g, '"')
      .replace(/\b(ra|dec|r|radius)\s*[=:]\s*/g, "")
      .replace(/^j2000\s|^\s*\(|\)\s*$/g, "")
      .trim();
    const name = IAU_NAME.exec(text);
    const numbers = numbersIn(name ? name[0].replace(IAU_NAME, "$1 $2 $3.$4 $5$6 $7 $8.$9") : text);
    if (numbers.length < 2 || numbers.length > 7) return null;
    const signed = numbers.findIndex(({ sign }, i) => i > 0 && sign);
    const split = signed > 0 ? signed : Math.floor(numbers.length / 2);
    if (split > 1 && numbers.length - split < 2) return null;
    const [radius, excess] = numbers.slice(2 * split);
    const [{ unit }] = numbers;
    const inHours = unit === "h" || (split > 1 && RADIUS_UNITS[unit] !== 3600);
    const ra = joined(numbers.slice(0, split)) * (inHours ? 15 : 1);
    const dec = joined(numbers.slice(split, 2 * split));
    if (excess || split > 3 || !(ra >= 0 && ra <= 360 && Math.abs(dec) <= 90)) return null;
    return { ra, dec, radius: radius && radius.value * (RADIUS_UNITS[radius.unit] ?? 1) };
  }

  function sexagesimal(ra, dec) {
    function spell(value, decimals, wrap) {
      const step = 10 ** decimals;
      const ticks = Math.round(value * 3600 * step) % (wrap * 3600 * step);
      const whole = [ticks / step / 3600, (ticks / step / 60) % 60].map(Math.floor);
      const seconds = ((ticks % (60 * step)) / step).toFixed(decimals).padStart(3 + decimals, "0");
      return [...whole.map((part) => String(part).padStart(2, "0")), seconds].join(" ");
    }
    return `${spell(ra / 15, 2, 24)} ${dec < 0 ? "−" : "+"}${spell(Math.abs(dec), 1, 360)}`;
  }

  window.Flarebook.catalog.sky = {
    DEGREE,
    toVector,
    toAngles,
    toGalactic,
    dot,
    separation,
    blocksNear,
    parsePosition,
    sexagesimal,
  };
})();

/* Geometry on the sky, with unit vectors. */
(() => {
  "use strict";

  const DEGREE = Math.PI / 180;
  const ARCSEC = DEGREE / 3600;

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

  /** The vector with these components along three axes. */
  const fromAxes = (axes, [a, b, c]) =>
    [0, 1, 2].map((i) => a * axes[0][i] + b * axes[1][i] + c * axes[2][i]);
  const fromGalactic = (vector) => fromAxes(GALACTIC_AXES, vector);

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
    fromGalactic,
    fromAxes,
    dot,
    separation,
    blocksNear,
    sexagesimal,
  };
})();

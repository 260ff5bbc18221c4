/* A Hammer projection about any centre, so that a patch keeps its shape when it is zoomed to. */
(() => {
  "use strict";

  const { sky } = window.Flarebook.catalog;
  const HALF_WIDTH = 2 * Math.SQRT2;

  class Projection {
    /** At a `zoom` of 1 the whole sky fits in `width` by `height` pixels. East is to the left. */
    constructor({ longitude, latitude, zoom }, width, height) {
      const east = sky.toVector(longitude + 90, 0);
      this.axes = [sky.toVector(longitude, latitude), east, sky.toVector(longitude, latitude + 90)];
      /** Pixels to the radian, at the centre. */
      this.scale = 0.49 * zoom * Math.min(width / HALF_WIDTH, (2 * height) / HALF_WIDTH);
      this.middle = [width / 2, height / 2];
    }

    /** The half-axes of the sky's outline. */
    get outline() {
      return [HALF_WIDTH * this.scale, (HALF_WIDTH * this.scale) / 2];
    }

    toPixel(vector) {
      const { axes, scale, middle } = this;
      const ahead = sky.dot(axes[0], vector);
      const east = sky.dot(axes[1], vector);
      const north = sky.dot(axes[2], vector);
      // The cosine of the latitude, times the cosine and the sine of half the longitude.
      const ring = Math.sqrt(ahead * ahead + east * east);
      const cosine = Math.sqrt(Math.abs(ring * (ring + ahead)) / 2);
      const sine = Math.sqrt(Math.abs(ring * (ring - ahead)) / 2) * (east < 0 ? -1 : 1);
      const stretch = scale * Math.sqrt(2 / (1 + cosine));
      return [middle[0] - 2 * stretch * sine, middle[1] - stretch * north];
    }

    /** Null outside the sky's outline. */
    toVector(pixel) {
      const [x, y] = pixel.map((at, i) => (this.middle[i] - at) / this.scale);
      const squared = 1 - (x / 4) ** 2 - (y / 2) ** 2;
      if (squared < 0.5) return null;
      const longitude = 2 * Math.atan2(Math.sqrt(squared) * x, 2 * (2 * squared - 1));
      const local = sky.toVector(
        longitude / sky.DEGREE,
        Math.asin(Math.sqrt(squared) * y) / sky.DEGREE,
      );
      return sky.fromAxes(this.axes, local);
    }
  }

  const GRID_STEPS = [30, 10, 5, 2, 1, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001];
  const GRID_PIXELS = 50;
  const LINE_POINTS = 90;

  /** The longitudes and the latitudes that the map may show. */
  function visibleRanges(projection, { longitude, latitude }) {
    const reach = (1.2 * Math.hypot(...projection.middle)) / projection.scale / sky.DEGREE;
    const highest = Math.abs(latitude) + reach;
    const across = highest < 90 ? Math.min(180, reach / Math.cos(highest * sky.DEGREE)) : 180;
    return [
      [longitude - across, longitude + across],
      [Math.max(-90, latitude - reach), Math.min(90, latitude + reach)],
    ];
  }

  /** `pixelAt` runs from 0 to 1. A null breaks the line where it leaps from rim to rim. */
  function lineOf({ scale }, pixelAt) {
    const points = [];
    for (let i = 0; i <= LINE_POINTS; i++) {
      const point = pixelAt((i + 0.001) / (LINE_POINTS + 0.002));
      if (i && Math.abs(point[0] - points.at(-1)[0]) > scale / 2) points.push(null);
      points.push(point);
    }
    return points;
  }

  /** The pixels of the circle of `radius` degrees about a vector. */
  function circleOf(projection, centre, radius) {
    const [longitude, latitude] = sky.toAngles(centre);
    const axes = [sky.toVector(longitude + 90, 0), sky.toVector(longitude, latitude + 90), centre];
    return lineOf(projection, (share) =>
      projection.toPixel(sky.fromAxes(axes, sky.toVector(360 * share, 90 - radius))),
    );
  }

  /** The rim of the sky, meridians and parallels as `lines` of pixels, and their `labels`. */
  function gridOf(projection, view) {
    const ranges = visibleRanges(projection, view);
    const degreesApart = GRID_PIXELS / projection.scale / sky.DEGREE;
    const [x, y] = projection.middle;
    const [wide, high] = projection.outline;
    const rim = (turns) => [
      x + wide * Math.cos(2 * Math.PI * turns),
      y + high * Math.sin(2 * Math.PI * turns),
    ];
    const grid = { lines: [lineOf(projection, rim)], labels: [] };
    // Labels run through the middle of the whole sky, and through a corner of a patch.
    const corner = view.zoom > 2 && projection.toVector([0.15 * x, 1.85 * y]);
    const labelled = corner ? sky.toAngles(corner) : [view.longitude, view.latitude];
    for (const axis of [0, 1]) {
      const [[first, last], [from, to]] = [ranges[axis], ranges[1 - axis]];
      const squeeze = axis ? 1 : Math.cos(view.latitude * sky.DEGREE);
      const least = Math.max(degreesApart / squeeze, (last - first) / 40);
      const step = GRID_STEPS.findLast((it) => it >= least) ?? 60;
      for (let n = Math.floor(first / step) + 1; n * step < last; n++) {
        const pixel = (along) =>
          projection.toPixel(axis ? sky.toVector(along, n * step) : sky.toVector(n * step, along));
        grid.lines.push(lineOf(projection, (share) => pixel(from + share * (to - from))));
        const degrees = Number((axis ? n * step : (n * step + 720) % 360).toFixed(3));
        const [left, top] = pixel(labelled[1 - axis]);
        const text = `${degrees}°`.replace("-", "−");
        grid.labels.push({ text, x: left + 3, y: top + (axis ? -3 : 12) });
      }
    }
    return grid;
  }

  Object.assign(window.Flarebook.catalog, { Projection, gridOf, circleOf });
})();

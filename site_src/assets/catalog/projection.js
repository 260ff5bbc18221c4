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
      return [0, 1, 2].map((i) =>
        sky.dot(
          local,
          this.axes.map((axis) => axis[i]),
        ),
      );
    }
  }

  const GRID_STEPS = [30, 10, 5, 2, 1, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001];
  const LINE_POINTS = 90;

  /** Meridians and parallels near the centre, about `spacing` pixels apart, with their degrees. */
  function drawGrid(pen, projection, { longitude, latitude }, { ink, grid }, spacing = 45) {
    const perDegree = projection.scale * sky.DEGREE;
    const reach = Math.min(180, (1.2 * Math.hypot(...projection.middle)) / perDegree);
    const squeeze = Math.cos(latitude * sky.DEGREE);
    const hasPole = Math.abs(latitude) + reach >= 90;
    const across = hasPole
      ? 180
      : Math.min(180, reach / Math.cos((Math.abs(latitude) + reach) * sky.DEGREE));
    const ranges = [
      [longitude - across, longitude + across],
      [Math.max(-90, latitude - reach), Math.min(90, latitude + reach)],
    ];
    Object.assign(pen, { strokeStyle: grid, fillStyle: ink, lineWidth: 1 });
    for (const isMeridian of [true, false]) {
      const [[low, high], [from, to]] = isMeridian ? ranges : ranges.toReversed();
      const least = Math.max(spacing / perDegree / (isMeridian ? squeeze : 1), (high - low) / 40);
      const step = GRID_STEPS.findLast((it) => it >= least) ?? 60;
      const pixel = (fixed, along) =>
        projection.toPixel(isMeridian ? sky.toVector(fixed, along) : sky.toVector(along, fixed));
      for (let n = Math.floor(low / step) + 1; n * step < high; n++) {
        pen.beginPath();
        let last = [Infinity, 0];
        for (let i = 0.001; i <= LINE_POINTS + 0.001; i++) {
          const point = pixel(n * step, from + ((to - from) * i) / (LINE_POINTS + 0.002));
          const crossesSeam = Math.abs(point[0] - last[0]) > projection.scale / 2;
          pen[crossesSeam ? "moveTo" : "lineTo"](...(last = point));
        }
        pen.stroke();
        const [x, y] = pixel(n * step, isMeridian ? latitude : longitude);
        const degrees = Number((isMeridian ? (n * step + 720) % 360 : n * step).toFixed(3));
        const isWhole = reach === 180;
        if (isMeridian)
          pen.fillText(`${degrees}°`, x + 3, isWhole ? y + 12 : 2 * projection.middle[1] - 5);
        else if (degrees || !isWhole) pen.fillText(`${degrees}°`, isWhole ? x + 3 : 4, y - 3);
      }
    }
    pen.beginPath();
    pen.ellipse(...projection.middle, ...projection.outline, 0, 0, 2 * Math.PI);
    pen.stroke();
  }

  Object.assign(window.Flarebook.catalog, { Projection, drawGrid });
})();

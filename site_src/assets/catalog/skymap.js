/* The selection on the sky. One point is drawn for each few pixels, so a million draw at once. */
(() => {
  "use strict";

  const { part, sky, address, Projection, drawGrid, COLOURS } = window.Flarebook.catalog;
  const CELL = 3;
  const REACH = 12;
  const MOST_ZOOM = 20_000;
  const FRAMES = {
    equatorial: { turn: (vector) => vector, centre: 180, names: ["RA", "Dec"] },
    galactic: { turn: sky.toGalactic, centre: 0, names: ["l", "b"] },
  };
  const PANS = { ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40] };

  class SkyMap {
    canvas = part("sky");
    turn = 0;

    constructor(viewer) {
      this.viewer = viewer;
      const toggle = () => viewer.go({ map: address.read().map ? "" : "equatorial" });
      part("show-map").addEventListener("click", toggle);
      part("frame").addEventListener("change", ({ target }) => viewer.go({ map: target.value }));
      part("zoom-in").addEventListener("click", () => this.#zoom(3, this.#openVector(), 1));
      part("zoom-out").addEventListener("click", () => this.#zoom(1 / 3));
      part("zoom-fit").addEventListener("click", () => this.#fit());
      this.#connectPointer();
      this.canvas.addEventListener("keydown", (event) => {
        if (!PANS[event.key]) return;
        event.preventDefault();
        this.#pan(...PANS[event.key]);
      });
      new ResizeObserver(() => this.#redraw()).observe(this.canvas);
      const theme = { attributeFilter: ["data-md-color-scheme"] };
      new MutationObserver(() => this.#redraw()).observe(document.body, theme);
    }

    async show(selection, { map }) {
      const frame = Object.hasOwn(FRAMES, map) && selection && FRAMES[map];
      const turn = ++this.turn;
      part("map").hidden = !frame;
      part("show-map").ariaPressed = Boolean(frame);
      if (!frame) return;
      part("frame").value = map;
      if (selection === this.selection && frame === this.frame) return void this.#redraw();
      const { ra, dec, candidate } = await selection.store.load("map");
      if (turn !== this.turn) return;
      if (frame !== this.frame) {
        this.vectors ??= new Float32Array(3 * ra.length);
        ra.forEach((_, row) =>
          this.vectors.set(frame.turn(sky.toVector(ra[row], dec[row])), 3 * row),
        );
      }
      Object.assign(this, { selection, frame, candidate, rows: selection.unordered() });
      this.#fit();
    }

    #eachPoint(visit) {
      const { rows, vectors } = this;
      const vector = [0, 0, 0];
      for (let i = 0; i < rows.length; i++) {
        for (let axis = 0; axis < 3; axis++) vector[axis] = vectors[3 * rows[i] + axis];
        if (!Number.isNaN(vector[0] + vector[2])) visit(vector, rows[i]);
      }
    }

    #openVector() {
      const { ra = NaN, dec = NaN } = this.viewer.record?.cells ?? {};
      return Number.isNaN(ra + dec) ? null : this.frame.turn(sky.toVector(ra, dec));
    }

    #look(longitude, latitude, zoom) {
      this.view =
        zoom > 1.001
          ? {
              longitude,
              latitude: Math.max(-90, Math.min(90, latitude)),
              zoom: Math.min(zoom, MOST_ZOOM),
            }
          : { longitude: this.frame.centre, latitude: 0, zoom: 1 };
      this.#redraw();
    }

    /** Shows the patch that holds the selection, or the whole sky. */
    #fit() {
      const total = [0, 0, 0];
      this.#eachPoint((vector) => {
        for (let axis = 0; axis < 3; axis++) total[axis] += vector[axis];
      });
      const centre = sky.toAngles(total);
      const middle = sky.toVector(...centre);
      let radius = 10;
      this.#eachPoint((vector) => (radius = Math.max(radius, sky.separation(middle, vector))));
      const degrees = radius / 3600;
      this.#look(...centre, degrees < 30 && total.some(Boolean) ? 65 / degrees : 1);
    }

    /** By default what lies at `toward` stays where it is; a `pull` of 1 centres it. */
    #zoom(factor, toward, pull = 1 - 1 / factor) {
      if (!this.view) return;
      const centre = sky.toVector(this.view.longitude, this.view.latitude);
      const moved = centre.map((value, i) => value + pull * ((toward ?? centre)[i] - value));
      this.#look(...sky.toAngles(moved), this.view.zoom * factor);
    }

    #pan(right, down) {
      const [x, y] = this.projection?.middle ?? [];
      const centre = this.projection?.toVector([x - right, y - down]);
      if (centre) this.#look(...sky.toAngles(centre), this.view.zoom);
    }

    #connectPointer() {
      const { canvas } = this;
      let dragged = 0;
      const pixel = ({ offsetX, offsetY }) => [offsetX, offsetY];
      const on = (type, handle) =>
        canvas.addEventListener(type, (event) => this.projection && handle(event));
      on("pointerdown", ({ pointerId }) => {
        dragged = 0;
        canvas.setPointerCapture(pointerId);
      });
      on("pointermove", (event) => {
        if (canvas.hasPointerCapture(event.pointerId)) {
          dragged += Math.hypot(event.movementX, event.movementY);
          this.#pan(event.movementX, event.movementY);
        }
        const vector = this.projection.toVector(pixel(event));
        const angles = vector ? sky.toAngles(vector) : [];
        const words = angles.map((angle, i) => `${this.frame.names[i]} ${angle.toFixed(3)}°`);
        part("pointer").textContent = words.join(", ");
        canvas.style.cursor = this.#rowAt(pixel(event)) === undefined ? "" : "pointer";
      });
      on("click", (event) => {
        const row = dragged < 5 ? this.#rowAt(pixel(event)) : undefined;
        if (row === undefined) return;
        const { viewer } = this;
        viewer.act(async () => viewer.go(address.opening((await viewer.store.record(row)).id)));
      });
      on("wheel", (event) => {
        // A plain wheel scrolls the page, until the reader has clicked on the map.
        if (!event.ctrlKey && document.activeElement !== canvas) return;
        event.preventDefault();
        this.#zoom(event.deltaY < 0 ? 1.5 : 1 / 1.5, this.projection.toVector(pixel(event)));
      });
    }

    /** The row of the drawn point nearest to a pixel, if one is within reach. */
    #rowAt([x, y]) {
      let [nearest, least] = [undefined, REACH];
      for (const point of this.drawn) {
        // Candidates are drawn larger and on top, so they win a near tie.
        const distance = Math.hypot(point.x - x, point.y - y) - (point.isCandidate ? CELL : 0);
        if (distance < least) [nearest, least] = [point.row, distance];
      }
      return nearest;
    }

    #redraw() {
      cancelAnimationFrame(this.request);
      if (this.view) this.request = requestAnimationFrame(() => this.#draw());
    }

    #visiblePoints(width, height) {
      const columns = Math.ceil(width / CELL);
      const cells = new Array(columns * Math.ceil(height / CELL));
      this.#eachPoint((vector, row) => {
        const [x, y] = this.projection.toPixel(vector);
        if (!(x >= 0 && x < width && y >= 0 && y < height)) return;
        const cell = Math.floor(y / CELL) * columns + Math.floor(x / CELL);
        const isCandidate = this.candidate[row] === 1;
        if (!cells[cell] || isCandidate > cells[cell].isCandidate)
          cells[cell] = { row, x, y, isCandidate };
      });
      return cells.filter(Boolean).sort((a, b) => a.isCandidate - b.isCandidate);
    }

    #draw() {
      const { canvas } = this;
      const { clientWidth: width, clientHeight: height } = canvas;
      if (!width) return;
      Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
      canvas.style.touchAction = this.view.zoom > 1 ? "none" : "";
      const pen = canvas.getContext("2d");
      const style = getComputedStyle(canvas);
      const [ink, grid] = ["--fb-muted", "--fb-grid"].map((name) => style.getPropertyValue(name));
      pen.scale(devicePixelRatio, devicePixelRatio);
      pen.font = `11px ${style.fontFamily}`;
      this.projection = new Projection(this.view, width, height);
      Object.assign(pen, { fillStyle: ink, strokeStyle: grid });
      drawGrid(pen, this.projection, this.view);
      this.drawn = this.#visiblePoints(width, height);
      const size = this.drawn.length > 5000 ? 1 : this.drawn.length > 300 ? 1.8 : 3;
      const circle = (x, y, radius) => {
        pen.beginPath();
        pen.arc(x, y, radius, 0, 2 * Math.PI);
      };
      for (const { x, y, isCandidate } of this.drawn) {
        pen.fillStyle = isCandidate ? COLOURS.orange : COLOURS.blue;
        circle(x, y, isCandidate ? 1.4 * size : size);
        pen.fill();
      }
      const open = this.#openVector();
      if (!open) return;
      Object.assign(pen, { strokeStyle: style.getPropertyValue("--fb-ink"), lineWidth: 2 });
      circle(...this.projection.toPixel(open), 9);
      pen.stroke();
    }
  }

  window.Flarebook.catalog.SkyMap = SkyMap;
})();

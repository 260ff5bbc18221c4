/* The selection on the sky. One point is drawn for each few pixels, so a million draw at once. */
(() => {
  "use strict";

  const { part, sky, address, counted, Projection, gridOf, circleOf } = window.Flarebook.catalog;
  const { paintSky, skyFigure } = window.Flarebook.catalog;
  const CELL = 3;
  const REACH = 12;
  /** A press that moves fewer pixels is a click. */
  const LEAST_DRAG = 5;
  const MOST_ZOOM = 20_000;
  /** The zoom at which a circle with a radius of one degree nearly fills the map. */
  const ZOOM_OF_A_DEGREE = 65;
  /** In degrees. A wider patch is shown on the whole sky. */
  const WIDEST_PATCH = 30;
  /** Browsers refuse a page that rewrites its address at every turn of the wheel. */
  const ADDRESS_PAUSE_MS = 200;
  const [OUTSIDE, OTHER, CANDIDATE] = [0, 1, 2];
  /** In pixels, about what a journal's column leaves inside the axes' titles. */
  const SAVED_SIZE = [370, 200];
  const same = (vector) => vector;
  const FRAMES = {
    equatorial: { turn: same, turnBack: same, centre: 180, names: ["RA", "Dec"] },
    galactic: { turn: sky.toGalactic, turnBack: sky.fromGalactic, centre: 0, names: ["l", "b"] },
  };
  const PANS = { ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40] };

  class SkyMap {
    canvas = part("sky");
    turn = 0;
    /** The circle being drawn: its `centre` in the map's frame, and its `radius` in arcseconds. */
    sketch = null;

    constructor(viewer) {
      this.viewer = viewer;
      const toggle = () => viewer.go({ map: address.read().map ? "" : "equatorial", view: "" });
      part("show-map").addEventListener("click", toggle);
      part("frame").addEventListener("change", ({ target }) =>
        viewer.go({ map: target.value, view: "" }),
      );
      part("zoom-in").addEventListener("click", () =>
        this.#zoom(3, this.#openVector() ?? this.#cone()?.centre, 1),
      );
      part("zoom-out").addEventListener("click", () => this.#zoom(1 / 3));
      part("zoom-fit").addEventListener("click", () => this.#fit());
      part("select").addEventListener("click", () => this.#setSelecting(!this.#isSelecting));
      viewer.offerToSave("map", () => ({
        name: "sky-map",
        ...skyFigure(this.#sceneOf(...SAVED_SIZE), viewer.store.manifest.colours, this.frame.names),
      }));
      this.#connectPointer();
      this.canvas.addEventListener("keydown", (event) => {
        if (event.key === "Enter") this.#selectView();
        if (!PANS[event.key]) return;
        event.preventDefault();
        this.#pan(...PANS[event.key]);
      });
      new ResizeObserver(() => this.#redraw()).observe(this.canvas);
      const theme = { attributeFilter: ["data-md-color-scheme"] };
      new MutationObserver(() => this.#redraw()).observe(document.body, theme);
    }

    async show(selection, { map, view }) {
      const frame = Object.hasOwn(FRAMES, map) && selection && FRAMES[map];
      const turn = ++this.turn;
      part("map").hidden = !frame;
      part("show-map").ariaPressed = Boolean(frame);
      if (!frame) return;
      part("frame").value = map;
      if (selection === this.selection && frame === this.frame && view === this.addressed) {
        return void this.#redraw();
      }
      const { ra, dec, candidate } = await selection.store.load("map");
      if (turn !== this.turn) return;
      if (frame !== this.frame) {
        this.vectors ??= new Float32Array(3 * ra.length);
        ra.forEach((_, row) =>
          this.vectors.set(frame.turn(sky.toVector(ra[row], dec[row])), 3 * row),
        );
      }
      const { store, mapped = store.everyRow } = selection;
      Object.assign(this, { selection, frame, candidate, rows: mapped, addressed: view });
      const unplaced = mapped.length - 1 - mapped.findLastIndex((row) => store.hasPosition(row));
      const verb = unplaced === 1 ? "has no position, and is" : "have no position, and are";
      part("unplaced").textContent = unplaced
        ? `${counted(unplaced, "curve")} ${verb} not drawn.`
        : "";
      const wanted = view.split(",").map(parseFloat);
      if (wanted.length === 3 && wanted.every(Number.isFinite)) this.#look(...wanted);
      else this.#fit();
      clearTimeout(this.timer);
    }

    get #isSelecting() {
      return part("select").ariaPressed === "true";
    }

    #setSelecting(isOn) {
      part("select").ariaPressed = isOn;
      this.#redraw();
    }

    #viewText() {
      const { longitude, latitude, zoom } = this.view;
      return [longitude, latitude, zoom].join();
    }

    #select({ centre, radius }) {
      const cone = [...sky.toAngles(this.frame.turnBack(centre)), radius / 3600];
      const text = cone.map((degrees) => Number(degrees.toFixed(6))).join();
      this.#setSelecting(false);
      this.viewer.act(() => this.viewer.go({ cone: text, view: this.#viewText(), page: "" }));
    }

    /** For the keyboard: the largest circle that the map shows whole. */
    #selectView() {
      const [x, y] = this.projection.middle;
      const [centre, edge] = [y, 0.02 * y].map((top) => this.projection.toVector([x, top]));
      if (edge) this.#select({ centre, radius: sky.separation(centre, edge) });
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

    /**
     * The view is rounded before it is drawn and stored in the URL, so a link shows the same
     * picture.
     */
    #look(longitude, latitude, zoom) {
      this.view =
        zoom > 1.001
          ? {
              longitude: Number(longitude.toFixed(5)),
              latitude: Number(Math.max(-90, Math.min(90, latitude)).toFixed(5)),
              zoom: Number(Math.min(zoom, MOST_ZOOM).toPrecision(4)),
            }
          : { longitude: this.frame.centre, latitude: 0, zoom: 1 };
      this.#redraw();
      clearTimeout(this.timer);
      this.timer = setTimeout(() => {
        if (!address.read().map) return;
        this.addressed = this.#viewText();
        history.replaceState(null, "", address.href({ view: this.addressed }));
      }, ADDRESS_PAUSE_MS);
    }

    /** Shows the circle, or the patch that holds the selection, or the whole sky. */
    #fit() {
      const { centre, radius } = this.#cone() ?? this.#patch();
      const degrees = radius / 3600;
      this.#look(...sky.toAngles(centre), degrees < WIDEST_PATCH ? ZOOM_OF_A_DEGREE / degrees : 1);
    }

    /** A circle about the points, with its `radius` in arcseconds. */
    #patch() {
      const total = [0, 0, 0];
      this.#eachPoint((vector) => {
        for (let axis = 0; axis < 3; axis++) total[axis] += vector[axis];
      });
      const centre = sky.toVector(...sky.toAngles(total));
      let radius = total.some(Boolean) ? 10 : Infinity;
      this.#eachPoint((vector) => (radius = Math.max(radius, sky.separation(centre, vector))));
      return { centre, radius };
    }

    /**
     * Zooms by a factor. The point `toward` stays in place, or with a `pull` of 1 moves to the
     * centre.
     */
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
      on("pointerdown", (event) => {
        dragged = 0;
        canvas.setPointerCapture(event.pointerId);
        const centre =
          (event.shiftKey || this.#isSelecting) && this.projection.toVector(pixel(event));
        this.sketch = centre ? { centre, radius: 0 } : null;
      });
      on("pointerup", () => {
        if (this.sketch?.radius && dragged >= LEAST_DRAG) this.#select(this.sketch);
        this.sketch = null;
      });
      on("pointercancel", () => (this.sketch = null));
      on("pointermove", (event) => {
        const vector = this.projection.toVector(pixel(event));
        if (canvas.hasPointerCapture(event.pointerId)) {
          dragged += Math.hypot(event.movementX, event.movementY);
          if (!this.sketch) this.#pan(event.movementX, event.movementY);
          else if (vector) this.sketch.radius = sky.separation(this.sketch.centre, vector);
          this.#redraw();
        }
        const angles = vector ? sky.toAngles(vector) : [];
        const words = angles.map((angle, i) => `${this.frame.names[i]} ${angle.toFixed(3)}°`);
        part("pointer").textContent = words.join(", ");
        const isOnPoint = this.#rowAt(pixel(event)) !== undefined;
        canvas.style.cursor = this.#isSelecting ? "crosshair" : isOnPoint ? "pointer" : "";
      });
      on("click", (event) => {
        const row = dragged < LEAST_DRAG ? this.#rowAt(pixel(event)) : undefined;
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
      for (const point of this.scene.points) {
        // Candidates are drawn larger and on top, so they win a near tie.
        const distance =
          Math.hypot(point.x - x, point.y - y) - (point.kind === CANDIDATE ? CELL : 0);
        if (distance < least) [nearest, least] = [point.row, distance];
      }
      return nearest;
    }

    #redraw() {
      cancelAnimationFrame(this.request);
      if (this.view) this.request = requestAnimationFrame(() => this.#draw());
    }

    /** The selection's circle, in the map's frame. */
    #cone() {
      const cone = this.selection?.cone;
      return cone && { ...cone, centre: this.frame.turn(sky.toVector(cone.ra, cone.dec)) };
    }

    #visiblePoints(projection, width, height) {
      const columns = Math.ceil(width / CELL);
      const cells = new Array(columns * Math.ceil(height / CELL));
      const cone = this.#cone();
      this.#eachPoint((vector, row) => {
        const [x, y] = projection.toPixel(vector);
        if (!(x >= 0 && x < width && y >= 0 && y < height)) return;
        const cell = Math.floor(y / CELL) * columns + Math.floor(x / CELL);
        const isOutside = cone && sky.separation(cone.centre, vector) > cone.radius;
        const kind = isOutside ? OUTSIDE : this.candidate[row] ? CANDIDATE : OTHER;
        if (!(cells[cell]?.kind >= kind)) cells[cell] = { row, x, y, kind };
      });
      return cells.filter(Boolean).sort((a, b) => a.kind - b.kind);
    }

    #sceneOf(width, height) {
      const projection = new Projection(this.view, width, height);
      const [cone, open] = [this.sketch ?? this.#cone(), this.#openVector()];
      return {
        width,
        height,
        projection,
        grid: gridOf(projection, this.view),
        // Nothing moves while a circle is drawn.
        points: this.sketch ? this.scene.points : this.#visiblePoints(projection, width, height),
        circle: cone ? circleOf(projection, cone.centre, cone.radius / 3600) : [],
        open: open && projection.toPixel(open),
      };
    }

    get projection() {
      return this.scene?.projection;
    }

    #draw() {
      const { canvas } = this;
      if (!canvas.clientWidth) return;
      canvas.style.touchAction = this.view.zoom > 1 || this.#isSelecting ? "none" : "";
      this.scene = this.#sceneOf(canvas.clientWidth, canvas.clientHeight);
      paintSky(canvas, this.scene, this.viewer.store.manifest.colours);
    }
  }

  window.Flarebook.catalog.SkyMap = SkyMap;
})();

/*
 * Draws a scene of the sky map, on its canvas or as a figure to save. A scene is in pixels: `width`,
 * `height`, `grid`, `points` with their `kind`, a selection's `circle`, and the `open` source.
 */
(() => {
  "use strict";

  /** In the order of drawing, so that candidates lie on top. */
  const POINT_KINDS = [
    { name: "Outside the circle", colour: "grey", size: 1 },
    { name: "Other curves", colour: "blue", size: 1 },
    { name: "Candidates", colour: "orange", size: 1.4 },
  ];
  const radiusFor = ({ length }) => (length > 5000 ? 1 : length > 300 ? 1.8 : 3);

  function paintSky(canvas, { width, height, grid, points, circle, open }, colours) {
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = canvas.getContext("2d");
    const style = getComputedStyle(canvas);
    const themed = (name) => style.getPropertyValue(`--fb-${name}`);
    function stroke(line) {
      pen.beginPath();
      line.forEach((point, i) => point && pen[line[i - 1] ? "lineTo" : "moveTo"](...point));
      pen.stroke();
    }
    function ring(x, y, radius) {
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
    }
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${style.fontFamily}`;
    Object.assign(pen, { fillStyle: themed("muted"), strokeStyle: themed("grid") });
    grid.lines.forEach(stroke);
    for (const { text, x, y } of grid.labels) pen.fillText(text, x, y);
    for (const { x, y, kind } of points) {
      pen.fillStyle = colours[POINT_KINDS[kind].colour];
      ring(x, y, POINT_KINDS[kind].size * radiusFor(points));
      pen.fill();
    }
    Object.assign(pen, { strokeStyle: themed("ink"), lineWidth: 1.5 });
    stroke(circle);
    if (!open) return;
    ring(...open, 9);
    pen.stroke();
  }

  function skyFigure({ width, height, grid, points, circle }, colours, axisNames) {
    const line = (pixels, color) => ({
      mode: "lines",
      x: pixels.map((it) => it?.[0] ?? null),
      y: pixels.map((it) => it?.[1] ?? null),
      line: { color, width: 0.6 },
      showlegend: false,
    });
    const markers = POINT_KINDS.map(({ name, colour, size }, kind) => {
      const own = points.filter((point) => point.kind === kind);
      const marker = { color: colours[colour], size: size * (1 + radiusFor(points)) };
      return { name, mode: "markers", x: own.map(({ x }) => x), y: own.map(({ y }) => y), marker };
    });
    const labels = {
      ...line(grid.labels.map(({ x, y }) => [x, y])),
      mode: "text",
      text: grid.labels.map(({ text }) => text),
      textposition: "top right",
      textfont: { size: 8 },
    };
    const bare = {
      showgrid: false,
      zeroline: false,
      showline: false,
      showticklabels: false,
      ticks: "",
    };
    const axis = (name, range) => ({ ...bare, range, title: { text: `${name} (deg)` } });
    const gridLines = grid.lines.flatMap((pixels) => [...pixels, null]);
    return {
      traces: [line(gridLines, `${colours.grey}70`), labels, ...markers, line(circle, "black")],
      layout: {
        showlegend: true,
        xaxis: axis(axisNames[0], [0, width]),
        yaxis: { ...axis(axisNames[1], [height, 0]), scaleanchor: "x" },
      },
      height: height + 60,
    };
  }

  Object.assign(window.Flarebook.catalog, { paintSky, skyFigure });
})();

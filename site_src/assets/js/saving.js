/* Saves a figure as SVG, and a table as CSV or LaTeX, ready for a manuscript. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const { simulated } = JSON.parse(document.getElementById("fb-site").textContent);
  // A&A's column and page, which MNRAS and the AAS journals match within 5%.
  const COLUMN_MM = 88;
  const PAGE_MM = 180;
  // At this scale, 12-pixel labels print at 7.5 points.
  const MM_PER_PIXEL = 0.22;
  const PRINT = {
    ink: "#000",
    grid: "#ddd",
    paper: "#fff",
    font: "Helvetica, Arial, sans-serif",
    frame: { showline: true, mirror: true, linecolor: "#000", ticks: "outside" },
  };
  const NOTE_PIXELS = 16;
  const DECIMALS = { mjd: 5, angle: 5, moment: 3 };
  const SUREST = 0.9999;
  const RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹";
  const NUMBER = /^[^\p{L}]*$/u;

  function saveFile(name, extension, type, content) {
    const mark = simulated && !name.includes("simulated") ? "simulated-" : "";
    const link = document.createElement("a");
    link.download = `${mark}${name.replace(/[^\w.+-]+/g, "_")}.${extension}`;
    link.href = URL.createObjectURL(new Blob([content], { type }));
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60e3);
  }

  const hasPanelsSideBySide = (layout) =>
    layout.grid?.columns > 1 ||
    Object.keys(layout).some((key) => /^xaxis\d/.test(key) && layout[key].domain?.[0] >= 0.3);

  /** The figure in black on white, one column wide, or two if it has panels side by side. */
  async function saveFigure(traces, layout, name, { height: plotHeight = 400 } = {}) {
    await Flarebook.loadPlotly();
    const width = Math.round((hasPanelsSideBySide(layout) ? PAGE_MM : COLUMN_MM) / MM_PER_PIXEL);
    const data = traces
      .filter((trace) => trace.visible !== "legendonly")
      // WebGL would leave a picture in place of points.
      .map((trace) => (trace.type === "scattergl" ? { ...trace, type: "scatter" } : trace));
    const height = plotHeight + Flarebook.legendRoom(data, width);
    const template = Flarebook.plotTemplate(PRINT, data, layout);
    // Plotly leaves out a legend of one entry, and the figure would then not name its method.
    const isNamed = data.some(({ meta }) => typeof meta === "string");
    const printed = { ...(isNamed && { showlegend: true }), ...layout, template };
    const markup = await window.Plotly.toImage(
      { data, layout: { ...printed, paper_bgcolor: PRINT.paper } },
      { format: "svg", width, height, imageDataOnly: true },
    );
    const svg = new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
    const noteHeight = simulated || name.includes("simulated") ? NOTE_PIXELS : 0;
    if (noteHeight) svg.append(noteBelow(svg, "Simulated data", height));
    svg.style.background = PRINT.paper;
    const millimetres = (pixels) => `${Math.round(pixels * MM_PER_PIXEL * 10) / 10}mm`;
    svg.setAttribute("viewBox", `0 0 ${width} ${height + noteHeight}`);
    svg.setAttribute("width", millimetres(width));
    svg.setAttribute("height", millimetres(height + noteHeight));
    saveFile(name, "svg", "image/svg+xml", new XMLSerializer().serializeToString(svg));
  }

  function noteBelow(svg, text, height) {
    const note = svg.ownerDocument.createElementNS(svg.namespaceURI, "text");
    const attributes = { x: 4, y: height + 11, "font-size": 11, "font-family": PRINT.font };
    for (const [name, value] of Object.entries(attributes)) note.setAttribute(name, value);
    note.textContent = text;
    return note;
  }

  const isMissing = (value) => value === null || value === undefined || Number.isNaN(value);

  function csvCell(value) {
    if (typeof value !== "string") return isMissing(value) ? "" : String(value);
    // A spreadsheet would run text that begins like a formula.
    const guarded = value.replace(/^('*[-=+@\t\r])/, "'$1");
    return /[",;\t\r\n#]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
  }

  function asCsv({ columns, rows }) {
    const line = (cells, origin) => [...cells, ...(simulated ? [origin] : [])].map(csvCell).join();
    const names = columns.map(({ name, csvUnit }) => (csvUnit ? `${name} [${csvUnit}]` : name));
    return [line(names, "data_origin"), ...rows.map((row) => line(row, "simulated")), ""].join(
      "\n",
    );
  }

  /** A number to the digits that matter: four, but a position or a time has no natural size. */
  function printedNumber(value, { kind, format }) {
    if (format === "probability" && value > SUREST && value < 1) return `> ${SUREST}`;
    const decimals = DECIMALS[kind] ?? DECIMALS[format];
    const short = Number(decimals ? value.toFixed(decimals) : value.toPrecision(4));
    const raised = (power) => Array.from(power, (it) => RAISED[it] ?? "⁻").join("");
    return String(Number.isSafeInteger(value) ? value : short)
      .replace(/e\+?(-?\d+)/, (_, power) => `×10${raised(power)}`)
      .replace("-", "−")
      .replace("Infinity", "∞");
  }

  function printed(value, column) {
    if (isMissing(value)) return Flarebook.latex.missing;
    if (typeof value === "boolean") return value ? "yes" : "no";
    return typeof value === "string" ? value : printedNumber(value, column);
  }

  function asLatex({ columns, rows, caption = "" }) {
    const texts = columns.map((column, i) => {
      const cells = rows.map((row) => printed(row[i], column));
      const isNumber = column.numeric ?? cells.every((cell) => NUMBER.test(cell));
      return { label: column.label ?? column.name, unit: column.unit ?? "", cells, isNumber };
    });
    return Flarebook.latex.laidOut(texts, `${caption}${simulated ? " Simulated data." : ""}`);
  }

  /**
   * `table` is {columns: [{name, label, unit, csvUnit}], rows, caption}; `format` is "csv" or "tex".
   * `unit` is for print, and `csvUnit` is spelled as astropy reads it.
   */
  function saveTable(name, table, format) {
    if (format === "csv") saveFile(name, "csv", "text/csv", asCsv(table));
    else saveFile(name, "tex", "application/x-tex", asLatex(table));
  }

  Object.assign(Flarebook, { saveFigure, saveTable });
})();

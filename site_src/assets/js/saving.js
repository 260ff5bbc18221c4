/* Saves a figure as SVG, and a table as CSV or LaTeX, ready for a manuscript. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const { simulated, latex } = JSON.parse(document.getElementById("fb-site").textContent);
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
    const markup = await window.Plotly.toImage(
      { data, layout: { ...layout, template, paper_bgcolor: PRINT.paper } },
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
    const names = columns.map(({ name }) => name);
    return [line(names, "data_origin"), ...rows.map((row) => line(row, "simulated")), ""].join(
      "\n",
    );
  }

  /** Neighbouring symbols join into one formula, and neighbouring powers into one power. */
  const latexText = (text) =>
    [...text.replace(/\s+/g, " ")]
      .map((character) => latex.escapes[character] ?? character)
      .join("")
      .replaceAll("$$", "")
      .replaceAll("}^{", "");

  function latexCell(value) {
    if (isMissing(value)) return "\\ldots";
    if (typeof value === "boolean") return value ? "yes" : "no";
    if (typeof value === "string") return latexText(value);
    const text = String(value).replace(/e\+?(-?\d+)/, "\\times10^{$1}");
    return /^[\d.]+$/.test(text) ? text : `$${text.replace("Infinity", "\\infty")}$`;
  }

  function asLatex({ columns, rows, caption = "" }) {
    const line = (cells) => `${cells.map(latexCell).join(" & ")} \\\\`;
    const isNumeric = (column, i) => column.numeric ?? rows.some((row) => Number.isFinite(row[i]));
    const units = columns.map(({ unit }) => (unit ? `(${unit})` : ""));
    const title = `\\caption{${latexText(`${caption}${simulated ? " Simulated data." : ""}`.trim())}}`;
    const alignment = columns.map((column, i) => (isNumeric(column, i) ? "r" : "l")).join("");
    const head = [
      "\\hline\\hline",
      line(columns.map(({ name, label }) => label ?? name)),
      ...(units.some(Boolean) ? [line(units)] : []),
      "\\hline",
    ];
    const float = columns.length > latex.columnsInAColumn ? "table*" : "table";
    const page = (first) => [
      `\\begin{${float}}`,
      "\\centering",
      first ? latex.continued : title,
      `\\begin{tabular}{${alignment}}`,
      ...head,
      ...rows.slice(first, first + latex.rowsOnAPage).map(line),
      "\\hline",
      "\\end{tabular}",
      `\\end{${float}}\n`,
    ];
    const length = Math.max(1, Math.ceil(rows.length / latex.rowsOnAPage));
    const pages = Array.from({ length }, (_, i) => page(i * latex.rowsOnAPage).join("\n"));
    return pages.join("\\clearpage\n");
  }

  /** `table` is {columns: [{name, label, unit}], rows, caption}; `format` is "csv" or "tex". */
  function saveTable(name, table, format) {
    if (format === "csv") saveFile(name, "csv", "text/csv", asCsv(table));
    else saveFile(name, "tex", "application/x-tex", asLatex(table));
  }

  Object.assign(Flarebook, { saveFigure, saveTable });
})();

/* The stellar catalog: what the viewer lists, and what it shows of an open source. */
(() => {
  "use strict";

  const { catalog } = window.Flarebook;
  const { part, element, fill, term, flagList, probability, counted, number, curves, facts } =
    catalog;

  /** The first text columns of the user's own table usually name the source. */
  const namingColumns = (columns) =>
    columns
      .filter(({ kind, meaning }) => kind === "text" && !meaning)
      .slice(0, 2)
      .map(({ name }) => name);

  async function loadSource(store, record) {
    const { features, fitColumns, block } = store.manifest;
    const [content, neighbours] = await Promise.all([
      store.load(`details/${store.blockOf(record.row)}`),
      facts.neighboursOf(store, record),
    ]);
    const place = record.row % block;
    const [scored, drawn, fitted] = ["scored", "drawn", "fitted"].map(
      (name) => content[name]?.indexOf(place) ?? -1,
    );
    const fit = ({ name }, i) => [name, content.fits[i * content.fitted.length + fitted]];
    const width = record.cells.bin_seconds;
    return {
      ...record,
      neighbours,
      width,
      flares: content.flares[place],
      reasons: scored < 0 ? null : catalog.reasonsAt(content, scored, features),
      bins: drawn < 0 ? null : curves.unpackBins(content, drawn, width),
      fits: fitted < 0 ? null : Object.fromEntries(fitColumns.map(fit)),
      isLeftOut: drawn < 0 && "drawn" in content,
    };
  }

  function leftOutWords({ leftOut, probabilityCut }) {
    if (!leftOut) return "";
    const which = `non-candidates with no probability above ${number(probabilityCut)}`;
    return `To fit its host, this site leaves out the bins of ${counted(leftOut, "curve")}: the ${which}.`;
  }

  function whyNoCurve({ bins, isLeftOut }, manifest) {
    if (isLeftOut) return `This curve was left out. ${leftOutWords(manifest)}`;
    if (!bins) return "This catalog was built from a table of features, so it has no curves.";
    return bins.length ? "" : "This curve has no measured bin.";
  }

  function showVerdict({ columns }, { cells }) {
    const badge = (name, words) =>
      element("span", { class: `fb-badge fb-${name}` }, term(words, columns.get(name).meaning));
    const isScored = !Number.isNaN(cells.probability);
    part("probability").textContent = isScored ? probability(cells.probability) : "Not scored";
    part("provenance").hidden = !isScored;
    fill(
      part("badges"),
      cells.candidate && badge("candidate", "Candidate"),
      cells.variable && badge("variable", "Variable"),
      cells.star && badge("star", cells.star_name ? `Star: ${cells.star_name}` : "Star"),
    );
  }

  function showSource(store, source) {
    const { manifest } = store;
    const { id, cells, reasons, flares, neighbours, bins } = source;
    part("title").textContent = id;
    const otherNames = namingColumns(manifest.columns).map(
      (name) => cells[name] && `${name}: ${cells[name]}`,
    );
    part("subtitle").textContent = [...otherNames, facts.positionWords(source)]
      .filter(Boolean)
      .join(" · ");
    part("no-curve").textContent = whyNoCurve(source, manifest);
    showVerdict(store, source);
    fill(part("links"), facts.outsideLinks(source));
    const flags = new Set([cells, ...flares].flatMap((it) => it.flags.split(",")).filter(Boolean));
    fill(part("flags"), flagList([...flags].join(), manifest.flags));
    fill(part("facts"), facts.factList(store, source));
    part("reasons-section").hidden = !reasons;
    const names = { start: "An average curve", end: "This curve" };
    if (reasons) catalog.showWaterfall(part("waterfall"), reasons, names);
    part("flares-section").hidden = !flares.length;
    fill(part("flares"), flares.length && facts.flareTable(manifest, flares, bins?.[0]?.time));
    part("neighbours-section").hidden = !neighbours.length;
    fill(part("neighbours"), facts.neighbourTable(neighbours, manifest));
  }

  /** Returns the function that shows a source's distribution. */
  function connectDistribution(viewer) {
    const { percentiles } = viewer.store.manifest;
    const target = part("distribution");
    let features;
    // It lies far down the page, so it is drawn only when it is seen.
    const watcher = new IntersectionObserver((entries) => {
      if (!entries.at(-1).isIntersecting) return;
      watcher.disconnect();
      viewer.act(() => features && catalog.plotDistribution(target, percentiles, features));
    });
    return ({ fits }) => {
      features = percentiles.every(({ name }) => Number.isFinite(fits?.[name])) && fits;
      part("distribution-section").hidden = !features;
      watcher.disconnect();
      watcher.observe(target);
    };
  }

  function connect(viewer) {
    const { store } = viewer;
    const showCurve = catalog.connectCurve(viewer);
    const showDistribution = connectDistribution(viewer);
    const showMarks = catalog.connectReview(viewer);
    const map = new catalog.SkyMap(viewer);
    part("left-out").textContent = leftOutWords(store.manifest);
    part("show-map").hidden = !store.manifest.hasPositions;
    return {
      load: (record) => loadSource(store, record),
      show(source) {
        showSource(store, source);
        showDistribution(source);
        return showCurve(source);
      },
      async listed(selection, state) {
        await showMarks();
        if (store.manifest.hasPositions) await map.show(selection, state);
      },
    };
  }

  function listedColumns({ columns, hasPositions }) {
    const place = hasPositions ? ["ra", "dec"] : [];
    return {
      main: ["probability"],
      minor: [
        "n_flares",
        "variable",
        "star_name",
        ...namingColumns(columns),
        ...place,
        "obs_id",
        "total_counts",
        "flags",
      ],
    };
  }

  catalog.startViewer({
    name: "stellar",
    noun: "curve",
    previewLabel: "Preview",
    columns: listedColumns,
    shortcuts: { "candidate=1": "Candidates", "variable=1": "Variable", "star=1": "With a star" },
    searchHint:
      "Type the start of any word of a name, or a position: 10.6847 41.269, or 00 42 44.3 +41 16 08.",
    connect,
  });
})();

/* The stellar catalog: what the viewer lists, and what it shows of an open source. */
(() => {
  "use strict";

  const { catalog } = window.Flarebook;
  const { part, element, fill, term, flagList, probability, counted, number, facts } = catalog;
  const SEARCH_HINT =
    "Type the start of any word of a name, or a position: 10.6847 41.269, or 00 42 44.3 +41 16 08.";

  /** The first text columns of the user's own table usually name the source. */
  const namingColumns = (columns) =>
    columns
      .filter(({ kind, meaning }) => kind === "text" && !meaning)
      .slice(0, 2)
      .map(({ name }) => name);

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
    const isReviewed = cells.label >= 0;
    const verdict = (isFlare) => (isFlare ? "flare" : "no flare");
    part("probability").textContent = isScored ? probability(cells.probability) : "Not scored";
    part("provenance").hidden = !isScored;
    fill(
      part("badges"),
      cells.candidate && badge("candidate", "Candidate"),
      isReviewed &&
        isScored &&
        badge("model_candidate", `Model: ${verdict(cells.model_candidate)}`),
      isReviewed && badge("label", `Review: ${verdict(cells.label)}`),
      !isReviewed && cells.verdicts && badge("verdicts", `Review: ${cells.verdicts}`),
      cells.variable && badge("variable", "Variable"),
      cells.star && badge("star", cells.star_name ? `Star: ${cells.star_name}` : "Star"),
    );
  }

  function showSource(store, source) {
    const { manifest } = store;
    const { id, cells } = source;
    fill(part("title"), catalog.breakable(id));
    const otherNames = namingColumns(manifest.columns).map(
      (name) => cells[name] && `${name}: ${cells[name]}`,
    );
    part("subtitle").textContent = [...otherNames, facts.positionWords(source)]
      .filter(Boolean)
      .join(" · ");
    part("summary").textContent = source.summary;
    part("no-curve").textContent = whyNoCurve(source, manifest);
    showVerdict(store, source);
    fill(part("links"), facts.outsideLinks(source));
    fill(part("flags"), flagList(cells.flags, manifest.flags));
    fill(part("facts"), facts.factList(store, source));
  }

  /** Returns the function that shows a source's distribution. */
  function connectDistribution(viewer) {
    const { manifest } = viewer.store;
    const target = part("distribution");
    let features;
    let id;
    const draw = () => catalog.plotDistribution(target, manifest, features);
    viewer.offerToSave("distribution", async () => ({
      name: `${id}-distribution`,
      ...catalog.figureOf(await draw()),
    }));
    // The plot is far down the page, so it is drawn only when it scrolls into view.
    const watcher = new IntersectionObserver((entries) => {
      if (!entries.at(-1).isIntersecting) return;
      watcher.disconnect();
      viewer.act(() => features && draw());
    });
    return (source) => {
      const isKnown = ({ name }) => !name || Number.isFinite(source.fits?.[name]);
      [id, features] = [source.id, manifest.percentiles.every(isKnown) && source.fits];
      part("distribution-section").hidden = !features;
      watcher.disconnect();
      watcher.observe(target);
    };
  }

  function connect(viewer) {
    const { store } = viewer;
    const showReasons = catalog.connectWaterfall(
      viewer,
      store.manifest.judgesFlares
        ? { feature: "Quantity", start: "An average excess", end: "The deciding excess" }
        : { feature: "Feature", start: "An average curve", end: "This curve" },
    );
    const edits = catalog.connectEdits(viewer);
    const panels = [
      (source) => showSource(store, source),
      (source) => showReasons(source.reasons),
      catalog.connectFlares(viewer),
      catalog.connectNeighbours(viewer),
      connectDistribution(viewer),
      catalog.connectCurve(viewer, edits.show),
    ];
    const showMarks = catalog.connectReview(viewer);
    const showUnmatched = catalog.connectUnmatched(viewer);
    const hasPositions = store.hasPosition(0);
    const map = new catalog.SkyMap(viewer);
    part("left-out").textContent = leftOutWords(store.manifest);
    part("show-map").hidden = !hasPositions;
    return {
      async load(record) {
        const parts = [catalog.loadSource(store, record), catalog.neighboursOf(store, record)];
        const [source, neighbours] = await Promise.all(parts);
        return { ...source, neighbours };
      },
      show: (source, state) => Promise.all(panels.map((show) => show(source, state))),
      async listed(selection, state) {
        showUnmatched(selection);
        await Promise.all([showMarks(), edits.showCount()]);
        if (hasPositions) await map.show(selection, state);
      },
    };
  }

  function listedColumns({ columns, positions }) {
    const place = positions.count ? ["ra", "dec"] : [];
    return {
      main: ["probability"],
      minor: [
        "label",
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
    shortcuts: {
      "candidate=1": "Candidates",
      "offered!=": "To review",
      "variable=1": "Variable",
      "star=1": "With a star",
    },
    searchHint: SEARCH_HINT,
    whyAbsent: (text) => `No name in this archive begins with “${text}”. ${SEARCH_HINT}`,
    connect,
  });
})();

/* The catalog of active regions: a region's forecasts against its flares, and any one explained. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const { catalog } = Flarebook;
  const { part, element, fill, term, link, flagList, smallTable, heading, cellText } = catalog;
  const { probability, counted, exact, dateText, savedCell, facts, HOUR } = catalog;
  const SEARCH_HINT = "Type a HARP or NOAA number: 377, HARP 377 or NOAA 11158.";
  const addressed = (time) => dateText(time).replace(" ", "T");

  function outcomeWords({ windowHours }, content, { name, flux: least }, chosen) {
    const observed = content[`observed_${name}`][chosen];
    if (Number.isNaN(observed)) return "What followed is not known.";
    if (!observed) return "None followed.";
    const time = content.time[chosen];
    const followed = content.flares.filter(
      ({ start, flux }) => start > time && start <= time + windowHours * HOUR && flux >= least,
    );
    if (!followed.length) return "One followed.";
    const largest = followed.reduce((a, b) => (b.flux > a.flux ? b : a)).goes_class;
    return `${counted(followed.length, "flare")} followed: ${followed.length > 1 ? "the largest " : ""}${largest}.`;
  }

  function unforecastWords({ windowHours }, { flares, time }) {
    const last = time.at(-1) + windowHours * HOUR;
    const outside = flares.filter(({ start }) => start <= time[0] || start > last).length;
    if (!outside) return "";
    return `${counted(outside, "flare")} came before the region's first forecast, or after its last had run out.`;
  }

  /** The forecast nearest to the time in the address or, without one, the region's highest. */
  function chosenForecast(content, { name }, at) {
    const wanted = Date.parse(`${at}Z`);
    const cost = Number.isNaN(wanted)
      ? content[`p_${name}`].map((chance) => -chance || 0)
      : content.time.map((time) => Math.abs(time - wanted));
    return cost.reduce((best, value, i) => (value < cost[best] ? i : best), 0);
  }

  /** From the arrays of site/catalog/reasons.py, which run feature by feature. */
  function reasonsAt({ inputs, shapStep }, { id, content }, { name, label, features }, chosen) {
    const at = (place) => place * content.time.length + chosen;
    const shares = features.map((input, place) => ({
      ...inputs[input],
      shap: content[`shap_${name}`][at(place)] * shapStep,
      value: Number(content.inputs[at(input)].toPrecision(3)),
    }));
    const [base, total] = ["base", "total"].map((it) => exact(content[`${it}_${name}`], chosen));
    const saved = `harp-${id}-${name}-${addressed(content.time[chosen])}`;
    const time = dateText(content.time[chosen]);
    const keys = {
      harpnum: Number(id),
      time: savedCell({ kind: "date" }, content.time[chosen]),
      target: name,
    };
    const subject = `HARP ${id}: ${label} flare, forecast at ${time} UTC`;
    return { name: saved, subject, keys, base, total, shares, features: features.length };
  }

  function showForecast(manifest, content, target, chosen) {
    const chance = content[`p_${target.name}`][chosen];
    const when = dateText(content.time[chosen]);
    const monitor = `https://www.solarmonitor.org/?date=${when.slice(0, 10).replaceAll("-", "")}`;
    fill(part("links"), !manifest.simulated && link("SolarMonitor on that day", monitor));
    part("probability").textContent = Number.isNaN(chance) ? "No forecast" : probability(chance);
    part("outcome").textContent =
      `${target.label} flare within ${manifest.windowHours} hours of ${when} UTC. ` +
      outcomeWords(manifest, content, target, chosen);
    const basis = manifest.forecastColumns.find(({ name }) => name === "rests_on");
    const restsOn = content.rests_on?.[chosen];
    fill(
      part("basis"),
      restsOn && [term(basis.label, basis.meaning), `: ${cellText(basis, restsOn)}`],
    );
    part("target").value = target.name;
    Object.assign(part("moment"), {
      max: content.time.length - 1,
      value: chosen,
      ariaValueText: when,
    });
    fill(part("flags"), flagList(content.flags[chosen], manifest.flags));
  }

  function showRegion(store, region) {
    const { id, cells, content } = region;
    const { flareColumns } = store.manifest;
    const numbers = cells.noaa_ars.replaceAll(",", ", ");
    part("title").textContent = `HARP ${id}${numbers && ` · NOAA ${numbers}`}`;
    part("subtitle").textContent =
      `${dateText(cells.first_time)} to ${dateText(cells.last_time)} UTC`;
    part("unforecast").textContent = unforecastWords(store.manifest, content);
    fill(part("facts"), facts.factList(store, region));
    const heads = flareColumns.map((column) => term(heading(column), column.meaning));
    const rows = content.flares.map((flare) =>
      flareColumns.map((it) => cellText(it, flare[it.name] ?? NaN)),
    );
    part("flares-section").hidden = !rows.length;
    fill(part("flares"), smallTable("Table of flares", heads, rows));
  }

  function connectSaving(viewer, openRegion) {
    const { columns, forecastColumns, flareColumns } = viewer.store.manifest;
    const table = (own, records, cell) => ({
      columns: [columns[0], ...own],
      rows: Array.from(records, (record, i) => [
        openRegion().cells.harpnum,
        ...own.map((column) => savedCell(column, cell(column.name, record, i))),
      ]),
    });
    viewer.offerToSave("forecasts", (format) => {
      const { id, content } = openRegion();
      const saved =
        format === "svg"
          ? catalog.figureOf(part("forecasts"))
          : table(forecastColumns, content.time, (name, _, i) => exact(content[name], i));
      return { name: `harp-${id}`, ...saved };
    });
    viewer.offerToSave("flares", () => {
      const { id, content } = openRegion();
      const saved = table(flareColumns, content.flares, (name, flare) => flare[name] ?? NaN);
      return { name: `harp-${id}-flares`, ...saved };
    });
  }

  function connect(viewer) {
    const { store } = viewer;
    const { manifest } = store;
    const names = { feature: "Feature", start: "An average forecast", end: "This forecast" };
    const showReasons = catalog.connectWaterfall(viewer, names, { withKeywords: true });
    let region;
    let isListening = false;
    const chosenTime = () => addressed(region.content.time[part("moment").value]);
    const targetNamed = (name) => manifest.targets.find((it) => it.name === name);

    function choose(changes) {
      if (changes.target) Flarebook.choices.set("target", changes.target);
      return viewer.go(changes, { replace: true });
    }

    /** A forecast leads to itself, in its own class, and a flare to the last forecast before it. */
    function onClick({ points: [{ data, pointIndex, customdata: target }] }) {
      const minute = Date.parse(`${data.x[pointIndex].replace(" ", "T")}Z`);
      const { time } = region.content;
      const at = addressed(time.findLast((it) => it < minute + (target ? 60e3 : 0)) ?? time[0]);
      choose(target ? { at, target } : { at });
    }

    fill(
      part("target"),
      manifest.targets.map(({ name, label }) => element("option", { value: name }, label)),
    );
    part("target").addEventListener("change", ({ target }) =>
      choose({ target: target.value, at: chosenTime() }),
    );
    part("moment").addEventListener("input", () => choose({ at: chosenTime() }));
    connectSaving(viewer, () => region);
    for (const [key, by] of Object.entries({ "[": -1, "]": 1 })) {
      viewer.keys[key] = () => {
        if (!viewer.record) return;
        part("moment").stepUp(by);
        return choose({ at: chosenTime() });
      };
    }
    return {
      load: async (record) => ({ ...record, content: await store.load(`details/${record.row}`) }),
      async show(opened, state) {
        const { content } = opened;
        const target =
          targetNamed(state.target) ??
          targetNamed(Flarebook.choices.get("target")) ??
          manifest.targets[0];
        const chosen = chosenForecast(content, target, state.at);
        if (opened.id !== region?.id) showRegion(store, opened);
        region = opened;
        showForecast(manifest, content, target, chosen);
        const isForecast = !Number.isNaN(content[`p_${target.name}`][chosen]);
        showReasons(isForecast && reasonsAt(manifest, region, target, chosen));
        const plot = await catalog.plotRegion(part("forecasts"), manifest, region, chosen);
        if (!isListening) plot.on("plotly_click", onClick);
        isListening = true;
      },
    };
  }

  function whyAbsent(text, { period }) {
    if (!/^(harp|noaa|ar|[\s_])*\d+$/i.test(text))
      return `Could not read “${text}”. ${SEARCH_HINT}`;
    const [first, last] = period.map((time) => dateText(time, 10));
    return `“${text}” is not in this archive, which runs from ${first} to ${last}.`;
  }

  catalog.startViewer({
    name: "regions",
    noun: "region",
    previewLabel: "Through time",
    columns: ({ targets, rankedBy }) => ({
      main: ["noaa_ars", rankedBy],
      minor: [
        ...targets.map(({ name }) => `peak_p_${name}`),
        "largest_flare",
        "flares",
        "first_time",
        "last_time",
      ],
    }),
    shortcuts: {
      "flares>=1": "With a flare",
      "largest_flare>=M": "M or above",
      "largest_flare>=X": "X class",
    },
    searchHint: SEARCH_HINT,
    whyAbsent,
    connect,
  });
})();

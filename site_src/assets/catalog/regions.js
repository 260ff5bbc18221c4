/* The catalog of active regions: a region's forecasts against its flares, and any one explained. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const { part, element, fill, link, flagList, probability, counted, exact, COLOURS } =
    Flarebook.catalog;
  const { reasonsAt, showWaterfall, facts, csvLine, saveCsv, startViewer } = Flarebook.catalog;
  const HOUR = 3600e3;
  const TARGET_COLOURS = [COLOURS.orange, COLOURS.blue, COLOURS.green, COLOURS.grey];
  const CLASSES = { B: 1e-7, C: 1e-6, M: 1e-5, X: 1e-4 };
  const targetName = (target) => `${target.toUpperCase()}+`;
  const moment = (time) => new Date(time).toISOString().slice(0, 16);
  const spoken = (time) => moment(time).replace("T", " ");

  /** A filled point is a forecast that a flare followed. The line breaks where records lack. */
  function forecastTrace(content, target, color) {
    const points = Array.from(content.time).flatMap((time, i) =>
      time - content.time[i - 1] > 25 * HOUR ? [null, i] : [i],
    );
    const at = (value) => points.map((i) => (i === null ? null : value(i)));
    return {
      name: targetName(target),
      mode: "lines+markers",
      x: at((i) => moment(content.time[i])),
      y: at((i) => content[`p_${target}`][i]),
      line: { color, width: 1.5 },
      marker: {
        color,
        opacity: 1,
        line: { width: 0 },
        size: points.map((i) => (content[`observed_${target}`][i] === 1 ? 6 : 1)),
      },
      hovertemplate: "%{x|%Y-%m-%d %H:%M}: %{y:.3f}",
    };
  }

  function plotRegion({ targets, windowHours }, content, chosen) {
    const { flares, time } = content;
    const flareTrace = {
      name: "Flares",
      mode: "markers",
      x: flares.map(({ start }) => moment(start)),
      y: flares.map(({ flux }) => flux),
      text: flares.map((flare) => flare.class.replace(/[^\w.]/g, "")),
      yaxis: "y2",
      marker: { color: COLOURS.purple, symbol: "diamond", size: 7 },
      hovertemplate: "%{x|%Y-%m-%d %H:%M}: %{text}<extra></extra>",
    };
    const traces = targets.map((target, i) =>
      forecastTrace(content, target, TARGET_COLOURS[i % 4]),
    );
    const span = { x0: moment(time[chosen]), yref: "paper", y0: 0, y1: 1, layer: "below" };
    const end = (start) => moment(start + windowHours * HOUR);
    return Flarebook.plot(part("forecasts"), [...traces, flareTrace], {
      showlegend: true,
      xaxis: {
        type: "date",
        anchor: "y2",
        title: { text: "Time (UTC)" },
        range: [moment(time[0] - 3 * HOUR), end(time.at(-1))],
      },
      yaxis: { domain: [0.38, 1], range: [-0.03, 1.03], title: { text: "Probability" } },
      yaxis2: {
        domain: [0, 0.32],
        type: "log",
        range: [-7.2, -2.7],
        tickvals: Object.values(CLASSES),
        ticktext: Object.keys(CLASSES),
        title: { text: "GOES class" },
      },
      shapes: [
        { ...span, x1: end(time[chosen]), fillcolor: `${COLOURS.grey}30`, line: { width: 0 } },
        { ...span, x1: span.x0, type: "line", line: { color: COLOURS.grey, width: 1.5 } },
      ],
    });
  }

  function outcomeWords({ targetFlux, windowHours }, content, target, chosen) {
    const observed = content[`observed_${target}`][chosen];
    if (Number.isNaN(observed)) return "What followed is not known.";
    if (!observed) return "None followed.";
    const time = content.time[chosen];
    const followed = content.flares.filter(
      ({ start, flux }) =>
        start > time && start <= time + windowHours * HOUR && flux >= targetFlux[target],
    );
    if (!followed.length) return "One followed.";
    const largest = followed.reduce((a, b) => (b.flux > a.flux ? b : a)).class;
    return `${counted(followed.length, "flare")} followed: ${followed.length > 1 ? "the largest " : ""}${largest}.`;
  }

  /** The forecast nearest to the time in the address or, without one, the region's highest. */
  function chosenForecast(content, target, at) {
    const wanted = Date.parse(`${at}Z`);
    const cost = Number.isNaN(wanted)
      ? content[`p_${target}`].map((chance) => -chance || 0)
      : content.time.map((time) => Math.abs(time - wanted));
    return cost.reduce((best, value, i) => (value < cost[best] ? i : best), 0);
  }

  function showRegion(store, region, state) {
    const { manifest } = store;
    const { id, cells, content } = region;
    const target = manifest.targets.includes(state.target) ? state.target : manifest.targets[0];
    const chosen = chosenForecast(content, target, state.at);
    const chance = content[`p_${target}`][chosen];
    const time = content.time[chosen];
    const numbers = cells.noaa_ars.match(/\d+/g) ?? [];
    part("title").textContent =
      `HARP ${id}${numbers.length ? ` · NOAA ${numbers.join(", ")}` : ""}`;
    part("subtitle").textContent = `${cells.first_time} to ${cells.last_time} UTC`;
    const monitor = `https://www.solarmonitor.org/?date=${moment(time).slice(0, 10).replaceAll("-", "")}`;
    fill(part("links"), !manifest.simulated && link("SolarMonitor on that day", monitor));
    part("probability").textContent = Number.isNaN(chance) ? "No forecast" : probability(chance);
    part("outcome").textContent =
      `${targetName(target)} flare within ${manifest.windowHours} hours of ${spoken(time)} UTC. ` +
      outcomeWords(manifest, content, target, chosen);
    part("target").value = target;
    Object.assign(part("moment"), {
      max: content.time.length - 1,
      value: chosen,
      ariaValueText: spoken(time),
    });
    fill(part("flags"), flagList(content.flags[chosen], manifest.flags));
    fill(part("facts"), facts.factList(store, region));
    part("reasons-section").hidden = Number.isNaN(chance);
    const reasons = reasonsAt(content, chosen, manifest.features[target], `_${target}`);
    showWaterfall(part("waterfall"), reasons, {
      start: "An average forecast",
      end: "This forecast",
    });
    return plotRegion(manifest, content, chosen);
  }

  function saveRegion({ targets, simulated }, { id, content }) {
    const names = [
      ...["p", "observed"].flatMap((kind) => targets.map((it) => `${kind}_${it}`)),
      "flags",
    ];
    const rows = Array.from(content.time, (time, i) => [
      id,
      new Date(time).toISOString().slice(0, 19),
      ...names.map((name) => exact(content[name], i)),
    ]);
    saveCsv(`harp-${id}`, [["harpnum", "time", ...names], ...rows].map(csvLine), simulated);
  }

  function connect(viewer) {
    const { store } = viewer;
    const choose = (changes) => viewer.go(changes, { replace: true });
    let region;
    let isListening = false;
    const chosenTime = () => moment(region.content.time[part("moment").value]);
    const option = (value) => element("option", { value }, targetName(value));
    fill(part("target"), store.manifest.targets.map(option));
    part("target").addEventListener("change", ({ target }) =>
      choose({ target: target.value, at: chosenTime() }),
    );
    part("moment").addEventListener("input", () => choose({ at: chosenTime() }));
    part("save-curve").addEventListener("click", () => saveRegion(store.manifest, region));
    for (const [key, by] of Object.entries({ "[": -1, "]": 1 })) {
      viewer.keys[key] = () => {
        part("moment").stepUp(by);
        return choose({ at: chosenTime() });
      };
    }
    return {
      load: async (record) => ({ ...record, content: await store.load(`details/${record.row}`) }),
      async show(opened, state) {
        const plot = await showRegion(store, (region = opened), state);
        if (isListening) return;
        isListening = true;
        plot.on("plotly_click", ({ points: [{ data, pointIndex }] }) => {
          // A flare leads to the last forecast before it.
          const clicked = Date.parse(`${data.x[pointIndex]}Z`) + (data.yaxis ? 0 : 60e3);
          const { time } = region.content;
          choose({ at: moment(time.findLast((it) => it < clicked) ?? time[0]) });
        });
      },
    };
  }

  startViewer({
    name: "regions",
    noun: "region",
    previewLabel: "Through time",
    columns: ({ targets, rankedBy }) => ({
      main: ["noaa_ars", rankedBy],
      minor: [
        ...targets.map((it) => `peak_p_${it}`),
        "largest_flare",
        "flares",
        "first_time",
        "last_time",
      ],
    }),
    sortedAs: { largest_flare: "largest_flux" },
    shortcuts: {
      "flares>=1": "With a flare",
      "largest_flux>=1e-5": "M or above",
      "largest_flux>=1e-4": "X class",
    },
    searchHint: "Type a HARP or NOAA number: 377, HARP 377 or NOAA 11158.",
    connect,
  });
})();

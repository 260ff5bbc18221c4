/* What is written about a source: its columns, its flares, its neighbours and its links. */
(() => {
  "use strict";

  const { element, term, heading, link, smallTable, number, probability, cellText } =
    window.Flarebook.catalog;
  const { sky, address, previewPicture } = window.Flarebook.catalog;
  const NEIGHBOUR_ARCSEC = 5;
  const ARCHIVES = [
    {
      name: "XMM-Newton",
      mission: /xmm/i,
      id: /^\d{10}$/,
      url: "https://nxsa.esac.esa.int/nxsa-web/#obsid=",
    },
    {
      name: "Chandra",
      mission: /chandra|axaf/i,
      id: /^\d{1,5}$/,
      url: "https://cda.harvard.edu/chaser/startViewer.do?menuItem=details&obsid=",
    },
  ];
  const hasPosition = ({ ra, dec }) => !Number.isNaN(ra + dec);

  /** Every cell that holds something, as the items of a description list. */
  function factList({ manifest }, { cells }) {
    const isKnown = ({ name }) =>
      name !== "flags" && cells[name] !== "" && !Number.isNaN(cells[name]);
    return manifest.columns
      .slice(1)
      .filter(isKnown)
      .map((column) =>
        element(
          "div",
          {},
          element("dt", {}, term(heading(column), column.meaning)),
          element("dd", {}, cellText(column, cells[column.name])),
        ),
      );
  }

  function positionWords({ cells }) {
    if (!hasPosition(cells)) return "No position is known.";
    const [l, b] = sky.toAngles(sky.toGalactic(sky.toVector(cells.ra, cells.dec)));
    const galactic = `l ${l.toFixed(3)}°, b ${b.toFixed(3).replace("-", "−")}°`;
    return `${sky.sexagesimal(cells.ra, cells.dec)} · ${galactic}`;
  }

  /** Where the catalog names no mission, the form of the observation's id suggests the archive. */
  function outsideLinks({ cells }) {
    const { ra, dec, obs_id: observation, mission } = cells;
    const archive = ARCHIVES.find(
      (it) => it.id.test(observation) && (!mission || it.mission.test(mission)),
    );
    const target = encodeURIComponent(`${ra.toFixed(6)} ${dec < 0 ? "" : "+"}${dec.toFixed(6)}`);
    const byPosition = {
      SIMBAD: `https://simbad.cds.unistra.fr/simbad/sim-coo?Coord=${target}&Radius=10&Radius.unit=arcsec`,
      Aladin: `https://aladin.cds.unistra.fr/AladinLite/?target=${target}&fov=0.05`,
      ESASky: `https://sky.esa.int/esasky/?target=${target}&fov=0.05&sci=true`,
    };
    return [
      hasPosition(cells) && Object.entries(byPosition).map(([name, url]) => link(name, url)),
      archive && link(`${archive.name} archive`, archive.url + observation),
    ];
  }

  /** Times count from `origin`, as on the plot. */
  function flareTable({ flareColumns, flags }, flares, origin) {
    const moments = ["t_start", "t_peak", "t_end"];
    const names = [
      "flare_number",
      ...moments,
      "amplitude",
      "rise",
      "decay",
      "fluence",
      "energy",
    ].filter((name) => flares.some((flare) => name in flare));
    const isMoment = (name) => moments.includes(name) && origin !== undefined;
    function text(flare, name) {
      if (isMoment(name)) return ((flare[name] - origin) / 1000).toFixed(1).replace("-", "−");
      const error = flare[`${name}_err`];
      return number(flare[name]) + (error ? ` ± ${number(Number(error.toPrecision(2)))}` : "");
    }
    const heads = names.map((name) => {
      const column = flareColumns.find((it) => it.name === name);
      return term(heading(isMoment(name) ? { ...column, unit: "ks" } : column), column.meaning);
    });
    const flagged = (flare) =>
      flare.flags.split(",").map((name) => name && element("code", {}, term(name, flags[name])));
    const rows = flares.map((flare) => [...names.map((name) => text(flare, name)), flagged(flare)]);
    return smallTable("Table of flares", [...heads, "Flags"], rows);
  }

  /** The other curves at this place, the earliest first. */
  async function neighboursOf(store, { row, cells }) {
    if (!hasPosition(cells)) return [];
    const [found] = await store.cones([{ ra: cells.ra, dec: cells.dec, radius: NEIGHBOUR_ARCSEC }]);
    const others = found.filter((other) => other.row !== row);
    const records = await store.records(others.map((other) => other.row));
    return records
      .map((record, i) => ({ ...record, ...others[i] }))
      .sort((a, b) => (a.cells.mjd_start || 0) - (b.cells.mjd_start || 0));
  }

  const MJD_OF_1970 = 40587;
  const dayOf = (mjd) => new Date((mjd - MJD_OF_1970) * 86400e3).toJSON()?.slice(0, 10) ?? "–";

  function neighbourTable(neighbours, { preview: shape }) {
    const rows = neighbours.map(({ id, cells, separation, preview }) => [
      element("a", { href: address.href(address.opening(id)) }, id),
      element("span", { class: "fb-preview" }, previewPicture(preview, shape)),
      probability(cells.probability),
      dayOf(cells.mjd_start),
      `${separation.toFixed(1)}″`,
    ]);
    return smallTable(
      "Table of other observations",
      ["Curve", "Preview", "Probability", "Date", "Offset"],
      rows,
    );
  }

  window.Flarebook.catalog.facts = {
    factList,
    positionWords,
    outsideLinks,
    flareTable,
    neighboursOf,
    neighbourTable,
  };
})();

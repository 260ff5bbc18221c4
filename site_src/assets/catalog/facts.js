/* What is written about a source: its columns, its position and its links. */
(() => {
  "use strict";

  const { element, term, heading, link, cellText, unitOf, sky } = window.Flarebook.catalog;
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

  /** The cells that are not empty, as the items of a description list. */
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
          element(
            "dt",
            {},
            term(heading({ ...column, unit: unitOf(column, cells) }), column.meaning),
          ),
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

  window.Flarebook.catalog.facts = {
    factList,
    positionWords,
    outsideLinks,
  };
})();

"""The stellar catalog's shards, within a budget of bytes."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from flarebook.run import disk
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.site.catalog import cells, listing, sky
from flarebook.site.catalog.bins import bin_headers
from flarebook.site.catalog.flares import SHOWN_COLUMNS
from flarebook.site.catalog.reasons import explained_features
from flarebook.site.catalog.shards import Content, encode, write_shard, write_shards
from flarebook.site.catalog.sources import FIT_COLUMNS, Sources
from flarebook.site.charts import templates
from flarebook.stellar.columns import COLUMNS, FLAGS
from flarebook.stellar.curves import ACTIONS, Curves
from flarebook.stellar.features.declarations import PERCENTILES
from flarebook.stellar.features.models import MODELS
from flarebook.stellar.match import unit_vectors
from flarebook.stellar.read.edits import EDIT_COLUMNS
from flarebook.stellar.results import StellarResults
from flarebook.stellar.study.labels import OFFERS

SEARCH_ARCSEC = 10
"""The default radius of a cone search. It is a few times the error of an X-ray position."""
_NOT_NAMES = (
    "flags",
    "src_num",
    "camera",
    "unit",
    "band",
    "time_scale",
    "offered",
    "verdicts",
    "input",
)
*_, _CHOSEN = OFFERS
_LABEL_COLUMNS = ("curve_id", "flare", "offered", "offer_chance", "reviewer", "probability")
_AMPLE_BYTES = 5000
"""If the budget allows this many bytes for each source, all SHAP values are kept unrounded."""
_SAMPLE_BLOCKS = 48
_BINS_OF_A_ROW = 20
"""A row's reasons and fits take about as many bytes as this number of bins."""
_ROOM_FOR_THE_CUT = 200
"""Bytes by which the manifest may grow when it says which curves were left out."""


@dataclass(frozen=True)
class CatalogSummary:
    bytes: int
    """The size written. It exceeds the budget only if the table and the candidates' curves do."""
    curves_left_out: int
    probability_cut: float | None
    """Non-candidates' curves were left out if their probability is at most this, or missing."""


def write_stellar_catalog(
    results: StellarResults, site: Path, *, simulated: bool, budget_bytes: int
) -> CatalogSummary:
    """Write `site/data/stellar`, leaving out the least probable curves if it passes the budget."""
    folder = site / "data/stellar"
    vectors = unit_vectors(results.catalog)
    order = sky.sky_order(vectors)
    # Each summary is stored with its source's details. A column of a million summaries would not
    # fit in a browser.
    table = results.catalog.drop(columns="summary", errors="ignore")
    table = table.iloc[order].reset_index(drop=True)
    table.insert(0, "curve_id", table.pop("curve_id"))
    units = set(table["unit"].fillna("").unique()) if "unit" in table else set()
    bins = None if results.curves is None else results.curves.bins_only()
    manifest = listing.write_listing(
        folder,
        table,
        declared=COLUMNS.get,
        names=[
            table[name]
            for name in table
            if pd.api.types.is_string_dtype(table[name].dropna()) and name not in _NOT_NAMES
        ],
        ranked_by="probability",
        previews=lambda block: _previews(bins, order[block]),
        units=units,
    )
    shards = folder / manifest["stamp"]
    boxes = sky.block_boxes(vectors[order])
    write_shard(shards, "sky", {"boxes": boxes})
    write_shard(shards, "map", sky.map_points(table))
    del table
    is_placed = ~np.isnan(vectors[:, 0])
    positions = {
        "count": int(is_placed.sum()),
        "unplacedCandidates": int(results.catalog["candidate"][~is_placed].sum()),
        "searchArcsec": SEARCH_ARCSEC,
        "matchArcsec": results.settings.match_arcsec,
    }
    manifest |= {"simulated": simulated, "positions": positions, **_declarations(results, units)}
    room = budget_bytes - _size(shards) - len(encode(manifest)) - _ROOM_FOR_THE_CUT
    cut, left_out = _write_sources(results, order, shards, room)
    write_shard(folder, "manifest", manifest | {"leftOut": left_out, "probabilityCut": cut})
    return CatalogSummary(_size(shards) + (folder / "manifest.js").stat().st_size, left_out, cut)


def _write_sources(
    results: StellarResults, order: Ints, folder: Path, room: float
) -> tuple[float | None, int]:
    """Write the details of each block. Returns the probability at or below which curves were
    left out to save room, and the number of those curves."""
    sources = Sources(results, in_full=room >= _AMPLE_BYTES * len(order))
    probability = results.catalog["probability"].fillna(0).to_numpy(float)
    is_candidate = results.catalog["candidate"].to_numpy(bool)
    n_bins = np.zeros_like(order) if results.curves is None else results.curves.n_bins
    blocks = [order[block] for block in listing.blocks(len(order))]
    sample = blocks[:: max(1, len(blocks) // _SAMPLE_BLOCKS)]
    cuts = [-1.0, *([] if results.curves is None else np.unique(probability[~is_candidate]))]

    def is_kept(rows: Ints, cut: float) -> Bools:
        return is_candidate[rows] | (probability[rows] > cut)

    def bulk(rows: Ints, cut: float) -> int:
        return int(n_bins[rows] @ is_kept(rows, cut)) + _BINS_OF_A_ROW * len(rows)

    @cache
    def estimate(cut: float) -> float:
        size = sum(len(encode(sources.pack(rows, is_kept(rows, cut)))) for rows in sample)
        return size * bulk(order, cut) / bulk(np.concatenate(sample), cut)

    def packed(group: slice) -> list[Content]:
        return [sources.pack(rows, is_kept(rows, cuts[chosen])) for rows in blocks[group]]

    groups = disk.slices(len(blocks), listing.BLOCKS_AT_ONCE)
    # Estimate the size from a sample. If the files turn out larger, lower the target by the excess
    # and write them again.
    chosen, aim = 0, room
    while True:
        if estimate(cuts[chosen]) > aim:
            last = len(cuts) - 1
            chosen = bisect_left(
                cuts, True, chosen, last, key=lambda cut: estimate(cut) <= 0.98 * aim
            )
        size = write_shards(folder / "details", map(packed, groups), "Writing sources", len(groups))
        if size <= room or chosen == len(cuts) - 1:
            left_out = int((~is_kept(order, cuts[chosen])).sum())
            return float(cuts[chosen]) if left_out else None, left_out
        aim = estimate(cuts[chosen]) * room / size


def _declarations(results: StellarResults, units: set[str]) -> dict[str, Any]:
    """The labels, columns and chart templates that the viewer's scripts need."""
    # The percentile features count from 0 at the first percentile to 1 at the 99th.
    gaussian = NormalDist(0.5, 0.5 / NormalDist().inv_cdf(0.99))
    percentiles = [(None, 1), *PERCENTILES.items(), (None, 99)]
    flares = pd.DataFrame() if results.flares is None else results.flares.drop(columns="curve_id")
    features = cells.described(explained_features(results.shap), COLUMNS.get, units)
    if results.model.usual is not None:
        usual = cells.records(results.model.usual.loc[[it["name"] for it in features]], COLUMNS.get)
        features = [feature | {"usual": own} for feature, own in zip(features, usual, strict=True)]
    return {
        "percentiles": [
            {"name": name, "share": percent / 100, "gaussian": gaussian.inv_cdf(percent / 100)}
            for name, percent in percentiles
        ],
        "features": features,
        "judgesFlares": results.model.judges_flares,
        "flags": cells.flag_meanings(FLAGS),
        "flareColumns": cells.described_table(flares, COLUMNS.get, units),
        "shownFlareColumns": SHOWN_COLUMNS,
        "fitColumns": cells.described(FIT_COLUMNS, COLUMNS.get),
        "binHeaders": {unit: bin_headers(unit) for unit in sorted(units)},
        "review": {"columns": _LABEL_COLUMNS, "unoffered": _CHOSEN},
        "edits": {"columns": EDIT_COLUMNS, "rows": _edit_rows(results.curves)},
        "rateTitles": {unit: templates.rate_title(unit) for unit in sorted(units)},
        "charts": {
            "curve": templates.CURVE,
            "waterfall": templates.WATERFALL | {"steps": templates.named_steps(len(features))},
            "distribution": templates.DISTRIBUTION,
        },
        "models": {
            name: {"label": model.label, "goodness": model.goodness, "parameters": model.parameters}
            for name, model in MODELS.items()
        },
    }


def _edit_rows(curves: Curves | None) -> list[dict[str, Any]]:
    """The build's edits, so that the table that the viewer saves can replace the one given."""
    if curves is None or (edits := curves.edits) is None:
        return []
    ids = curves.info["curve_id"].repeat(edits.lengths)
    actions = [ACTIONS[int(action)] for action in edits.action]
    rows = zip(ids, edits.start.tolist(), edits.stop.tolist(), actions, strict=True)
    return [dict(zip(EDIT_COLUMNS, row, strict=True)) for row in rows]


def _previews(curves: Curves | None, rows: Ints) -> Floats:
    if curves is None:
        return np.full((len(rows), listing.PREVIEW_POINTS), np.nan)
    part = curves.take(rows)
    means = listing.slice_means(part.offsets, part.time, part.rate, part.exposure)
    heights = means - np.fmin.reduce(means, axis=1, keepdims=True)
    top = np.fmax.reduce(heights, axis=1, keepdims=True)
    return heights / np.where(top > 0, top, 1)


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*.js"))

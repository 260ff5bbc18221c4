"""The stellar catalog's shards, within a budget of bytes."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.parallel import parallel_map
from flarebook.site.catalog import listing, sky
from flarebook.site.catalog.reasons import explained_features
from flarebook.site.catalog.shards import encode, write_shard
from flarebook.site.catalog.sources import FIT_COLUMNS, Sources
from flarebook.stellar.columns import COLUMNS, FLAGS
from flarebook.stellar.curves import Curves
from flarebook.stellar.features.declarations import PERCENTILES
from flarebook.stellar.features.models import MODELS
from flarebook.stellar.flares.declarations import FLARE_COLUMNS
from flarebook.stellar.match import unit_vectors
from flarebook.stellar.results import StellarResults

_NOT_NAMES = ("flags", "src_num", "camera")
_AMPLE_BYTES = 5000
"""With so much room for each source, all its SHAP values are kept."""
_SAMPLE_BLOCKS = 48
_BINS_OF_A_ROW = 20
"""A row's reasons and fits take about as many bytes as so many bins."""
_ROOM_FOR_THE_CUT = 200
"""Bytes by which the manifest may grow when it says which curves were left out."""


@dataclass(frozen=True)
class CatalogSummary:
    bytes: int
    """Above the budget only if the table and the candidates' curves alone pass it."""
    curves_left_out: int
    probability_cut: float | None
    """Those left out are the non-candidates at or below this probability, or with none."""


def write_stellar_catalog(
    results: StellarResults, site: Path, *, simulated: bool, budget_bytes: int
) -> CatalogSummary:
    """Write `site/data/stellar`, leaving out the least probable curves if it passes the budget."""
    folder = site / "data/stellar"
    vectors = unit_vectors(results.catalog)
    order = sky.sky_order(vectors)
    table = results.catalog.iloc[order].reset_index(drop=True)
    table.insert(0, "curve_id", table.pop("curve_id"))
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
        previews=lambda block: _previews(results.curves, order[block]),
    )
    shards = folder / manifest["stamp"]
    boxes = sky.block_boxes(vectors[order])
    write_shard(shards, "sky", {"boxes": boxes})
    write_shard(shards, "map", sky.map_points(table))
    manifest |= {"simulated": simulated, "hasPositions": len(boxes) > 0, **_declarations(results)}
    room = budget_bytes - _size(shards) - len(encode(manifest)) - _ROOM_FOR_THE_CUT
    cut, left_out = _write_sources(results, order, shards, room)
    write_shard(folder, "manifest", manifest | {"leftOut": left_out, "probabilityCut": cut})
    return CatalogSummary(_size(shards) + (folder / "manifest.js").stat().st_size, left_out, cut)


def _write_sources(
    results: StellarResults, order: Ints, folder: Path, room: float
) -> tuple[float | None, int]:
    """Write each block's details. Returns the cut, and the number of curves that it left out."""
    sources = Sources(results, every_reason=room >= _AMPLE_BYTES * len(order))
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

    def write(number: int) -> int:
        content = sources.pack(blocks[number], is_kept(blocks[number], cuts[chosen]))
        return write_shard(folder, f"details/{number}", content)

    # A sample foretells the size. Where it foretold too little, aim lower by what it missed.
    chosen, aim = 0, room
    while True:
        if estimate(cuts[chosen]) > aim:
            last = len(cuts) - 1
            chosen = bisect_left(
                cuts, True, chosen, last, key=lambda cut: estimate(cut) <= 0.98 * aim
            )
        size = sum(parallel_map(write, range(len(blocks)), "Writing sources", threads=True))
        if size <= room or chosen == len(cuts) - 1:
            left_out = int((~is_kept(order, cuts[chosen])).sum())
            return float(cuts[chosen]) if left_out else None, left_out
        aim = estimate(cuts[chosen]) * room / size


def _declarations(results: StellarResults) -> dict[str, Any]:
    gaussian = NormalDist(0.5, 0.5 / NormalDist().inv_cdf(0.99))
    return {
        "percentiles": [
            {"name": name, "share": percent / 100, "gaussian": gaussian.inv_cdf(percent / 100)}
            for name, percent in PERCENTILES.items()
        ],
        "trainedOn": results.trained_on,
        "features": listing.described(explained_features(results.shap), COLUMNS.get),
        "flags": {name: flag.meaning for name, flag in FLAGS.items()},
        "flareColumns": listing.described(FLARE_COLUMNS, FLARE_COLUMNS.get),
        "fitColumns": listing.described(FIT_COLUMNS, COLUMNS.get),
        "models": {
            name: {"label": model.label, "goodness": model.goodness, "parameters": model.parameters}
            for name, model in MODELS.items()
        },
    }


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

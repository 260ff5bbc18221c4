"""What opens with a source: its reasons, its flares, its bins and its fits."""

from typing import Any

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Ints
from flarebook.site.catalog.listing import to_cells
from flarebook.site.catalog.reasons import leading_reasons
from flarebook.site.catalog.shards import single
from flarebook.stellar.curves import Curves
from flarebook.stellar.features.declarations import PERCENTILES
from flarebook.stellar.features.models import MODELS
from flarebook.stellar.results import StellarResults

FIT_COLUMNS = [
    "flux_unit",
    *(name for model in MODELS.values() for name in (model.goodness, *model.parameters)),
    *PERCENTILES,
]
"""The features from which the fitted models and the smoothed distribution are drawn."""


class Sources:
    """Packs the details of any rows of the catalog into one shard."""

    def __init__(self, results: StellarResults, *, every_reason: bool) -> None:
        ids = pd.Index(results.catalog["curve_id"])
        self._curves = results.curves
        self._scored = pd.Index(results.shap["curve_id"]).get_indexer(ids)
        self._reasons = leading_reasons(results.shap, results.features, every=every_reason)
        self._fits = single(results.features.reindex(columns=FIT_COLUMNS))
        self._flares: dict[int, list[dict[str, Any]]] = {}
        if results.flares is not None:
            owners = ids.get_indexer(results.flares["curve_id"]).tolist()
            records = _records(results.flares.drop(columns="curve_id"))
            for owner, flare in zip(owners, records, strict=True):
                self._flares.setdefault(owner, []).append(flare)

    def pack(self, rows: Ints, with_curve: Bools) -> dict[str, Any]:
        """`scored`, `drawn` and `fitted` say which of `rows` the arrays after each hold."""
        scored = self._scored[rows]
        fitted = with_curve & (scored >= 0)
        content: dict[str, Any] = {
            "flares": [self._flares.get(row, []) for row in rows.tolist()],
            "scored": _places(scored >= 0),
            **{name: array[scored[scored >= 0]] for name, array in self._reasons.items()},
            "fitted": _places(fitted),
            "fits": self._fits[scored[fitted]].T,
        }
        if self._curves is not None:
            content |= {"drawn": _places(with_curve), **_bins(self._curves.take(rows[with_curve]))}
        return content


def _places(chosen: Bools) -> np.ndarray:
    return np.flatnonzero(chosen).astype(np.uint16)


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as JSON objects, without the numbers that are not finite."""
    cells = pd.DataFrame({name: to_cells(table[name]) for name in table})
    return [
        {name: cell for name, cell in row.items() if isinstance(cell, str) or np.isfinite(cell)}
        for row in cells.to_dict("records")
    ]


def _bins(curves: Curves) -> dict[str, np.ndarray]:
    """The bins, in forms that deflate to almost nothing for a curve of plain counts.

    A time is in milliseconds since the bin before, or since 0 for a curve's first. Rate and
    error are NaN where they are those that the counts and the exposure give.
    """
    milliseconds = np.round(curves.time * 1000)
    steps = np.diff(milliseconds, prepend=0)
    firsts = curves.offsets[:-1][curves.n_bins > 0]
    steps[firsts] = milliseconds[firsts]
    plain = Curves.from_counts(
        curves.info, curves.offsets, curves.time, curves.counts, curves.exposure
    )
    rate, error = single(curves.rate), single(curves.error)
    is_plain = (rate == single(plain.rate)) & (error == single(plain.error))
    return {
        "offsets": curves.offsets.astype(np.uint32),
        "step": steps,
        "rate": np.where(is_plain, np.nan, rate),
        "error": np.where(is_plain, np.nan, error),
        "exposure": single(curves.exposure),
        "counts": single(curves.counts),
        "background": single(curves.background),
    }

"""What opens with a source: its reasons, its flares, its bins and its fits."""

from typing import Any

import numpy as np
import pandas as pd

from flarebook.run import disk
from flarebook.run.arrays import Bools, Ints
from flarebook.site.catalog.bins import packed_bins
from flarebook.site.catalog.flares import DrawnFlares
from flarebook.site.catalog.reasons import leading_reasons
from flarebook.site.catalog.shards import places, single
from flarebook.stellar.features.declarations import PERCENTILES
from flarebook.stellar.features.models import MODELS
from flarebook.stellar.results import StellarResults

_ROWS_AT_ONCE = 20_000
FIT_COLUMNS = [
    "flux_unit",
    *(name for model in MODELS.values() for name in (model.goodness, *model.parameters)),
    *PERCENTILES,
]
"""The features from which the fitted models and the smoothed distribution are drawn."""


def _by_row(results: StellarResults, every_reason: bool) -> dict[str, np.ndarray]:
    """The reasons and `fits` of the scored curves, with each curve's values side by side."""
    growing: dict[str, disk.Growing] = {}
    for part in disk.slices(len(results.shap), _ROWS_AT_ONCE):
        features = results.features.iloc[part]
        arrays = leading_reasons(results.shap.iloc[part], features, every=every_reason)
        arrays["fits"] = single(features.reindex(columns=FIT_COLUMNS))
        growing = growing or {name: disk.Growing(array.dtype) for name, array in arrays.items()}
        for name, array in arrays.items():
            growing[name].extend(array.ravel())
        disk.release()
    return {name: growing[name].array().reshape(-1, *one.shape[1:]) for name, one in arrays.items()}


class Sources:
    """Packs the details of any rows of the catalog into one shard."""

    def __init__(self, results: StellarResults, *, every_reason: bool) -> None:
        ids = pd.Index(results.catalog["curve_id"])
        self._curves = None if results.curves is None else results.curves.bins_only()
        self._scored = pd.Index(results.shap["curve_id"]).get_indexer(ids)
        self._reasons = _by_row(results, every_reason)
        self._fits = self._reasons.pop("fits")
        self._flares = DrawnFlares(results.flares, ids, results.curves)

    def pack(self, rows: Ints, with_curve: Bools) -> dict[str, Any]:
        """`scored`, `drawn` and `fitted` say which of `rows` the arrays after each hold."""
        scored = self._scored[rows]
        fitted = with_curve & (scored >= 0)
        content: dict[str, Any] = {
            **self._flares.pack(rows, with_curve),
            "scored": places(scored >= 0),
            **{name: array[scored[scored >= 0]] for name, array in self._reasons.items()},
            "fitted": places(fitted),
            "fits": self._fits[scored[fitted]].T,
        }
        if self._curves is not None:
            drawn = self._curves.take(rows[with_curve])
            content |= {"drawn": places(with_curve), **packed_bins(drawn)}
        disk.release()
        return content

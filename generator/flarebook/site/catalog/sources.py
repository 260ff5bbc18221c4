"""The details that the viewer loads for a source: its summary, reasons, flares, bins and fits."""

from typing import Any

import numpy as np
import pandas as pd

from flarebook.run import disk
from flarebook.run.arrays import Bools, Ints
from flarebook.run.batch_sizes import batch_sizes
from flarebook.site.catalog.bins import packed_bins
from flarebook.site.catalog.flares import DrawnFlares
from flarebook.site.catalog.reasons import leading_reasons
from flarebook.site.catalog.shards import places, single
from flarebook.stellar.features.declarations import PERCENTILES
from flarebook.stellar.features.models import MODELS
from flarebook.stellar.results import StellarResults

_DECIDING = ["deciding_start", "deciding_end"]
FIT_COLUMNS = [
    "flux_unit",
    *(name for model in MODELS.values() for name in (model.goodness, *model.parameters)),
    *PERCENTILES,
]
"""The features from which the fitted models and the smoothed distribution are drawn."""


def _by_row(results: StellarResults, in_full: bool) -> dict[str, np.ndarray]:
    """The reasons, `fits` and `deciding` times of the scored curves, one row a curve."""
    spooled: dict[str, disk.SpooledArray] = {}
    for part in disk.slices(len(results.shap), batch_sizes().rows):
        features = results.features.iloc[part]
        arrays = leading_reasons(results.shap.iloc[part], features, in_full=in_full)
        arrays["fits"] = single(features.reindex(columns=FIT_COLUMNS))
        arrays["deciding"] = features.reindex(columns=_DECIDING).to_numpy(float)
        spooled = spooled or {
            name: disk.SpooledArray(array.dtype) for name, array in arrays.items()
        }
        for name, array in arrays.items():
            spooled[name].extend(array.ravel())
    return {name: spooled[name].array().reshape(-1, *one.shape[1:]) for name, one in arrays.items()}


class Sources:
    """Packs the details of any rows of the catalog into one shard."""

    def __init__(self, results: StellarResults, *, in_full: bool) -> None:
        ids = pd.Index(results.catalog["curve_id"])
        self._curves = None if results.curves is None else results.curves.bins_only()
        self._scored = pd.Index(results.shap["curve_id"]).get_indexer(ids)
        self._reasons = _by_row(results, in_full)
        self._fits, self._deciding = self._reasons.pop("fits"), self._reasons.pop("deciding")
        self._summaries = results.catalog.get("summary")
        self._flares = DrawnFlares(results, ids)

    def pack(self, rows: Ints, with_curve: Bools) -> dict[str, Any]:
        """The content of the shard for these rows.

        Some arrays cover only some of the rows. `scored` lists the rows that have reasons, `drawn`
        those that have bins, and `fitted` those that have `fits` and `deciding`.
        """
        scored = self._scored[rows]
        fitted = with_curve & (scored >= 0)
        content: dict[str, Any] = {
            **self._flares.pack(rows, with_curve),
            "scored": places(scored >= 0),
            **{name: array[scored[scored >= 0]] for name, array in self._reasons.items()},
            "fitted": places(fitted),
            "fits": self._fits[scored[fitted]].T,
        }
        if self._summaries is not None:
            content["summaries"] = self._summaries.iloc[rows].fillna("").tolist()
        if self._curves is not None:
            drawn = self._curves.take(rows[with_curve])
            content |= {"drawn": places(with_curve), **packed_bins(drawn)}
            # In seconds since the first bin, which single precision can hold.
            first = drawn.time[drawn.offsets[:-1][fitted[with_curve]]]
            content["deciding"] = single(self._deciding[scored[fitted]].T - first)
        return content

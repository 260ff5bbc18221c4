"""What opens with a source: its reasons, its flares, its bins and its fits."""

from typing import Any

import pandas as pd

from flarebook.run.arrays import Bools, Ints
from flarebook.site.catalog.bins import packed_bins
from flarebook.site.catalog.flares import DrawnFlares
from flarebook.site.catalog.reasons import leading_reasons
from flarebook.site.catalog.shards import places, single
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
        return content

"""What a plot of a flare needs: bins that show it, and the baseline that it stands on."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from flarebook.stellar.curves import Curves
from flarebook.stellar.features.measure import why_unmeasured
from flarebook.stellar.numerics.counts import poisson_counts
from flarebook.stellar.numerics.resolution import finest, with_photons_binned
from flarebook.stellar.numerics.scaled import scale
from flarebook.stellar.read.rebin import joined
from flarebook.stellar.stored_models.version_2.cells import START, STOP
from flarebook.stellar.stored_models.version_2.decompose import BASELINE
from flarebook.stellar.stored_models.version_2.find import decompose

MOST_BINS = 4000
MOST_NODES = 60


def at_width(curves: Curves, seconds: ArrayLike) -> Curves:
    """The curves in bins of about `seconds` (one number, or one a curve), from their finest form.

    No curve gets bins finer than its input's, or more than about `MOST_BINS` of them.
    """
    exposure = np.bincount(curves.owner, curves.exposure, len(curves))
    widths = np.maximum(np.asarray(seconds, dtype=float), exposure / MOST_BINS)
    native = with_photons_binned(curves.native, widths[curves.has_events])
    shown = joined(native, widths)
    return replace(shown, info=curves.info.assign(bin_seconds=shown.info["bin_seconds"]))


def baselines(curves: Curves) -> pd.DataFrame:
    """The baseline of each curve that can be searched, as nodes to join by straight lines:
    `curve_id`, `time` and `level`, in the input's own time and unit."""
    fine = finest(curves)
    usable = np.flatnonzero(why_unmeasured(fine) == "")
    if not len(usable):
        return curves.info[["curve_id"]][:0].assign(time=0.0, level=0.0)
    bins = scale(fine.take(usable))
    found = decompose(bins, poisson_counts(bins))
    cells, each = found.cells, found.cells.each
    time = (cells.table[:, START] + cells.table[:, STOP]) / 2 + each.spread(cells.t_first)
    level = (np.exp(found.levels[BASELINE]) - each.spread(cells.lift)) * each.spread(
        cells.flux_unit
    )
    nodes = np.unique(
        np.linspace(each.offsets[:-1], each.offsets[1:] - 1, MOST_NODES).round()
    ).astype(int)
    ids = curves.info["curve_id"].iloc[each.spread(usable)[nodes]].reset_index(drop=True)
    return pd.DataFrame({"curve_id": ids, "time": time[nodes], "level": level[nodes]})

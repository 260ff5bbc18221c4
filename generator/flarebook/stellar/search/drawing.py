"""What a plot of a flare needs: bins that show it, and the level that it stands on."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from flarebook.io.arguments import bin_width
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.stellar.curves import Curves
from flarebook.stellar.numerics.compiled import kernel
from flarebook.stellar.numerics.measurable import why_unmeasured
from flarebook.stellar.numerics.resolution import finest, with_photons_binned
from flarebook.stellar.read.rebin import joined
from flarebook.stellar.search.find import searched_cells
from flarebook.stellar.search.given import leave_out_added

MOST_BINS = 4000
# The drawn level stays within this many errors of the fitted one.
_DRAWN_ERRORS = 0.7


def checked_width(seconds: object) -> float | None:
    return None if seconds is None else bin_width(seconds)


def at_width(curves: Curves, seconds: ArrayLike, most_bins: int = MOST_BINS) -> Curves:
    """The curves in bins of about `seconds` (one number, or one a curve), from their finest form.

    No curve gets bins finer than its input's, or more than about `most_bins` of them.
    """
    exposure = np.bincount(curves.owner, curves.exposure, len(curves))
    widths = np.maximum(np.asarray(seconds, dtype=float), exposure / most_bins)
    native = with_photons_binned(curves.native, widths[curves.has_events])
    shown = joined(native, widths)
    return replace(shown, info=curves.info.assign(bin_seconds=shown.info["bin_seconds"]))


def baselines(curves: Curves) -> pd.DataFrame:
    """The quiescent level of each curve that can be searched, as nodes to join by straight lines:
    `curve_id`, `time` and `level`, in the input's own time and unit. It includes any background
    that the curve's rates include."""
    fine = finest(curves).bins_only()
    usable = np.flatnonzero(why_unmeasured(fine) == "")
    if not len(usable):
        return curves.info[["curve_id"]][:0].assign(time=0.0, level=0.0)
    bins, cells = searched_cells(fine.take(usable))
    leave_out_added(curves, usable, bins, cells)
    each, rows = cells.each, cells.rows
    time, level = (rows["start"] + rows["stop"]) / 2, rows["level"] + rows["subtracted"]
    tolerance = _DRAWN_ERRORS * np.sqrt(rows["level_variance"])
    nodes = np.flatnonzero(_corners(each.offsets.astype(np.int64), time, level.copy(), tolerance))
    owner = each.spread(np.arange(len(usable)))[nodes]
    return pd.DataFrame(
        {
            "curve_id": curves.info["curve_id"].iloc[usable[owner]].reset_index(drop=True),
            "time": time[nodes] + bins.t_first[owner],
            "level": level[nodes] * bins.flux_unit[owner],
        }
    )


@kernel
def _corners(offsets: Ints, time: Floats, level: Floats, tolerance: Floats) -> Bools:
    """Few enough points that straight lines between them stay within the tolerance.

    A line goes on while some slope from its first point passes near every point since.
    """
    is_corner = np.zeros(len(time), np.bool_)
    for curve in range(len(offsets) - 1):
        anchor, lowest, highest = offsets[curve], -np.inf, np.inf
        is_corner[anchor] = is_corner[offsets[curve + 1] - 1] = True
        for i in range(anchor + 1, offsets[curve + 1]):
            if not lowest <= (level[i] - level[anchor]) / (time[i] - time[anchor]) <= highest:
                anchor, lowest, highest = i - 1, -np.inf, np.inf
                is_corner[anchor] = True
            rise, run = level[i] - level[anchor], time[i] - time[anchor]
            lowest = max(lowest, (rise - tolerance[i]) / run)
            highest = min(highest, (rise + tolerance[i]) / run)
    return is_corner

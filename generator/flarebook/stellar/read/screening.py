"""Recognising what a table does not state.

These are rows that are no measurements (upper limits, fill values, and gaps written as zeros), and
curves whose mean was subtracted.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from flarebook.io import values
from flarebook.io.tables import Table
from flarebook.run.arrays import Bools, Floats, Ints

_LOW_FILLS = (-1, -9, -9.9, -9.99, -99, -99.9, -99.99, -999, -999.9, -999.99, -1000, -9999, -99999)
_HIGH_FILLS = (999, 999.9, 999.99, 9999, 9999.9, 99999, 999999)
# A fill value lies this many times further from zero than any other value of its curve.
_FILL_CONTRAST = 10
# A run of zeros is a gap if this many counts were expected in it: exp(−12) is one in 160,000.
_EXPECTED_COUNTS_IN_A_GAP = 12
# If bins of under 3 counts are common, true zeros are common too. It takes ten bins to tell.
_FAINT_COUNTS, _FAINT_SHARE, _LEAST_BINS_WITH_SIGNAL = 3, 0.1, 10
_LEAST_BINS = 10
# With this share of negative values, the level is under 0.4 times the noise of one point.
_NEGATIVE_SHARE = 0.35
# Subtracting the median leaves half of the values negative, less those that round to zero.
_NEARLY_HALF = 0.45


def upper_limits(table: Table) -> Bools:
    """The rows that `upper_limit` marks, by a flag or by repeating the rate."""
    column = table.series("upper_limit")
    text = values.clean_text(column).str.lower()
    if pd.api.types.is_numeric_dtype(column) and not column.dropna().isin([0, 1]).all():
        return np.asarray(table.numbers("upper_limit") == table.numbers("rate"))
    marks = ["1", "y", "yes", "t", "true", "<", "<=", "≤", "u", "ul", "upper", "limit", "x"]
    return np.asarray(text.isin(marks), dtype=bool)


def fill_values(rate: Floats, owner: Ints) -> Bools:
    """Values such as −99, far outside the range of the rest of their curve."""
    is_fill = np.zeros(len(rate), dtype=bool)
    suspects = np.flatnonzero((rate <= max(_LOW_FILLS)) | (rate >= min(_HIGH_FILLS)))
    fills = np.array([*_LOW_FILLS, *_HIGH_FILLS, -1e30, 1e30], dtype=np.float32)
    suspects = suspects[np.isin(rate[suspects].astype(np.float32), fills)]
    if not len(suspects):
        return is_fill
    others = rate.copy()
    others[suspects] = np.nan
    ranges = pd.Series(others).groupby(owner).agg(["min", "max"]).reindex(owner[suspects])
    lowest, highest = ranges.to_numpy().T
    reach = np.where(rate[suspects] < 0, -lowest, highest)
    is_fill[suspects] = ~(np.abs(rate[suspects]) <= _FILL_CONTRAST * reach)
    return is_fill


def zero_filled(is_zero: Bools, counts: Floats, offsets: Ints) -> Bools:
    """Runs of zeros that are too long to be chance, at the count rate of the other bins."""
    is_gap = np.zeros(len(is_zero), dtype=bool)
    has_signal = ~is_zero & (counts > 0)

    def total(rows: Bools) -> Ints:
        return np.diff(np.append(0, np.cumsum(rows))[offsets])

    n_with_signal = total(has_signal)
    is_bright = total(has_signal & (counts < _FAINT_COUNTS - 0.01)) < _FAINT_SHARE * n_with_signal
    for curve in np.flatnonzero(
        is_bright & (n_with_signal >= _LEAST_BINS_WITH_SIGNAL) & (total(is_zero) > 0)
    ):
        start, stop = offsets[curve : curve + 2]
        faint, low, high = np.quantile(
            counts[start:stop][has_signal[start:stop]], [0.1, 0.25, 0.75]
        )
        edges = np.flatnonzero(np.diff(is_zero[start:stop], prepend=False, append=False))
        for first, last in (start + edges).reshape(-1, 2):
            # Zeros before or after a source that varies much may be a transient's quiet time.
            is_transient = (first == start or last == stop) and high > 2 * low
            if (last - first) * faint >= _EXPECTED_COUNTS_IN_A_GAP and not is_transient:
                is_gap[first:last] = True
    return is_gap


def centred_on_zero(rows: Mapping[str, Floats], owner: Ints, is_x_ray: Bools) -> Ints:
    """The curves whose level says nothing about the brightness of their source.

    A faint X-ray source is often negative once its background is subtracted, and still has a
    level. So its mean must be no more than its error above zero, or its median must be zero.
    """
    rate, n_curves = rows["rate"], len(is_x_ray)
    is_negative = (rate < 0) & np.isnan(rows["counts"])
    if not is_negative.any():
        return np.empty(0, np.int64)
    n_bins = np.bincount(owner, minlength=n_curves)
    negative_share = np.bincount(owner, is_negative, n_curves) / n_bins
    total_error = np.sqrt(np.bincount(owner, rows["error"] ** 2, n_curves))
    has_no_mean = np.bincount(owner, rate, n_curves) <= total_error
    median = pd.Series(rate).groupby(owner).median().reindex(range(n_curves)).to_numpy()
    has_no_median = (np.abs(median) < 0.01 * total_error / n_bins) & (negative_share > _NEARLY_HALF)
    is_centred = has_no_mean | np.where(is_x_ray, has_no_median, negative_share > _NEGATIVE_SHARE)
    return np.flatnonzero(is_centred & (negative_share > 0) & (n_bins >= _LEAST_BINS))

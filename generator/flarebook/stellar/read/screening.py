"""Rows that look like measurements and are not: limits, fill values, and gaps written as zeros."""

import numpy as np
import pandas as pd

from flarebook.io import values
from flarebook.io.tables import Table
from flarebook.run.arrays import Bools, Floats, Ints

_LOW_FILLS = (-1, -9, -9.9, -9.99, -99, -99.9, -99.99, -999, -999.9, -999.99, -1000, -9999, -99999)
_HIGH_FILLS = (999, 999.9, 999.99, 9999, 9999.9, 99999, 999999)
# A fill value lies this many times further from zero than any other value of its curve.
_FILL_CONTRAST = 10
# A run of zeros is a gap if so many counts were due in it: chance gives that once in 160,000.
_COUNTS_DUE_IN_A_GAP = 12
# Where bins of under 3 counts are common, so are true zeros. Ten bins are needed to tell.
_FAINT_COUNTS, _FAINT_SHARE, _LEAST_LIT_BINS = 3, 0.1, 10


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
    """Runs of zeros that the counts of their curve's other bins rule out."""
    is_gap = np.zeros(len(is_zero), dtype=bool)
    is_lit = ~is_zero & (counts > 0)

    def total(rows: Bools) -> Ints:
        return np.diff(np.append(0, np.cumsum(rows))[offsets])

    n_lit = total(is_lit)
    is_bright = total(is_lit & (counts < _FAINT_COUNTS - 0.01)) < _FAINT_SHARE * n_lit
    for curve in np.flatnonzero(is_bright & (n_lit >= _LEAST_LIT_BINS) & (total(is_zero) > 0)):
        start, stop = offsets[curve : curve + 2]
        faint, low, high = np.quantile(counts[start:stop][is_lit[start:stop]], [0.1, 0.25, 0.75])
        edges = np.flatnonzero(np.diff(is_zero[start:stop], prepend=False, append=False))
        for first, last in (start + edges).reshape(-1, 2):
            # Zeros before or after a source that varies much may be a transient's quiet time.
            is_transient = (first == start or last == stop) and high > 2 * low
            if (last - first) * faint >= _COUNTS_DUE_IN_A_GAP and not is_transient:
                is_gap[first:last] = True
    return is_gap

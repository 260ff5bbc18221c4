"""Means of a curve over windows of time, and how much they scatter."""

import math
from typing import NamedTuple

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import Records, inner, kernel

SUMS = np.dtype(
    [(name, float) for name in ("start", "stop", "seconds", "exposure", "net_counts", "background")]
)
"""A cell's edges, and the sums over all cells before it. `background` is a rate times seconds."""

# A window counts only if this share of it was observed.
_OBSERVED_SHARE = 0.45
_MOST_WINDOWS = 64
# The 60th percentile of the absolute value of a Gaussian, in sigmas.
_SIXTIETH_PERCENTILE = 0.84


class Window(NamedTuple):
    rate: float
    """NaN if too little of the window was observed."""
    background: float


@kernel
def running_sums(cells: Records) -> Records:
    """A row for each cell, and a last one with the totals."""
    sums = np.zeros(len(cells) + 1, SUMS)
    for i in range(len(cells)):
        cell, before, after = cells[i], sums[i], sums[i + 1]
        before.start, before.stop = cell.start, cell.stop
        after.seconds, after.exposure = (
            before.seconds + cell.seconds,
            before.exposure + cell.exposure,
        )
        after.net_counts = before.net_counts + cell.counts - cell.pedestal
        after.background = before.background + cell.background * cell.seconds
    return sums


@kernel
def window(sums: Records, start: float, stop: float) -> Window:
    """The means from `start` to `stop`. A cell counts by its share inside."""
    seconds = exposure = net_counts = background = 0.0
    for time, sign in ((stop, 1.0), (start, -1.0)):
        low, high = 0, len(sums) - 2
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if sums[middle].stop > time else (middle + 1, high)
        before, after = sums[low], sums[low + 1]
        share = min(max((time - before.start) / (before.stop - before.start), 0.0), 1.0)
        of_before, of_after = sign * (1 - share), sign * share
        seconds += of_before * before.seconds + of_after * after.seconds
        exposure += of_before * before.exposure + of_after * after.exposure
        net_counts += of_before * before.net_counts + of_after * after.net_counts
        background += of_before * before.background + of_after * after.background
    if seconds < _OBSERVED_SHARE * (stop - start) or exposure <= 0:
        return Window(np.nan, np.nan)
    return Window(net_counts / exposure, background / seconds)


@kernel
def quantile(values: Floats, share: float) -> float:
    """The quantile of the finite values, or NaN if there are none."""
    ordered, n = np.empty(len(values)), 0
    for value in values:  # an insertion sort, for there are only a few dozen
        if math.isfinite(value):
            i = n
            while i > 0 and ordered[i - 1] > value:
                ordered[i], i = ordered[i - 1], i - 1
            ordered[i], n = value, n + 1
    if n == 0:
        return np.nan
    low = int(share * (n - 1))
    return ordered[low] + (share * (n - 1) - low) * (ordered[min(low + 1, n - 1)] - ordered[low])


@inner
def _spread_starts(sums: Records, width: float) -> Floats:
    """The starts of windows all over the curve, spread evenly in observed time."""
    total = sums[len(sums) - 1].seconds
    starts, low = np.zeros(int(min(total / width + 1e-6, _MOST_WINDOWS))), 0
    for j in range(len(starts)):
        observed, high = j * total / len(starts), len(sums) - 2
        while low < high:
            middle = (low + high) // 2
            is_later = sums[middle + 1].seconds <= observed + 1e-6 * width
            low, high = (middle + 1, high) if is_later else (low, middle)
        starts[j] = sums[low].start + observed - sums[low].seconds
    return starts


@kernel
def scatter(sums: Records, width: float) -> float:
    """The curve's robust rms on the time scale `width`.

    It is measured from second differences, (m₀ − (m₋₁ + m₊₁) / 2) / √1.5, of the means m of
    neighbouring windows, so that slower changes add little to it.
    """
    starts = _spread_starts(sums, width)
    bends = np.full(len(starts), np.nan)
    for j in range(len(starts)):
        a = starts[j]
        sides = window(sums, a - width, a).rate + window(sums, a + width, a + 2 * width).rate
        bends[j] = abs(window(sums, a, a + width).rate - sides / 2) / math.sqrt(1.5)
    return quantile(bends, 0.6) / _SIXTIETH_PERCENTILE

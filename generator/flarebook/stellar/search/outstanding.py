"""The significance of each interval, and the removal of intervals that cannot be flares."""

import math

import numpy as np

from flarebook.stellar.numerics.compiled import Record, Records, inner, kernel
from flarebook.stellar.search.cells import quiescent_counts
from flarebook.stellar.search.statistics import li_ma
from flarebook.stellar.search.windows import quantile, scatter, window

# Counts are integers, so the likelihood ratio overstates the significance of a few. This number is
# subtracted from them as a continuity correction (Yates 1934).
_CONTINUITY = 0.3
# An excess must keep this share of its height above the median of so many of its own lengths on
# either side. The quiet stretch between two dips does not.
_SHARE_ABOVE_MEDIAN, _SURROUNDING_LENGTHS = 0.2, 5
# A curve this many times as long as an excess shows whether such excesses are ordinary in it. One
# is ordinary if it is under this many times the curve's scatter on its time scale.
_LONG_CURVE, _ORDINARY_SCATTERS = 10, 2.5
_FEWEST_SWING_CELLS = 4
# To be recognised as a lasting high state, an interval needs this many cells and sigmas. It is cut
# into parts, and all but the lowest must agree within this share of their height.
_STATE_CELLS, _STATE_SIGMA, _STATE_PARTS, _STATE_FLATNESS = 16, 8.0, 6, 0.3


@kernel
def strongest_window(cells: Records, interval: Record) -> None:
    """Set the interval's core, which is its most significant run of cells, and `significance`."""
    n = interval.last - interval.first
    observed, expected, error = np.zeros(n + 1), np.zeros(n + 1), np.zeros(n + 1)
    for i in range(n):
        cell = cells[interval.first + i]
        observed[i + 1] = observed[i] + cell.counts
        expected[i + 1] = expected[i] + quiescent_counts(cell)
        # The level's errors in neighbouring cells are nearly the same, so they add linearly.
        error[i + 1] = error[i] + math.sqrt(cell.level_variance) * cell.exposure
    interval.significance, length = -np.inf, 1
    while length <= n:
        stride = 1 + length // 8
        for start in range(0, n - length + stride, stride):
            a = min(start, n - length)
            b = a + length
            counts, quiet = (
                max(observed[b] - observed[a] - _CONTINUITY, 0.0),
                expected[b] - expected[a] + 1e-12,
            )
            variance = (error[b] - error[a]) ** 2
            # The Gaussian significance is an upper bound, and needs no logarithm.
            if (counts - quiet) / math.sqrt(quiet + variance) > interval.significance:
                sigma = li_ma(counts, quiet, variance)
                if sigma > interval.significance + 1e-9:
                    interval.significance = sigma
                    interval.core_first, interval.core_last = interval.first + a, interval.first + b
        length += 1 + length // 4


@inner
def outstanding(cells: Records, sums: Records, intervals: Records, drops_swings: bool) -> Records:
    """The intervals that are not a stretch between dips, a high state, or one of many like swings.

    Swings are dropped while the level is still constant. Leaving out the top of every swing of a
    rotating star would make the rest of it look steady, and the level would never follow it.
    """
    total, count = sums[len(cells)].seconds, 0
    scatters = np.full(128, np.nan)  # for time scales from 2⁻²⁰ s, in steps of √2
    for interval in intervals:
        strongest_window(cells, interval)
        start, stop = cells[interval.core_first].start, cells[interval.core_last - 1].stop
        rate = window(sums, start, stop).rate
        height = rate - cells[(interval.core_first + interval.core_last) // 2].level
        above_median = rate - _median_around(cells, sums, interval)
        if above_median < _SHARE_ABOVE_MEDIAN * height or _is_high_state(cells, sums, interval):
            continue
        is_wide = interval.core_last - interval.core_first >= _FEWEST_SWING_CELLS
        if drops_swings and is_wide and total > _LONG_CURVE * (stop - start):
            scale = min(max(round(2 * math.log2(stop - start)) + 40, 0), 127)
            if math.isnan(scatters[scale]):
                scatters[scale] = scatter(sums, 2 ** (scale / 2 - 20))
            if max(height, above_median) < _ORDINARY_SCATTERS * scatters[scale]:
                continue
        intervals[count] = interval
        count += 1
    return intervals[:count]


@inner
def _median_around(cells: Records, sums: Records, interval: Record) -> float:
    start = cells[interval.first].start
    half = (cells[interval.last - 1].stop - start) / 2
    rates = np.zeros(4 * _SURROUNDING_LENGTHS + 2)
    for j in range(len(rates)):
        begin = start + (j - 2 * _SURROUNDING_LENGTHS) * half
        rates[j] = window(sums, begin, begin + half).rate
    return quantile(rates, 0.5)


@inner
def _is_high_state(cells: Records, sums: Records, interval: Record) -> bool:
    """Whether the interval is long and flat, and either under twice the level or without an end."""
    first, last = interval.first, interval.last
    if last - first < _STATE_CELLS or interval.significance < _STATE_SIGMA:
        return False
    observed, expected = np.zeros(_STATE_PARTS), np.zeros(_STATE_PARTS)
    seconds = sums[last].seconds - sums[first].seconds
    for i in range(first, last):
        part = int(_STATE_PARTS * (sums[i].seconds - sums[first].seconds) / seconds)
        observed[min(part, _STATE_PARTS - 1)] += cells[i].counts
        expected[min(part, _STATE_PARTS - 1)] += quiescent_counts(cells[i])
    heights = observed / expected - 1
    usual = quantile(heights, 0.5)
    spread = max(usual - quantile(heights, 0.2), heights.max() - usual)
    lasts = last == len(cells) and heights[_STATE_PARTS - 1] > (1 - _STATE_FLATNESS) * usual
    return spread < _STATE_FLATNESS * usual and (usual < 1 or first == 0 or lasts)

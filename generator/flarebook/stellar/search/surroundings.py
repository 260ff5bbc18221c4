"""What the curve does around an excess, on the excess's own time scale.

The curve is averaged in windows as long as the excess's core. The results do not use the fitted
level away from the excess, so they hold even where that level follows bad data.
"""

import math

import numpy as np

from flarebook.stellar.numerics.compiled import Record, Records, inner
from flarebook.stellar.search.cells import quiescent_counts, rate_of
from flarebook.stellar.search.windows import quantile, window

SURROUNDINGS = np.dtype(
    [
        # The observed seconds of the core, its mean rate above the level, and the error that the
        # level's photon noise gives a window of that length.
        ("core_seconds", float),
        ("core_height", float),
        ("core_error", float),
        # The robust rms of the windows on both sides, without their slopes.
        ("scatter", float),
        # How far the windows just before and just after the excess lie from its level, at most.
        ("edge_offset", float),
        # The background's rate in the core, less its usual rate nearby.
        ("background_rise", float),
        # The mean depth of the cells in and around the core that lie below both their neighbours.
        ("dip_depth", float),
    ]
)

_WINDOWS_A_SIDE = 12
# A short curve gets shorter windows, so that this many fit outside the excess.
_FEWEST_WINDOWS = 6
_FEWEST_DIP_CELLS, _DIP_SIGMA = 4, 2.0


@inner
def measure_surroundings(cells: Records, sums: Records, extent: Record, found: Record) -> None:
    """Fill in the `SURROUNDINGS` of one excess."""
    level = quiet = exposure = net_counts = seconds = background = 0.0
    for cell in cells[extent.core_first : extent.core_last]:
        level, quiet = level + cell.level * cell.exposure, quiet + quiescent_counts(cell)
        exposure, net_counts = exposure + cell.exposure, net_counts + cell.counts - cell.pedestal
        seconds, background = seconds + cell.seconds, background + cell.background * cell.seconds
    level /= exposure
    found.core_seconds, found.core_height = seconds, net_counts / exposure - level
    found.core_error = math.sqrt(max(quiet, 1.0)) / exposure
    found.dip_depth = _dip_depth(cells, extent)

    start, stop = cells[extent.first].start, cells[extent.last - 1].stop
    beside = cells[extent.first - 1 if extent.first else min(extent.last, len(cells) - 1)]
    outside = sums[len(cells)].seconds - sums[extent.last].seconds + sums[extent.first].seconds
    width, n = min(seconds, max(outside / _FEWEST_WINDOWS, beside.seconds)), _WINDOWS_A_SIDE
    rates, backgrounds, bends = np.zeros(2 * n), np.zeros(2 * n), np.full(2 * n, np.nan)
    for j in range(2 * n):
        begin = start - (n - j) * width if j < n else stop + (j - n) * width
        rates[j], backgrounds[j] = window(sums, begin, begin + width)
    for j in range(1, 2 * n - 1):
        bends[j] = abs(rates[j] - (rates[j - 1] + rates[j + 1]) / 2) / math.sqrt(1.5)
    found.scatter = quantile(bends, 0.68)
    found.background_rise = background / seconds - quantile(backgrounds, 0.25)

    # Where the observation cuts the excess, its own first or last part stands for that side.
    before, after = quantile(rates[n - 2 : n], 0.5), quantile(rates[n : n + 2], 0.5)
    before = window(sums, start, start + width / 2).rate if math.isnan(before) else before
    after = window(sums, stop - width / 2, stop).rate if math.isnan(after) else after
    found.edge_offset = np.fmax(abs(before - level), abs(after - level))


@inner
def _dip_depth(cells: Records, extent: Record) -> float:
    reach = max(extent.core_last - extent.core_first, _FEWEST_DIP_CELLS)
    first, last = max(extent.core_first - reach, 1), min(extent.core_last + reach, len(cells) - 1)
    total = 0.0
    for i in range(first, last):
        depth = min(rate_of(cells[i - 1]), rate_of(cells[i + 1])) - rate_of(cells[i])
        total += max(depth - _DIP_SIGMA * math.sqrt(cells[i].counts + 1) / cells[i].exposure, 0.0)
    return total / max(last - first, 1)

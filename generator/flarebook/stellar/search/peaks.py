"""The distinct peaks of one excess, with a fitted shape for each."""

import math

import numpy as np

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.numerics.compiled import Record, Records, inner
from flarebook.stellar.search.blends import fit_among_others, pop_deviance
from flarebook.stellar.search.blocks import error_at
from flarebook.stellar.search.extents import fit_window
from flarebook.stellar.search.intervals import blocks_within
from flarebook.stellar.search.shapes import SHAPE, add_shape, fill_rates, guess_shape

# A peak must stand above the valleys beside it by this many errors, and this share of its height.
_PEAK_SIGMA, _PEAK_SHARE = 3.0, 0.1
_PEAK_SWEEPS = 4
_SPIKE_FACTOR = 3.0
# Several peaks must fit this much better than one. Four more parameters gain that by chance about
# once in 300 tries.
_FURTHER_PEAKS_CSTAT = 16.0


@inner
def fit_peaks(cells: Records, extents: Records, k: int, blocks: Records, whole: Record) -> Records:
    """A shape for each peak of excess `k`, fitted together. One peak has the `whole` shape."""
    extent = extents[k]
    own = blocks_within(blocks, extent)
    tops = distinct_peaks(own)
    is_spike = len(tops) == 1 and _is_missed_spike(cells, own[tops[0]], whole)
    peaks = np.zeros(max(len(tops), 1) + is_spike, SHAPE)
    peaks[len(peaks) - 1] = whole
    if len(peaks) == 1:
        return peaks
    first = extent.first
    low, high = fit_window(cells, extents, k)
    for p in range(len(tops)):
        last = extent.last
        if p + 1 < len(tops):
            valley = own[tops[p] + np.argmin(own.height[tops[p] : tops[p + 1]])]
            last = (valley.first + valley.last + 1) // 2
        top = own[tops[p]]
        if is_spike:  # the whole shape fits the long tail, and a second one fits the spike
            first, last = top.first, top.last
            add_shape(cells, whole, 1.0)
        guess_shape(cells, first, last, top.first + int(0.4 * (top.last - top.first)), peaks[p])
        add_shape(cells, peaks[p], 1.0)
        first = last
    for _ in range(_PEAK_SWEEPS):
        for p in range(len(peaks)):
            first = peaks[p - 1].first if p > 1 else low
            last = peaks[p + 2].last if p + 3 < len(peaks) else high
            fit_among_others(cells, first, last, peaks[p])
    together = pop_deviance(cells[low:high])
    for peak in peaks:
        add_shape(cells, peak, -1.0)
    add_shape(cells[low:high], whole, 1.0)
    if pop_deviance(cells[low:high]) - together < _FURTHER_PEAKS_CSTAT:
        peaks[0] = whole
        return peaks[:1]
    return peaks


@inner
def _is_missed_spike(cells: Records, top: Record, shape: Record) -> bool:
    """Whether the block is a spike that the shape misses, because it fits a long tail."""
    rates = np.zeros(top.last - top.first)
    fill_rates(cells[top.first : top.last], shape.parameters, rates)
    return top.height - _PEAK_SIGMA * top.error > _SPIKE_FACTOR * rates.mean()


@inner
def distinct_peaks(blocks: Records) -> Ints:
    """The blocks that stand above the valleys which separate them from any higher block."""
    tops, count = np.zeros(len(blocks), np.int64), 0
    if not len(blocks):
        return tops
    # A longer excess gives noise more chances to make a peak.
    n_cells = blocks[len(blocks) - 1].last - blocks[0].first
    least_sigma = max(_PEAK_SIGMA, math.sqrt(2 * math.log(n_cells)))
    heights = least_heights(blocks)
    for k in range(len(blocks)):
        top, is_distinct = blocks[k], heights[k] > 0
        for step in (-1, 1):
            j, valley = k + step, k
            while 0 <= j < len(blocks) and heights[j] < heights[k]:
                valley = j if blocks[j].height < blocks[valley].height else valley
                j += step
            if 0 <= j < len(blocks):
                depth = top.height - blocks[valley].height
                # If they were one plateau, both would have about the height between theirs.
                middle = top.height - depth / 2
                error = math.hypot(error_at(top, middle), error_at(blocks[valley], middle))
                is_distinct &= depth > max(least_sigma * error, _PEAK_SHARE * top.height)
        tops[count] = k
        count += is_distinct
    return tops[:count]


@inner
def least_heights(blocks: Records) -> Floats:
    """Each height minus two errors, so that one noisy cell does not count as a flare's top."""
    return blocks.height - 2 * blocks.error

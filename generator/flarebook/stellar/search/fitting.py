"""The excesses of one curve with their fitted shapes: one for the whole, and one a peak."""

import math

import numpy as np

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.numerics.compiled import Record, Records, inner, kernel
from flarebook.stellar.search.cells import cell_at, centre_of
from flarebook.stellar.search.excesses import find_excesses, refit_level
from flarebook.stellar.search.intervals import blocks_within
from flarebook.stellar.search.outstanding import strongest_window
from flarebook.stellar.search.shapes import (
    LOG_DECAY,
    LOG_RISE,
    SHAPE,
    T_PEAK,
    add_shape,
    fit_shape,
    guess_shape,
)

# A peak must stand above the valleys beside it by this many errors, and this share of its height.
_PEAK_SIGMA, _PEAK_SHARE = 3.0, 0.1
_PEAK_SWEEPS = 4
_MOST_LEFT_OUT = 0.8  # of the cells


@kernel
def fit_excesses(cells: Records, sums: Records) -> tuple[Records, Records, Records]:
    """The intervals, the shape of each, and the blocks. The cells get their `level`."""
    intervals, blocks, noise = find_excesses(cells, sums)
    shapes, extents = np.zeros(len(intervals), SHAPE), intervals.copy()
    for k in range(len(intervals)):
        _first_fit(cells, intervals, k, blocks, shapes)
    _extend(cells, intervals, shapes, extents)
    # If the shapes' tails would leave too few quiet cells, the level keeps those cells.
    is_crowded = (extents.last - extents.first).sum() > _MOST_LEFT_OUT * len(cells)
    refit_level(cells, intervals if is_crowded else extents, noise)
    for k in range(len(intervals)):
        first, last = _fit_window(cells, intervals, k)
        fit_shape(cells, first, last, shapes[k])
    _extend(cells, intervals, shapes, extents)
    for extent in extents:
        strongest_window(cells, extent)
    return extents, shapes, blocks


@kernel
def folds_to_quiescence(delta_cstat: float) -> float:
    """The e-folding times from a flare's peak to its start or end.

    Beyond ln(3 S) of them lies a third of the error of the fluence of a flare of S sigmas. They are
    at least ln 10, where the flare has a tenth of its height.
    """
    return min(max(math.log(3 * math.sqrt(max(delta_cstat, 1.0))), math.log(10)), 6.0)


@inner
def fit_peaks(cells: Records, extents: Records, k: int, blocks: Records, whole: Record) -> Records:
    """A shape for each peak of excess `k`, fitted together. One peak has the `whole` shape."""
    extent = extents[k]
    own = blocks_within(blocks, extent)
    tops = _distinct_peaks(own)
    peaks = np.zeros(max(len(tops), 1), SHAPE)
    if len(tops) < 2:
        peaks[0] = whole
        return peaks
    first = extent.first
    low, high = _fit_window(cells, extents, k)
    for p in range(len(tops)):
        last = extent.last
        if p + 1 < len(tops):
            valley = own[tops[p] + np.argmin(own.height[tops[p] : tops[p + 1]])]
            last = (valley.first + valley.last + 1) // 2
        top = own[tops[p]]
        guess_shape(cells, first, last, top.first + int(0.4 * (top.last - top.first)), peaks[p])
        add_shape(cells[low:high], peaks[p], 1.0)
        first = last
    for _ in range(_PEAK_SWEEPS):
        for p in range(len(peaks)):
            first = peaks[p - 1].first if p > 1 else low
            last = peaks[p + 2].last if p + 3 < len(peaks) else high
            add_shape(cells[low:high], peaks[p], -1.0)
            fit_shape(cells, first, last, peaks[p])
            add_shape(cells[low:high], peaks[p], 1.0)
    cells.flaring[low:high] = 0.0
    return peaks


@inner
def _distinct_peaks(blocks: Records) -> Ints:
    """The blocks that stand above the valleys which separate them from any higher block."""
    tops, count = np.zeros(len(blocks), np.int64), 0
    if not len(blocks):
        return tops
    # A longer excess gives noise more chances to make a peak.
    n_cells = blocks[len(blocks) - 1].last - blocks[0].first
    least_sigma = max(_PEAK_SIGMA, math.sqrt(2 * math.log(n_cells)))
    heights = _sure_heights(blocks)
    for k in range(len(blocks)):
        top, is_distinct = blocks[k], heights[k] > 0
        for step in (-1, 1):
            j, valley = k + step, k
            while 0 <= j < len(blocks) and heights[j] < heights[k]:
                valley = j if blocks[j].height < blocks[valley].height else valley
                j += step
            if 0 <= j < len(blocks):
                depth = top.height - blocks[valley].height
                error = math.hypot(top.error, blocks[valley].error)
                is_distinct &= depth > max(least_sigma * error, _PEAK_SHARE * top.height)
        tops[count] = k
        count += is_distinct
    return tops[:count]


@inner
def _sure_heights(blocks: Records) -> Floats:
    """Heights less two errors, so that one noisy cell is not taken for the top of a flare."""
    return blocks.height - 2 * blocks.error


@inner
def _first_fit(
    cells: Records, intervals: Records, k: int, blocks: Records, shapes: Records
) -> None:
    """Fit from two places in the highest block, since the cusp gives the fit local minima."""
    interval, trials = intervals[k], np.zeros(2, SHAPE)
    own = blocks_within(blocks, interval)
    top_first, top_last = interval.first, interval.last
    if len(own):
        top = own[np.argmax(_sure_heights(own))]
        top_first, top_last = top.first, top.last
    first, last = _fit_window(cells, intervals, k)
    best = 0
    for trial in range(1 if top_last - top_first < 3 else 2):
        place = top_first + int((0.2 + 0.5 * trial) * (top_last - top_first))
        guess_shape(cells, interval.first, interval.last, place, trials[trial])
        # Among several peaks, the shape stays at the highest, even if it would fit better between.
        earliest, latest = (
            (top_first, top_last)
            if len(_distinct_peaks(own)) > 1
            else (interval.first, interval.last)
        )
        trials[trial].first, trials[trial].last = max(earliest - 1, 0), min(latest + 1, len(cells))
        fit_shape(cells, first, last, trials[trial])
        best = trial if trials[trial].delta_cstat > trials[best].delta_cstat + 1e-6 else best
    shapes[k] = trials[best]


@inner
def _fit_window(cells: Records, intervals: Records, k: int) -> tuple[int, int]:
    """The cells for the fit of an excess: its own, and quiet ones up to another excess."""
    interval = intervals[k]
    start, stop = cells[interval.first].start, cells[interval.last - 1].stop
    earliest = intervals[k - 1].last if k else 0
    latest = intervals[k + 1].first if k + 1 < len(intervals) else len(cells)
    first = max(min(cell_at(cells, 2 * start - stop), interval.first - 4), earliest)
    return first, min(max(cell_at(cells, 4 * stop - 3 * start), interval.last + 8), latest)


@inner
def _extend(cells: Records, intervals: Records, shapes: Records, extents: Records) -> None:
    """Widen each interval to where its fitted shape returns to quiescence."""
    for k in range(len(intervals)):
        interval, extent, parameters = intervals[k], extents[k], shapes[k].parameters
        folds = folds_to_quiescence(shapes[k].delta_cstat)
        start = parameters[T_PEAK] - folds * math.exp(parameters[LOG_RISE])
        stop = parameters[T_PEAK] + folds * math.exp(parameters[LOG_DECAY])
        earliest, latest = _fit_window(cells, intervals, k)
        # A shape that fits badly can have tails far beyond anything that the blocks show.
        begin, end = cells[interval.first].start, cells[interval.last - 1].stop
        width = cells[interval.core_first].stop - cells[interval.core_first].start
        start = max(start, begin - (end - begin) / 2 - 2 * width)
        stop = min(stop, end + 1.5 * (end - begin) + 3 * width)
        earliest = max(earliest, extents[k - 1].last if k else 0)
        extent.first, extent.last = interval.first, interval.last
        # An excess that is not significant is mostly noise, and its shape says nothing.
        if interval.significance < 2.5:
            continue
        while extent.first > earliest and centre_of(cells[extent.first - 1]) > start:
            if cells[extent.first].is_step:
                break
            extent.first -= 1
        while extent.last < latest and centre_of(cells[extent.last]) < stop:
            if cells[extent.last].is_step:
                break
            extent.last += 1

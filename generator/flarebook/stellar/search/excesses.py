"""Which stretches of a curve stand above its quiescent level.

The level and the excesses each define the other, so they are found in turn. The first level is
the median of the curve. Every peak of the Bayesian blocks is then left out, the noise and the level
are fitted to the rest, and the excesses that this noise explains are given back to the level. So a
large flare never takes part in the noise against which it is judged.
"""

import math

import numpy as np

from flarebook.stellar.numerics.compiled import Record, Records, inner, kernel
from flarebook.stellar.search.blocks import NCP_PRIOR, bayesian_blocks
from flarebook.stellar.search.cells import quiescent_counts, rate_of
from flarebook.stellar.search.intervals import INTERVAL, intervals_of
from flarebook.stellar.search.quiescence import (
    STEP_SIGMA,
    Noise,
    fit_noise,
    remove_weak_steps,
    smooth,
)
from flarebook.stellar.search.statistics import li_ma
from flarebook.stellar.search.windows import quantile, scatter, window

_ROUNDS = 3
_CHANCE_STEP_SIGMA = 3.0
# An excess stays if it reaches √(2 ln(span / duration)) sigmas, and this many. That is about
# the highest that noise gives among as many independent stretches of its length.
_LEAST_SIGMA = 1.5
# A curve this many times as long as an excess shows whether such excesses are ordinary in it. One
# is ordinary if it is under this many times the curve's scatter on its time scale.
_LONG_CURVE, _ORDINARY_SCATTERS = 10, 2.5
# An excess must stand above the median of this many of its own lengths on either side.
_SURROUNDING_LENGTHS = 5
_PLATEAU_CELLS, _PLATEAU_SIGMA, _PLATEAU_PARTS = 16, 8.0, 6


@kernel
def find_excesses(cells: Records, sums: Records) -> tuple[Records, Records]:
    """The intervals in order of time, and the blocks that they came from.

    The cells get their `level`. There is always an interval, even if it is not significant.
    """
    _set_constant_level(cells)
    blocks = bayesian_blocks(cells, NCP_PRIOR)
    _move_to_median(cells, blocks)
    for round_number in range(_ROUNDS):
        if round_number:
            blocks = bayesian_blocks(cells, NCP_PRIOR)
        intervals = _outstanding(cells, sums, intervals_of(cells, blocks))
        noise = _fit_level(cells, blocks, intervals)
        kept = _significant(cells, intervals)
        if len(kept) < len(intervals):
            noise = refit_level(cells, kept)
        is_flat = noise.random_walk == noise.slope_walk == 0 and not cells.is_step.any()
        if is_flat and (round_number or not len(kept)):
            break
    if not len(kept):
        kept = np.zeros(1, INTERVAL)
        kept[0].last = len(cells)
        strongest_window(cells, kept[0])
        kept[0].first, kept[0].last = kept[0].core_first, kept[0].core_last
    return kept, blocks


@inner
def refit_level(cells: Records, intervals: Records) -> Noise:
    """Fit the noise and the level to the cells outside the intervals, with the present steps."""
    _leave_out(cells, intervals)
    noise = fit_noise(cells)
    remove_weak_steps(cells, noise, STEP_SIGMA)
    smooth(cells, noise)
    return noise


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
            counts, quiet = observed[b] - observed[a], expected[b] - expected[a] + 1e-12
            variance = (error[b] - error[a]) ** 2
            # The Gaussian significance is an upper bound, and needs no logarithm.
            if (counts - quiet) / math.sqrt(quiet + variance) > interval.significance:
                sigma = li_ma(counts, quiet, variance)
                if sigma > interval.significance + 1e-9:
                    interval.significance = sigma
                    interval.core_first, interval.core_last = interval.first + a, interval.first + b
        length += 1 + length // 4


@inner
def _set_constant_level(cells: Records) -> None:
    counts = net = exposure = 0.0
    for cell in cells:
        counts, net = counts + cell.counts, net + cell.counts - cell.pedestal
        exposure += cell.exposure
    for cell in cells:
        cell.level, cell.level_variance = net / exposure, (counts + 1) / exposure**2


@inner
def _move_to_median(cells: Records, blocks: Records) -> None:
    """Move the constant level to the median in time of the blocks, and measure them from there."""
    seconds = np.zeros(len(blocks))
    for k in range(len(blocks)):
        seconds[k] = cells.seconds[blocks[k].first : blocks[k].last].sum()
    below, half = 0.0, seconds.sum() / 2
    for k in np.argsort(blocks.height):
        below += seconds[k]
        if below >= half:
            break
    shift, ratio, variance = blocks[k].height, max(blocks[k].ratio, 1e-3), blocks[k].error ** 2
    for cell in cells:
        cell.level += shift
        cell.level_variance = min(cell.level_variance, variance)
    for block in blocks:
        block.height, block.ratio = block.height - shift, block.ratio / ratio


@inner
def _outstanding(cells: Records, sums: Records, intervals: Records) -> Records:
    """The intervals that are neither a stretch between dips nor one of many like swings.

    Leaving out the top of every swing of a rotating star would make the rest look steady.
    """
    total, count = sums[len(cells)].seconds, 0
    scatters = np.full(128, np.nan)  # for each half power of two of a time scale
    for interval in intervals:
        strongest_window(cells, interval)
        start, stop = cells[interval.core_first].start, cells[interval.core_last - 1].stop
        rate = window(sums, start, stop).rate
        height = rate - cells[(interval.core_first + interval.core_last) // 2].level
        length = cells[interval.last - 1].stop - cells[interval.first].start
        around = np.zeros(4 * _SURROUNDING_LENGTHS + 2)
        for j in range(len(around)):
            a = cells[interval.first].start + (j / 2 - _SURROUNDING_LENGTHS) * length
            around[j] = window(sums, a, a + length / 2).rate
        above_median = rate - quantile(around, 0.5)
        if above_median < 0.2 * height:
            continue
        if _is_plateau(cells, sums, interval):
            continue
        if total > _LONG_CURVE * (stop - start) and interval.core_last > interval.core_first + 3:
            scale = min(max(round(2 * math.log2(stop - start)) + 40, 0), 127)
            if math.isnan(scatters[scale]):
                scatters[scale] = scatter(sums, 2 ** (scale / 2 - 20), np.inf, np.inf)
            if max(height, above_median) < _ORDINARY_SCATTERS * scatters[scale]:
                continue
        intervals[count] = interval
        count += 1
    return intervals[:count]


@inner
def _is_plateau(cells: Records, sums: Records, interval: Record) -> bool:
    """Whether the interval is a lasting high state: long and flat, and modest or without an end."""
    first, last = interval.first, interval.last
    if last - first < _PLATEAU_CELLS or interval.significance < _PLATEAU_SIGMA:
        return False
    heights, ratios = np.zeros(_PLATEAU_PARTS), np.zeros(_PLATEAU_PARTS)
    for cell_number in range(first, last):
        part = int(_PLATEAU_PARTS * (sums[cell_number].seconds - sums[first].seconds) / (sums[last].seconds - sums[first].seconds))
        heights[part] += cells[cell_number].counts
        ratios[part] += quiescent_counts(cells[cell_number])
    ratios = heights / ratios
    usual = quantile(ratios, 0.5) - 1
    is_flat = quantile(ratios, 0.2) - 1 > 0.7 * usual and quantile(ratios, 0.8) - 1 < 1.3 * usual
    return is_flat and (usual < 1 or first == 0 or last == len(cells))


@inner
def _fit_level(cells: Records, blocks: Records, intervals: Records) -> Noise:
    """Fit the level around the intervals, trying a step at each edge of a block outside them."""
    _leave_out(cells, intervals)
    noise = fit_noise(cells)
    for block in blocks[1:]:
        cells[block.first].is_step = True
    for interval in intervals:
        cells.is_step[interval.first : interval.last + 1] = False
        # A step beside an excess is put on its lower side, so that it adds nothing to the excess.
        if interval.first > 0 and interval.last < len(cells):
            falls = rate_of(cells[interval.first - 1]) > rate_of(cells[interval.last])
            cells[interval.last if falls else interval.first].is_step = True
    # The weakest go first, since a chance step beside a real one makes both look weak.
    remove_weak_steps(cells, noise, _CHANCE_STEP_SIGMA)
    remove_weak_steps(cells, noise, STEP_SIGMA)
    smooth(cells, noise)
    if cells.is_step.any():
        noise = refit_level(cells, intervals)
    return noise


@inner
def _leave_out(cells: Records, intervals: Records) -> None:
    cells.is_excess[:] = False
    for interval in intervals:
        cells.is_excess[interval.first : interval.last] = True


@inner
def _significant(cells: Records, intervals: Records) -> Records:
    span = cells[len(cells) - 1].stop - cells[0].start
    kept, count = np.zeros(len(intervals), INTERVAL), 0
    for interval in intervals:
        strongest_window(cells, interval)
        duration = cells[interval.last - 1].stop - cells[interval.first].start
        needed = max(math.sqrt(2 * math.log(span / duration)), _LEAST_SIGMA)
        if interval.significance >= needed:
            kept[count] = interval
            count += 1
    return kept[:count]

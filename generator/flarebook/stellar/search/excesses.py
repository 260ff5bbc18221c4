"""Which stretches of a curve stand above its quiescent level.

The level and the excesses each define the other, so they are found in turn. The first level is
the median of the curve. Every peak of the Bayesian blocks is then left out, the noise and the level
are fitted to the rest, and the excesses that this noise explains are given back to the level. So a
large flare never takes part in the noise against which it is judged.
"""

import math

import numpy as np

from flarebook.run.arrays import Bools, Floats
from flarebook.stellar.numerics.compiled import Records, inner, kernel
from flarebook.stellar.search.blocks import NCP_PRIOR, bayesian_blocks
from flarebook.stellar.search.cells import rate_of
from flarebook.stellar.search.intervals import INTERVAL, intervals_of
from flarebook.stellar.search.outstanding import outstanding, strongest_window
from flarebook.stellar.search.quiescence import (
    STEP_SIGMA,
    Noise,
    fit_noise,
    remove_weak_steps,
    smooth,
)

_ROUNDS = 3
# The level has converged if no more than this share of the cells join or leave the excesses.
_NEGLIGIBLE_SHARE = 0.015
_CHANCE_STEP_SIGMA = 3.0
# An excess stays if it reaches √(2 ln(span / duration)) sigmas, and at least this many. That is
# about the highest that noise gives among as many independent stretches of its length.
_LEAST_SIGMA = 1.5
# An excess that fills half the curve needs this many, since the rest may be low by chance.
_FILLING_SIGMA = 4.0
# The start of a curve sets its level if it is steady for this share of the time, and the median of
# the curve is this many times as high.
_QUIET_START_SHARE, _FAR_ABOVE = 0.05, 1.3


@kernel
def find_excesses(cells: Records, sums: Records, noise: Noise) -> tuple[Records, Records, Noise]:
    """The intervals in order of time, the blocks that they came from, and the level's noise.

    The cells get their `level`. There is always an interval, even if it is not significant.
    The search starts from a constant level, or goes on from the present one if that has `noise`.
    """
    if noise.time_scale == 0:
        _set_constant_level(cells)
    for round_number in range(int(noise.time_scale > 0), _ROUNDS):
        was_excess = cells.is_excess.copy()
        blocks = bayesian_blocks(cells, NCP_PRIOR)
        if round_number == 0:
            _choose_first_level(cells, blocks)
        intervals = outstanding(cells, sums, intervals_of(cells, blocks), noise.time_scale == 0)
        _leave_out(cells, intervals)
        noise = fit_noise(cells, noise.time_scale)
        _try_steps(cells, blocks, intervals, noise)
        if cells.is_step.any() and round_number == 0:
            noise = fit_noise(cells, noise.time_scale)  # the steps explain part of the wander
            _fit_level(cells, noise)
        kept = _significant(cells, intervals)
        if len(kept) < len(intervals):
            noise = refit_level(cells, kept, noise)
        is_flat = noise.time_scale == 0 and not cells.is_step.any()
        if is_flat and (round_number or not len(kept)):
            break
        if round_number and not _has_changed(cells, was_excess):
            break
    if not len(kept):
        kept = np.zeros(1, INTERVAL)
        kept[0].last = len(cells)
        strongest_window(cells, kept[0])
        kept[0].first, kept[0].last = kept[0].core_first, kept[0].core_last
    return kept, blocks, noise


@kernel
def refit_level(cells: Records, intervals: Records, noise: Noise) -> Noise:
    """Fit the noise and the level to the cells outside the intervals, with the present steps."""
    was_excess = cells.is_excess.copy()
    _leave_out(cells, intervals)
    if _has_changed(cells, was_excess):
        noise = fit_noise(cells, noise.time_scale)
    _fit_level(cells, noise)
    return noise


@inner
def _fit_level(cells: Records, noise: Noise) -> None:
    remove_weak_steps(cells, noise, STEP_SIGMA)
    smooth(cells, noise)


@inner
def _set_constant_level(cells: Records) -> None:
    counts = net = exposure = 0.0
    for cell in cells:
        counts, net = counts + cell.counts, net + cell.counts - cell.pedestal
        exposure += cell.exposure
    for cell in cells:
        cell.level, cell.level_variance = net / exposure, (counts + 1) / exposure**2


@inner
def _choose_first_level(cells: Records, blocks: Records) -> None:
    """Move the constant level to the median in time of the blocks, and measure them from there.

    A flare can fill all the rest of an observation, and the median then lies within it. So the
    quiet time before the highest block is taken instead, if it lasts, lies far below the median,
    and the curve only passes the median on its way up.
    """
    seconds = np.zeros(len(blocks))
    for k in range(len(blocks)):
        seconds[k] = cells.seconds[blocks[k].first : blocks[k].last].sum()
    k, top = _block_at_quantile(blocks, seconds, 0.5), np.argmax(blocks.height)
    if top:
        early = _block_at_quantile(blocks[:top], seconds[:top], 0.25)
        rates = cells[0].level + blocks.height
        is_near_median = np.abs(rates[:top] - rates[k]) < (rates[k] - rates[early]) / 3
        is_lasting = seconds[early] > max(
            _QUIET_START_SHARE * seconds.sum(), 2 * seconds[:top][is_near_median].sum()
        )
        is_low = rates[k] > max(_FAR_ABOVE * rates[early], rates[early] + 4 * blocks[early].error)
        k = early if is_lasting and is_low else k
    shift, ratio, variance = blocks[k].height, max(blocks[k].ratio, 1e-3), blocks[k].error ** 2
    for cell in cells:
        cell.level += shift
        cell.level_variance = min(cell.level_variance, variance)
    for block in blocks:
        block.height, block.ratio = block.height - shift, block.ratio / ratio


@inner
def _block_at_quantile(blocks: Records, seconds: Floats, share: float) -> int:
    """The block at a quantile of height, with each block weighted by its seconds."""
    below, wanted = 0.0, share * seconds.sum()
    for k in np.argsort(blocks.height):
        below += seconds[k]
        if below >= wanted:
            break
    return k


@inner
def _try_steps(cells: Records, blocks: Records, intervals: Records, noise: Noise) -> None:
    """Fit the level with a step at each edge of a block outside the intervals, if it is needed."""
    for block in blocks[1:]:
        cells[block.first].is_step = True
    for interval in intervals:
        cells.is_step[interval.first : interval.last + 1] = False
        # A step beside an excess is put on its lower side, so that it adds nothing to the excess.
        if interval.first > 0 and interval.last < len(cells):
            falls = rate_of(cells[interval.first - 1]) > rate_of(cells[interval.last])
            cells[interval.last if falls else interval.first].is_step = True
    # The weakest go first, since a chance step beside a real one makes both look weak.
    for least_sigma in (_CHANCE_STEP_SIGMA, STEP_SIGMA):
        remove_weak_steps(cells, noise, least_sigma)
    smooth(cells, noise)


@inner
def _leave_out(cells: Records, intervals: Records) -> None:
    """Mark the intervals' cells, and no others, as left out of the level."""
    cells.is_excess[:] = False
    for interval in intervals:
        cells.is_excess[interval.first : interval.last] = True


@inner
def _has_changed(cells: Records, was_excess: Bools) -> bool:
    """Whether enough cells have joined or left the excesses to matter to the level."""
    return np.sum(cells.is_excess != was_excess) > _NEGLIGIBLE_SHARE * len(cells)


@inner
def _significant(cells: Records, intervals: Records) -> Records:
    span = cells[len(cells) - 1].stop - cells[0].start
    kept, count = np.zeros(len(intervals), INTERVAL), 0
    for interval in intervals:
        strongest_window(cells, interval)
        duration = cells[interval.last - 1].stop - cells[interval.first].start
        needed = max(math.sqrt(2 * math.log(span / duration)), _LEAST_SIGMA)
        if interval.significance >= (_FILLING_SIGMA if duration > span / 2 else needed):
            kept[count] = interval
            count += 1
    return kept[:count]

"""The excesses of one curve, each with its fitted shape, and the level that agrees with them."""

import math

import numpy as np

from flarebook.stellar.numerics.compiled import Records, inner, kernel
from flarebook.stellar.search.blends import add_shapes, fit_among_others, pop_deviance
from flarebook.stellar.search.cells import cell_at
from flarebook.stellar.search.excesses import find_excesses, refit_level
from flarebook.stellar.search.extents import extend, fit_window, span_of
from flarebook.stellar.search.intervals import blocks_within
from flarebook.stellar.search.outstanding import strongest_window
from flarebook.stellar.search.peaks import distinct_peaks, least_heights
from flarebook.stellar.search.quiescence import Noise, smooth
from flarebook.stellar.search.red_noise import red_noise_gains
from flarebook.stellar.search.shapes import SHAPE, add_shape, fit_shape, guess_shape

_MOST_LEFT_OUT = 0.8  # of the cells
_TAIL_SWEEPS = 8
# The tail of a flare is at most this share of its height.
_TAIL_SHARE = 0.15
# A level varies widely if its highest value is this many times its lowest.
_LEVEL_RANGE = 1.5
# An excess is broad if it has this share of the curve's cells, and at least this many.
_SWING_SHARE, _FEWEST_SWING_CELLS = 0.1, 8
# Above this significance, no part of an excess is a swing of the level.
_SURE_SIGMA = 10.0
# A broad excess is wholly a swing below this significance and this gain over red noise.
_SWING_SIGMA, _SWING_GAIN = 5.0, 9.0


@kernel
def fit_excesses(cells: Records, sums: Records) -> tuple[Records, Records, Records]:
    """The intervals, the shape of each, and the blocks. The cells get their `level`."""
    noise = Noise(0.0, 0.0, 0.0)
    for is_last in (False, True):
        intervals, blocks, noise = find_excesses(cells, sums, noise)
        extents, shapes, noise = _fit_with_level(cells, intervals, blocks, noise)
        if is_last or noise.time_scale == 0:
            break
        flaring = _without_swings(cells, extents, shapes)
        if (flaring.last - flaring.first).sum() == (extents.last - extents.first).sum():
            break
        # The level is refitted to follow the swings, so that a flare on top of one can be found.
        noise = refit_level(cells, flaring, noise)
    return extents, shapes, blocks


@inner
def _fit_with_level(
    cells: Records, intervals: Records, blocks: Records, noise: Noise
) -> tuple[Records, Records, Noise]:
    """The extent and the shape of each interval, with the level fitted again outside them."""
    shapes: Records = np.zeros(len(intervals), SHAPE)
    extents = intervals.copy()
    for k in range(len(intervals)):
        first_fit(cells, intervals, k, blocks, shapes)
    extend(cells, intervals, shapes, extents)
    # If the shapes' tails would leave too few quiet cells, the level keeps those cells.
    is_crowded = (extents.last - extents.first).sum() > _MOST_LEFT_OUT * len(cells)
    noise = refit_level(cells, intervals if is_crowded else extents, noise)
    for k in range(len(intervals)):
        first, last = fit_window(cells, intervals, k)
        fit_shape(cells, first, last, shapes[k])
    fills_curve = (extents.last - extents.first).sum() > len(cells) / 2
    varies_widely = noise.time_scale > 0 and cells.level.max() > _LEVEL_RANGE * cells.level.min()
    has_tails = (fills_curve or varies_widely) and shapes.delta_cstat.max() > _SURE_SIGMA**2
    if has_tails and _fits_constant_level(cells, intervals, blocks, shapes):
        noise = Noise(0.0, 0.0, 0.0)
    extend(cells, intervals, shapes, extents)
    for extent in extents:
        strongest_window(cells, extent)
    return extents, shapes, noise


@kernel
def first_fit(cells: Records, intervals: Records, k: int, blocks: Records, shapes: Records) -> None:
    """Fit from two places in the highest block, since the cusp gives the fit local minima."""
    interval, trials = intervals[k], np.zeros(2, SHAPE)
    own = blocks_within(blocks, interval)
    top_first, top_last = interval.first, interval.last
    if len(own):
        top = own[np.argmax(least_heights(own))]
        top_first, top_last = top.first, top.last
    first, last = fit_window(cells, intervals, k)
    best = 0
    for trial in range(1 if top_last - top_first < 3 else 2):
        place = top_first + int((0.2 + 0.5 * trial) * (top_last - top_first))
        guess_shape(cells, interval.first, interval.last, place, trials[trial])
        # Among several peaks, the shape stays at the highest, even if it would fit better between.
        earliest, latest = (
            (top_first, top_last)
            if len(distinct_peaks(own)) > 1
            else (interval.first, interval.last)
        )
        trials[trial].first, trials[trial].last = max(earliest - 1, 0), min(latest + 1, len(cells))
        fit_shape(cells, first, last, trials[trial])
        best = trial if trials[trial].delta_cstat > trials[best].delta_cstat + 1e-6 else best
    shapes[k] = trials[best]


@inner
def _fits_constant_level(
    cells: Records, intervals: Records, blocks: Records, shapes: Records
) -> bool:
    """Whether the shapes on a constant level explain every cell. If so, that fit is kept.

    Where flares fill the curve, their tails raise the level or make it seem to wander.
    """
    if cells.is_excess.all():
        return False
    trial, trial_shapes = cells.copy(), shapes.copy()
    lowest = cells.level[~cells.is_excess].min()
    trial.level[:], trial.is_step[:] = lowest, False
    for _ in range(_TAIL_SWEEPS):
        add_shapes(trial, trial_shapes)
        for k in range(len(intervals)):
            first, last = fit_window(trial, intervals, k)
            fit_among_others(trial, first, last, trial_shapes[k])
        smooth(trial, Noise(0.0, 0.0, 0.0))
        deviance = pop_deviance(trial)
    # The deviance of a right model is χ² with about as many degrees of freedom as there are cells.
    if deviance > len(cells) + 2 * math.sqrt(2 * len(cells)):
        return False
    # Broad shapes could replace any level, so the level may fall only by the height of a tail.
    if lowest - trial[0].level > _TAIL_SHARE * blocks.height.max():
        return False
    cells[:], shapes[:] = trial, trial_shapes
    for k in range(len(shapes)):  # each excess is judged against the level alone
        first, last = fit_window(cells, intervals, k)
        own = cells[first:last]
        without = pop_deviance(own)
        add_shape(own, shapes[k], 1.0)
        shapes[k].delta_cstat = without - pop_deviance(own)
    return True


@inner
def _without_swings(cells: Records, extents: Records, shapes: Records) -> Records:
    """The extents, with each broad and barely significant one cut to the flare that red noise
    does not explain. Nothing may be left of it."""
    least_cells = max(_SWING_SHARE * len(cells), _FEWEST_SWING_CELLS)
    is_broad = extents.last - extents.first >= least_cells
    doubtful, flaring = (
        np.flatnonzero(is_broad & (extents.significance < _SURE_SIGMA)),
        extents.copy(),
    )
    if not len(doubtful):
        return flaring
    add_shapes(cells, shapes)
    gains, refined = red_noise_gains(cells, extents, shapes)
    cells.flaring[:] = 0.0
    for k in doubtful:
        extent = flaring[k]
        start, stop = span_of(refined[k], math.log(10))
        first, last = cell_at(cells, start), cell_at(cells, stop) + 1
        if gains[k] < _SWING_GAIN:
            extent.last = extent.first if extent.significance < _SWING_SIGMA else extent.last
        elif 2 * (last - first) < extent.last - extent.first:
            extent.first, extent.last = first, last
    return flaring

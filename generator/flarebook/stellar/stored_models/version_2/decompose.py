"""Each curve as a wandering baseline times its flares, and as noise alone.

Every peak of the blocks is fitted as a flare, in turn with the baseline and its noise. The weak
ones are then given to the noise, until each that is left stands out of it. What the fit leaves of a
varying curve is searched once more.
"""

import math

import numpy as np

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.numerics.compiled import inner, kernel
from flarebook.stellar.stored_models.version_2 import places
from flarebook.stellar.stored_models.version_2.baseline import (
    DATA,
    EXPECTED,
    RAISED,
    STEP,
    VARIANCE,
    WORK_ROWS,
    deviance,
    fit_baseline,
)
from flarebook.stellar.stored_models.version_2.blocks import BLOCK_PRICE, partition, propose
from flarebook.stellar.stored_models.version_2.cells import COUNTS, PEDESTAL, RESPONSE, START, STOP
from flarebook.stellar.stored_models.version_2.leftovers import propose_again
from flarebook.stellar.stored_models.version_2.noise import WALK
from flarebook.stellar.stored_models.version_2.places import MERIT
from flarebook.stellar.stored_models.version_2.profile import add_flare, duration, fit_peak, reach
from flarebook.stellar.stored_models.version_2.prune import doubt_the_gentle, merit, prune
from flarebook.stellar.stored_models.version_2.weigh import describe, weigh

AS_NOISE, SCATTERED, BASELINE, BLOCKS, LEVEL_ROWS = range(5)
"""The rows of `levels`, all logarithms: the curve smoothed as noise alone; the same with its white
scatter; the baseline under its peaks; its blocks of constant rate."""

_VARYING_GAIN = 9.0  # of the noise over a constant
_MAX_PASSES, _MAX_ROUNDS = 5, 6
_SETTLED = 0.3  # the change of −2 ln L in a round, for each peak
# At first the noise holds the misfit of the guesses, and would keep it unless they went first.
_FIRST_STIFFNESS = 0.02
# A peak is fitted with enough cells and counts around it to fix the baseline. They are fewer in a
# curve of many peaks, which keeps the time linear.
_MARGIN_CELLS, _SHARED_CELLS, _MARGIN_COUNTS = 16, 400, 50.0


@kernel
def decompose_all(
    offsets: Ints, cells: Floats, summaries: Floats, peaks: Floats, levels: Floats
) -> int:
    """Fill a row of `summaries` for each curve, and of `peaks` for each peak; return how many."""
    total = 0
    for curve in range(len(summaries)):
        first, last = offsets[curve], offsets[curve + 1]
        own, found, summary, n = cells[first:last], peaks[total:], summaries[curve], last - first
        span, baseline = own[n - 1, STOP] - own[0, START], levels[BASELINE][first:last]
        work, rows, noises = np.zeros((WORK_ROWS, n)), np.zeros((5, n)), np.zeros((3, 2))
        log_rate, flaring = np.zeros(n), np.zeros(n)
        count = propose(own, partition(own, np.float64(BLOCK_PRICE), log_rate), found)
        for i in range(n):
            levels[BLOCKS, first + i] = log_rate[i]
        smoothed, scattered = levels[AS_NOISE][first:last], levels[SCATTERED][first:last]
        _as_noise(own, log_rate, noises, summary, smoothed, scattered, work)

        passes = 0
        is_done = summary[places.STEADY_COST] - summary[places.NOISE_COST] < _VARYING_GAIN
        while True:
            count = _settle(own, found[:count], log_rate, flaring, noises, summary, rows, work)
            for i in range(n):
                baseline[i] = work[WALK, i]
            for k in range(count):
                peak = found[k]
                a, b = _window(own, peak, count)
                weigh(
                    own[a:b], flaring[a:b], log_rate[a:b], noises, found[:count], peak, rows, work
                )
                peak[MERIT] = merit(peak, duration(peak) / span)
            before, passes = count, passes + 1
            if passes < _MAX_PASSES:
                count = prune(found[:count], n)
                if count == before > 1:
                    cost = summary[places.FLARE_COST]
                    doubt_the_gentle(own, found[:count], log_rate, noises, cost, rows, work)
                    count = prune(found[:count], n)
            if count == before and not is_done:
                count = propose_again(own, baseline, flaring, found, count)
                passes, is_done = 0, True
            if count == before:
                break
        for k in range(count):
            peak = found[k]
            a, b = _window(own, peak, count)
            describe(
                own[a:b], flaring[a:b], log_rate[a:b], baseline[a:b], noises[0], peak, rows, work
            )
            peak[places.CELL] += first + a
        summary[places.COUNT] = count
        for a in range(2):
            summary[places.QUIET_NOISE + a], summary[places.NOISE + a] = noises[0, a], noises[1, a]
        total += count
    return total


@inner
def _as_noise(
    cells: Floats,
    log_rate: Floats,
    noises: Floats,
    summary: Floats,
    smoothed: Floats,
    scattered: Floats,
    work: Floats,
) -> None:
    """Fit the curve as noise alone and as a constant, and set `noises` as `weigh` describes."""
    n, span = len(cells), cells[len(cells) - 1, STOP] - cells[0, START]
    precision, jumps, source, response = 0.0, 0.0, 0.0, 0.0
    for i in range(n):
        own = cells[i, RESPONSE] * math.exp(log_rate[i])
        precision += own * own / (own + cells[i, PEDESTAL])
        jumps += (log_rate[i] - log_rate[max(i - 1, 0)]) ** 2
        source, response = source + own, response + cells[i, RESPONSE]
        scattered[i] = log_rate[i]
    # Below these floors, noise could not be seen.
    floor, none = noises[2], np.zeros(max(n, 2))
    floor[0], floor[1] = 0.1 / (precision * span), 0.01 * n / precision
    noises[0, 0] = noises[1, 0] = jumps / span + 10 * floor[0]
    noises[0, 1] = noises[1, 1] = 10 * floor[1]
    for i in range(n):
        smoothed[i] = math.log(source / response)
    summary[places.STEADY_COST] = fit_baseline(cells, none, smoothed, floor, none, work)
    summary[places.NOISE_COST] = fit_baseline(cells, none, scattered, noises[1], floor, work)
    for i in range(n):
        smoothed[i] = work[WALK, i]


@inner
def _settle(
    cells: Floats,
    peaks: Floats,
    log_rate: Floats,
    flaring: Floats,
    noises: Floats,
    summary: Floats,
    rows: Floats,
    work: Floats,
) -> int:
    """Fit the baseline and each peak in turn until they agree; return how many peaks are left."""
    n, count, span = len(cells), len(peaks), cells[len(cells) - 1, STOP] - cells[0, START]
    data, variance, gains = np.zeros(n), np.zeros(n), np.zeros((2, n))
    noise, cost, rounds, is_first = noises[0], np.inf, 0, summary[places.DEVIANCE] == 0
    while True:
        for i in range(n):
            flaring[i] = 0.0
        for k in range(count):
            peak = peaks[k]
            add_flare(cells, peak, np.float64(1.0), flaring, rows)
        previous, cost = cost, fit_baseline(cells, flaring, log_rate, noise, noises[2], work)
        if rounds >= _MAX_ROUNDS or abs(previous - cost) < _SETTLED * count:
            break
        for i in range(n):
            data[i], variance[i] = work[DATA, i] + work[RAISED, i], work[VARIANCE, i] + noise[1]
        diffusion = noise[0] * (_FIRST_STIFFNESS if is_first and rounds == 0 else 1.0)
        for k in range(count):
            peak = peaks[k]
            a, b = _window(cells, peak, count)
            add_flare(cells, peak, np.float64(-1.0), flaring, rows)
            _filter_gains(work[STEP][a:b], variance[a:b], diffusion, gains)
            fit_peak(cells[a:b], data[a:b], gains, flaring[a:b], span, peak, rows)
            add_flare(cells, peak, np.float64(1.0), flaring, rows)
        rounds += 1
        if rounds == 3 and count > 1:  # the noise is near its worth: weak peaks only cost time
            count, cost = prune(peaks[:count], n), np.inf
    summary[places.FLARE_COST], summary[places.DEVIANCE] = cost, 0.0
    for i in range(n):
        summary[places.DEVIANCE] += deviance(cells[i, COUNTS], work[EXPECTED, i])
    return count


@inner
def _window(cells: Floats, peak: Floats, count: int) -> tuple[int, int]:
    first, last = reach(cells, peak)
    margin = _MARGIN_CELLS + _SHARED_CELLS // count
    a, b, before, after = first, last, 0.0, 0.0
    while a > 0 and (first - a < margin or before < _MARGIN_COUNTS):
        a -= 1
        before += cells[a, COUNTS]
    while b < len(cells) and (b - last < margin or after < _MARGIN_COUNTS):
        after += cells[b, COUNTS]
        b += 1
    return a, b


@inner
def _filter_gains(dt: Floats, variance: Floats, diffusion: float, gains: Floats) -> None:
    level_variance, gains[0, 0], gains[1, 0] = variance[0], 0.0, 1.0
    for i in range(1, len(dt)):
        ahead = level_variance + diffusion * dt[i - 1]
        precision = 1 / (ahead + variance[i])
        gains[0, i], gains[1, i] = math.sqrt(precision), ahead * precision
        level_variance = gains[1, i] * variance[i]

"""Fitting each curve twice: as a baseline of red noise with flares, and as red noise alone.

Every peak that the blocks suggest is fitted as a flare, alternately with the baseline and its
noise. Weak peaks are then dropped, until each remaining one is significant against the noise. The
residuals of a variable curve are searched once more.
"""

import math
from dataclasses import dataclass

import numpy as np

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.numerics.compiled import inner, kernel
from flarebook.stellar.numerics.counts import PoissonCounts
from flarebook.stellar.numerics.scaled import Scaled
from flarebook.stellar.stored_models.version_2 import layout
from flarebook.stellar.stored_models.version_2.baseline import (
    DATA,
    EXPECTED,
    LOG_FLARING,
    STEP,
    VARIANCE,
    WORK_ROWS,
    deviance,
    fit_baseline,
)
from flarebook.stellar.stored_models.version_2.blocks import NCP_PRIOR, partition, propose
from flarebook.stellar.stored_models.version_2.cells import (
    BACKGROUND,
    COUNTS,
    EXPOSURE,
    START,
    STOP,
    Cells,
    as_cells,
)
from flarebook.stellar.stored_models.version_2.layout import SCORE
from flarebook.stellar.stored_models.version_2.noise import WALK_MEAN
from flarebook.stellar.stored_models.version_2.profile import add_flare, duration, fit_peak, reach
from flarebook.stellar.stored_models.version_2.prune import peak_score, prune, prune_broad_peaks
from flarebook.stellar.stored_models.version_2.residuals import propose_from_residuals
from flarebook.stellar.stored_models.version_2.significance import (
    measure_errors,
    measure_significance,
)

AS_NOISE, SCATTERED, BASELINE, BLOCKS, LEVEL_ROWS = range(5)
"""The rows of `levels`, all logarithms: the curve smoothed as noise alone; the same with its white
scatter; the baseline under its peaks; its blocks of constant rate."""

_VARIABLE_DELTA_CSTAT = 9.0  # of red noise against a constant
_MAX_PASSES, _MAX_ROUNDS = 5, 6
_CONVERGED = 0.3  # the change of −2 ln L in a round, for each peak
# In the first round the fitted noise includes the errors of the guesses. It is scaled down by this
# factor, so that the peaks move to the data and the baseline does not.
_FIRST_STIFFNESS = 0.02
# A peak is fitted with enough cells and counts around it to fix the baseline. They are fewer in a
# curve of many peaks, which keeps the time linear.
_MARGIN_CELLS, _SHARED_CELLS, _MARGIN_COUNTS = 16, 400, 50.0


@dataclass(frozen=True)
class Decomposed:
    """What the kernels found, with the fields of `layout`. Every curve has at least one peak."""

    cells: Cells
    summaries: Floats
    peaks: Floats
    levels: Floats

    @property
    def peak_counts(self) -> Ints:
        return self.summaries[:, layout.COUNT].astype(np.int64)


def decompose(bins: Scaled, counts: PoissonCounts) -> Decomposed:
    cells = as_cells(bins, counts)
    count, size = len(cells.offset_rate), len(cells.table)
    summaries, levels = np.zeros((count, layout.CURVE_FIELDS)), np.zeros((LEVEL_ROWS, size))
    # Each of the two rounds of guesses may take every second cell.
    peaks = np.empty((size + 2 * count, layout.PEAK_FIELDS))
    found = decompose_all(
        cells.each.offsets.astype(np.int64), cells.table, summaries, peaks, levels
    )
    owners = np.repeat(np.arange(count), summaries[:, layout.COUNT].astype(np.int64))
    in_time = np.lexsort((peaks[:found, layout.PEAK], owners))
    return Decomposed(cells, summaries, peaks[in_time], levels)


@kernel
def decompose_all(
    offsets: Ints, cells: Floats, summaries: Floats, peaks: Floats, levels: Floats
) -> int:
    """Fill `summaries` (a row a curve) and `peaks` (a row a peak). Returns the number of peaks."""
    total = 0
    for curve in range(len(summaries)):
        first, last = offsets[curve], offsets[curve + 1]
        own, found, summary, n = cells[first:last], peaks[total:], summaries[curve], last - first
        span, baseline = own[n - 1, STOP] - own[0, START], levels[BASELINE][first:last]
        work, rows, noises = np.zeros((WORK_ROWS, n)), np.zeros((5, n)), np.zeros((3, 2))
        log_rate, flaring = np.zeros(n), np.zeros(n)
        count = propose(own, partition(own, NCP_PRIOR, log_rate), found)
        for i in range(n):
            levels[BLOCKS, first + i] = log_rate[i]
        smoothed, scattered = levels[AS_NOISE][first:last], levels[SCATTERED][first:last]
        _as_noise(own, log_rate, noises, summary, smoothed, scattered, work)

        passes = 0
        is_done = (
            summary[layout.CSTAT_CONSTANT] - summary[layout.CSTAT_NOISE] < _VARIABLE_DELTA_CSTAT
        )
        while True:
            count = _fit_alternately(
                own, found[:count], log_rate, flaring, noises, summary, rows, work
            )
            for i in range(n):
                baseline[i] = work[WALK_MEAN, i]
            for k in range(count):
                peak = found[k]
                a, b = _window(own, peak, count)
                measure_significance(
                    own[a:b], flaring[a:b], log_rate[a:b], noises, found[:count], peak, rows, work
                )
                peak[SCORE] = peak_score(peak, duration(peak) / span)
            before, passes = count, passes + 1
            if passes < _MAX_PASSES:
                count = prune(found[:count], n)
                if count == before > 1:
                    neg2_log_l = summary[layout.CSTAT_FLARES]
                    prune_broad_peaks(own, found[:count], log_rate, noises, neg2_log_l, rows, work)
                    count = prune(found[:count], n)
            if count == before and not is_done:
                count = propose_from_residuals(own, baseline, flaring, found, count)
                passes, is_done = 0, True
            if count == before:
                break
        for k in range(count):
            peak = found[k]
            a, b = _window(own, peak, count)
            measure_errors(
                own[a:b], flaring[a:b], log_rate[a:b], baseline[a:b], noises[0], peak, rows, work
            )
            peak[layout.CELL] += first + a
        summary[layout.COUNT] = count
        for a in range(2):
            summary[layout.QUIET_NOISE + a], summary[layout.NOISE + a] = noises[0, a], noises[1, a]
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
    """Fit the curve as a constant and as noise alone, and give `noises` their first values."""
    n, span = len(cells), cells[len(cells) - 1, STOP] - cells[0, START]
    precision, jumps, source, exposure = 0.0, 0.0, 0.0, 0.0
    for i in range(n):
        own = cells[i, EXPOSURE] * math.exp(log_rate[i])
        precision += own * own / (own + cells[i, BACKGROUND])
        jumps += (log_rate[i] - log_rate[max(i - 1, 0)]) ** 2
        source, exposure = source + own, exposure + cells[i, EXPOSURE]
        scattered[i] = log_rate[i]
    # Noise below these floors cannot be measured.
    floor, none = noises[2], np.zeros(max(n, 2))
    floor[0], floor[1] = 0.1 / (precision * span), 0.01 * n / precision
    noises[0, 0] = noises[1, 0] = jumps / span + 10 * floor[0]
    noises[0, 1] = noises[1, 1] = 10 * floor[1]
    for i in range(n):
        smoothed[i] = math.log(source / exposure)
    summary[layout.CSTAT_CONSTANT] = fit_baseline(cells, none, smoothed, floor, none, work)
    summary[layout.CSTAT_NOISE] = fit_baseline(cells, none, scattered, noises[1], floor, work)
    for i in range(n):
        smoothed[i] = work[WALK_MEAN, i]


@inner
def _fit_alternately(
    cells: Floats,
    peaks: Floats,
    log_rate: Floats,
    flaring: Floats,
    noises: Floats,
    summary: Floats,
    rows: Floats,
    work: Floats,
) -> int:
    """Fit the baseline and each peak in turn until they converge. Returns the number of peaks."""
    n, count, span = len(cells), len(peaks), cells[len(cells) - 1, STOP] - cells[0, START]
    data, variance, kalman_gains = np.zeros(n), np.zeros(n), np.zeros((2, n))
    noise, neg2_log_l, rounds, is_first = noises[0], np.inf, 0, summary[layout.DEVIANCE] == 0
    while True:
        for i in range(n):
            flaring[i] = 0.0
        for k in range(count):
            peak = peaks[k]
            add_flare(cells, peak, 1.0, flaring, rows)
        previous, neg2_log_l = (
            neg2_log_l,
            fit_baseline(cells, flaring, log_rate, noise, noises[2], work),
        )
        if rounds >= _MAX_ROUNDS or abs(previous - neg2_log_l) < _CONVERGED * count:
            break
        for i in range(n):
            data[i], variance[i] = (
                work[DATA, i] + work[LOG_FLARING, i],
                work[VARIANCE, i] + noise[1],
            )
        diffusion = noise[0] * (_FIRST_STIFFNESS if is_first and rounds == 0 else 1.0)
        for k in range(count):
            peak = peaks[k]
            a, b = _window(cells, peak, count)
            add_flare(cells, peak, -1.0, flaring, rows)
            _filter_gains(work[STEP][a:b], variance[a:b], diffusion, kalman_gains)
            fit_peak(cells[a:b], data[a:b], kalman_gains, flaring[a:b], span, peak, rows)
            add_flare(cells, peak, 1.0, flaring, rows)
        rounds += 1
        # By now the noise is nearly right, so weak peaks can be dropped to save time.
        if rounds == 3 and count > 1:
            count, neg2_log_l = prune(peaks[:count], n), np.inf
    summary[layout.CSTAT_FLARES], summary[layout.DEVIANCE] = neg2_log_l, 0.0
    for i in range(n):
        summary[layout.DEVIANCE] += deviance(cells[i, COUNTS], work[EXPECTED, i])
    return count


@inner
def _window(cells: Floats, peak: Floats, count: int) -> tuple[int, int]:
    """The cells in which a peak is fitted: the first, and one past the last."""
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
def _filter_gains(dt: Floats, variance: Floats, diffusion: float, kalman_gains: Floats) -> None:
    """Fill two rows: 1/σ of the Kalman filter's innovation in each cell, and the filter's gain."""
    level_variance, kalman_gains[0, 0], kalman_gains[1, 0] = variance[0], 0.0, 1.0
    for i in range(1, len(dt)):
        ahead = level_variance + diffusion * dt[i - 1]
        precision = 1 / (ahead + variance[i])
        kalman_gains[0, i], kalman_gains[1, i] = math.sqrt(precision), ahead * precision
        level_variance = kalman_gains[1, i] * variance[i]

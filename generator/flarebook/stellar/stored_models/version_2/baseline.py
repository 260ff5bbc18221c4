"""Fitting the baseline under given flares to Poisson counts.

The rate is `baseline * (1 + flaring)`, and ln(baseline) follows the model in `noise`. The noise is
therefore log-normal, as that of accretion is, and a real flare may differ from its model in
proportion to its height.

The likelihood is Laplace's approximation (Durbin & Koopman 1997). The counts are replaced by
Gaussian data with the same slope and curvature of the likelihood. The Kalman smoother fits those,
and the two steps are repeated until they agree.
"""

import math

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import inner
from flarebook.stellar.stored_models.version_2.cells import (
    BACKGROUND,
    COUNTS,
    EXPOSURE,
    START,
    STOP,
)
from flarebook.stellar.stored_models.version_2.noise import (
    STATE_ROWS,
    WALK_MEAN,
    WEIGHT,
    fit_noise,
    smooth,
)

STEP, DATA, VARIANCE, EXPECTED, LOG_FLARING, WORK_ROWS = range(STATE_ROWS, STATE_ROWS + 6)
"""Rows of `work` after the smoother's own: the time to the next cell, the Gaussian data for the
baseline's logarithm and their variance, the expected counts, and ln(1 + flaring)."""

_MAX_ITERATIONS = 10
_CONVERGED = 0.3  # the χ² of a step
_LONGEST_FALL = 2.0  # e-folds in one step


@inner
def fit_baseline(
    cells: Floats,
    flaring: Floats,
    log_rate: Floats,
    noise: Floats,
    floor: Floats,
    work: Floats,
) -> float:
    """Fit `log_rate`, the logarithm of baseline and flares together, in place. Returns −2 ln L.

    If `floor` is positive, `noise` is fitted too, with that as its lower limit.
    """
    n = len(cells)
    dt, y, variance = work[STEP][:n], work[DATA][:n], work[VARIANCE][:n]
    expected, log_flaring, weight, walk = (
        work[EXPECTED],
        work[LOG_FLARING],
        work[WEIGHT],
        work[WALK_MEAN],
    )
    exposure = 0.0
    for i in range(n):
        after = min(i + 1, n - 1)
        dt[i] = (cells[after, START] + cells[after, STOP] - cells[i, START] - cells[i, STOP]) / 2
        log_flaring[i] = math.log1p(flaring[i])
        exposure += cells[i, EXPOSURE]
    lowest, neg2_log_l = math.log(1e-3 / exposure), 0.0
    for _ in range(_MAX_ITERATIONS):
        neg2_log_l = 0.0
        for i in range(n):
            source = cells[i, EXPOSURE] * math.exp(log_rate[i])
            expected[i] = source + cells[i, BACKGROUND]
            excess = (cells[i, COUNTS] - expected[i]) / source
            # Newton's step would overshoot where a few counts meet a low rate, so use the secant.
            step = math.log1p(excess) if excess > 1e-6 else excess
            variance[i] = expected[i] / source**2 * (step / excess if excess > 1e-6 else 1.0)
            y[i] = log_rate[i] - log_flaring[i] + step
            neg2_log_l -= step * step / variance[i]
        if floor[0] > 0:
            neg2_log_l += fit_noise(dt, y, variance, floor, noise, work)
        else:
            neg2_log_l += smooth(dt, y, variance, noise, work)
        moved = 0.0
        for i in range(n):
            walk[i] = max(walk[i], lowest - log_flaring[i])
            best = log_flaring[i] + walk[i] + noise[1] * weight[i] * (y[i] - walk[i])
            best = max(best, log_rate[i] - _LONGEST_FALL, lowest)
            moved += (best - log_rate[i]) ** 2 / variance[i]
            log_rate[i] = best
        if moved < _CONVERGED:
            break
    for i in range(n):
        neg2_log_l += deviance(cells[i, COUNTS], expected[i]) - math.log(variance[i])
    return neg2_log_l


@inner
def deviance(counts: float, expected: float) -> float:
    """The Poisson deviance of one cell: 2 (n ln(n / μ) − (n − μ))."""
    excess = counts - expected
    return 2 * (counts * math.log1p(max(excess / expected, 1e-15 - 1)) - excess)

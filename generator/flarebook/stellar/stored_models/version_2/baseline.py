"""The baseline under given flares, from Poisson counts.

The rate is `baseline * (1 + flaring)`, and the logarithm of the baseline is the noise of `noise`.
So the noise is log-normal, as that of accretion is, and a real flare may depart from its model in
proportion to its height. The likelihood is Laplace's approximation: Newton's method turns the
counts into Gaussian data for the Kalman smoother, until the two agree.
"""

import math

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import inner
from flarebook.stellar.stored_models.version_2.cells import COUNTS, PEDESTAL, RESPONSE, START, STOP
from flarebook.stellar.stored_models.version_2.noise import (
    STATE_ROWS,
    WALK,
    WEIGHT,
    fit_noise,
    smooth,
)

STEP, DATA, VARIANCE, EXPECTED, RAISED, WORK_ROWS = range(STATE_ROWS, STATE_ROWS + 6)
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
    """Move `log_rate`, that of baseline and flares together, to its best; return −2 ln L.

    With a positive `floor` for it, `noise` is fitted too.
    """
    n = len(cells)
    dt, y, variance = work[STEP][:n], work[DATA][:n], work[VARIANCE][:n]
    expected, raised, weight, walk = work[EXPECTED], work[RAISED], work[WEIGHT], work[WALK]
    response = 0.0
    for i in range(n):
        after = min(i + 1, n - 1)
        dt[i] = (cells[after, START] + cells[after, STOP] - cells[i, START] - cells[i, STOP]) / 2
        raised[i] = math.log1p(flaring[i])
        response += cells[i, RESPONSE]
    lowest, cost = math.log(1e-3 / response), 0.0
    for _ in range(_MAX_ITERATIONS):
        cost = 0.0
        for i in range(n):
            source = cells[i, RESPONSE] * math.exp(log_rate[i])
            expected[i] = source + cells[i, PEDESTAL]
            excess = (cells[i, COUNTS] - expected[i]) / source
            # A secant, for the tangent would overshoot far where a few counts meet a low rate.
            step = math.log1p(excess) if excess > 1e-6 else excess
            variance[i] = expected[i] / source**2 * (step / excess if excess > 1e-6 else 1.0)
            y[i] = log_rate[i] - raised[i] + step
            cost -= step * step / variance[i]
        if floor[0] > 0:
            cost += fit_noise(dt, y, variance, floor, noise, work)
        else:
            cost += smooth(dt, y, variance, noise, work)
        moved = 0.0
        for i in range(n):
            walk[i] = max(walk[i], lowest - raised[i])
            best = raised[i] + walk[i] + noise[1] * weight[i] * (y[i] - walk[i])
            best = max(best, log_rate[i] - _LONGEST_FALL, lowest)
            moved += (best - log_rate[i]) ** 2 / variance[i]
            log_rate[i] = best
        if moved < _CONVERGED:
            break
    for i in range(n):
        cost += deviance(cells[i, COUNTS], expected[i]) - math.log(variance[i])
    return cost


@inner
def deviance(counts: float, expected: float) -> float:
    """Twice the Poisson log-likelihood ratio of one cell."""
    excess = counts - expected
    return 2 * (counts * math.log1p(max(excess / expected, 1e-15 - 1)) - excess)

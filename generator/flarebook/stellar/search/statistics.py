"""The Poisson statistics of the search."""

import math

import numpy as np
from scipy import special

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.numerics.compiled import kernel

# The scan over all windows of n cells of μ counts makes about a (n − b) (1 + σ² / 2) μ / (μ + c)
# independent tests at a significance of σ. Rarer excesses overlap less, and empty cells test
# nothing. The constants a, b and c were fitted to simulated steady curves.
_TRIALS, _EDGE_CELLS, _SPARSE_COUNTS = 0.62, 3, 0.2


@kernel
def cstat(observed: float, expected: float) -> float:
    """Twice the Poisson log-likelihood ratio, 2 [μ − n + n ln(n / μ)] (Cash 1979)."""
    share = (observed - expected) / expected
    if abs(share) < 0.02:  # the series is exact to six digits here, and avoids the logarithm
        return expected * share * share * (1 - share * (1 / 3 - share / 6))
    return 2 * (expected - observed + (observed * math.log1p(share) if share > -1 else 0.0))


@kernel
def li_ma(observed: float, expected: float, expected_variance: float) -> float:
    """The signed significance of counts over an expectation that was itself measured.

    This is equation 17 of Li & Ma (1983), with the number of off counts, N_off = μ² / var(μ),
    that gives the expectation its variance. The ratio of the exposures is α = μ / N_off.
    """
    off = expected**2 / max(expected_variance, 1e-9 * expected)
    alpha = expected / off
    off_expected = (observed + off) / (1 + alpha)
    deviance = cstat(observed, alpha * off_expected) + cstat(off, off_expected)
    return math.copysign(math.sqrt(max(deviance, 0.0)), observed - expected)


def log_false_alarms(significance: Floats, n_cells: Ints, counts: Floats) -> Floats:
    """log₁₀ of the number of excesses this significant that chance gives in a steady curve."""
    places = (n_cells - _EDGE_CELLS) * (counts + 1) / (counts + 1 + _SPARSE_COUNTS * n_cells)
    trials = _TRIALS * places * (1 + np.maximum(significance, 0.0) ** 2 / 2)
    return (special.log_ndtr(-significance) + np.log(trials)) / np.log(10)


def false_alarm_probability(log_expected: Floats) -> Floats:
    """The chance of at least one false alarm, 1 − exp(−expected)."""
    return -np.expm1(-(10.0 ** np.maximum(log_expected, -300)))

"""Converting tail probabilities to and from two-sided Gaussian sigmas.

Probabilities are held as natural logarithms, since those of strong flares would underflow to 0.
"""

import numpy as np
from scipy import special

from flarebook.run.arrays import Floats

# Below this probability an asymptotic series is used, which is then good to five digits.
_SMALLEST = 1e-280


def to_sigma(log_p: Floats) -> Floats:
    return np.abs(special.ndtri_exp(np.minimum(log_p, 0.0) - np.log(2)))


def gaussian_log_tail(sigma: Floats) -> Floats:
    return special.log_ndtr(-sigma) + np.log(2)


def chi2_log_tail(chi2: Floats, dof: Floats) -> Floats:
    """The logarithm of the chance of a greater χ². `dof` need not be whole."""
    shape, x = dof / 2, np.maximum(chi2, 0.0) / 2
    p = special.gammaincc(shape, x)
    log_p = np.log(np.maximum(p, _SMALLEST))
    far = p < _SMALLEST
    a, x = shape[far], x[far]
    fraction = x + 1 - a + (a - 1) / (x + 3 - a)
    log_p[far] = a * np.log(x) - x - special.gammaln(a) - np.log(fraction)
    return log_p


def f_test_log_tail(simpler: Floats, fuller: Floats, added: int, dof: Floats) -> Floats:
    """The F-test of two values of χ², where the fuller model has `added` more parameters.

    `dof` is the fuller model's. With none left there is no evidence, and the probability is 1.
    """
    # A perfect fit leaves a χ² of rounding errors, which must not decide the answer.
    noise = 1e-12 * simpler + 1e-12
    ratio = np.where(dof > 0, np.minimum((fuller + noise) / (simpler + noise), 1.0), 1.0)
    shape, b = np.maximum(dof, 1) / 2, added / 2
    p = special.betainc(shape, b, ratio)
    log_p = np.log(np.maximum(p, _SMALLEST))
    far = p < _SMALLEST
    a, x = shape[far], ratio[far]
    series = np.log1p((b - 1) / (a + 1) * x / (1 - x))
    log_p[far] = a * np.log(x) + (b - 1) * np.log1p(-x) - np.log(a) - special.betaln(a, b) + series
    return log_p

"""Testing a curve against a constant. The test is valid even at less than one count a bin.

It combines two tests, each with half of the false-alarm probability. The first sums over all bins,
and detects variability throughout the curve. The second scans windows of every length, and detects
a flare, an eclipse or a trend that the sum would dilute.
"""

from functools import cache

import numpy as np
from scipy import special

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.counts import PoissonCounts
from flarebook.stellar.numerics.scaled import Scaled
from flarebook.stellar.numerics.scan import scan_windows
from flarebook.stellar.numerics.significance import chi2_log_tail, gaussian_log_tail, to_sigma

_FEWEST, _MOST = 1e-6, 300.0  # The range of expected counts in the table of moments.


def constant_sigmas(curves: Scaled) -> tuple[Floats, Floats]:
    """Two significances in sigmas: of the misfit of a constant, and of both tests combined."""
    each, w = curves.each, 1 / curves.cautious_variance
    dof = each.sizes - 1.0
    cautious_chi2 = each.sum(w * (curves.y - each.spread(each.mean(curves.y, w))) ** 2)
    counted = to_sigma(_deviance_log_tail(curves))
    as_given = _choose(curves, counted, to_sigma(chi2_log_tail(curves.chi2, dof)))
    summed = _choose(curves, counted, to_sigma(chi2_log_tail(cautious_chi2, dof)))
    _, in_counts = _best_window(curves, True, curves.counts, curves.exposure)
    windowed = _choose(curves, in_counts, _best_gaussian_window(curves), np.maximum)
    return as_given, to_sigma(np.minimum(gaussian_log_tail(summed), windowed) + np.log(2))


def window_sigmas(curves: Scaled, counts: PoissonCounts) -> tuple[Floats, Floats]:
    """The significance of the most deviant window, before and after allowing for the trials.

    This is the only test that fine bins need, since all that they add is short windows.
    """
    sigma, log_p = _best_window(curves, True, counts.counts, counts.steady)
    if not curves.is_poisson.all():
        log_p = np.where(curves.is_poisson, log_p, _best_gaussian_window(curves))
    return sigma, to_sigma(log_p + np.log(2))


def _best_gaussian_window(curves: Scaled) -> Floats:
    each, w = curves.each, 1 / curves.cautious_variance
    residuals = w * (curves.y - each.spread(each.mean(curves.y, w)))
    return _best_window(curves, False, residuals, w)[1]


def _best_window(
    curves: Scaled, are_counts: bool, values: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """The significance of the most deviant window, and its log probability over all the trials."""
    offsets = curves.each.offsets.astype(np.int64)
    sigma, trials = scan_windows(offsets, are_counts, values, weights.copy())
    return sigma, gaussian_log_tail(sigma) + np.log(trials)


def _choose(
    curves: Scaled, counted: Floats, gaussian: Floats, weaker: np.ufunc = np.minimum
) -> Floats:
    """For each curve, the result of the Poisson test or of the Gaussian test.

    Plain counts take the Poisson test. If a background was subtracted, the counts may vary only
    because it does, so the `weaker` of the two results is taken. Other curves take the Gaussian
    test.
    """
    net = np.where(curves.is_poisson, weaker(counted, gaussian), gaussian)
    return np.where(curves.is_plain, counted, net)


def deviance(counts: Floats, expected: Floats) -> Floats:
    """The Poisson deviance of each bin, 2 (n ln(n / μ) − n + μ). Its sum is the C statistic."""
    return 2 * special.kl_div(counts, expected)


def _deviance_log_tail(curves: Scaled) -> Floats:
    """The log probability of a greater deviance, if the rate is constant.

    At few counts the deviance does not follow a χ² law. It is approximated by a shifted and scaled
    χ² with the same first three moments.
    """
    each = curves.each
    rate = np.maximum(each.sum(curves.counts), 1e-9) / each.sum(curves.exposure)
    expected = each.spread(rate) * curves.exposure
    total = each.sum(expected)
    grid, table = _moments()
    place = np.log(expected)
    mean, dd, ddd, dx, ddx, dxx = (each.sum(np.interp(place, grid, row)) for row in table)
    # The rate is fitted, so the part of the deviance that follows the total count does not vary.
    slope = dx / total
    fitted = np.clip((dxx - slope * total) / (2 * total), 0.0, 1.0)
    fitted = np.where(each.max(expected) > _MOST, 1.0, fitted)
    variance = np.maximum(dd - slope * dx - 2 * fitted**2, 1e-6)
    third = ddd - 3 * slope * ddx + 3 * slope**2 * dxx - slope**3 * total - 8 * fitted**3
    stretch = np.maximum(third / (4 * variance), 0.75)
    dof = variance / (2 * stretch**2)
    excess = each.sum(deviance(curves.counts, expected)) - (mean - fitted)
    return chi2_log_tail(dof + excess / stretch, dof)


@cache
def _moments() -> tuple[Floats, Floats]:
    """A grid of log expected counts, and the moments of one bin at each point of it.

    The rows are the mean deviance, and the joint central moments dd, ddd, dx, ddx and dxx of the
    deviance (d) and the counts (x).
    """
    grid = np.linspace(np.log(_FEWEST), np.log(_MOST), 400)
    expected, counts = np.exp(grid)[:, None], np.arange(1.5 * _MOST)
    chance = np.exp(counts * grid[:, None] - expected - special.gammaln(counts + 1))
    d, x = deviance(counts, expected), counts - expected
    mean = (chance * d).sum(axis=1)
    d -= mean[:, None]
    products = (d * d, d * d * d, d * x, d * d * x, d * x * x)
    return grid, np.array([mean, *((chance * product).sum(axis=1) for product in products)])

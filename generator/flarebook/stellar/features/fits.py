"""The least-squares fits of the smooth models, with the errors of their parameters."""

import math

import numpy as np

from flarebook.run.arrays import Bools, Floats
from flarebook.stellar.features import boxes
from flarebook.stellar.features.least_squares import (
    AMPLITUDE,
    CHI2,
    DIP,
    FLARE,
    LEVEL,
    SHAPE,
    covariance,
    error_of,
    fit_from_starts,
)
from flarebook.stellar.features.models import Fit
from flarebook.stellar.features.periods import longest_period
from flarebook.stellar.features.starts import (
    MIN_DIP_WIDTH,
    MIN_FLARE_SCALE,
    search_dip,
    search_flare,
)
from flarebook.stellar.numerics.scaled import Scaled

# Without limits, a fit could put a peak of any height between two bins.
MAX_FLARE_HEIGHT = 20
MAX_DIP_DEPTH = 4
"""Both are in units of the curve's range."""
MAX_TIME_SCALE = 10
"""In units of the curve's span."""

Limits = tuple[Floats | float, Floats | float]


def fit_polynomial(curves: Scaled, degree: int) -> Fit:
    """The weighted least-squares polynomial in time.

    The powers of time are made orthogonal under the weights (Gram–Schmidt), so that no matrix has
    to be inverted and all the curves are fitted at once.
    """
    each, w = curves.each, curves.w
    x = curves.t / each.spread(curves.span)
    residual = curves.y
    values, variances = np.zeros((2, degree + 1, len(curves.span)))
    earlier: list[tuple[Floats, Floats, Floats]] = []
    for power in range(degree + 1):
        basis, coefficients = x**power, np.zeros_like(values)
        coefficients[power] = 1.0
        for other, other_coefficients, other_norm in earlier:
            overlap = each.sum(w * basis * other) / other_norm
            basis = basis - each.spread(overlap) * other
            coefficients -= overlap * other_coefficients
        norm = np.maximum(each.sum(w * basis**2), 1e-30)
        amount = each.sum(w * basis * residual) / norm
        residual = residual - each.spread(amount) * basis
        values += amount * coefficients
        variances += coefficients**2 / norm
        earlier.append((basis, coefficients, norm))
    units = (curves.span * curves.bin_seconds) ** np.arange(degree + 1)[:, None]
    return Fit(each.sum(w * residual**2), list(values / units), list(np.sqrt(variances) / units))


def fit_flare(curves: Scaled) -> Fit:
    """A constant plus a flare that rises and decays exponentially: see `models.flare`."""
    starts = [
        search_flare(curves.t[bins], curves.centred[bins], curves.w[bins], 2 * span)
        for bins, span in zip(curves.each, curves.span, strict=True)
    ]
    scales = (math.log(MIN_FLARE_SCALE), np.log(MAX_TIME_SCALE * curves.span))
    heights = (0.0, MAX_FLARE_HEIGHT * _range(curves))
    fits, covariances, converged = _fit_each(
        curves, FLARE, starts, heights, (0.0, curves.span), scales, scales
    )
    level, height, peak, decay, rise = fits[:, LEVEL:].T
    errors = [error_of(axis, covariances) for axis in np.eye(5)]
    step = curves.bin_seconds
    decay, rise = np.exp(decay) * step, np.exp(rise) * step
    return Fit(
        fits[:, CHI2],
        [level, height, peak * step, decay, rise],
        [errors[0], errors[1], errors[2] * step, errors[3] * decay, errors[4] * rise],
        converged,
    )


def fit_exponential(curves: Scaled) -> Fit:
    """An exponential, fitted as a flare of either sign whose peak is fixed at the first bin."""
    scales = (math.log(MIN_FLARE_SCALE), np.log(MAX_TIME_SCALE * curves.span))
    starts = np.zeros((len(curves.span), 4, 3))
    starts[:, :, 1] = np.linspace(math.log(0.7), np.log(curves.span), 4, axis=1)
    height = MAX_FLARE_HEIGHT * _range(curves)
    fits, covariances, converged = _fit_each(
        curves, FLARE, list(starts), (-height, height), (0, 0), scales, (0, 0)
    )
    errors = [error_of(axis, covariances) for axis in np.eye(5)]
    decay = np.exp(fits[:, SHAPE + 1]) * curves.bin_seconds
    values = [fits[:, LEVEL], fits[:, AMPLITUDE], decay]
    return Fit(fits[:, CHI2], values, [errors[0], errors[1], errors[3] * decay], converged)


def fit_dip(curves: Scaled) -> Fit:
    """A single Gaussian dip, fitted as a periodic dip whose period is too long to repeat."""
    starts = [
        search_dip(curves.t[bins], curves.centred[bins], curves.w[bins], span / 2)
        for bins, span in zip(curves.each, curves.span, strict=True)
    ]
    fit = _fit_dips(
        curves, starts, (0.0, curves.span), (longest_period(curves), longest_period(curves))
    )
    return Fit(fit.chi2, fit.values[:4], fit.errors[:4], fit.converged)


def fit_periodic_dip(curves: Scaled, single: Fit, flare: Fit, candidates: list[Floats]) -> Fit:
    """A periodic Gaussian dip.

    The fit has three kinds of starting point: the single dip; broad dips on both sides of the
    fitted flare, which can imitate it; and the best periodic boxes.
    """
    step, span = curves.bin_seconds, curves.span
    guesses = [(single.values[0] / step, np.log(single.values[1] / step), longest_period(curves))]
    for share in (0.3, 0.5, 0.9):
        period = np.maximum(share * span, boxes.MIN_PERIOD)
        guesses.append((flare.values[2] / step - period / 2, np.log(period / 2), period))
    starts = []
    for known, found, middle in zip(
        np.transpose(guesses, (2, 0, 1)), candidates, span / 2, strict=True
    ):
        start, end, period = found[:, boxes.START], found[:, boxes.END], found[:, boxes.PERIOD]
        centre = (start + end) / 2 + period * np.round((middle - start) / period)
        # A box matches a Gaussian best when it is 2.8 standard deviations long.
        log_width = np.log(np.maximum((end - start) / 2.8, 0.4))
        starts.append(np.array([*known, *zip(centre, log_width, period, strict=True)]))
    return _fit_dips(curves, starts, (-span, 2 * span), (boxes.MIN_PERIOD, longest_period(curves)))


def _fit_dips(curves: Scaled, starts: list[Floats], centres: Limits, periods: Limits) -> Fit:
    """Fit periodic dips, and convert them to the parameters of `models.periodic_dip`."""
    depths = (-MAX_DIP_DEPTH * _range(curves), 0.0)
    widths = (math.log(MIN_DIP_WIDTH), np.log(curves.span / 2))
    fits, covariances, converged = _fit_each(curves, DIP, starts, depths, centres, widths, periods)
    high, depth, centre, width, period = fits[:, LEVEL:].T
    step, axes = curves.bin_seconds, np.eye(5)
    cycle, width = np.floor(centre / period), np.exp(width) * step
    gradients = (axes[2] - cycle[:, None] * axes[4], axes[3], axes[0] + axes[1], axes[0], axes[4])
    units: tuple[Floats | float, ...] = (step, width, 1.0, 1.0, step)
    return Fit(
        fits[:, CHI2],
        [(centre - cycle * period) * step, width, high + depth, high, period * step],
        [
            error_of(gradient, covariances) * unit
            for gradient, unit in zip(gradients, units, strict=True)
        ],
        converged,
    )


def _fit_each(
    curves: Scaled, kind: int, starts: list[Floats], *limits: Limits
) -> tuple[Floats, Floats, Bools]:
    """Fit each curve. Returns the fits, their covariances, and whether each converged.

    `limits` bound the amplitude and then the three parameters of the shape.
    """
    count = len(starts)
    bounds, fits, grams = np.empty((count, 2, 4)), np.zeros((count, 6)), np.zeros((count, 6, 6))
    for column, (least, greatest) in enumerate(limits):
        bounds[:, 0, column], bounds[:, 1, column] = least, greatest
    t, y, inverse_error = curves.t, curves.centred, 1 / curves.error
    converged = np.zeros(count, dtype=bool)
    for k, bins in enumerate(curves.each):
        converged[k] = fit_from_starts(
            kind, t[bins], y[bins], inverse_error[bins], starts[k], bounds[k], fits[k], grams[k]
        )
    fits[:, CHI2] = np.clip(fits[:, CHI2], 0.0, curves.chi2)
    fits[:, LEVEL] += curves.level
    return fits, covariance(fits, grams, bounds), converged


def _range(curves: Scaled) -> Floats:
    """The highest rate less the lowest."""
    return curves.each.max(curves.y) + curves.each.max(-curves.y)

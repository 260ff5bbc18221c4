"""The least-squares fit of each model, as the parameters that `models` lists, with their errors."""

import math
from dataclasses import dataclass

import numpy as np

from flarebook.core.arrays import Floats
from flarebook.stellar.features import boxes
from flarebook.stellar.features.periods import periodic_boxes
from flarebook.stellar.features.polish import (
    AMPLITUDE,
    CHI2,
    DIP,
    FLARE,
    LEVEL,
    SHAPE,
    covariance,
    error_of,
    polish,
)
from flarebook.stellar.features.scaled import Scaled
from flarebook.stellar.features.search import (
    MIN_DIP_WIDTH,
    MIN_FLARE_SCALE,
    search_dip,
    search_flare,
)

# Without limits, a fit could hide any height between two bins, or trade it for any time scale.
MAX_FLARE_HEIGHT = 20
MAX_DIP_DEPTH = 4
"""Both are in units of the curve's range."""
MAX_TIME_SCALE = 10
"""In units of the curve's span."""
_EXACT_LENGTHS = 64


@dataclass(frozen=True)
class Fit:
    """One model's fits to a batch. Times are in seconds, and each array has one value a curve."""

    chi2: Floats
    values: list[Floats]
    errors: list[Floats]


def fit_all(curves: Scaled) -> dict[str, Fit]:
    dip = fit_dip(curves)
    eclipses = _single_boxes(curves)
    candidates = periodic_boxes(curves)
    return {
        "constant": fit_polynomial(curves, 0),
        "linear": fit_polynomial(curves, 1),
        "quadratic": fit_polynomial(curves, 2),
        "exponential": fit_exponential(curves),
        "dip": dip,
        "periodic_dip": _fit_periodic_dip(curves, dip, candidates),
        "eclipse": _box_fit(curves, eclipses),
        "periodic_eclipse": _fit_periodic_eclipse(curves, eclipses, candidates),
        "flare": fit_flare(curves),
    }


def fit_polynomial(curves: Scaled, degree: int) -> Fit:
    """By polynomials that are made orthogonal under the weights, so no matrix can be singular."""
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
    starts = [
        search_flare(curves.t[bins], curves.centred[bins], curves.w[bins], 2 * span)
        for bins, span in zip(curves.each, curves.span, strict=True)
    ]
    scales = (math.log(MIN_FLARE_SCALE), np.log(MAX_TIME_SCALE * curves.span))
    heights = (0.0, MAX_FLARE_HEIGHT * _range(curves))
    fits, spread = _polish_each(curves, FLARE, starts, heights, (0.0, curves.span), scales, scales)
    level, height, peak, decay, rise = fits[:, LEVEL:].T
    errors = [error_of(axis, spread) for axis in np.eye(5)]
    step = curves.bin_seconds
    decay, rise = np.exp(decay) * step, np.exp(rise) * step
    return Fit(
        fits[:, CHI2],
        [level, height, peak * step, decay, rise],
        [errors[0], errors[1], errors[2] * step, errors[3] * decay, errors[4] * rise],
    )


def fit_exponential(curves: Scaled) -> Fit:
    """A flare of either sign, whose peak is held at the first bin."""
    scales = (math.log(MIN_FLARE_SCALE), np.log(MAX_TIME_SCALE * curves.span))
    starts = np.zeros((len(curves.span), 4, 3))
    starts[:, :, 1] = np.linspace(math.log(0.7), np.log(curves.span), 4, axis=1)
    height = MAX_FLARE_HEIGHT * _range(curves)
    fits, spread = _polish_each(
        curves, FLARE, list(starts), (-height, height), (0, 0), scales, (0, 0)
    )
    errors = [error_of(axis, spread) for axis in np.eye(5)]
    decay = np.exp(fits[:, SHAPE + 1]) * curves.bin_seconds
    values = [fits[:, LEVEL], fits[:, AMPLITUDE], decay]
    return Fit(fits[:, CHI2], values, [errors[0], errors[1], errors[3] * decay])


def fit_dip(curves: Scaled) -> Fit:
    """A periodic dip whose period is held too long to repeat."""
    starts = [
        search_dip(curves.t[bins], curves.centred[bins], curves.w[bins], span / 2)
        for bins, span in zip(curves.each, curves.span, strict=True)
    ]
    fit = _fit_dips(curves, starts, (0.0, curves.span), (_never(curves), _never(curves)))
    return Fit(fit.chi2, fit.values[:4], fit.errors[:4])


def _fit_periodic_dip(curves: Scaled, single: Fit, candidates: list[Floats]) -> Fit:
    """Starts from the single dip, and from each promising periodic box."""
    centre, width = (value / curves.bin_seconds for value in single.values[:2])
    found, owner = (
        np.concatenate(candidates),
        np.repeat(np.arange(len(centre)), [len(c) for c in candidates]),
    )
    middle, period = (found[:, boxes.START] + found[:, boxes.END]) / 2, found[:, boxes.PERIOD]
    middle += period * np.round((curves.span[owner] / 2 - middle) / period)
    log_width = np.log(np.maximum((found[:, boxes.END] - found[:, boxes.START]) / 2.8, 0.4))
    starts = np.column_stack([middle, log_width, period])
    firsts = np.searchsorted(owner, np.arange(len(centre)))
    starts = np.insert(
        starts, firsts, np.column_stack([centre, np.log(width), _never(curves)]), axis=0
    )
    by_curve = np.split(starts, (firsts + np.arange(len(centre)))[1:])
    centres = (-curves.span, 2 * curves.span)
    return _fit_dips(curves, by_curve, centres, (boxes.MIN_PERIOD, _never(curves)))


Limits = tuple[Floats | float, Floats | float]


def _fit_dips(curves: Scaled, starts: list[Floats], centres: Limits, periods: Limits) -> Fit:
    depths = (-MAX_DIP_DEPTH * _range(curves), 0.0)
    widths = (math.log(MIN_DIP_WIDTH), np.log(curves.span / 2))
    fits, spread = _polish_each(curves, DIP, starts, depths, centres, widths, periods)
    high, depth, centre, width, period = fits[:, LEVEL:].T
    step, axes = curves.bin_seconds, np.eye(5)
    cycle, width = np.floor(centre / period), np.exp(width) * step
    gradients = (axes[2] - cycle[:, None] * axes[4], axes[3], axes[0] + axes[1], axes[0], axes[4])
    units = (step, width, 1.0, 1.0, step)
    return Fit(
        fits[:, CHI2],
        [(centre - cycle * period) * step, width, high + depth, high, period * step],
        [
            error_of(gradient, spread) * unit
            for gradient, unit in zip(gradients, units, strict=True)
        ],
    )


def _polish_each(
    curves: Scaled, kind: int, starts: list[Floats], *limits: Limits
) -> tuple[Floats, Floats]:
    """The fits and their covariances, within limits on the amplitude and each shape parameter."""
    count = len(starts)
    bounds, fits, grams = np.empty((count, 2, 4)), np.zeros((count, 6)), np.zeros((count, 6, 6))
    for column, (least, greatest) in enumerate(limits):
        bounds[:, 0, column], bounds[:, 1, column] = least, greatest
    t, y, noise = curves.t, curves.centred, 1 / curves.error
    for k, bins in enumerate(curves.each):
        polish(
            kind,
            t[bins],
            y[bins],
            noise[bins].reshape(1, -1),
            starts[k],
            bounds[k],
            fits[k],
            grams[k],
        )
    fits[:, CHI2] = np.clip(fits[:, CHI2], 0.0, curves.chi2)
    fits[:, LEVEL] += curves.level
    return fits, covariance(fits, grams, bounds)


def _single_boxes(curves: Scaled) -> Floats:
    found = np.empty((len(curves.span), 10))
    for box, bins in zip(found, curves.each, strict=True):
        boxes.fit_box(
            curves.t[bins], curves.centred[bins], curves.w[bins], 0.0, 1.0, _EXACT_LENGTHS, box
        )
    return found


def _box_fit(curves: Scaled, found: Floats) -> Fit:
    step = curves.bin_seconds
    times = found[:, [boxes.START, boxes.END, boxes.START_ERROR, boxes.END_ERROR]].T * step
    return Fit(
        np.clip(curves.chi2 - found[:, boxes.GAIN], 0.0, curves.chi2),
        [*times[:2], found[:, boxes.LOW] + curves.level, found[:, boxes.HIGH] + curves.level],
        [*times[2:], found[:, boxes.LOW_ERROR], found[:, boxes.HIGH_ERROR]],
    )


def _fit_periodic_eclipse(curves: Scaled, single: Floats, candidates: list[Floats]) -> Fit:
    """The best periodic box, or the single one with a period too long to repeat if that is as good."""
    found = np.array([options[options[:, boxes.GAIN].argmax()] for options in candidates])
    repeats = found[:, boxes.GAIN] > single[:, boxes.GAIN] * (1 + 1e-9)
    found = np.where(repeats[:, None], found, single)
    period = np.where(repeats, found[:, boxes.PERIOD], _never(curves))
    # The edges are measured at the middle of the curve, and the period by their drift across it.
    cycles = curves.span / period
    edges = found[:, [boxes.START_ERROR, boxes.END_ERROR]]
    drift = np.hypot(*edges.T) / 2 * np.sqrt(12) / np.maximum(cycles, np.sqrt(6))
    lever = np.where(repeats, drift * np.maximum(cycles - 1, 0) / 2, 0.0)
    found[:, [boxes.START_ERROR, boxes.END_ERROR]] = np.hypot(edges, lever[:, None])
    fit, step = _box_fit(curves, found), curves.bin_seconds
    period_error = np.where(repeats, drift, curves.span)
    return Fit(fit.chi2, [*fit.values, period * step], [*fit.errors, period_error * step])


def _range(curves: Scaled) -> Floats:
    return curves.each.max(curves.y) + curves.each.max(-curves.y)


def _never(curves: Scaled) -> Floats:
    """The longest period allowed, at which a dip or an eclipse cannot repeat within the curve."""
    return 2 * curves.span + boxes.MIN_PERIOD

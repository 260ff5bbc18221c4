"""The fits of the box-shaped models, as the parameters that `models` lists, with their errors."""

from dataclasses import replace

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.features import boxes
from flarebook.stellar.features.models import Fit
from flarebook.stellar.features.periods import longest_period
from flarebook.stellar.numerics.scaled import Scaled

# Every box up to this many bins is tried. Longer ones are tried on a grid, and their edges refined.
_EXACT_LENGTHS = 64
_DITHER = 1e-3  # of a bin's error: more than a saved curve is rounded by, and too little to matter
_GOLDEN_ANGLE = 2.399963229728653


def untied(curves: Scaled) -> Scaled:
    """Whole counts make many eclipses fit equally well. A fixed dither chooses, not rounding."""
    place = np.arange(len(curves.y)) - curves.each.ends[0]
    return replace(curves, y=curves.y + _DITHER * curves.error * np.sin(_GOLDEN_ANGLE * place**2))


def single_boxes(curves: Scaled) -> Floats:
    found = np.empty((len(curves.span), boxes.PLACES))
    for box, bins in zip(found, curves.each, strict=True):
        boxes.fit_box(
            curves.t[bins], curves.centred[bins], curves.w[bins], 0.0, 1.0, _EXACT_LENGTHS, box
        )
    return found


def fit_eclipse(curves: Scaled, found: Floats) -> Fit:
    step = curves.bin_seconds
    times = found[:, [boxes.START, boxes.END, boxes.START_ERROR, boxes.END_ERROR]].T * step
    return Fit(
        np.clip(curves.chi2 - found[:, boxes.GAIN], 0.0, curves.chi2),
        [*times[:2], found[:, boxes.LOW] + curves.level, found[:, boxes.HIGH] + curves.level],
        [*times[2:], found[:, boxes.LOW_ERROR], found[:, boxes.HIGH_ERROR]],
    )


def fit_periodic_eclipse(
    curves: Scaled, single: Floats, candidates: list[Floats], favour: float
) -> Fit:
    """The best periodic box or, if as good, the single one with too long a period to repeat."""
    found = np.array([options[options[:, boxes.GAIN].argmax()] for options in candidates])
    repeats = found[:, boxes.GAIN] > single[:, boxes.GAIN] * (1 + 1e-9 + 2 * favour)
    found = np.where(repeats[:, None], found, single)
    period = np.where(repeats, found[:, boxes.PERIOD], longest_period(curves))
    # The edges are measured at the middle of the curve, and the period by their drift across it.
    cycles = curves.span / period
    edges = found[:, [boxes.START_ERROR, boxes.END_ERROR]]
    # Two bins that chance to be close in phase pin an edge only at this very period.
    edges = np.maximum(edges, np.where(repeats, period / curves.each.sizes / 2, 0.0)[:, None])
    drift = np.hypot(*edges.T) / 2 * np.sqrt(12) / np.maximum(cycles, np.sqrt(6))
    lever = np.where(repeats, drift * np.maximum(cycles - 1, 0) / 2, 0.0)
    found[:, [boxes.START_ERROR, boxes.END_ERROR]] = np.hypot(edges, lever[:, None])
    fit, step = fit_eclipse(curves, found), curves.bin_seconds
    period_error = np.where(repeats, drift, curves.span)
    return Fit(fit.chi2, [*fit.values, period * step], [*fit.errors, period_error * step])

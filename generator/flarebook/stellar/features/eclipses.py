"""The fits of the box-shaped models, in the parameters that `models` lists, with their errors."""

from dataclasses import replace

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.features import boxes
from flarebook.stellar.features.models import Fit
from flarebook.stellar.features.periods import longest_period
from flarebook.stellar.numerics.scaled import Scaled

# Every box up to this many bins is tried. Longer ones are tried on a grid, and their edges refined.
_EXACT_LENGTHS = 64
# In units of a bin's error. It is larger than the rounding of a saved curve, and too small to
# change a fit.
_DITHER = 1e-3
_GOLDEN_ANGLE = 2.399963229728653


def dithered(curves: Scaled) -> Scaled:
    """The curves with a tiny, fixed pattern added to their rates.

    With whole counts, many eclipses fit exactly equally well. The pattern breaks those ties in the
    same way every time, whereas rounding errors would change when a curve is saved and read again.
    """
    place = np.arange(len(curves.y)) - curves.each.ends[0]
    return replace(curves, y=curves.y + _DITHER * curves.error * np.sin(_GOLDEN_ANGLE * place**2))


def single_boxes(curves: Scaled) -> Floats:
    """For each curve, the fields of its best single eclipse."""
    found = np.empty((len(curves.span), boxes.BOX_FIELDS))
    for box, bins in zip(found, curves.each, strict=True):
        boxes.fit_box(
            curves.t[bins], curves.centred[bins], curves.w[bins], 0.0, 1.0, _EXACT_LENGTHS, box
        )
    return found


def fit_eclipse(curves: Scaled, found: Floats) -> Fit:
    """Convert boxes to the start and end in seconds, and the levels inside and outside."""
    step = curves.bin_seconds
    times = found[:, [boxes.START, boxes.END, boxes.START_ERROR, boxes.END_ERROR]].T * step
    return Fit(
        np.clip(curves.chi2 - found[:, boxes.DELTA_CHI2], 0.0, curves.chi2),
        [*times[:2], found[:, boxes.LOW] + curves.level, found[:, boxes.HIGH] + curves.level],
        [*times[2:], found[:, boxes.LOW_ERROR], found[:, boxes.HIGH_ERROR]],
    )


def fit_periodic_eclipse(
    curves: Scaled, single: Floats, candidates: list[Floats], tie_breaker: float
) -> Fit:
    """The best periodic eclipse.

    If none fits better than the single eclipse, that is returned, with a period too long to repeat.
    """
    found = np.array([options[options[:, boxes.DELTA_CHI2].argmax()] for options in candidates])
    repeats = found[:, boxes.DELTA_CHI2] > single[:, boxes.DELTA_CHI2] * (
        1 + 1e-9 + 2 * tie_breaker
    )
    found = np.where(repeats[:, None], found, single)
    period = np.where(repeats, found[:, boxes.PERIOD], longest_period(curves))
    # The edges are best known at the middle of the curve. The period's error is that of a slope
    # over N cycles: σ √12 / N, where σ is the error of the eclipse's centre.
    cycles = curves.span / period
    edges = found[:, [boxes.START_ERROR, boxes.END_ERROR]]
    # Two bins may be close in phase by chance, at exactly this period. So an edge's error is at
    # least half the mean spacing in phase.
    edges = np.maximum(edges, np.where(repeats, period / curves.each.sizes / 2, 0.0)[:, None])
    drift = np.hypot(*edges.T) / 2 * np.sqrt(12) / np.maximum(cycles, np.sqrt(6))
    drift_to_start = np.where(repeats, drift * np.maximum(cycles - 1, 0) / 2, 0.0)
    found[:, [boxes.START_ERROR, boxes.END_ERROR]] = np.hypot(edges, drift_to_start[:, None])
    fit, step = fit_eclipse(curves, found), curves.bin_seconds
    period_error = np.where(repeats, drift, curves.span)
    return Fit(fit.chi2, [*fit.values, period * step], [*fit.errors, period_error * step])

"""The search for periods, in a time that grows about linearly with a curve's length."""

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.features.boxes import COARSE_CELLS, MIN_PERIOD, refine_periods, scan_periods
from flarebook.stellar.numerics.scaled import Scaled

_HARMONICS = np.arange(1, 7)
_PADDING = 4
FAVOUR = 1e-6
"""Many periods eclipse the very same bins. The longest wins, by up to this share of its gain."""


def periodic_boxes(curves: Scaled, favour: float) -> list[Floats]:
    """For each curve, the best boxes at a few promising periods."""
    found = []
    for bins, span in zip(curves.each, curves.span.tolist(), strict=True):
        t, y, w = curves.t[bins], curves.centred[bins], curves.w[bins]
        longest = max(span + 1, MIN_PERIOD)
        shortest = max(MIN_PERIOD, 8 * longest / COARSE_CELLS)
        trials = scan_periods(t, y, w, shortest, longest, favour)
        if shortest > MIN_PERIOD:
            trials = np.concatenate([_short_periods(t, w * y, shortest), trials])
        found.append(refine_periods(t, y, w, trials, longest, favour))
    return found


def _short_periods(t: Floats, signal: Floats, longest: float) -> Floats:
    """Trials from the Fourier spectrum, for periods too short for the scan of a long curve.

    A narrow eclipse has strong harmonics, so the highest peak may be any of the first few.
    """
    cell = max(1.0, t[-1] / (16 * len(t)))
    series = np.bincount(np.round(t / cell).astype(np.int64), signal)
    size = 1 << (_PADDING * len(series)).bit_length()
    power = np.abs(np.fft.rfft(series, size))
    lowest = min(int(size * cell / longest), len(power) - 1)
    periods = size * cell / (lowest + power[lowest:].argmax()) * _HARMONICS
    return np.column_stack([periods, np.full(len(periods), periods[0] / 8)])[periods >= MIN_PERIOD]


def longest_period(curves: Scaled) -> Floats:
    """The longest period allowed, at which a dip or an eclipse cannot repeat within the curve."""
    return 2 * curves.span + MIN_PERIOD

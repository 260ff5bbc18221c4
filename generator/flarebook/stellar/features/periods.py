"""The search for periods, in a time that grows about linearly with a curve's length."""

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.features.boxes import COARSE_CELLS, MIN_PERIOD, refine_periods, scan_periods
from flarebook.stellar.numerics.scaled import Scaled

_HARMONICS = np.arange(1, 7)
_PADDING = 4
TIE_BREAKER = 1e-6
"""Many periods eclipse exactly the same bins. To choose the longest, Δχ² is raised by up to this
share of itself."""


def periodic_boxes(curves: Scaled, tie_breaker: float) -> list[Floats]:
    """For each curve, the best box at each of a few likely periods."""
    found = []
    for bins, span in zip(curves.each, curves.span.tolist(), strict=True):
        t, y, w = curves.t[bins], curves.centred[bins], curves.w[bins]
        longest = max(span + 1, MIN_PERIOD)
        shortest = max(MIN_PERIOD, 8 * longest / COARSE_CELLS)
        trials = scan_periods(t, y, w, shortest, longest, tie_breaker)
        if shortest > MIN_PERIOD:
            trials = np.concatenate([_short_periods(t, w * y, shortest), trials])
        found.append(refine_periods(t, y, w, trials, longest, tie_breaker))
    return found


def _short_periods(t: Floats, signal: Floats, longest: float) -> Floats:
    """Trial periods from the Fourier spectrum, for those too short for the scan of a long curve.

    A narrow eclipse has strong harmonics, so the highest peak may be any of the first few. Each row
    holds a period and its cell size.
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

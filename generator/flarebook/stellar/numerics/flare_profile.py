"""The rate of flares that rise and decay exponentially, averaged over bins."""

import numpy as np

from flarebook.run.arrays import Floats

REACH = 20.0
"""Further than this many e-folding times from its peak, a flare adds nothing."""


def mean_rate(
    since_peak: Floats, half: Floats | float, amplitude: float, rise: float, decay: float
) -> Floats:
    """A flare's mean rate in bins that reach `half` seconds to each side of `since_peak`.

    The rate at the time t from the peak is A exp(t / rise) before it, and A exp(−t / decay) after.
    """
    fluence = _fluence(since_peak + half, rise, decay) - _fluence(since_peak - half, rise, decay)
    return amplitude * np.maximum(fluence, 0.0) / (2 * half)


def _fluence(since_peak: Floats, rise: float, decay: float) -> Floats:
    """The integral from the peak of a flare of height 1. It is negative before the peak."""
    scale = np.where(since_peak < 0, -rise, decay)
    return -scale * np.expm1(-since_peak / scale)

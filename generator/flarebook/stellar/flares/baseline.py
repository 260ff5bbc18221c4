"""The baseline that flares stand on, as correlated noise whose kind and strength the curve chooses.

The baseline is constant, a random walk (flickering) or an integrated one (smooth wandering). A
Kalman filter gives the likelihood of each in linear time. Times are in bins.
"""

import math
from dataclasses import dataclass

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.features.compiled import kernel
from flarebook.stellar.features.least_squares import whiten

# What wandering, or scatter beyond the errors, must gain in -2 log likelihood to be believed.
_PRICE = 4.0
_UNKNOWN_LEVEL = 1e6  # times the variance of a bin


@dataclass(frozen=True)
class Noise:
    flicker: float = 0.0
    """The variance that the level gains each bin."""
    wander: float = 0.0
    """The variance that the slope gains each bin."""
    excess: float = 1.0
    """The factor by which all variances are too small."""

    def gains(self, t: Floats, variance: Floats) -> Floats:
        """The `noise` that `whiten` and `polish` take."""
        if not self.flicker and not self.wander:
            return variance.reshape(1, -1) ** -0.5
        gains = np.empty((3, len(t)))
        _filter(t, variance, variance, self.flicker, self.wander, gains)
        return gains

    def chi2(self, t: Floats, y: Floats, variance: Floats) -> float:
        return _filter(t, y, variance, self.flicker, self.wander, np.empty((3, len(t))))[0]

    def smooth(self, t: Floats, y: Floats, variance: Floats) -> Floats:
        """The most likely baseline."""
        if not self.flicker and not self.wander:
            return np.full(len(t), np.sum(y / variance) / np.sum(1 / variance))
        gains, rows = self.gains(t, variance), y.reshape(1, -1).copy()
        whiten(t, gains, rows)
        return y - variance * _whiten_backwards(t, gains, rows[0])


def likeliest_noise(t: Floats, y: Floats, variance: Floats, dof: int) -> tuple[Noise, float]:
    """The noise that best explains `y`, and its -2 log likelihood."""
    flicker, wander, excess, cost = _likeliest(t, y, variance, max(dof, 1))
    return Noise(flicker, wander, excess), cost


@kernel
def _filter(
    t: Floats, y: Floats, variance: Floats, flicker: float, wander: float, gains: Floats
) -> tuple[float, float]:
    """Returns χ² and the log determinant of the covariance, and fills in `gains`."""
    level, slope, chi2, log_determinant, product = 0.0, 0.0, 0.0, 0.0, 1.0
    of_level, of_both = _UNKNOWN_LEVEL * (variance[0] + 1), 0.0
    of_slope = 10 * wander * (t[len(t) - 1] - t[0])
    for i in range(len(t)):
        dt = t[i] - t[max(i - 1, 0)]
        level += slope * dt
        of_level += dt * (2 * of_both + flicker + dt * (of_slope + dt * wander / 3))
        of_both += dt * (of_slope + dt * wander / 2)
        of_slope += dt * wander
        weight, surprise = 1 / (of_level + variance[i]), y[i] - level
        gains[0, i], gains[1, i], gains[2, i] = (
            math.sqrt(weight),
            of_level * weight,
            of_both * weight,
        )
        level += gains[1, i] * surprise
        slope += gains[2, i] * surprise
        of_slope = max(of_slope - gains[2, i] * of_both, 0.0)
        of_level, of_both = gains[1, i] * variance[i], gains[2, i] * variance[i]
        chi2 += surprise * surprise * weight
        product *= weight
        if i % 8 == 7:  # a logarithm for every bin would double the time
            log_determinant, product = log_determinant - math.log(product), 1.0
    return chi2, log_determinant - math.log(product)


@kernel
def _likeliest(
    t: Floats, y: Floats, variance: Floats, dof: int
) -> tuple[float, float, float, float]:
    n, gains = len(t), np.empty((3, len(t)))
    span, weight, roughness = max(t[n - 1] - t[0], 1.0), 1 / variance[0], 0.0
    for i in range(1, n):
        weight += 1 / variance[i]
        roughness += (y[i] - y[i - 1]) ** 2 / n
    best = (0.0, 0.0, 1.0, np.inf)
    flicker, wander = 0.0, 0.0
    while True:
        chi2, cost = _filter(t, y, variance, flicker, wander, gains)
        excess = max(chi2 / dof, 1.0)
        if dof * (math.log(excess) + 1) + _PRICE > chi2:
            excess = 1.0
        cost += dof * math.log(excess) + chi2 / excess
        cost += _PRICE * ((excess > 1) + (flicker + wander > 0))
        if cost < best[3]:
            best = (flicker, wander, excess, cost)
        # Each kind runs from what the whole curve could just show to what one step shows.
        if wander > roughness:
            return best
        if wander > 0:
            wander *= 6
        elif flicker > roughness:
            flicker, wander = 0.0, 3 / (weight * span**3)
        else:
            flicker = 3 * flicker if flicker > 0 else 10 / (weight * span)


@kernel
def _whiten_backwards(t: Floats, gains: Floats, whitened: Floats) -> Floats:
    """The transpose of `whiten`. The two together multiply by the inverse covariance."""
    result = np.empty(len(t))
    level, slope = 0.0, 0.0
    for i in range(len(t) - 1, -1, -1):
        result[i] = whitened[i] * gains[0, i] + gains[1, i] * level + gains[2, i] * slope
        level -= result[i]
        slope += level * (t[i] - t[max(i - 1, 0)])
    return result

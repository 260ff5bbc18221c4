"""Whether a flare explains the data better than stronger red noise would.

The logarithm of the rate is taken for a random walk, as that of an accreting source is. The walk
is fitted twice to the cells around an excess: to the data, and to the data divided by the flare's
shape. The drop in −2 ln L is small for a swing of red noise, because the rest of the stretch needs
a strong walk anyway.
"""

import math

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import Records, inner, kernel
from flarebook.stellar.search.cells import centre_of, quiescent_counts

# This many counts are added to each cell before the logarithm, which keeps it nearly Gaussian.
_ADDED_COUNTS = 4.0
# The walk's variance in a cell is tried at these multiples of the cell's own variance.
_WALK_STRENGTHS = 4.0 ** np.arange(-5, 7)


@inner
def gain_over_red_noise(cells: Records, flare_rate: Floats, white: bool) -> float:
    """The drop in −2 ln L that the flare brings, with the walk's strength free in both fits."""
    n = len(cells)
    time, data, divided, variance = np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(n)
    exposure = 0.0
    for cell in cells:
        exposure += cell.exposure / n
    for i in range(n):
        cell = cells[i]
        added = _ADDED_COUNTS * cell.exposure / exposure
        quiet = quiescent_counts(cell) + added
        expected = quiet + flare_rate[i] * cell.exposure
        time[i] = centre_of(cell)
        data[i] = math.log((cell.counts + added) / cell.exposure)
        divided[i] = data[i] - math.log(expected / quiet)
        variance[i] = (expected - added + 0.25) / expected**2
    return _best_walk(time, data, variance, white) - _best_walk(time, divided, variance, white)


@inner
def changes(cells: Records) -> tuple[float, float, float]:
    n = len(cells)
    y, v = np.zeros(n), np.zeros(n)
    exposure = cells.exposure.mean()
    for i in range(n):
        added = _ADDED_COUNTS * cells[i].exposure / exposure
        y[i] = math.log((cells[i].counts + added) / cells[i].exposure)
        v[i] = (cells[i].counts + 0.25) / (cells[i].counts + added) ** 2
    memory = power = noise = 1e-30
    for i in range(1, n - 1):
        memory += (y[i] - y[i - 1]) * (y[i + 1] - y[i]) + v[i]
        power += (y[i] - y[i - 1]) ** 2
        noise += v[i] + v[i - 1]
    bends = np.zeros(max(n - 2, 0))
    for i in range(1, n - 1):
        bends[i - 1] = (y[i] - (y[i - 1] + y[i + 1]) / 2) ** 2 / (v[i] + (v[i - 1] + v[i + 1]) / 4)
    return memory / power * math.sqrt(n), np.minimum(bends, 4 * np.median(bends) / 0.455).mean() if n > 2 else 1.0, power / noise


@inner
def _best_walk(time: Floats, data: Floats, variance: Floats, white: bool) -> float:
    precision = 0.0
    for own in variance:
        precision += 1 / own
    unit = len(time) ** 2 / precision / (time[len(time) - 1] - time[0] + 1e-9)
    best = np.inf
    for strength in _WALK_STRENGTHS:
        best = min(best, walk_neg2_log_likelihood(time, data, variance, strength * unit))
        if white:
            best = min(best, walk_neg2_log_likelihood(time, data, variance + strength * len(time) / precision, strength * unit / 100))
    return best


@kernel
def walk_neg2_log_likelihood(time: Floats, data: Floats, variance: Floats, walk: float) -> float:
    """−2 ln L of a random walk of unknown level, whose variance grows by `walk` in a second."""
    level, level_variance, cost, product = data[0], variance[0], 0.0, 1.0
    for i in range(1, len(time)):
        level_variance += walk * (time[i] - time[i - 1])
        precision = 1 / (level_variance + variance[i])
        innovation = data[i] - level
        cost += innovation**2 * precision
        level += level_variance * precision * innovation
        level_variance *= variance[i] * precision
        product *= precision
        if not 1e-100 < product < 1e100:  # one logarithm serves many cells
            cost, product = cost - math.log(product), 1.0
    return cost - math.log(product)

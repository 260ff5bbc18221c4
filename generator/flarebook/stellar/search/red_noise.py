"""Whether a flare explains the data better than stronger red noise would.

The logarithm of the rate is taken for a random walk, as that of an accreting source is, or for a
constant with extra white scatter. This noise is fitted to the cells around an excess twice: alone,
and together with a flare. The drop in −2 ln L is small for a swing of red noise, because the rest
of the stretch needs a strong walk anyway.
"""

import math
from typing import NamedTuple

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import Record, Records, inner, kernel
from flarebook.stellar.search.cells import centre_of, quiescent_counts
from flarebook.stellar.search.shapes import LOG_DECAY, LOG_RISE, T_PEAK, fill_rates

# An excess that gains this much in −2 ln L is subtracted before the noise of others is measured.
_ESTABLISHED_GAIN = 12.0

POINT = np.dtype([(name, float) for name in ("time", "log_rate", "variance", "quiet_rate")])
# This many counts are added to each cell before the logarithm, which keeps it nearly Gaussian.
_ADDED_COUNTS = 4.0
_MARGIN_CELLS, _LEAST_MARGIN_CELLS = 50, 6
# The noise in a cell is tried at these multiples of the cell's own variance.
_STRENGTHS = 4.0 ** np.arange(-4, 6)
# The flare's parameters are refined in steps of these sizes, in e-folds or in its own time scales.
_STEPS = (0.6, 0.3)
# A flare that gains this much needs no refining to be convincing.
_AMPLE_GAIN = 100.0


class Walk(NamedTuple):
    """The variance that a random walk gains in a second, and that of white scatter about it."""

    growth: float
    scatter: float


@kernel
def red_noise_gains(cells: Records, extents: Records, shapes: Records) -> tuple[Floats, Floats]:
    """For each excess, the drop in −2 ln L that a flare brings, with the noise free in both fits;
    and the parameters of that flare. The cells need their `flaring`."""
    points, parameters, gains = _as_points(cells), shapes.parameters.copy(), np.zeros(len(extents))
    # Each excess is judged with the established flares taken out. Strong ones start as established,
    # or close neighbours would each pass for the other's noise.
    for k in np.flatnonzero(shapes.delta_cstat > _AMPLE_GAIN):
        near, gains[k] = _around(cells, extents[k]), _AMPLE_GAIN
        flare = np.zeros(len(points[near]))
        _log_flare(cells[near], points[near], parameters[k], flare)
        _add(points[near], flare, -1.0)
    for round_number in range(2 if len(extents) > 1 else 1):
        for k in np.argsort(-shapes.delta_cstat):
            near = _around(cells, extents[k])
            own = points[near]
            flare = np.zeros(len(own))
            _log_flare(cells[near], own, parameters[k], flare)
            if gains[k] > _ESTABLISHED_GAIN:
                _add(own, flare, 1.0)
            without = _best_noise(own, np.zeros(len(own)))[0]
            least, noise = _best_noise(own, flare)
            if round_number == 0 and without - least < _AMPLE_GAIN:
                least = _refined(cells[near], own, parameters[k], flare, least, noise)
            gains[k] = without - least
            if gains[k] > _ESTABLISHED_GAIN:
                _add(own, flare, -1.0)
    return gains, parameters


@inner
def _around(cells: Records, extent: Record) -> slice:
    """The cells that show the noise around an excess. They end where an eclipse or a dip begins.

    A step up does not end them, so that the quiet moment between two dips is judged with those.
    """
    margin = max(_MARGIN_CELLS, 2 * (extent.last - extent.first))
    first, last = max(extent.first - margin, 0), min(extent.last + margin, len(cells))
    for i in range(first + 1, extent.first - _LEAST_MARGIN_CELLS):
        if cells[i].is_step and cells[i - 1].level < min(cells[i].level, cells[extent.first].level):
            first = i
    for i in range(last - 1, extent.last + _LEAST_MARGIN_CELLS, -1):
        if cells[i].is_step and cells[i].level < min(cells[i - 1].level, cells[extent.first].level):
            last = i
    return slice(first, last)


@inner
def _as_points(cells: Records) -> Records:
    """The logarithm of each cell's rate, with its own pedestal replaced by the mean one. So a
    background that varies and was subtracted does not look like the source's red noise."""
    points, exposure = np.zeros(len(cells), POINT), cells.exposure.sum()
    added_rate = (_ADDED_COUNTS * len(cells) + cells.pedestal.sum()) / exposure
    for i in range(len(cells)):
        cell, point = cells[i], points[i]
        added, quiet = added_rate * cell.exposure - cell.pedestal, quiescent_counts(cell)
        least = _ADDED_COUNTS / 2 * cell.exposure * len(cells) / exposure
        point.time, point.quiet_rate = centre_of(cell), max(quiet + added, least) / cell.exposure
        point.log_rate = math.log(max(cell.counts + added, least) / cell.exposure)
        flaring = cell.flaring * cell.exposure
        point.variance = (quiet + flaring + 0.25) / (
            point.quiet_rate * cell.exposure + flaring
        ) ** 2
    return points


@inner
def _add(points: Records, flare: Floats, sign: float) -> None:
    for i in range(len(points)):
        points[i].log_rate += sign * flare[i]


@inner
def _log_flare(cells: Records, points: Records, parameters: Floats, flare: Floats) -> None:
    """Fill `flare` with what the shape adds to the logarithm of the rate."""
    fill_rates(cells, parameters, flare)
    for i in range(len(points)):
        if flare[i] > 0:
            flare[i] = math.log1p(flare[i] / points[i].quiet_rate)


@inner
def _refined(
    cells: Records, points: Records, parameters: Floats, flare: Floats, least: float, noise: Walk
) -> float:
    """−2 ln L once the flare's parameters have been moved, one at a time, while that helps.

    They were fitted on a fixed level, but a walk can take over part of the excess.
    """
    for step in _STEPS:
        for a in range(4):
            shorter = math.exp(min(parameters[LOG_RISE], parameters[LOG_DECAY]))
            size = step * (shorter if a == T_PEAK else 1.0)
            for count in range(4):
                parameters[a] += size
                _log_flare(cells, points, parameters, flare)
                cost = neg2_log_likelihood(points, flare, noise)
                if cost < least:
                    least = cost
                    continue
                parameters[a] -= size
                if count or size < 0:
                    break
                size = -size
        _log_flare(cells, points, parameters, flare)
        least, noise = _best_noise(points, flare)
    return least


@inner
def _best_noise(points: Records, flare: Floats) -> tuple[float, Walk]:
    """The least −2 ln L over the strengths of both kinds of noise, and that noise."""
    precision = 0.0
    for point in points:
        precision += 1 / point.variance
    variance = len(points) / precision
    growth = variance * len(points) / (points[len(points) - 1].time - points[0].time + 1e-9)
    least, best = np.inf, Walk(0.0, 0.0)
    for is_white in range(2):
        previous = np.inf
        for strength in _STRENGTHS[3 * is_white :]:
            noise = (
                Walk(strength * growth / 100, strength * variance)
                if is_white
                else Walk(strength * growth, 0.0)
            )
            cost = neg2_log_likelihood(points, flare, noise)
            if cost < least:
                least, best = cost, noise
            if cost > previous + 2:
                break
            previous = cost
    return least, best


@kernel
def neg2_log_likelihood(points: Records, flare: Floats, noise: Walk) -> float:
    """−2 ln L of the logarithms less the flare, as a walk of unknown level (Kalman filter)."""
    level, variance = points[0].log_rate - flare[0], points[0].variance + noise.scatter
    cost, product = 0.0, 1.0
    for i in range(1, len(points)):
        own = points[i].variance + noise.scatter
        variance += noise.growth * (points[i].time - points[i - 1].time)
        precision, innovation = 1 / (variance + own), points[i].log_rate - flare[i] - level
        cost += innovation**2 * precision
        level += variance * precision * innovation
        variance *= own * precision
        product *= precision
        if not 1e-100 < product < 1e100:  # one logarithm serves many cells
            cost, product = cost - math.log(product), 1.0
    return cost - math.log(product)


@inner
def change_variance(cells: Records, extent: Record) -> float:
    """The variance of the changes from cell to cell in and around an excess, over that of their
    photon noise."""
    points, observed, expected = _as_points(cells[_around(cells, extent)]), 1e-30, 1e-30
    for i in range(1, len(points)):
        observed += (points[i].log_rate - points[i - 1].log_rate) ** 2
        expected += points[i].variance + points[i - 1].variance
    return observed / expected

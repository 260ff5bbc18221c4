"""The quiescent level: a smooth curve through the cells outside the excesses, with steps.

The level is a state-space model (Durbin & Koopman 2012, section 3.2). It is constant; or a random
walk, as accretion makes it; or an integrated random walk, whose estimate is a cubic spline and
follows the rotation of a star. The likelihood of the quiet cells chooses among these. Eclipses,
dips and changes of state are steps, at which the level forgets its past.
"""

import math
from typing import NamedTuple

import numpy as np

from flarebook.stellar.numerics.compiled import Record, Records, inner, kernel
from flarebook.stellar.search.cells import centre_of, quiescent_counts, rate_of
from flarebook.stellar.search.windows import quantile

STEP_SIGMA = 4.5
"""The least significance of a step."""

# While the noise is chosen, a cell further off than this χ² is taken for an unknown step.
_OUTLIER_CHI2 = 12.0
# In a curve of enough cells, a stretch is bad data if it has this many outliers in so many cells.
_FEWEST_CELLS_WITH_BAD_DATA, _BAD_OUTLIERS, _BAD_CELLS = 300, 5, 50
# What the walk must gain over a constant, and the spline over both, in −2 ln L.
_WALK_PENALTY, _SPLINE_PENALTY = 5.0, 12.0
# The higher side of a step must keep this share of its height in the median of so many cells.
# Otherwise the level could follow a flare with one step up and a few steps down.
_LASTING_SHARE, _LASTING_CELLS = 0.7, 64
# The variance of a level that is not known, in variances of the cell that meets it.
_DIFFUSE = 1e7

_STATE = np.dtype(
    [(name, float) for name in ("level", "slope", "variance", "covariance", "slope_variance")]
)


class Noise(NamedTuple):
    """The variances that the level and its slope gain in a second. At most one is positive."""

    random_walk: float
    slope_walk: float
    time_scale: float
    """The time over which the level is smoothed, or 0 if it is constant."""


@kernel
def fit_noise(cells: Records, near_scale: float) -> Noise:
    """The most likely noise, to within a factor of two in its time scale.

    All time scales are tried, unless a positive `near_scale` says where to begin.
    """
    span = cells[len(cells) - 1].stop - cells[0].start
    width = weight = 0.0
    for cell in cells:
        width += (cell.stop - cell.start) / len(cells)
        weight += cell.exposure**2 / quiescent_counts(cell)
    # The variance of the rate in one second. With it, the walk `power / τ²` and the integrated walk
    # `power / τ⁴` are both smoothed over the time τ.
    power, best = width * len(cells) / weight, Noise(0.0, 0.0, 0.0)
    least = _penalised_neg2_log_likelihood(cells, best)
    for is_spline in (False, True):
        scale, cost, trial = near_scale, np.inf, near_scale if near_scale > 0 else span / 4
        while True:
            trial_cost = _penalised_neg2_log_likelihood(cells, _noise(power, trial, is_spline))
            scale, cost = (trial, trial_cost) if trial_cost < cost else (scale, cost)
            trial /= 4
            if near_scale > 0 or trial < width / 8:
                break
        for factor in (0.5, 2.0):
            start = scale
            while width / 16 < scale * factor < span:
                trial_cost = _penalised_neg2_log_likelihood(
                    cells, _noise(power, scale * factor, is_spline)
                )
                if not trial_cost < cost:
                    break
                scale, cost = scale * factor, trial_cost
            if scale != start:
                break
        if cost < least:
            best, least = _noise(power, scale, is_spline), cost
    _mark_bad_data(cells, best)
    return best


@inner
def _mark_bad_data(cells: Records, noise: Noise) -> None:
    """Mark stretches with many outliers as bad data, so that they do not bias the level."""
    if len(cells) < _FEWEST_CELLS_WITH_BAD_DATA:
        return
    _penalised_neg2_log_likelihood(cells, noise)
    outliers = np.flatnonzero(cells.is_outlier)
    cells.is_bad[:] = False
    for k in range(_BAD_OUTLIERS - 1, len(outliers)):
        first, last = outliers[k + 1 - _BAD_OUTLIERS], outliers[k]
        if last - first < _BAD_CELLS:
            cells.is_bad[first:last] = True


@inner
def _noise(power: float, scale: float, is_spline: bool) -> Noise:
    return Noise(0.0, power / scale**4, scale) if is_spline else Noise(power / scale**2, 0.0, scale)


@inner
def _penalised_neg2_log_likelihood(cells: Records, noise: Noise) -> float:
    """−2 ln L of the quiet cells, plus a penalty for a level that is not constant."""
    penalty = _WALK_PENALTY * (noise.random_walk > 0) + _SPLINE_PENALTY * (noise.slope_walk > 0)
    return _filter(cells, noise, 1, np.zeros(0, _STATE)) + penalty


@kernel
def smooth(cells: Records, noise: Noise) -> None:
    """Set each cell's `level` and `level_variance`: the two-filter smoother (Fraser & Potter 1969).

    With the states x and covariances P from before and after, x = x₁ + P₁ (P₁ + P₂)⁻¹ (x₂ − x₁).
    """
    forward, backward = _both_ways(cells, noise)
    for i in range(len(cells)):
        cell, past, future = cells[i], forward[i], backward[i]
        if cell.is_step or past.variance == np.inf:
            if future.variance < np.inf:
                cell.level, cell.level_variance = future.level, future.variance
        elif future.variance == np.inf:
            cell.level, cell.level_variance = past.level, past.variance
        else:
            variance = past.variance + future.variance
            covariance = past.covariance + future.covariance
            slope_variance = past.slope_variance + future.slope_variance + 1e-100
            determinant = variance * slope_variance - covariance**2
            gain = (past.variance * slope_variance - past.covariance * covariance) / determinant
            slope_gain = (past.covariance * variance - past.variance * covariance) / determinant
            cell.level = past.level + gain * (future.level - past.level)
            cell.level += slope_gain * (future.slope - past.slope)
            cell.level_variance = abs(gain * future.variance + slope_gain * future.covariance)


@kernel
def remove_weak_steps(cells: Records, noise: Noise, least_sigma: float) -> None:
    """Remove each step across which the level differs by less than this many errors."""
    if not cells.is_step.any():
        return
    forward, backward = _both_ways(cells, noise)
    for i in range(len(cells)):
        cell, past, future = cells[i], forward[i], backward[i]
        if cell.is_step:
            difference = abs(future.level - past.level)
            # A few counts have a long upper tail, which Bernstein's inequality allows for.
            higher = future if future.level > past.level else past
            gross = max(higher.level + cell.pedestal / cell.exposure, difference)
            variance = past.variance + future.variance + difference * higher.variance / gross / 3
            cell.is_step = difference**2 > least_sigma**2 * variance
            if cell.is_step:
                usual = _median_beside(cells, i, future.level > past.level)
                cell.is_step = usual > higher.level - (1 - _LASTING_SHARE) * difference


@inner
def _median_beside(cells: Records, i: int, is_after: bool) -> float:
    """The median rate of the quiet cells on one side of the start of cell `i`."""
    rates, step, count = np.zeros(_LASTING_CELLS // 4), 1 if is_after else -1, 0
    exposures, j = np.zeros(len(rates)), i if is_after else i - 1
    while 0 <= j < len(cells) and count < _LASTING_CELLS:
        if not cells[j].is_excess:
            rates[count // 4] += cells[j].counts - cells[j].pedestal
            exposures[count // 4] += cells[j].exposure
            count += 1
        j += step
    rates /= exposures
    return quantile(rates, 0.5)


@inner
def _both_ways(cells: Records, noise: Noise) -> tuple[Records, Records]:
    """Each cell's state as predicted from the earlier cells, and from itself and the later ones."""
    forward, backward = np.empty(len(cells), _STATE), np.empty(len(cells), _STATE)
    _filter(cells, noise, 1, forward)
    _filter(cells, noise, -1, backward)
    return forward, backward


@inner
def _filter(cells: Records, noise: Noise, direction: int, states: Records) -> float:
    """The Kalman filter over the quiet cells less their `flaring`, forward (1) or backward (−1).

    It returns −2 ln L. `states` receives the state before each cell going forward, and after it
    going backward. With an empty `states` it only gives −2 ln L, and treats outliers as steps.
    """
    n, is_robust = len(cells), len(states) == 0
    level = slope = covariance = slope_variance = 0.0
    variance, cost, product = np.inf, 0.0, 1.0
    time = centre_of(cells[0 if direction > 0 else n - 1])
    for count in range(n):
        i = count if direction > 0 else n - 1 - count
        cell = cells[i]
        dt, time = centre_of(cell) - time, centre_of(cell)
        level += slope * dt
        variance += dt * (2 * covariance + dt * slope_variance)
        variance += abs(dt) * (noise.random_walk + noise.slope_walk * dt * dt / 3)
        covariance += dt * (slope_variance + noise.slope_walk * abs(dt) / 2)
        slope_variance += noise.slope_walk * abs(dt)
        if direction > 0:
            if not is_robust:
                _store(states[i], level, slope, variance, covariance, slope_variance)
            variance = np.inf if cell.is_step else variance
        if is_robust:
            cell.is_outlier = False
        if not cell.is_excess and (is_robust or not cell.is_bad):
            one_count = 1 / cell.exposure
            own = (quiescent_counts(cell) * one_count + cell.flaring) * one_count
            innovation = rate_of(cell) - cell.flaring - level
            if is_robust and variance < np.inf:
                # The last term is Bernstein's: a lone photon in an empty curve is no outlier.
                chi2 = innovation**2 / (variance + own + max(innovation, 0.0) * one_count / 3)
                cost += min(chi2, _OUTLIER_CHI2)
                product *= 1 + variance / own
                if product > 1e100:  # one logarithm serves many cells
                    cost, product = cost + math.log(product), 1.0
                cell.is_outlier = chi2 > _OUTLIER_CHI2
                variance = np.inf if cell.is_outlier else variance
            if variance > _DIFFUSE * own:
                level, variance, covariance = level + innovation, own, 0.0
                slope, slope_variance = 0.0, _first_slope_variance(noise, own, cell.seconds)
            else:
                precision = 1 / (variance + own)
                level += variance * precision * innovation
                slope += covariance * precision * innovation
                slope_variance -= covariance * covariance * precision
                variance, covariance = variance * own * precision, covariance * own * precision
        if direction < 0:
            _store(states[i], level, slope, variance, covariance, slope_variance)
            variance = np.inf if cell.is_step else variance
    return cost + math.log(product)


@inner
def _first_slope_variance(noise: Noise, variance: float, seconds: float) -> float:
    """A wide prior for a slope: what the integrated walk gives it in a hundred smoothing times."""
    return 100 * noise.slope_walk**0.75 * (variance * seconds) ** 0.25


@inner
def _store(
    state: Record, level: float, slope: float, variance: float, covariance: float, of_slope: float
) -> None:
    state.level, state.slope, state.variance = level, slope, variance
    state.covariance, state.slope_variance = covariance, of_slope

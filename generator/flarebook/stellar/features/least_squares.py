"""Bounded least squares for `level + amplitude * shape(t)`, from starts that a search found.

A shape has three parameters:
    FLARE  peak, log of the decay time, log of the rise time
    DIP    centre, log of the width, period
Level and amplitude are linear, so they are solved exactly at each step of Levenberg-Marquardt.

`bounds` is 2 x 4: the least and the greatest amplitude and shape parameters. Equal bounds fix a
parameter, which turns the flare into an exponential and the periodic dip into a single one.
"""

import math

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import fade, inner, kernel

FLARE, DIP = 0, 1
CHI2, LEVEL, AMPLITUDE, SHAPE = 0, 1, 2, 3
"""The places in a fit: an array of six, whose last three are the shape's parameters."""
# The rows of the design: ones, the shape, its three derivatives, and the data.
_ONES, _VALUES, _SLOPES, _DATA = 0, 1, 2, 5
_CONVERGED = 1e-3  # in χ²
_MAX_STEPS = 60
_MAX_INTERVALS = 8
_WORTH_WALKING = 0.5  # in χ² above the best
_INSIDE = 1e-6  # of a bin


@inner
def _fill(kind: int, t: Floats, y: Floats, p: Floats, rows: Floats) -> None:
    centre, rate = p[0], math.exp(-p[1])
    for i in range(len(t)):
        rows[_ONES, i] = 1.0
        rows[_DATA, i] = y[i]
    if kind == FLARE:
        rise_rate = -math.exp(-p[2])
        for i in range(len(t)):
            after = t[i] >= centre
            signed_rate = rate if after else rise_rate
            x = (t[i] - centre) * signed_rate
            shape = fade(x)
            rows[1, i] = shape
            rows[2, i] = shape * signed_rate
            rows[3, i] = shape * x if after else 0.0
            rows[4, i] = 0.0 if after else shape * x
    else:
        period = p[2]
        for i in range(len(t)):
            cycle = np.floor((t[i] - centre) / period + 0.5)
            x = (t[i] - centre - cycle * period) * rate
            shape = fade(0.5 * x * x)
            rows[1, i] = shape
            rows[2, i] = shape * x * rate
            rows[3, i] = shape * x * x
            rows[4, i] = shape * x * rate * cycle


@inner
def _multiply(rows: Floats, gram: Floats) -> None:
    """The products of all pairs of rows; those of the first are then projected out of the rest."""
    for a in range(0, 6, 2):
        for b in range(0, a + 1, 2):
            # Four at a time, which halves the loads.
            first, second, third, fourth = 0.0, 0.0, 0.0, 0.0
            for i in range(rows.shape[1]):
                first += rows[a, i] * rows[b, i]
                second += rows[a, i] * rows[b + 1, i]
                third += rows[a + 1, i] * rows[b, i]
                fourth += rows[a + 1, i] * rows[b + 1, i]
            gram[a, b] = gram[b, a] = first
            gram[a, b + 1] = gram[b + 1, a] = second
            gram[a + 1, b] = gram[b, a + 1] = third
            gram[a + 1, b + 1] = gram[b + 1, a + 1] = fourth
    for a in range(1, 6):
        mean = gram[_ONES, a] / gram[_ONES, _ONES]
        for b in range(1, 6):
            gram[a, b] -= mean * gram[_ONES, b]


@inner
def _step(
    gram: Floats, p: Floats, amplitude: float, bounds: Floats, damping: float, system: Floats
) -> float:
    """Leave a damped step in the last column of `system`, and return the gain it promises."""
    amplitude_is_free = bounds[0, 0] < amplitude < bounds[1, 0]
    for a in range(3):
        row = _SLOPES + a
        taken_up = gram[row, _VALUES] / gram[_VALUES, _VALUES] if amplitude_is_free else 0.0
        pull = amplitude * (gram[row, _DATA] - amplitude * gram[row, _VALUES])
        pinned = p[a] >= bounds[1, a + 1] if pull > 0 else p[a] <= bounds[0, a + 1]
        for b in range(3):
            product = gram[row, _SLOPES + b] - taken_up * gram[_VALUES, _SLOPES + b]
            system[a, b] = 0.0 if pinned else amplitude**2 * product
        # The added term keeps a parameter that the data hardly see from leaping.
        stiffness = math.exp(-2 * p[1]) if a == 0 else 1.0
        system[a, a] = abs(system[a, a]) * (1 + 1e-9 + 0.01 * damping) + damping * stiffness
        system[a, 3] = system[3, a] = 0.0 if pinned else pull
    for a in range(3):
        for b in range(3):
            if b != a:
                factor = system[b, a] / system[a, a]
                for column in range(4):
                    system[b, column] -= factor * system[a, column]
    promise = 0.0
    for a in range(3):
        system[a, 3] /= system[a, a]
        promise += system[a, 3] * system[3, a]
    return promise


@inner
def _descend(
    kind: int,
    t: Floats,
    y: Floats,
    inverse_error: Floats,
    bounds: Floats,
    fit: Floats,
    kept: Floats,
    rows: Floats,
) -> bool:
    """Move `fit` downhill, with its products of rows in `kept`. Returns whether it converged."""
    trial, p = np.empty(3), fit[SHAPE:]
    gram, system = np.empty((6, 6)), np.zeros((4, 4))
    damping, promise = 0.1, 0.0
    fit[CHI2] = np.inf
    for _ in range(_MAX_STEPS):
        for a in range(3):
            trial[a] = min(max(p[a] + system[a, 3], bounds[0, a + 1]), bounds[1, a + 1])
        _fill(kind, t, y, trial, rows)
        for row in range(len(rows)):
            for i in range(len(t)):
                rows[row, i] *= inverse_error[i]
        _multiply(rows, gram)
        gram[_VALUES, _VALUES] = abs(gram[_VALUES, _VALUES]) + 1e-14 * gram[_ONES, _ONES]
        overlap, norm = gram[_VALUES, _DATA], gram[_VALUES, _VALUES]
        amplitude = min(max(overlap / norm, bounds[0, 0]), bounds[1, 0])
        chi2 = gram[_DATA, _DATA] - amplitude * (2 * overlap - amplitude * norm)
        gain = fit[CHI2] - chi2
        damping = max(damping / 5, 1e-6) if gain > promise / 4 else max(damping * 6, 0.1)
        if gain > 0:
            offset = gram[_ONES, _DATA] - amplitude * gram[_ONES, _VALUES]
            fit[CHI2], fit[LEVEL], fit[AMPLITUDE] = chi2, offset / gram[_ONES, _ONES], amplitude
            for a in range(3):
                p[a] = trial[a]
            for a in range(6):
                for b in range(6):
                    kept[a, b] = gram[a, b]
        promise = _step(kept, p, fit[AMPLITUDE], bounds, damping, system)
        if not promise > _CONVERGED:
            return True
    return False


@kernel
def fit_from_starts(
    kind: int,
    t: Floats,
    y: Floats,
    inverse_error: Floats,
    starts: Floats,
    bounds: Floats,
    best: Floats,
    best_gram: Floats,
) -> bool:
    """Write the best fit from any of `starts` to `best`, and its products of rows to `best_gram`.

    A flare's cusp puts a kink in χ² at every bin, and there may be a minimum between any two. So
    after a free descent the peak is held between two bins, and walked each way while that pays.
    Returns whether the best fit converged.
    """
    rows, gram, fit = np.empty((6, len(t))), np.zeros((6, 6)), np.zeros(6)
    held, home = np.empty((2, 4)), np.empty(6)
    walks = kind == FLARE and bounds[0, 1] < bounds[1, 1]
    best[CHI2], is_converged = np.inf, False
    for start in range(len(starts)):
        for a in range(4):
            held[0, a], held[1, a] = bounds[0, a], bounds[1, a]
        for a in range(3):
            fit[SHAPE + a] = starts[start, a]
        first, offset, direction = -1, 0, 1
        while True:
            has_arrived = _descend(kind, t, y, inverse_error, held, fit, gram, rows)
            if fit[CHI2] < best[CHI2]:
                is_converged = has_arrived
                for a in range(6):
                    best[a] = fit[a]
                    for b in range(6):
                        best_gram[a, b] = gram[a, b]
            if not walks:
                break
            if first < 0:
                first = 0
                while first < len(t) - 2 and t[first + 1] <= fit[SHAPE]:
                    first += 1
                for a in range(6):
                    home[a] = fit[a]
            else:
                promising = offset == 0 or fit[CHI2] < best[CHI2] + _WORTH_WALKING
                offset += direction
                done = not promising or abs(offset) > _MAX_INTERVALS
                if direction == 1 and (done or first + offset > len(t) - 2):
                    offset, direction, done = -1, -1, False
                    for a in range(6):
                        fit[a] = home[a]
                if done or first + offset < 0:
                    break
            before, after = t[first + offset], t[first + offset + 1]
            held[0, 1] = min(max(before + _INSIDE, bounds[0, 1]), bounds[1, 1])
            held[1, 1] = max(min(after - _INSIDE, bounds[1, 1]), bounds[0, 1])
            if offset != 0:
                fit[SHAPE] = (before + after) / 2
    return is_converged


def covariance(fits: Floats, grams: Floats, bounds: Floats) -> Floats:
    """For each of a stack of fits, the covariance of level, amplitude and shape parameters.

    A weak prior as wide as the bounds keeps finite what the data leave undetermined.
    """
    scale = np.where(np.arange(4) > 0, fits[:, AMPLITUDE, None], 1.0)
    width = np.maximum(bounds[:, 1] - bounds[:, 0], 1e-12)
    curvature = grams[:, 1:5, 1:5] * (scale * width)[:, :, None] * (scale * width)[:, None, :]
    diagonal = np.abs(np.diagonal(curvature, axis1=1, axis2=2))
    curvature[:, np.arange(4), np.arange(4)] = diagonal * (1 + 1e-10) + 1
    shaped = np.linalg.inv(curvature) * width[:, :, None] * width[:, None, :]
    weight = grams[:, _ONES, _ONES]
    means = grams[:, _ONES, 1:5] / weight[:, None] * scale
    to_all = np.concatenate([-means[:, None], np.broadcast_to(np.eye(4), shaped.shape)], axis=1)
    result = to_all @ shaped @ to_all.transpose(0, 2, 1)
    result[:, 0, 0] += 1 / weight
    return result


def error_of(gradient: Floats, covariances: Floats) -> Floats:
    """The error of a function of each fit's parameters, from its gradient."""
    return np.sqrt(np.abs(np.einsum("...i,...ij,...j", gradient, covariances, gradient)))

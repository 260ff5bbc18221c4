"""Bounded least-squares fits of `level + amplitude * shape(t)`.

A shape has three parameters:

    FLARE  peak time, ln(decay time), ln(rise time)
    DIP    centre, ln(width), period

They are fitted by the Levenberg–Marquardt method (Marquardt 1963). The level and the amplitude
enter linearly, so they are solved for exactly at each step (variable projection: Golub & Pereyra
1973).

`bounds` has two rows, of lower and upper limits, and four columns: the amplitude and the shape's
parameters. Equal limits fix a parameter. That turns the flare into an exponential, and the periodic
dip into a single one.
"""

import math

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import fade, inner, kernel

FLARE, DIP = 0, 1
CHI2, LEVEL, AMPLITUDE, SHAPE = 0, 1, 2, 3
"""The fields of a fit: an array of six, whose last three are the shape's parameters."""
# The rows of the design: ones, the shape, its three derivatives, and the data.
_ONES, _VALUES, _SLOPES, _DATA = 0, 1, 2, 5
_CONVERGED = 1e-3  # in χ²
_MAX_STEPS = 60
_MAX_INTERVALS = 8
_NEARLY_BEST = 0.5  # in χ² above the best
_INSIDE = 1e-6  # of a bin


@inner
def _fill(kind: int, t: Floats, y: Floats, p: Floats, rows: Floats) -> None:
    """Fill the design matrix: ones, the shape, its derivatives by the parameters `p`, and `y`."""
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
    """Fill `gram` with the dot products of all pairs of rows.

    The constant is then projected out of the other rows, which is the same as fitting the level.
    """
    for a in range(0, 6, 2):
        for b in range(0, a + 1, 2):
            # Four products at a time need half as many reads from memory.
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
    """Solve (JᵀJ + damping) δ = Jᵀr for the step δ in the shape's parameters.

    The step is left in the last column of `system`. A parameter that would cross its bound does not
    move. Returns the drop in χ² that the linear model predicts.
    """
    amplitude_is_free = bounds[0, 0] < amplitude < bounds[1, 0]
    for a in range(3):
        row = _SLOPES + a
        projection = gram[row, _VALUES] / gram[_VALUES, _VALUES] if amplitude_is_free else 0.0
        gradient = amplitude * (gram[row, _DATA] - amplitude * gram[row, _VALUES])
        pinned = p[a] >= bounds[1, a + 1] if gradient > 0 else p[a] <= bounds[0, a + 1]
        for b in range(3):
            product = gram[row, _SLOPES + b] - projection * gram[_VALUES, _SLOPES + b]
            system[a, b] = 0.0 if pinned else amplitude**2 * product
        # The added term prevents huge steps in a parameter that the data hardly constrain.
        stiffness = math.exp(-2 * p[1]) if a == 0 else 1.0
        system[a, a] = abs(system[a, a]) * (1 + 1e-9 + 0.01 * damping) + damping * stiffness
        system[a, 3] = system[3, a] = 0.0 if pinned else gradient
    for a in range(3):
        for b in range(3):
            if b != a:
                factor = system[b, a] / system[a, a]
                for column in range(4):
                    system[b, column] -= factor * system[a, column]
    predicted_drop = 0.0
    for a in range(3):
        system[a, 3] /= system[a, a]
        predicted_drop += system[a, 3] * system[3, a]
    return predicted_drop


@inner
def _descend(
    kind: int,
    t: Floats,
    y: Floats,
    inverse_error: Floats,
    bounds: Floats,
    fit: Floats,
    fit_gram: Floats,
    rows: Floats,
) -> bool:
    """Improve `fit` in place, and return whether it converged.

    `fit_gram` receives the Gram matrix of the best step. `rows` is scratch space.
    """
    trial, p = np.empty(3), fit[SHAPE:]
    gram, system = np.empty((6, 6)), np.zeros((4, 4))
    damping, predicted_drop = 0.1, 0.0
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
        drop = fit[CHI2] - chi2
        damping = max(damping / 5, 1e-6) if drop > predicted_drop / 4 else max(damping * 6, 0.1)
        if drop > 0:
            offset = gram[_ONES, _DATA] - amplitude * gram[_ONES, _VALUES]
            fit[CHI2], fit[LEVEL], fit[AMPLITUDE] = chi2, offset / gram[_ONES, _ONES], amplitude
            for a in range(3):
                p[a] = trial[a]
            for a in range(6):
                for b in range(6):
                    fit_gram[a, b] = gram[a, b]
        predicted_drop = _step(fit_gram, p, fit[AMPLITUDE], bounds, damping, system)
        if not predicted_drop > _CONVERGED:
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
    """Write the best fit from any of `starts` into `best`, and its Gram matrix into `best_gram`.

    A flare's sharp peak gives χ² a kink at every bin, so there can be a local minimum between any
    two bins. After a free fit, the peak is therefore confined to one interval between bins, and
    then to each neighbouring interval, for as long as χ² stays near the best. Returns whether the
    best fit converged.
    """
    rows, gram, fit = np.empty((6, len(t))), np.zeros((6, 6)), np.zeros(6)
    step_bounds, free_fit = np.empty((2, 4)), np.empty(6)
    moves_peak = kind == FLARE and bounds[0, 1] < bounds[1, 1]
    best[CHI2], is_converged = np.inf, False
    for start in range(len(starts)):
        for a in range(4):
            step_bounds[0, a], step_bounds[1, a] = bounds[0, a], bounds[1, a]
        for a in range(3):
            fit[SHAPE + a] = starts[start, a]
        first, offset, direction = -1, 0, 1
        while True:
            has_converged = _descend(kind, t, y, inverse_error, step_bounds, fit, gram, rows)
            if fit[CHI2] < best[CHI2]:
                is_converged = has_converged
                for a in range(6):
                    best[a] = fit[a]
                    for b in range(6):
                        best_gram[a, b] = gram[a, b]
            if not moves_peak:
                break
            if first < 0:
                first = 0
                while first < len(t) - 2 and t[first + 1] <= fit[SHAPE]:
                    first += 1
                for a in range(6):
                    free_fit[a] = fit[a]
            else:
                promising = offset == 0 or fit[CHI2] < best[CHI2] + _NEARLY_BEST
                offset += direction
                done = not promising or abs(offset) > _MAX_INTERVALS
                if direction == 1 and (done or first + offset > len(t) - 2):
                    offset, direction, done = -1, -1, False
                    for a in range(6):
                        fit[a] = free_fit[a]
                if done or first + offset < 0:
                    break
            before, after = t[first + offset], t[first + offset + 1]
            step_bounds[0, 1] = min(max(before + _INSIDE, bounds[0, 1]), bounds[1, 1])
            step_bounds[1, 1] = max(min(after - _INSIDE, bounds[1, 1]), bounds[0, 1])
            if offset != 0:
                fit[SHAPE] = (before + after) / 2
    return is_converged


def covariance(fits: Floats, grams: Floats, bounds: Floats) -> Floats:
    """For each of a stack of fits, the covariance of the level, amplitude and shape parameters.

    It is the inverse of JᵀJ. A Gaussian prior as wide as the bounds is added, so that a parameter
    that the data do not constrain gets a large but finite error.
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
    """The 1σ error √(gᵀ C g) of a function of the parameters, from its gradient g."""
    return np.sqrt(np.abs(np.einsum("...i,...ij,...j", gradient, covariances, gradient)))

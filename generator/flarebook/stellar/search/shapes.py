"""The shape of a flare, and its fit to the counts by maximum likelihood.

    rate(t) = amplitude × exp(−(t_peak − t) / rise)     before the peak,
    rate(t) = amplitude × exp(−(t − t_peak) / decay)    after it.

The rate is averaged over each cell, so a flare that is shorter than a cell keeps its fluence.
"""

import math

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import Record, Records, inner, kernel
from flarebook.stellar.search.cells import cell_at, centre_of, quiescent_counts, rate_of
from flarebook.stellar.search.statistics import cstat

LOG_AMPLITUDE, T_PEAK, LOG_RISE, LOG_DECAY = range(4)
"""The order of the parameters in their vector, and in their covariance."""

SHAPE = np.dtype(
    [
        ("parameters", float, 4),
        ("covariance", float, (4, 4)),
        # How far the parameters move if the quiescent level is higher by its error.
        ("level_shift", float, 4),
        # The centre of a weak prior, which keeps finite what the data leave open.
        ("guess", float, 4),
        # It peaks in the cells first:last.
        ("first", np.int64),
        ("last", np.int64),
        # The drop in C-stat that it brings, and the largest part of that from a single cell.
        ("delta_cstat", float),
        ("best_cell_delta_cstat", float),
        # The shape summed over the observed time, and the derivatives of that by the parameters.
        ("fluence", float),
        ("fluence_gradient", float, 4),
        ("is_converged", bool),
    ],
    align=True,
)

SHORTEST = 0.05
"""The least rise or decay time, in widths of the cell at the peak."""
LONGEST_RISE, LONGEST_DECAY = 0.25, 1.0
"""The greatest, in spans of the curve. Anything slower is a change of the quiescent level."""

# The prior's deviation: of each logarithm, and of the peak time in durations of the guess.
_PRIOR_WIDTH = 2.0
_NEGLIGIBLE_FOLDS = 9.0
_MOST_STEPS = 25
_CONVERGED_CSTAT = 0.02


@kernel
def guess_shape(cells: Records, first: int, last: int, top: int, shape: Record) -> None:
    """Start a shape that peaks near the cell `top`, and has the fluence of the cells first:last."""
    cell = cells[top]
    width, before, after = cell.stop - cell.start, 0.0, 0.0
    for i in range(first, last):
        fluence = (rate_of(cells[i]) - cells[i].level) * (cells[i].stop - cells[i].start)
        before += fluence * (1.0 if i < top else 0.35 if i == top else 0.0)
        after += fluence * (1.0 if i > top else 0.65 if i == top else 0.0)
    # One noisy cell must not set the height: a flare is at most three times its mean.
    mean = (before + after) / (cells[last - 1].stop - cells[first].start)
    error = math.sqrt(quiescent_counts(cell)) / cell.exposure
    height = rate_of(cell) - cell.level
    height = max(min(height, max(3 * mean, height - 3 * math.sqrt(cell.counts) / cell.exposure)), 0)
    height = max(height, mean, 0.1 * error)
    shape.first, shape.last = first, last
    shape.guess[LOG_AMPLITUDE], shape.guess[T_PEAK] = math.log(height), centre_of(cell)
    shape.guess[LOG_RISE] = math.log(max(before / height, 0.3 * width))
    shape.guess[LOG_DECAY] = math.log(max(after / height, 0.3 * width))
    for a in range(4):
        shape.parameters[a] = shape.guess[a]


@inner
def _scales(parameters: Floats) -> tuple[float, float, float]:
    amplitude, rise = math.exp(parameters[LOG_AMPLITUDE]), math.exp(parameters[LOG_RISE])
    return amplitude, rise, math.exp(parameters[LOG_DECAY])


@inner
def _cell_mean(
    cell: Record, t_peak: float, amplitude: float, rise: float, decay: float, gradient: Floats
) -> float:
    """The shape's mean rate in a cell. `gradient` receives its derivatives by the parameters."""
    scale = amplitude / (cell.stop - cell.start)
    start, stop = cell.start - t_peak, cell.stop - t_peak
    mean = by_time = by_rise = by_decay = 0.0
    if start < 0:
        a, b = start / rise, min(stop, 0.0) / rise
        early, late = math.exp(max(a, -50.0)), math.exp(max(b, -50.0))
        mean, by_time = rise * (late - early), early - late
        by_rise = mean + rise * (a * early - b * late)
    if stop > 0:
        a, b = max(start, 0.0) / decay, stop / decay
        early, late = math.exp(-min(a, 50.0)), math.exp(-min(b, 50.0))
        mean, by_time = mean + decay * (early - late), by_time + early - late
        by_decay = decay * (early - late + a * early - b * late)
    gradient[LOG_AMPLITUDE], gradient[T_PEAK] = scale * mean, scale * by_time
    gradient[LOG_RISE], gradient[LOG_DECAY] = scale * by_rise, scale * by_decay
    return scale * mean


@inner
def fill_rates(cells: Records, parameters: Floats, rates: Floats) -> None:
    """Fill `rates` with the shape's mean in each cell."""
    t_peak, gradient = parameters[T_PEAK], np.zeros(4)
    amplitude, rise, decay = _scales(parameters)
    rates[:], reach = 0.0, _reach(cells, parameters)
    for i in range(reach.start, reach.stop):
        rates[i] = _cell_mean(cells[i], t_peak, amplitude, rise, decay, gradient)


@inner
def add_shape(cells: Records, shape: Record, sign: float) -> None:
    """Add the shape to the cells' `flaring`, or with a `sign` of −1 take it away."""
    reached = cells[_reach(cells, shape.parameters)]
    rates = np.zeros(len(reached))
    fill_rates(reached, shape.parameters, rates)
    for i in range(len(reached)):
        reached[i].flaring = max(reached[i].flaring + sign * rates[i], 0.0)


@inner
def _reach(cells: Records, parameters: Floats) -> slice:
    """The cells in which the shape is not negligible."""
    _, rise, decay = _scales(parameters)
    first = cell_at(cells, parameters[T_PEAK] - _NEGLIGIBLE_FOLDS * rise)
    return slice(first, cell_at(cells, parameters[T_PEAK] + _NEGLIGIBLE_FOLDS * decay) + 1)


@kernel
def fit_shape(cells: Records, first: int, last: int, shape: Record) -> None:
    """Fit the shape to the cells first:last, on top of their `level` and `flaring`.

    C-stat is minimised by Fisher scoring with the damping of Levenberg and Marquardt.
    """
    span, window = cells[len(cells) - 1].stop - cells[0].start, cells[first:last]
    at_peak = cells[cell_at(cells, shape.guess[T_PEAK])]
    shortest = math.log(SHORTEST * (at_peak.stop - at_peak.start))
    low = np.array([shape.guess[LOG_AMPLITUDE] - 8, cells[shape.first].start, shortest, shortest])
    high = np.array(
        [
            shape.guess[LOG_AMPLITUDE] + 4,
            cells[shape.last - 1].stop,
            max(math.log(LONGEST_RISE * span), shortest),
            math.log(LONGEST_DECAY * span),
        ]
    )
    trial, best = shape.parameters.copy(), shape.parameters
    fisher, score, trial_fisher, trial_score = np.eye(4), np.zeros(4), np.eye(4), np.zeros(4)
    inverse, least, damping = np.eye(4), np.inf, 1e-3
    shape.is_converged = False
    for _ in range(_MOST_STEPS):
        for a in range(4):
            trial[a] = min(max(trial[a], low[a]), high[a])
        cost = _cost(window, trial, shape.guess, trial_fisher, trial_score)
        if cost < least:
            least, damping = cost, damping / 5
            fisher, trial_fisher, score, trial_score = trial_fisher, fisher, trial_score, score
            for a in range(4):
                best[a] = trial[a]
        else:
            damping = max(damping * 8, 0.05)
        for a in range(4):
            for b in range(4):
                inverse[a, b] = fisher[a, b]
            is_pinned = best[a] >= high[a] if score[a] > 0 else best[a] <= low[a]
            inverse[a, a] *= 1e12 if is_pinned else 1 + damping
        _invert(inverse)
        gain, longest = 0.0, 1.0
        for a in range(4):
            trial[a] = 0.0
            for b in range(4):
                trial[a] += inverse[a, b] * score[b]
            gain += trial[a] * score[a]
            longest = max(longest, 0.0 if a == T_PEAK else abs(trial[a]))
        # A shape that misses the data by far has no sharp optimum to be exact about.
        if not gain > _CONVERGED_CSTAT + 1e-5 * least:
            shape.is_converged = True
            break
        for a in range(4):
            trial[a] = best[a] + trial[a] / longest  # no logarithm moves by more than 1
    _describe(window, fisher, shape)


@inner
def _cost(
    cells: Records, parameters: Floats, guess: Floats, fisher: Floats, score: Floats
) -> float:
    """C-stat plus the prior. Fills the Fisher matrix, and the gradient of the log-likelihood."""
    cost, gradient = 0.0, np.zeros(4)
    fisher[:] = 0.0
    for a in range(4):
        width = math.exp(guess[LOG_RISE]) + math.exp(guess[LOG_DECAY]) if a == T_PEAK else 1.0
        fisher[a, a] = (_PRIOR_WIDTH * width) ** -2
        score[a] = fisher[a, a] * (guess[a] - parameters[a])
        cost += score[a] * (guess[a] - parameters[a])
    amplitude, rise, decay = _scales(parameters)
    for cell in cells:
        rate = _cell_mean(cell, parameters[T_PEAK], amplitude, rise, decay, gradient)
        expected = quiescent_counts(cell) + (cell.flaring + rate) * cell.exposure
        cost += cstat(cell.counts, expected)
        weight = cell.exposure / expected
        for a in range(4):
            score[a] += weight * gradient[a] * (cell.counts - expected)
            for b in range(4):
                fisher[a, b] += weight * cell.exposure * gradient[a] * gradient[b]
    return cost


@inner
def _describe(cells: Records, fisher: Floats, shape: Record) -> None:
    """Fill in the fitted shape's covariance, its evidence and its fluence."""
    _invert(fisher)
    gradient, by_level = np.zeros(4), np.zeros(4)
    shape.delta_cstat = shape.best_cell_delta_cstat = shape.fluence = 0.0
    shape.fluence_gradient[:] = 0.0
    amplitude, rise, decay = _scales(shape.parameters)
    for cell in cells:
        rate = _cell_mean(cell, shape.parameters[T_PEAK], amplitude, rise, decay, gradient)
        without = quiescent_counts(cell) + cell.flaring * cell.exposure
        expected = without + rate * cell.exposure
        gain = cstat(cell.counts, without) - cstat(cell.counts, expected)
        shape.delta_cstat += gain
        shape.best_cell_delta_cstat = max(shape.best_cell_delta_cstat, gain)
        shape.fluence += rate * cell.seconds
        for a in range(4):
            shape.fluence_gradient[a] += gradient[a] * cell.seconds
            by_level[a] -= cell.exposure**2 / expected * gradient[a] * np.sqrt(cell.level_variance)
    for a in range(4):
        shape.level_shift[a] = 0.0
        for b in range(4):
            shape.covariance[a, b] = fisher[a, b]
            shape.level_shift[a] += fisher[a, b] * by_level[b]


@inner
def _invert(matrix: Floats) -> None:
    """Invert a small positive definite matrix in place, by Gauss–Jordan elimination. A call of
    LAPACK would cost more than the rest of a step of the fit."""
    for a in range(len(matrix)):
        pivot, matrix[a, a] = 1 / matrix[a, a], 1.0
        for column in range(len(matrix)):
            matrix[a, column] *= pivot
        for b in range(len(matrix)):
            if b != a:
                factor, matrix[b, a] = matrix[b, a], 0.0
                for column in range(len(matrix)):
                    matrix[b, column] -= factor * matrix[a, column]

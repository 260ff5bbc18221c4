"""The profile of a flare, averaged over each cell, and its fit.

f(t) = height × exp((t − peak) / rise)     before the peak,
f(t) = height × exp(−(t − peak) / decay)   after it.
"""

import math

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import inner
from flarebook.stellar.stored_models.version_2.cells import START, STOP
from flarebook.stellar.stored_models.version_2.layout import (
    EARLIEST,
    GUESS,
    LATEST,
    LOG_DECAY,
    LOG_HEIGHT,
    LOG_RISE,
    PEAK,
    SCORE,
)

SHORTEST = 0.05
"""The least rise or decay time, in widths of the cell at the peak."""
LONGEST_RISE, LONGEST_DECAY = 0.25, 1.0
"""The greatest, in spans of the curve. Anything slower is a change of the baseline."""
PRIOR_WIDTH = 2.5
"""The σ of a Gaussian prior about the first guess: for each logarithm, and for the peak time in
units of the guessed duration. It only matters for a parameter that the data do not constrain."""

_FAINTEST = 7.0  # e-folds below the baseline, where a flare is taken to end
_MAX_STEPS = 12
_CONVERGED = 0.03  # in χ²


@inner
def cell_at(cells: Floats, time: float) -> int:
    """The first cell that ends after `time`, or the last."""
    low, high = 0, len(cells) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if cells[middle, STOP] > time else (middle + 1, high)
    return low


@inner
def reach(cells: Floats, peak: Floats) -> tuple[int, int]:
    """The cells in which a flare shows: the first, and one past the last."""
    folds = _FAINTEST + max(peak[LOG_HEIGHT], 0.0)
    first = cell_at(cells, peak[PEAK] - folds * math.exp(peak[LOG_RISE]))
    return first, cell_at(cells, peak[PEAK] + folds * math.exp(peak[LOG_DECAY])) + 1


@inner
def profile(cells: Floats, peak: Floats, rows: Floats) -> None:
    """Fill `rows` with the derivatives of the flare by its four parameters.

    The derivative by ln(height), in the first row, is also the flare itself.
    """
    height, time = math.exp(peak[LOG_HEIGHT]), peak[PEAK]
    rise, decay = math.exp(peak[LOG_RISE]), math.exp(peak[LOG_DECAY])
    edge = rising = falling = early = late = np.nan
    for i in range(len(cells)):
        before = after = since = until = 0.0
        for side in range(2):
            before, after, since, until = rising, falling, early, late
            if cells[i, START + side] != edge:
                edge = cells[i, START + side]
                early, late = min(edge - time, 0.0), max(edge - time, 0.0)
                folds = early / rise - late / decay
                left = math.exp(folds) if folds > -40 else 0.0
                rising, falling = (left, 1.0) if early < 0 else (1.0, left)
        scale = height / (cells[i, STOP] - cells[i, START])
        in_rise, in_decay = rise * (rising - before), decay * (after - falling)
        rows[LOG_HEIGHT, i] = scale * (in_rise + in_decay)
        rows[PEAK, i] = scale * (before * after - rising * falling)
        rows[LOG_RISE, i] = scale * (in_rise + since * before - early * rising)
        rows[LOG_DECAY, i] = scale * (in_decay + until * after - late * falling)


@inner
def add_flare(cells: Floats, peak: Floats, factor: float, flaring: Floats, rows: Floats) -> None:
    """Add `factor` times the flare to `flaring`. `rows` is scratch space."""
    a, b = reach(cells, peak)
    profile(cells[a:b], peak, rows)
    for i in range(a, b):
        flaring[i] = max(flaring[i] + factor * rows[LOG_HEIGHT, i - a], 0.0)


@inner
def duration(peak: Floats) -> float:
    return math.exp(peak[LOG_RISE]) + math.exp(peak[LOG_DECAY])


@inner
def prior_precision(peak: Floats, parameter: int) -> float:
    return (PRIOR_WIDTH * (duration(peak[GUESS:]) if parameter == PEAK else 1.0)) ** -2


@inner
def fit_peak(
    cells: Floats,
    data: Floats,
    kalman_gains: Floats,
    others: Floats,
    span: float,
    peak: Floats,
    rows: Floats,
) -> None:
    """Fit one flare to Gaussian `data` for ln(rate), with the `others` held fixed.

    The method is Levenberg–Marquardt. The residuals and the derivatives pass through the Kalman
    filter, whose `kalman_gains` are given, so the fit allows for red noise in the baseline. The
    drop in χ² is left in the peak's `SCORE`.
    """
    n, at = len(cells), cell_at(cells, peak[PEAK])
    shortest = math.log(SHORTEST * (cells[at, STOP] - cells[at, START]))
    low = (-12.0, peak[EARLIEST], shortest, shortest)
    high = (20.0, peak[LATEST], math.log(LONGEST_RISE * span), math.log(LONGEST_DECAY * span))
    trial, levels = np.zeros(4), np.zeros(5)
    gram, kept, system = np.zeros((5, 5)), np.zeros((5, 5)), np.zeros((5, 5))
    best, damping, peak_damping = np.inf, 0.001, 0.0
    for _ in range(_MAX_STEPS):
        for a in range(4):
            trial[a] = min(max(peak[a] + system[a, 4], low[a]), high[a])
        profile(cells, trial, rows)
        for i in range(n):
            total = 1 + others[i] + rows[LOG_HEIGHT, i]
            rows[4, i] = data[i] - math.log(total)
            for a in range(4):
                rows[a, i] /= total
        for a in range(5):
            levels[a] = rows[a, 0]
        for i in range(n):
            for a in range(5):
                innovation = rows[a, i] - levels[a]
                levels[a] += kalman_gains[1, i] * innovation
                rows[a, i] = kalman_gains[0, i] * innovation
        for a in range(5):
            for b in range(a + 1):
                gram[a, b] = 0.0
        for i in range(n):
            for a in range(5):
                for b in range(a + 1):
                    gram[a, b] += rows[a, i] * rows[b, i]
        for a in range(4):
            precision, offset = prior_precision(peak, a), peak[GUESS + a] - trial[a]
            gram[a, a] += precision
            gram[4, a] += precision * offset
            gram[4, 4] += precision * offset * offset
        if gram[4, 4] < best:
            best, damping, peak_damping = gram[4, 4], damping / 5, peak_damping / 3
            gram, kept = kept, gram
            for a in range(4):
                peak[a] = trial[a]
        else:
            # A failed step is most often due to the sharp peak, so its time is damped first.
            damping = max(damping * 10, 0.1) if peak_damping >= 1 else damping
            peak_damping = max(peak_damping * 10, 1.0)
        for a in range(4):
            is_pinned = peak[a] >= high[a] if kept[4, a] > 0 else peak[a] <= low[a]
            for b in range(4):
                system[a, b] = 0.0 if is_pinned else kept[max(a, b), min(a, b)]
            system[a, a] = kept[a, a] * (1 + damping + (peak_damping if a == PEAK else 0.0))
            system[a, 4] = system[4, a] = 0.0 if is_pinned else kept[4, a]
        if not _solve(system) > _CONVERGED:
            break
    level, without = data[0] - math.log1p(others[0]), 0.0
    for i in range(n):
        innovation = data[i] - math.log1p(others[i]) - level
        level += kalman_gains[1, i] * innovation
        without += (kalman_gains[0, i] * innovation) ** 2
    peak[SCORE] = without - best


@inner
def _solve(system: Floats) -> float:
    """Solve for the step, and return the drop in χ² that it predicts.

    The step is left in the last column. It is shortened so that no logarithm changes by more than
    1.
    """
    for a in range(4):
        for b in range(4):
            if b != a:
                factor = system[b, a] / system[a, a]
                for column in range(5):
                    system[b, column] -= factor * system[a, column]
    predicted_drop, longest = 0.0, 1.0
    for a in range(4):
        system[a, 4] /= system[a, a]
        predicted_drop += system[a, 4] * system[4, a]
        longest = max(longest, 0.0 if a == PEAK else abs(system[a, 4]))
    for a in range(4):
        system[a, 4] /= longest
    return predicted_drop

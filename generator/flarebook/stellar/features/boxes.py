"""The best-fitting box-shaped eclipse, single or periodic.

This is box least squares (Kovács, Zucker & Mazeh 2002). Times are in bins, `w` is 1/σ², and `y` has
a weighted mean of zero. A box then lowers χ² by

    Δχ² = S² W / (W_in (W − W_in)),

where S = Σ w y and W_in = Σ w are sums over the bins in the box, and W is the sum of all weights.

The array `cells` holds cumulative sums, so that any box takes two subtractions. A cell is one bin,
or for a periodic box one interval of phase. Column k describes the edge before the k-th cell that
holds data: the sums of `w` and of `w y` up to that edge, and the positions of the cells on either
side of it.
"""

import math

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import inner, kernel, strongest

MIN_PERIOD = 4.0
COARSE_CELLS = 512
"""The scan of periods sees at most this many cells of a curve, and periods of at least eight."""
DELTA_CHI2, START, END, LOW, HIGH, PERIOD = range(6)
START_ERROR, END_ERROR, LOW_ERROR, HIGH_ERROR, BOX_FIELDS = range(6, 11)
"""The fields of a box. `LOW` and `HIGH` are the levels inside and outside the eclipse."""
_WEIGHT, _SUM, _BEFORE, _AFTER = range(4)
_PHASE_CELLS = 64
_CELLS_PER_BIN = 16  # at the finest
_CANDIDATES = 8
_RUNNER_UP_SHARE = 0.85
# This keeps evenly spaced bins away from the borders of cells, where rounding errors would decide
# which cell they fall into.
_PHASE_OFFSET = 0.2718281828


@inner
def _fold(t: Floats, y: Floats, w: Floats, period: float, count: int, cells: Floats) -> int:
    """Fold the bins into `count` cells of phase. Returns the number of cells that hold data."""
    sums = np.zeros((count, 2))
    for i in range(len(t)):
        phase = t[i] / period + _PHASE_OFFSET / count
        cell = np.uint64(min((phase - np.floor(phase)) * count, count - 1))
        sums[cell, 0] += w[i]
        sums[cell, 1] += w[i] * y[i]
    m, weight, total = 0, 0.0, 0.0
    for k in range(count):
        # An empty cell is overwritten by the next one. That is faster than testing for it.
        weight += sums[k, 0]
        total += sums[k, 1]
        cells[_AFTER, m] = (k + 0.5 - _PHASE_OFFSET) * period / count
        cells[_WEIGHT, m + 1], cells[_SUM, m + 1] = weight, total
        m += sums[k, 0] > 0
    return m


@inner
def _delta_chi2(cells: Floats, m: int, start: int, end: int) -> float:
    """Δχ² of an eclipse between two edges, or −Δχ² if the box is brighter than the rest.

    If `end` comes before `start`, the eclipse wraps around phase zero.
    """
    depth = cells[_SUM, start] - cells[_SUM, end]
    inside, total = abs(cells[_WEIGHT, end] - cells[_WEIGHT, start]), cells[_WEIGHT, m]
    return depth * abs(depth) * total / (inside * (total - inside) + 1e-14 * total * total)


@inner
def _scan(cells: Floats, m: int, wraps: bool, fineness: int) -> tuple[int, int]:
    """The edges of the best box, from a grid of lengths at every position.

    Neighbouring lengths of the grid differ by one part in `fineness`.
    """
    delta_chi2s, lengths = cells[-2], cells[-1]
    for i in range(m):
        delta_chi2s[i], lengths[i] = -1.0, 1.0
    length = 1
    while length < m:
        for i in range(np.uint64(m - length + 1)):
            delta_chi2 = _delta_chi2(cells, m, i, i + np.uint64(length))
            # In a folded curve, a bright box is the same as an eclipse of all the other phases.
            delta_chi2 = abs(delta_chi2) if wraps else delta_chi2
            better = delta_chi2 > delta_chi2s[i]
            lengths[i] = length if better else lengths[i]
            delta_chi2s[i] = delta_chi2 if better else delta_chi2s[i]
        length += max(1, min(length, m - length) // fineness)
    start = int(np.argmax(delta_chi2s[:m]))
    end = min(start + int(lengths[start]), m)
    return (end, start) if wraps and cells[_SUM, end] > cells[_SUM, start] else (start, end)


@inner
def _refine_edges(cells: Floats, m: int, wraps: bool, start: int, end: int) -> tuple[int, int]:
    """Move each edge in turn to its best place, until neither moves."""
    best, before = _delta_chi2(cells, m, start, end), -np.inf
    while best > before:
        before = best
        for k in range(m + 1):
            delta_chi2 = _delta_chi2(cells, m, k, end)
            if delta_chi2 > best and (wraps or k < end) and 0 < abs(k - end) < m:
                best, start = delta_chi2, k
        for k in range(m + 1):
            delta_chi2 = _delta_chi2(cells, m, start, k)
            if delta_chi2 > best and (wraps or k > start) and 0 < abs(k - start) < m:
                best, end = delta_chi2, k
    return start, end


@inner
def _describe(cells: Floats, m: int, period: float, start: int, end: int, box: Floats) -> None:
    """Fill in the fields of `box`. A `period` of zero means a single eclipse.

    χ² changes in steps as an edge moves past the bins, so it has no curvature that would give an
    error. The error of an edge is instead the root mean square of its offset, weighted by the
    likelihood exp(−χ²/2).
    """
    wraps, total = period > 0, cells[_WEIGHT, m]
    for k in range(m):
        cells[_BEFORE, k + 1] = cells[_AFTER, k]
    cells[_BEFORE, 0] = cells[_BEFORE, m] - period if wraps else cells[_AFTER, 0] - 1
    cells[_AFTER, m] = cells[_AFTER, 0] + period if wraps else cells[_BEFORE, m] + 1
    inside = cells[_WEIGHT, end] - cells[_WEIGHT, start] + (total if end < start else 0.0)
    inside = min(max(inside, 1e-14 * total), (1 - 1e-14) * total)
    depth = cells[_SUM, start] - cells[_SUM, end]
    box[DELTA_CHI2], box[PERIOD] = _delta_chi2(cells, m, start, end), period
    box[LOW], box[HIGH] = -depth / inside, depth / (total - inside)
    box[LOW_ERROR], box[HIGH_ERROR] = 1 / math.sqrt(inside), 1 / math.sqrt(total - inside)
    for side in range(2):
        edge = end if side else start
        time = (cells[_BEFORE, edge] + cells[_AFTER, edge]) / 2
        mass, moment = 0.0, 0.0
        for k in range(m if wraps else m + 1):
            first, last = (start, k) if side else (k, end)
            loss = box[DELTA_CHI2] - _delta_chi2(cells, m, first, last)
            if loss < 30 and (wraps or first < last):
                gap = cells[_AFTER, k] - cells[_BEFORE, k]
                offset = abs(cells[_BEFORE, k] + gap / 2 - time)
                offset = min(offset, abs(period - offset)) if wraps else offset
                likelihood = gap * math.exp(-max(loss, 0.0) / 2)
                mass += likelihood
                moment += likelihood * (offset * offset + gap * gap / 12)
        box[START + side] = time
        box[START_ERROR + side] = math.sqrt(moment / mass) if mass > 0 else cells[_BEFORE, m]
    if end < start:
        box[END] += period


@inner
def _best_edges(
    t: Floats, y: Floats, w: Floats, period: float, cell: float, fineness: int, cells: Floats
) -> tuple[int, int, int]:
    """Fill `cells`. Returns the number that hold data, and the two edges of the best box."""
    m = len(t)
    if period > 0:
        m = _fold(t, y, w, period, int(min(period / cell, len(t) * _CELLS_PER_BIN)) + 1, cells)
    else:
        for i in range(m):
            cells[_WEIGHT, i + 1] = cells[_WEIGHT, i] + w[i]
            cells[_SUM, i + 1] = cells[_SUM, i] + w[i] * y[i]
            cells[_AFTER, i] = t[i]
    start, end = _scan(cells, m, period > 0, fineness)
    start, end = _refine_edges(cells, m, period > 0, start, end)
    return m, start, end


@kernel
def fit_box(
    t: Floats, y: Floats, w: Floats, period: float, cell: float, fineness: int, box: Floats
) -> None:
    """Write the best eclipse of one period into `box`. `cell` is the size of a cell of phase.

    With a period of zero it is a single eclipse, and each bin is a cell.
    """
    cells = np.zeros((6, len(t) + 2))
    m, start, end = _best_edges(t, y, w, period, cell, fineness, cells)
    _describe(cells, m, period, start, end, box)


@kernel
def scan_periods(
    t: Floats, y: Floats, w: Floats, shortest: float, longest: float, tie_breaker: float
) -> Floats:
    """A coarse scan of periods. Returns rows of the best periods and their cell sizes.

    The curve is first rebinned to at most `COARSE_CELLS` points, which bounds the time.
    Of periods that fit equally well, `tie_breaker` gives a slight preference to the longest.
    """
    cell = max(0.5, longest / COARSE_CELLS)
    mean_t, mean_y, weight, n = np.zeros(len(t)), np.zeros(len(t)), np.zeros(len(t)), -1
    for i in range(len(t)):
        if i == 0 or int(t[i] / cell) > int(t[i - 1] / cell):
            n += 1
        weight[n] += w[i]
        mean_t[n] += (t[i] - mean_t[n]) * w[i] / weight[n]
        mean_y[n] += (y[i] - mean_y[n]) * w[i] / weight[n]
    t, y, w = mean_t[: n + 1], mean_y[: n + 1], weight[: n + 1]
    cells = np.zeros((6, _PHASE_CELLS + 2))
    delta_chi2s, trials = np.empty(4 * COARSE_CELLS), np.empty((4 * COARSE_CELLS, 2))
    period, count, fineness = longest, 0, 3
    while count == 0 or (period >= shortest and count < len(delta_chi2s)):
        size = max(cell, period / _PHASE_CELLS)
        m = _fold(t, y, w, period, int(period / size) + 1, cells)
        start, end = _scan(cells, m, True, fineness)
        preference = 1 + tie_breaker * period / longest
        delta_chi2s[count] = max(_delta_chi2(cells, m, start, end), 0.0) * preference
        trials[count, 0], trials[count, 1] = period, size
        # With this step, the phases at the ends of the curve move by less than one cell.
        period *= 1 - 1.5 * size / longest
        count += 1
    return strongest(delta_chi2s[:count], trials, _CANDIDATES, 0.5)


@kernel
def refine_periods(
    t: Floats, y: Floats, w: Floats, trials: Floats, longest: float, tie_breaker: float
) -> Floats:
    """The best box near each trial period.

    The size of the cells and the step in period are halved together, until the cells are finer than
    the data or the trial has fallen behind the best one.
    """
    boxes, cells = np.zeros((len(trials), BOX_FIELDS)), np.zeros((6, len(t) + 2))
    best, fineness = 0.0, 4
    for k in range(len(trials)):
        top, top_period, top_cell, cell = -np.inf, trials[k, 0], trials[k, 1], trials[k, 1]
        # With many cycles, the bins lie close together in phase and need fine cells.
        finest = trials[k, 0] / (_CELLS_PER_BIN / 2 * len(t))
        while top == -np.inf or (cell > finest and top > _RUNNER_UP_SHARE * best):
            cell /= 2
            centre = top_period
            for step in range(-2, 3):
                period = min(max(centre * (1 + step * cell / longest), MIN_PERIOD), longest)
                m, start, end = _best_edges(t, y, w, period, cell, fineness, cells)
                delta_chi2 = _delta_chi2(cells, m, start, end) * (
                    1 + tie_breaker * period / longest
                )
                if delta_chi2 >= top:
                    top, top_period, top_cell = delta_chi2, period, cell
        # The errors are computed only for the best of these periods.
        m, start, end = _best_edges(t, y, w, top_period, top_cell, fineness, cells)
        _describe(cells, m, top_period, start, end, boxes[k])
        boxes[k, DELTA_CHI2], best = top, max(best, top)
    return boxes

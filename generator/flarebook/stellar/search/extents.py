"""How far each excess reaches: from leaving the quiescent level to returning to it."""

import math

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import Records, inner, kernel
from flarebook.stellar.search.cells import cell_at, centre_of, quiescent_counts
from flarebook.stellar.search.shapes import LOG_DECAY, LOG_RISE, T_PEAK, fill_rates
from flarebook.stellar.search.statistics import cstat

# Cells clearly lack a shape's tail if it fits them this much worse than the level alone.
_LACKS_TAIL_CSTAT = 16.0


@kernel
def folds_to_quiescence(delta_cstat: float) -> float:
    """The e-folding times from a flare's peak to its start or end.

    Beyond ln(3 S) of them lies a third of the error of the fluence of a flare of S sigmas. They are
    at least ln 10, where the flare has a tenth of its height.
    """
    return min(max(math.log(3 * math.sqrt(max(delta_cstat, 1.0))), math.log(10)), 6.0)


@inner
def span_of(parameters: Floats, folds: float) -> tuple[float, float]:
    """The times at which a shape has fallen by this many e-folds."""
    rise, decay = math.exp(parameters[LOG_RISE]), math.exp(parameters[LOG_DECAY])
    return parameters[T_PEAK] - folds * rise, parameters[T_PEAK] + folds * decay


@inner
def fit_window(cells: Records, intervals: Records, k: int) -> tuple[int, int]:
    """The cells that an excess is fitted to: its own, and quiet ones up to bad data or another."""
    interval = intervals[k]
    start, stop = cells[interval.first].start, cells[interval.last - 1].stop
    earliest = intervals[k - 1].last if k else 0
    latest = intervals[k + 1].first if k + 1 < len(intervals) else len(cells)
    first = max(min(cell_at(cells, 2 * start - stop), interval.first - 4), earliest)
    last = min(max(cell_at(cells, 4 * stop - 3 * start), interval.last + 8), latest)
    for i in range(first, interval.first):
        first = i + 1 if cells[i].is_bad and not cells[interval.first - 1].is_bad else first
    for i in range(last - 1, interval.last - 1, -1):
        last = i if cells[i].is_bad and not cells[interval.last].is_bad else last
    return first, last


@inner
def extend(cells: Records, intervals: Records, shapes: Records, extents: Records) -> None:
    """Widen each interval to where its fitted shape returns to quiescence."""
    for k in range(len(intervals)):
        interval, extent, parameters = intervals[k], extents[k], shapes[k].parameters
        start, stop = span_of(parameters, folds_to_quiescence(shapes[k].delta_cstat))
        earliest, latest = fit_window(cells, intervals, k)
        # A shape that fits badly can have tails far beyond anything that the blocks show.
        begin, end = cells[interval.first].start, cells[interval.last - 1].stop
        width = cells[interval.core_first].stop - cells[interval.core_first].start
        start = max(start, begin - (end - begin) / 2 - 2 * width)
        stop = min(stop, end + 1.5 * (end - begin) + 3 * width)
        earliest = max(earliest, extents[k - 1].last if k else 0)
        extent.first, extent.last = interval.first, interval.last
        # An excess that is not significant is mostly noise, and its shape says nothing.
        if interval.significance < 2.5:
            continue
        while extent.first > earliest and centre_of(cells[extent.first - 1]) > start:
            if cells[extent.first].is_step:
                break
            extent.first -= 1
        while extent.last < latest and centre_of(cells[extent.last]) < stop:
            if cells[extent.last].is_step:
                break
            extent.last += 1
        before, after = cells[extent.first : interval.first], cells[interval.last : extent.last]
        extent.first = interval.first - _cells_with_tail(before, parameters, -1)
        extent.last = interval.last + _cells_with_tail(after, parameters, 1)


@inner
def _cells_with_tail(cells: Records, parameters: Floats, direction: int) -> int:
    """All these cells, unless they clearly lack the shape's tail. Then it is the number of them,
    from the first (1) or the last (−1), that the tail fits best."""
    if not len(cells):
        return 0
    rates, loss, least, best = np.zeros(len(cells)), 0.0, 0.0, 0
    fill_rates(cells, parameters, rates)
    for count in range(len(cells)):
        i = count if direction > 0 else len(cells) - 1 - count
        counts, quiet = cells[i].counts, quiescent_counts(cells[i])
        loss += cstat(counts, quiet + rates[i] * cells[i].exposure) - cstat(counts, quiet)
        least, best = (loss, count + 1) if loss < least else (least, best)
    return best if loss > least + _LACKS_TAIL_CSTAT else len(cells)

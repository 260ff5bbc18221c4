"""Good-time intervals: rows of start and stop, outside which a detector saw nothing."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from flarebook.run.arrays import Bools, Floats, Ints

# The rate beside a wait is judged from this many waits on each side.
_NEIGHBOURS = 30
# How often a list without gaps may be given one.
_FALSE_GAP_CHANCE = 1e-3
_LEAST_PHOTONS = 3


def union(tables: Iterable[Floats]) -> Floats:
    """Sorted intervals that do not overlap."""
    intervals = np.concatenate(list(tables))
    if not len(intervals):
        return intervals
    start, stop = intervals[np.argsort(intervals[:, 0])].T
    reach = np.maximum.accumulate(stop)
    begins = np.flatnonzero(np.append(True, start[1:] > reach[:-1]))
    return np.column_stack([start[begins], np.maximum.reduceat(stop, begins)])


def overlap(intervals: Floats, start: Floats, stop: Floats, live: Floats | float = 1.0) -> Floats:
    """The good seconds between each start and stop. `intervals` are in order and do not overlap."""
    if not len(intervals):
        return np.zeros(len(start))
    edges = intervals.ravel()
    elapsed = np.repeat(np.append(0.0, np.cumsum(np.diff(intervals)[:, 0] * live)), 2)[1:-1]
    return np.interp(stop, edges, elapsed) - np.interp(start, edges, elapsed)


def weighted(shares: Sequence[tuple[Floats, float]]) -> tuple[Floats, Floats, Floats]:
    """Start, stop and the sum of the shares that are on, from each chip's intervals and share."""
    edges = np.unique(np.concatenate([intervals.ravel() for intervals, _ in shares]))
    start, stop = edges[:-1], edges[1:]
    live = np.sum([share * contains(own, (start + stop) / 2) for own, share in shares], axis=0)
    return start[live > 0], stop[live > 0], np.minimum(live[live > 0], 1.0)


def contains(intervals: Floats, time: Floats) -> Bools:
    opened = np.searchsorted(intervals[:, 0], time, side="right")
    return opened > np.searchsorted(intervals[:, 1], time, side="left")


def inferred(time: Floats) -> Floats:
    """The times when a detector was on, judged from its sorted photons alone.

    A wait is a gap if the rate on both sides of it makes it far too long for chance. A wrong time
    stamp, alone beyond a gap, gets no interval.
    """
    moments = time[np.diff(time, prepend=-np.inf) > 0]  # a frame's photons share one time
    waits = np.diff(moments)
    if len(waits) < _NEIGHBOURS:
        return np.array([[moments[0], moments[-1]]])
    # The median of n waits fixes the rate about as well as the mean of n/2 would.
    worth = _NEIGHBOURS / 2
    too_long = worth * ((len(waits) / _FALSE_GAP_CHANCE) ** (1 / worth) - 1) / np.log(2)
    blocks = waits[: len(waits) // _NEIGHBOURS * _NEIGHBOURS].reshape(-1, _NEIGHBOURS)
    usual = np.median(blocks, axis=1)
    suspects = np.flatnonzero(waits > too_long * usual.min() / 2)
    # Beyond either end the waits are taken to be those of the list's quietest stretch.
    edge = np.full(_NEIGHBOURS, usual.max())
    windows = sliding_window_view(np.concatenate([edge, waits, edge]), _NEIGHBOURS)
    before, after = windows[suspects], windows[suspects + _NEIGHBOURS + 1]
    slower = np.maximum(
        _usual_wait(before, suspects), _usual_wait(after[:, ::-1], len(waits) - 1 - suspects)
    )
    gaps = suspects[waits[suspects] > too_long * slower]
    first, last = np.append(0, gaps + 1), np.append(gaps, len(waits))
    is_kept = last - first >= _LEAST_PHOTONS - 1
    return np.column_stack([moments[first[is_kept]], moments[last[is_kept]]])


def _usual_wait(windows: Floats, available: Ints) -> Floats:
    """The median wait. Near an end, a few long waits are a quiet time and must not be outvoted."""
    usual = np.median(windows, axis=1)
    for row in np.flatnonzero((available >= _LEAST_PHOTONS - 1) & (available < _NEIGHBOURS)):
        usual[row] = max(usual[row], np.median(windows[row, -available[row] :]))
    return usual

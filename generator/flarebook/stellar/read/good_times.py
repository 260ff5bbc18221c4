"""Good-time intervals: rows of start and stop, outside which a detector saw nothing."""

from collections.abc import Iterable

import numpy as np

from flarebook.run.arrays import Bools, Floats


def union(tables: Iterable[Floats]) -> Floats:
    """Sorted intervals that do not overlap."""
    intervals = np.concatenate(list(tables))
    if not len(intervals):
        return intervals
    start, stop = intervals[np.argsort(intervals[:, 0])].T
    reach = np.maximum.accumulate(stop)
    begins = np.flatnonzero(np.append(True, start[1:] > reach[:-1]))
    return np.column_stack([start[begins], np.maximum.reduceat(stop, begins)])


def overlap(intervals: Floats, start: Floats, stop: Floats) -> Floats:
    """The good seconds between each start and stop. `intervals` are as `union` gives them."""
    if not len(intervals):
        return np.zeros(len(start))
    edges = intervals.ravel()
    elapsed = np.repeat(np.append(0.0, np.cumsum(np.diff(intervals))), 2)[1:-1]
    return np.interp(stop, edges, elapsed) - np.interp(start, edges, elapsed)


def contains(intervals: Floats, time: Floats) -> Bools:
    opened = np.searchsorted(intervals[:, 0], time, side="right")
    return opened > np.searchsorted(intervals[:, 1], time, side="left")

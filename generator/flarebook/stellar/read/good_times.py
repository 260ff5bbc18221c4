"""Good time intervals (GTIs), as rows of start and stop: arithmetic, and inferring them."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.stellar.curves import IGNORE, Curves

# The rate beside a wait is judged from this many waits on each side, of which the longest few may
# be gaps themselves.
_NEIGHBOURS, _LONGEST = 30, 3
# Photons come in frames of up to about 10 s, so a shorter wait says nothing.
_SHORTEST_GAP = 30.0
# How often a list without gaps may be given one.
_FALSE_GAP_CHANCE = 1e-3
_LEAST_PHOTONS = 3
_LEAST_VISITS = 4
# The share of visits with one photon may exceed its expected value by this much, up to a limit.
_LONE_SLACK, _MOST_LONE = 0.15, 0.4
# The typical wait is itself uncertain, so a gap must be this much longer than chance allows.
_VISIT_MARGIN = 1.5
_WAITS_FOR_A_RATE = 10
_DECAY_SIGMAS = 3
_LONGEST_BURST, _LONGEST_POINTING = 1e3, 2e5


def union(tables: Iterable[Floats]) -> Floats:
    """Sorted intervals that do not overlap."""
    intervals = np.concatenate(list(tables))
    if not len(intervals):
        return intervals
    start, stop = intervals[np.argsort(intervals[:, 0])].T
    reach = np.maximum.accumulate(stop)
    begins = np.flatnonzero(np.append(True, start[1:] > reach[:-1]))
    return np.column_stack([start[begins], np.maximum.reduceat(stop, begins)])


def intersection(intervals: Floats, others: Floats) -> Floats:
    """The time that is in both. Each is in order, and has no intervals that overlap."""
    edges = np.union1d(intervals, others)

    def is_open(spans: Floats) -> Bools:
        opened, closed = (ends.searchsorted(edges[:-1], "right") for ends in spans.T)
        return opened > closed

    return np.column_stack([edges[:-1], edges[1:]])[is_open(intervals) & is_open(others)]


def without(intervals: Floats, bad: Floats) -> Floats:
    return intersection(intervals, np.r_[-np.inf, bad.ravel(), np.inf].reshape(-1, 2))


def observed(curves: Curves, index: int) -> Floats:
    """The good times of one curve: an event list's own, or else the time that its bins cover."""
    events = curves.events
    if events is not None and (own := events.good_times.of(index)).stop > own.start:
        return union([np.column_stack([events.good_times.start[own], events.good_times.stop[own]])])
    fine = curves.unjoined or curves
    time, width = fine.time[fine.bins(index)], fine.info["bin_seconds"].iat[index]
    half = np.maximum(width, fine.exposure[fine.bins(index)]) / 2
    start, stop = time - half, time + half
    # Rounded time stamps leave small spaces between bins, so only half a bin or more is a gap.
    touches = start[1:] - stop[:-1] < np.maximum(half[1:], half[:-1])
    stop[:-1][touches] = time[1:][touches]
    spans = union([np.column_stack([start, stop])])
    if curves.edits is None:
        return spans
    return without(spans, union([curves.edits.spans(index, IGNORE)]))


def overlap(intervals: Floats, start: Floats, stop: Floats, live: Floats | float = 1.0) -> Floats:
    """The good seconds between each start and stop. `intervals` are in order and do not overlap."""
    if not len(intervals):
        return np.zeros(len(start))
    edges = intervals.ravel()
    elapsed = np.repeat(np.append(0.0, np.cumsum(np.diff(intervals)[:, 0] * live)), 2)[1:-1]
    return np.interp(stop, edges, elapsed) - np.interp(start, edges, elapsed)


def weighted(shares: Sequence[tuple[Floats, float]]) -> tuple[Floats, Floats, Floats]:
    """Combine the good times of several chips, each with its share of the photons.

    Returns start, stop, and the sum of the shares of the chips that were on.
    """
    edges = np.unique(np.concatenate([intervals.ravel() for intervals, _ in shares]))
    start, stop = edges[:-1], edges[1:]
    live = np.sum([share * contains(own, (start + stop) / 2) for own, share in shares], axis=0)
    return start[live > 0], stop[live > 0], np.minimum(live[live > 0], 1.0)


def contains(intervals: Floats, time: Floats) -> Bools:
    opened = np.searchsorted(intervals[:, 0], time, side="right")
    return opened > np.searchsorted(intervals[:, 1], time, side="left")


def inferred(time: Floats) -> Floats:
    """The times when a detector was on, judged from its sorted photons alone.

    A wait is a gap if the rate around it makes it far too long for chance.
    """
    moments = time[np.diff(time, prepend=-np.inf) > 0]  # a frame's photons share one time
    visits = _short_visits(moments)
    return _long_visits(moments) if visits is None else visits


def _short_visits(moments: Floats) -> Floats | None:
    """The good times of four or more visits with few photons each, or None if there are none.

    Long waits divide the photons into groups. These could also be the flares of a faint source. But
    such a source has single photons between its flares, whereas between visits there are none. So
    the groups are visits if single photons are no more common than Poisson statistics expect.
    """
    waits = np.diff(moments)
    limit = _SHORTEST_GAP
    while len(gaps := np.flatnonzero(waits > limit)) >= _LEAST_VISITS - 1:
        first, last = np.append(0, gaps + 1), np.append(gaps, len(waits))
        n_waits = last - first
        if np.median(n_waits) >= _NEIGHBOURS:
            return None
        is_group, photons = n_waits > 0, np.median(n_waits) + 1
        # This is the Poisson chance that a visit with any photon has only one.
        lone_share = min(photons / np.expm1(photons) + _LONE_SLACK, _MOST_LONE)
        if is_group.sum() >= _LEAST_VISITS and np.mean(~is_group) <= lone_share:
            typical = np.median((moments[last] - moments[first])[is_group] / n_waits[is_group])
            too_long = typical * _VISIT_MARGIN * np.log(len(waits) / _FALSE_GAP_CHANCE)
            if np.array_equal(waits > max(too_long, _SHORTEST_GAP), waits > limit):
                are_flares = _groups_decay(moments, first, last)
                return None if are_flares else _widened(moments, first, last, typical)
        limit = max(1.2 * limit, waits[gaps].min())
    return None


def _groups_decay(moments: Floats, first: Ints, last: Ints) -> bool:
    """Whether the photons come early in their groups, as in flares. In visits they come evenly."""
    first, last = first[last - first > 1], last[last - first > 1]
    inner, elapsed = last - first - 1, np.cumsum(moments - moments[0])
    mean_time = moments[0] + (elapsed[last - 1] - elapsed[first]) / inner
    place = (mean_time - moments[first]) / (moments[last] - moments[first])
    # The limit on each group keeps one flare among many visits from deciding.
    sigmas = np.clip((place - 0.5) * np.sqrt(12 * inner), -_DECAY_SIGMAS, _DECAY_SIGMAS)
    return bool(sigmas.sum() < -_DECAY_SIGMAS * np.sqrt(len(sigmas)))


def _widened(moments: Floats, first: Ints, last: Ints, typical_wait: float) -> Floats:
    """A visit starts about one wait before its first photon, and ends one wait after its last.

    Without this, two photons that came close together would be a visit with a very high rate.
    """
    n = _WAITS_FOR_A_RATE
    has_rate = last - first >= n
    before = (moments[np.minimum(first + n, last)] - moments[first]) / n
    after = (moments[last] - moments[np.maximum(last - n, first)]) / n
    start = moments[first] - np.where(has_rate, before, typical_wait)
    stop = moments[last] + np.where(has_rate, after, typical_wait)
    return union([np.column_stack([start, stop])])


def _long_visits(moments: Floats) -> Floats:
    """The good times of visits with enough photons to give a rate on each side of every wait.

    For k known exponential waits of mean m, a further wait exceeds x m with the probability (1 +
    x/k)^−k. A wait is a gap if that is too small, allowing for the number of waits. A single time
    stamp between two gaps gets no interval.
    """
    waits = np.diff(moments)
    if len(waits) < _NEIGHBOURS:
        return np.array([[moments[0], moments[-1]]])
    known = _NEIGHBOURS - _LONGEST
    too_long = known * ((len(waits) / _FALSE_GAP_CHANCE) ** (1 / known) - 1)
    # Beyond either end the waits are taken to be those of the list's quietest stretch.
    blocks = waits[: len(waits) // _NEIGHBOURS * _NEIGHBOURS].reshape(-1, _NEIGHBOURS)
    edge = np.full(_NEIGHBOURS, _mean_wait(blocks).max())
    windows = sliding_window_view(np.concatenate([edge, waits, edge]), _NEIGHBOURS)
    long = np.flatnonzero(waits > _SHORTEST_GAP)
    slower = np.maximum(_mean_wait(windows[long]), _mean_wait(windows[long + _NEIGHBOURS + 1]))
    gaps = long[waits[long] > too_long * slower]
    first, last = np.append(0, gaps + 1), np.append(gaps, len(waits))
    is_kept = last - first >= _LEAST_PHOTONS - 1
    # A burst from a very faint source has single photons around it. Their waits are not gaps.
    most = np.subtract(*np.quantile(moments, [0.9, 0.1]))
    if not is_kept.all() and most < _LONGEST_BURST and waits.sum() < _LONGEST_POINTING:
        return np.array([[moments[0], moments[-1]]])
    return np.column_stack([moments[first[is_kept]], moments[last[is_kept]]])


def _mean_wait(windows: Floats) -> Floats:
    """The maximum-likelihood mean of exponential waits, with the longest few taken as censored."""
    known = _NEIGHBOURS - _LONGEST
    cap = np.partition(windows, known - 1, axis=1)[:, known - 1 : known]
    return np.minimum(windows, cap).sum(axis=1) / known

"""Each curve in the finest bins that its input offers."""

from dataclasses import replace

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.curves import Curves, Events, offsets_of

BASE_SECONDS = 100.0
"""The usual width of the search's cells. Few stellar flares are shorter, and those get finer cells.
Photons are binned at this width times a power of two, so that cells consist of whole bins."""

# The bin width is at most half of the shortest time in which this many photons arrive. Photons of
# one frame of the detector count once, so a bin is never shorter than two frames.
_DENSEST_RUN = 9
_FEWEST_BINS, _MOST_BINS = 32, 2**19


def finest(curves: Curves) -> Curves:
    """The input's own bins; for an event list, bins that resolve its densest run of photons."""
    native = replace(curves.native, unjoined=None)
    if curves.events is None:
        return native
    rows = np.flatnonzero(curves.has_events)
    return with_photons_binned(
        native, np.array([_width(curves.events, row) for row in rows.tolist()])
    )


def with_photons_binned(curves: Curves, widths: Floats) -> Curves:
    """The curves, with each event list in turn binned at the next of `widths`."""
    events, rows = curves.events, np.flatnonzero(curves.has_events)
    plain = replace(curves, unjoined=None, events=None)
    if events is None or not len(rows):
        return plain
    bins = [_binned(events, row, width) for row, width in zip(rows.tolist(), widths, strict=True)]
    time, counts, exposure, background = map(np.concatenate, zip(*bins, strict=True))
    info = curves.info.iloc[rows].reset_index(drop=True).assign(bin_seconds=widths)
    offsets = offsets_of([len(each[0]) for each in bins])
    binned = Curves.from_counts(info, offsets, time, counts, exposure)
    binned = replace(binned, background=background)
    others = np.flatnonzero(~curves.has_events)
    if not len(others):
        return binned
    return Curves.concat([binned, plain.take(others)]).take(np.argsort(np.append(rows, others)))


def _width(events: Events, row: int) -> float:
    good = events.good_times.of(row)
    span = events.good_times.stop[good][-1] - events.good_times.start[good][0]
    times = events.source.time[events.source.of(row)]
    times = times[np.diff(times, prepend=-np.inf) > 0]
    runs = times[_DENSEST_RUN - 1 :] - times[: 1 - _DENSEST_RUN]
    wanted = min(runs.min(initial=np.inf) / 2, span / _FEWEST_BINS, BASE_SECONDS)
    halvings = np.floor(np.log2(max(wanted, 2 * span / _MOST_BINS) / BASE_SECONDS))
    return float(BASE_SECONDS * 2**halvings)


def _binned(events: Events, row: int, width: float) -> tuple[Floats, Floats, Floats, Floats]:
    """The centres, counts, exposures and background rates of the bins that were exposed."""
    good = events.good_times
    start, stop, live = (column[good.of(row)] for column in (good.start, good.stop, good.live))
    origin, count = start[0], max(int(np.ceil((stop[-1] - start[0]) / width - 1e-6)), 1)
    exposed = np.cumsum((stop - start) * live)
    knots = np.column_stack([start, stop]).ravel() - origin
    so_far = np.column_stack([np.append(0.0, exposed[:-1]), exposed]).ravel()
    exposure = np.diff(np.interp(np.arange(count + 1) * width, knots, so_far))
    source, background = (
        np.bincount(np.clip((times - origin) / width, 0, count - 1).astype(int), minlength=count)
        for times in (each.time[each.of(row)] for each in (events.source, events.background))
    )
    seen = np.flatnonzero(exposure > 1e-6 * width)
    rate = background[seen] * events.area_ratio[row] / exposure[seen]
    return origin + (seen + 0.5) * width, source[seen].astype(float), exposure[seen], rate

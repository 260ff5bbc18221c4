"""Cutting time out of curves."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.curves import (
    BIN_FIELDS,
    IGNORE,
    Curves,
    Edits,
    Events,
    GoodTimes,
    offsets_of,
)
from flarebook.stellar.read import good_times
from flarebook.stellar.read.events import photons_within, with_events
from flarebook.stellar.read.parts import Part, gathered
from flarebook.stellar.read.rebin import joined


def without_bad_times(part: Part, bad: Mapping[str, Floats]) -> Part:
    """`bad` has the intervals of each `curve_id`. A bin is bad if its centre is."""
    ids, time = part.column("curve_id").tolist(), part.bins["time"]
    rows = [row for row, curve_id in enumerate(ids) if curve_id in bad]
    if not rows or not len(time):
        return part
    if part.events is not None:
        return with_events(part, _cut_events(part.events, bad[ids[0]]))
    is_kept = np.ones(len(time), bool)
    for row in rows:
        bins = slice(*part.offsets[row : row + 2])
        is_kept[bins] = ~good_times.contains(bad[ids[row]], time[bins])
    kept = {name: column[is_kept] for name, column in part.bins.items()}
    return replace(part, offsets=offsets_of(is_kept)[part.offsets], bins=kept)


def between(curve: Curves, start: float, stop: float) -> Curves:
    """The part of one finished curve from `start` to `stop`, with the edits that lie in it."""
    bins, width = curve.native, curve.info["bin_seconds"].iat[0]
    columns = dict(zip(BIN_FIELDS, bins.columns(), strict=True))
    info = {"curve_id": "", "bin_seconds": width, "one_count": 1.0}
    part = Part("", info, bins.offsets, columns, curve.events if curve.has_events[0] else None)
    part = without_bad_times(part, {"": np.array([[-np.inf, start], [stop, np.inf]])})
    if part.events is not None or not len(part.bins["time"]):
        cut = replace(gathered([part], width), info=curve.info)
    else:
        cut = joined(Curves(bins.info, part.offsets, *part.bins.values()), width)
    if curve.edits is None or not cut.n_bins[0]:
        return cut
    first, last = np.maximum(curve.edits.start, start), np.minimum(curve.edits.stop, stop)
    has_data = good_times.overlap(good_times.observed(cut, 0), first, last) > 0
    is_kept = (first < last) & (has_data | (curve.edits.action == IGNORE))
    edits = (first[is_kept], last[is_kept], curve.edits.action[is_kept])
    return replace(cut, edits=Edits(offsets_of([is_kept.sum()]), *edits))


def _cut_events(events: Events, bad: Floats) -> Events:
    spans = events.good_times
    good = good_times.without(np.column_stack([spans.start, spans.stop]), bad)
    live = spans.live[spans.start.searchsorted(good[:, 0], "right") - 1]
    return replace(
        events,
        source=photons_within(events.source, good),
        background=photons_within(events.background, good),
        good_times=GoodTimes(offsets_of([len(good)]), good[:, 0].copy(), good[:, 1].copy(), live),
    )

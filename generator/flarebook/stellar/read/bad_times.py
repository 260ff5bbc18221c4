"""Cutting time out of curves, before their bins are joined."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.curves import Events, GoodTimes, offsets_of
from flarebook.stellar.read import good_times
from flarebook.stellar.read.events import photons_within, with_events
from flarebook.stellar.read.parts import Part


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

"""A batch of light curves, as flat arrays with offsets."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.disk import items_at

DAY = 86400.0
BIN_FIELDS = ("time", "rate", "error", "exposure", "counts", "background")

COUNT_RATE = "count/s"
ELECTRON_RATE = "electron/s"
FLUX = "erg/s/cm2"
LUMINOSITY = "erg/s"
UNKNOWN_UNIT = ""

GAUSSIAN, POISSON, POISSON_LESS_BACKGROUND = range(3)
"""The noise of a curve: its stated errors, that of its counts, or that of a net count rate."""
_POISSON_TOLERANCE = 0.005  # This allows for rates that were saved with few digits.

ACTIONS = ("add", "reject", "ignore")
ADD, REJECT, IGNORE = range(len(ACTIONS))


@dataclass(frozen=True)
class _Rows:
    """Columns of equal length, of which curve `i` holds `offsets[i]:offsets[i + 1]`."""

    offsets: Ints

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def of(self, index: int) -> slice:
        return slice(self.offsets[index], self.offsets[index + 1])

    def take(self, indices: Ints) -> Self:
        offsets, rows = _rows_of(self.offsets, indices)
        return type(self)(offsets, *(items_at(column, rows) for column in self.columns()))

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        offsets = offsets_of(np.concatenate([part.lengths for part in parts]))
        columns = zip(*(part.columns() for part in parts), strict=True)
        return cls(offsets, *map(np.concatenate, columns))

    @classmethod
    def empty(cls, n_curves: int) -> Self:
        return cls(np.zeros(n_curves + 1, np.int64), *(np.empty(0) for _ in fields(cls)[1:]))

    def columns(self) -> list[Floats]:
        return [getattr(self, field.name) for field in fields(self)[1:]]


@dataclass(frozen=True)
class Photons(_Rows):
    """The photons in the band and in the good times, in order of time. Times may be equal."""

    time: Floats
    energy: Floats
    """keV; NaN where not known."""


@dataclass(frozen=True)
class GoodTimes(_Rows):
    """When the detector was on: intervals in order, which may touch but do not overlap."""

    start: Floats
    stop: Floats
    live: Floats
    """Seconds of exposure for each second of the interval: above 0 and at most 1."""


@dataclass(frozen=True)
class Edits(_Rows):
    """The user's corrections of each curve, in order of time.

    Ignored time has been cut out of the bins and photons already. It is kept here because its
    ends may lie within bins.
    """

    start: Floats
    stop: Floats
    action: Floats
    """`ADD`, `REJECT` or `IGNORE`."""

    def spans(self, index: int, action: int) -> Floats:
        """Rows of start and stop."""
        own = self.of(index)
        return np.column_stack([self.start[own], self.stop[own]])[self.action[own] == action]

    def curves_with(self, *actions: int) -> Ints:
        owners = np.repeat(np.arange(len(self.lengths)), self.lengths)
        return np.unique(owners[np.isin(self.action, actions)])


@dataclass(frozen=True)
class Events:
    """The photons behind a batch's curves. A curve that came in bins has no rows here."""

    source: Photons
    good_times: GoodTimes
    background: Photons
    area_ratio: Floats
    """For each curve, the source's area over the background's; NaN without a background."""

    def take(self, indices: Ints) -> Self:
        parts = (self.source.take(indices), self.good_times.take(indices))
        return type(self)(*parts, self.background.take(indices), self.area_ratio[indices])

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        return cls(
            Photons.concat([part.source for part in parts]),
            GoodTimes.concat([part.good_times for part in parts]),
            Photons.concat([part.background for part in parts]),
            np.concatenate([part.area_ratio for part in parts]),
        )

    @classmethod
    def empty(cls, n_curves: int) -> Self:
        none = Photons.empty(n_curves)
        return cls(none, GoodTimes.empty(n_curves), none, np.full(n_curves, np.nan))


@dataclass(frozen=True)
class Curves:
    """Curve `i` holds the bins `offsets[i]:offsets[i + 1]`, in order of time.

    Only measured bins are here, so a gap is a jump in `time` and a curve may have no bins.
    Every per-bin array is contiguous float64. Code that changes the bins with `replace` must
    change or clear `unjoined` and `events` too.
    """

    info: pd.DataFrame
    """One row a curve, indexed from 0: `curve_id`, `bin_seconds`, and what else is known.

    The readers always give `flags` and `unit`. Where known there are `band` (as `0.5-7 keV`),
    `mjd_zero` (the MJD of time 0) with its `time_scale`, `ra`, `dec`, `distance` and
    `distance_error` (pc), and `flux_factor`, which turns `rate` into erg/s/cm².
    """
    offsets: Ints
    time: Floats
    """Centre of the bin: seconds, in the input's own time."""
    rate: Floats
    """In `info.unit`: a count rate, a flux or a luminosity. Finite."""
    error: Floats
    """1σ error of `rate`. Finite and positive, in an empty bin too."""
    exposure: Floats
    """Seconds of exposure. Positive."""
    counts: Floats
    """The Poisson counts behind `rate`; NaN throughout a curve whose counts are not known."""
    background: Floats
    """In the unit of `rate`; NaN where not known."""
    _: KW_ONLY
    unjoined: "Curves | None" = None
    """The input's own bins, if they were rebinned. Use `native`, which also has all of `info`."""
    events: Events | None = None
    """The photons, if any of the curves came as an event list."""
    edits: Edits | None = None
    """None if no curve has any."""

    def __len__(self) -> int:
        return len(self.info)

    @property
    def n_bins(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def owner(self) -> Ints:
        """For each bin, the index of its curve."""
        return np.repeat(np.arange(len(self)), self.n_bins)

    @property
    def native(self) -> "Curves":
        """The same curves in the input's own bins. An event list's resolution is in `events`."""
        if self.unjoined is None:
            return self
        info = self.info.assign(bin_seconds=self.unjoined.info["bin_seconds"].to_numpy())
        return replace(self.unjoined, info=info, events=self.events)

    @property
    def has_events(self) -> Bools:
        """For each curve, whether `events` holds its photons."""
        if self.events is None:
            return np.zeros(len(self), dtype=bool)
        return self.events.good_times.lengths > 0

    @cached_property
    def noise_model(self) -> Ints:
        """For each curve, `GAUSSIAN`, `POISSON` or `POISSON_LESS_BACKGROUND`.

        The noise is Poisson if the counts are known, and rate × exposure is proportional to them.
        """

        def follows_counts(rate: Floats) -> Bools:
            signal, counts, owner = rate * self.exposure, np.nan_to_num(self.counts), self.owner
            total = np.bincount(owner, signal, len(self))
            one_count = total / np.maximum(np.bincount(owner, counts, len(self)), 1.0)
            misfit = np.bincount(owner, np.abs(signal - counts * one_count[owner]), len(self))
            return misfit < _POISSON_TOLERANCE * total

        is_gross = follows_counts(self.rate)
        is_net = follows_counts(self.rate + np.nan_to_num(self.background))
        return np.select([is_gross, is_net], [POISSON, POISSON_LESS_BACKGROUND], GAUSSIAN)

    @property
    def loads(self) -> Ints:
        """For each curve, the number of its finest bins and its photons: a measure of its size."""
        return self.native.n_bins + (self.events.source.lengths if self.events else 0)

    def bins(self, index: int) -> slice:
        return slice(self.offsets[index], self.offsets[index + 1])

    def bins_only(self) -> "Curves":
        """The same bins, without the finer bins and the photons. `info` keeps only the width."""
        return Curves(self.info[["bin_seconds"]], self.offsets, *self.columns())

    def take(self, indices: Ints | Sequence[int]) -> Self:
        """The curves at `indices`, in that order."""
        indices = np.asarray(indices, dtype=np.int64)
        offsets, rows = _rows_of(self.offsets, indices)
        info = self.info.iloc[indices].reset_index(drop=True)
        taken = type(self)(info, offsets, *(items_at(column, rows) for column in self.columns()))
        unjoined = None if self.unjoined is None else self.unjoined.take(indices)
        events = None if self.events is None else self.events.take(indices)
        edits = None if self.edits is None else self.edits.take(indices)
        edits = edits if edits is not None and len(edits.start) else None
        return replace(taken, unjoined=unjoined, events=events, edits=edits)

    def batches(self, size: int) -> Iterator[Self]:
        for start in range(0, len(self), size):
            yield self.take(np.arange(start, min(start + size, len(self))))

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        joined = cls(
            pd.concat([part.info for part in parts], ignore_index=True),
            offsets_of(np.concatenate([part.n_bins for part in parts])),
            *(np.concatenate([getattr(part, name) for part in parts]) for name in BIN_FIELDS),
        )
        if any(part.unjoined is not None for part in parts):
            finest = [
                part.bins_only() if part.unjoined is None else part.unjoined for part in parts
            ]
            joined = replace(joined, unjoined=Curves.concat(finest))
        if any(part.events is not None for part in parts):
            events = [part.events or Events.empty(len(part)) for part in parts]
            joined = replace(joined, events=Events.concat(events))
        if any(part.edits is not None for part in parts):
            edits = [part.edits or Edits.empty(len(part)) for part in parts]
            joined = replace(joined, edits=Edits.concat(edits))
        return joined

    @classmethod
    def from_counts(
        cls, info: pd.DataFrame, offsets: Ints, time: Floats, counts: Floats, exposure: Floats
    ) -> Self:
        """Curves of Poisson counts. An empty bin gets the error of one count."""
        time, counts, exposure = (np.array(a, dtype=np.float64) for a in (time, counts, exposure))
        error = np.sqrt(np.maximum(counts, 1.0)) / exposure
        background = np.full(len(time), np.nan)
        return cls(info, offsets, time, counts / exposure, error, exposure, counts, background)

    def columns(self) -> list[Floats]:
        return [getattr(self, name) for name in BIN_FIELDS]


def offsets_of(lengths: Ints | Sequence[int]) -> Ints:
    """The offsets of curves with these numbers of bins."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def _rows_of(offsets: Ints, indices: Ints) -> tuple[Ints, Ints]:
    """The offsets that the curves at `indices` have on their own, and their rows."""
    starts = offsets[indices]
    lengths = offsets[indices + 1] - starts
    taken = offsets_of(lengths)
    return taken, np.repeat(starts - taken[:-1], lengths) + np.arange(taken[-1])

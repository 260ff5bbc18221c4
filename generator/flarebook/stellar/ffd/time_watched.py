"""The time in which a sample's flares could be seen. Each moment of each object counts once.

Where two curves of one object overlap, as those of two cameras do, the moment and its flares
belong to the curve with the higher signal-to-noise ratio.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.stellar.curves import DAY, Curves

_NO_INTERVALS = np.empty((0, 2))
# Two curves without a common clock are simultaneous if their rates correlate this well.
_LEAST_CORRELATION, _LEAST_CORRELATION_SIGMAS = 0.5, 4.0
# Loading curves has a fixed cost, so many sets of overlapping curves are loaded together.
_SETS_AT_ONCE = 50


@dataclass(frozen=True)
class TimeWatched:
    seconds: Floats
    """For each curve, its exposure outside `repeated`."""
    repeated: dict[int, Floats]
    """For curves that overlap others, [interval, (start, stop)]: the times of the better curves."""
    is_repeat: Bools
    """For each flare, whether it peaks in such a time or overlaps a flare of a better curve."""

    @classmethod
    def of(
        cls, listing: pd.DataFrame, take: Callable[[Ints], Curves], flares: pd.DataFrame
    ) -> Self:
        """`take` loads curves by their place in `listing`, which is also each flare's `curve`."""
        seconds = listing["exposure"].to_numpy(float, copy=True)
        repeated: dict[int, Floats] = {}
        is_repeat = np.zeros(len(flares), bool)
        spans = flares[["t_start", "t_end"]].to_numpy(float)
        peaks, of_curve = flares["t_peak"].to_numpy(float), flares.groupby("curve").indices
        zero, clock = _clocks(listing)
        for rows, first_of_set in _overlapping(listing, zero):
            curves = take(rows)
            fine = curves.native
            own = [np.asarray(of_curve.get(row, []), int) for row in rows]
            for place, (row, first) in enumerate(zip(rows, first_of_set, strict=True)):
                covered, counted = [_NO_INTERVALS], [_NO_INTERVALS]
                for better, other in enumerate(rows[first:place], first):
                    if _share_a_clock(clock[row], clock[other], curves, place, better):
                        shift, kept = zero[other] - zero[row], own[better][~is_repeat[own[better]]]
                        covered.append(observed_intervals(fine, better) + shift)
                        counted.append(spans[kept] + shift)
                repeated[row], bins = np.vstack(covered), fine.bins(place)
                seconds[row] = fine.exposure[bins] @ ~within(fine.time[bins], repeated[row])
                is_listed = _overlap(spans[own[place]], np.vstack(counted))
                is_repeat[own[place]] = is_listed | within(peaks[own[place]], repeated[row])
        return cls(seconds, repeated, is_repeat)

    def repeated_in(self, row: int) -> Floats:
        return self.repeated.get(row, _NO_INTERVALS)


def observed_intervals(curves: Curves, index: int, without: Floats = _NO_INTERVALS) -> Floats:
    """[interval, (start, stop)]: the runs of bins between one curve's gaps. Bins in the
    intervals `without` are left out."""
    time, exposure = curves.time[curves.bins(index)], curves.exposure[curves.bins(index)]
    is_kept, width = ~within(time, without), curves.info["bin_seconds"].iloc[index]
    time, half = time[is_kept], np.maximum(exposure[is_kept], width) / 2
    start, stop = time - half, time + half
    is_gap = start[1:] - stop[:-1] > width / 2
    return np.column_stack([start[np.append(True, is_gap)], stop[np.append(is_gap, True)]])


def within(times: Floats, intervals: Floats) -> Bools:
    return _overlap(np.column_stack([times, times]), intervals)


def _overlap(spans: Floats, intervals: Floats) -> Bools:
    """For each span, whether it meets any of the intervals."""
    begun = np.sort(intervals[:, 0]).searchsorted(spans[:, 1], "right")
    ended = np.sort(intervals[:, 1]).searchsorted(spans[:, 0], "right")
    return begun > ended


def _clocks(listing: pd.DataFrame) -> tuple[Floats, np.ndarray]:
    """For each curve, the seconds that put its times on a common clock, and that clock's name.

    The name is "" if the curve counts from its own start and names no observation.
    """
    known = listing.reindex(columns=["mjd_zero", "t0", "obs_id"])
    dated, timed = known["mjd_zero"].astype(float) * DAY, known["t0"].astype(float)
    clock = np.select(
        [dated.notna(), timed.notna(), known["obs_id"].notna()],
        ["MJD", "mission time", "observation " + known["obs_id"].astype("str").fillna("")],
        np.where(listing["start"] > listing["duration"], "mission time", ""),
    )
    return dated.fillna(timed).fillna(0.0).to_numpy(), clock


def _overlapping(listing: pd.DataFrame, zero: Floats) -> Iterator[tuple[Ints, Ints]]:
    """Batches of whole sets. A set is the curves of one object that overlap in time, in order of
    falling signal-to-noise ratio.

    A batch gives each curve's place in `listing`, and the place in the batch where its set begins.
    """
    start = listing["start"].to_numpy() + zero
    spans = pd.DataFrame(
        {
            "object": listing["object_number"].to_numpy(),
            "start": start,
            "stop": start + listing["duration"].to_numpy(),
            "snr": (listing["mean_rate"] / listing["noise"]).to_numpy(),
        }
    ).sort_values(["object", "start"])
    latest = spans.groupby("object")["stop"].cummax().groupby(spans["object"]).shift()
    spans["set"] = (~(spans["start"] < latest)).cumsum()
    shared = spans[spans["set"].duplicated(keep=False)]
    shared = shared.sort_values(["set", "snr"], ascending=[True, False])
    for _, rows in shared.groupby(shared.groupby("set").ngroup() // _SETS_AT_ONCE):
        yield rows.index.to_numpy(), rows["set"].searchsorted(rows["set"])


def _share_a_clock(first: str, second: str, curves: Curves, one: int, other: int) -> bool:
    """Whether equal times mean the same moment in the curves at the places `one` and `other`."""
    if first or second:
        return first == second
    # Separate observations may all begin at 0 s, so only the data can tell.
    time, rate = curves.time[curves.bins(one)], curves.rate[curves.bins(one)]
    is_shared = within(time, observed_intervals(curves, other))
    rates = (
        rate[is_shared],
        np.interp(
            time[is_shared], curves.time[curves.bins(other)], curves.rate[curves.bins(other)]
        ),
    )
    if not is_shared.any() or not np.ptp(rates, axis=1).all():
        return False
    least = max(_LEAST_CORRELATION, _LEAST_CORRELATION_SIGMAS / np.sqrt(is_shared.sum()))
    return bool(np.min(np.corrcoef(rates)) > least)

"""The periods for which a flare list is complete. Outside them, flares may be missing from it.

A silence is a period in which the list has no flare. It is measured by the number of flares
expected in it, N = ∫ rate dt. The rate comes from the list's own earlier flares, or from the
sunspots or SHARP records. A silence with a large N is taken for a gap in the data. Whether a list
is current at some time depends on no data after that time.

The limits on N were set on NOAA's lists of 1996 to 2019. Flares come in bursts (Wheatland 2000,
ApJ 536, L109), so real silences reach a far larger N than a Poisson process of constant rate would.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats

COLUMNS = ["start", "end", "min_flux", "current_from", "current_until"]
"""Labels may be given from `start` to `end`, and forecasts may rest on the list from `current_from`
to `current_until`, for flares of `min_flux` (W/m², as reported) or more."""


class _Limits(NamedTuple):
    """How many expected flares a silence may hold."""

    doubtful: float
    """Beyond this, forecasts do without the list. True silences do so under 1% of the time."""
    hole: float
    """Beyond this, the silence gives no labels. No true silence was as long."""


class _Cut(NamedTuple):
    """What to expect of a list that is cut at a class."""

    share: float | Floats
    """Its flares, for each that a complete list holds."""
    longest_silence_days: float | Floats
    """More than any solar minimum since 1996 has had."""


_BY_OWN_RATE = _Limits(doubtful=30, hole=60)
_BY_SOLAR_ACTIVITY = _Limits(doubtful=3.5, hole=10)
# C flares in a row that name no region. A list that has never named one is doubted sooner.
_BY_UNTIED, _UNTIED_AT_FIRST = _Limits(doubtful=10, hole=40), 3
_SMALLEST_CUT = 1e-6
_CUTS = {
    0.0: _Cut(1, 120),
    _SMALLEST_CUT: _Cut(0.35, 270),
    1e-5: _Cut(0.035, 1100),
    1e-4: _Cut(0.0035, 1700),
}
# A list this long with no small flare in it was cut at a class.
_LONG_LIST = 30
# So is one while nearly all of its latest flares are large, as DONKI's are. The shares are by flux
# in W/m², and no 150 flares in a row in NOAA's lists of 1996 to 2019 reach them. A busy list is
# never judged so, since in a storm the bright Sun hides small flares from every list.
_SHARES_OF_A_CUT_LIST = {5e-6: 0.95, 1e-5: 0.7}
_LATEST_FLARES, _FEWEST_FLARES = 150, 8
# A list's own rate is the lower of those over a solar rotation and a year, since one busy region
# can inflate the first. A young list's flares are spread over two days at least.
_RATE_DAYS, _YOUNGEST_DAYS = (27, 365), 2
# One C flare a day comes from sunspots of this area (millionths), or from this log R (Mx).
_AREA_OF_DAILY_FLARE, _LOG_R_OF_DAILY_FLARE = 270, 4.15
_MOST_FLARES_A_DAY = 8
_BUSY_FLARES_A_DAY = 6
GRACE = pd.Timedelta(hours=1)
"""A file that states when it was written stays current this long. NOAA rewrites the day's list
at least every half hour."""
# A flare history is mostly the last day's flares, so the list must cover all of that day.
_RECENT = pd.Timedelta(hours=24)
_DAY, _INSTANT = np.timedelta64(24 * 3600 * 10**6, "us"), np.timedelta64(1, "us")
_NEVER = np.datetime64("2200-01-01", "us")


def no_coverage() -> pd.DataFrame:
    return stated_coverage(pd.DataFrame({"start": [], "end": []}))


def stated_coverage(spans: pd.DataFrame) -> pd.DataFrame:
    """The coverage of a list that states its own `start` and `end`, as NOAA's daily files do."""
    spans = spans.astype("datetime64[us]")
    return spans.assign(
        min_flux=0.0, current_from=spans["start"], current_until=spans["end"] + GRACE
    )


def inferred_coverage(flares: pd.DataFrame) -> pd.DataFrame:
    """The coverage of a list that states none, estimated from the times of its flares."""
    lowest = flares["flux"].min() if len(flares) >= _LONG_LIST else 0
    min_flux = max(flux for flux in _CUTS if flux <= lowest)
    peaks = np.sort(_stamps(flares["peak"]))
    days = (peaks - peaks[0]) / _DAY
    counts = [np.arange(len(days)) + 1 - np.searchsorted(days, days - span) for span in _RATE_DAYS]
    rate = np.min(
        [n / days.clip(_YOUNGEST_DAYS, span) for n, span in zip(counts, _RATE_DAYS, strict=True)], 0
    )
    longest = _cut_so_far(flares).longest_silence_days
    limits = (peaks + np.minimum(limit / rate, longest) * _DAY for limit in _BY_OWN_RATE)
    stretches = _stretches(peaks, *limits, last=peaks[-1])
    stretches.loc[0, "start"] = flares["start"].min().normalize()
    stretches = stretches.assign(min_flux=min_flux)[COLUMNS]
    is_cut = _has_only_large(flares.sort_values("peak")["flux"], days)
    if not is_cut.any():
        return stretches
    edges = np.r_[stretches["start"].min().to_datetime64(), peaks, _NEVER]
    changes = edges[np.flatnonzero(np.diff(np.r_[True, False, is_cut, True]))]
    whole = pd.DataFrame({"start": changes[::2], "end": changes[1::2]})
    whole = whole.assign(current_from=whole["start"], current_until=whole["end"])
    of_large = stretches.assign(min_flux=max(min_flux, *_SHARES_OF_A_CUT_LIST))
    return pd.concat([of_large, _overlap(stretches, whole)], ignore_index=True)


def stitched(coverages: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The coverage of several lists together.

    A list is complete until the midnight after its last flare if another carries on from there.
    Where files that state their times take over from a table, they alone say what is current.
    """
    spans = pd.concat(coverages, ignore_index=True)
    stated = spans[is_stated(spans)]
    midnight = spans["end"].dt.ceil("D")
    is_continued = ~is_stated(spans) & midnight.isin(spans["start"])
    ends = spans["end"].mask(is_continued, midnight)
    until = spans["current_until"].copy()
    for row in spans.index[~is_stated(spans)]:
        if ((stated["end"] > ends[row]) & (stated["start"] <= until[row])).any():
            until[row] = min(until[row], ends[row])
    return spans.assign(end=ends, current_until=until)


def is_stated(coverage: pd.DataFrame) -> pd.Series:
    """Marks the spans that `stated_coverage` made."""
    return coverage["current_until"] == coverage["end"] + GRACE


def is_sparse(days: Floats, count: int) -> Bools:
    """At each flare's time in days, whether the latest `count` came too slowly for a storm."""
    place = np.arange(len(days))
    first = np.maximum(place - count, 0)
    return place - first < _BUSY_FLARES_A_DAY * (days - days[first])


def activity_of_summaries(regions: pd.DataFrame) -> pd.Series:
    """C flares a day to expect of the largest sunspot group, by each summary's time of issue."""
    return (regions["area"] / _AREA_OF_DAILY_FLARE).set_axis(regions["issued"]).dropna()


def activity_of_records(rows: pd.DataFrame) -> pd.Series:
    """C flares a day to expect of each record's region, from Schrijver's R, by its time."""
    log_r = rows.reindex(columns=["r_value", "logr_br", "logr_blos"]).astype(float).max(axis=1)
    return (10 ** (log_r - _LOG_R_OF_DAILY_FLARE)).set_axis(rows["time"]).dropna()


def without_silences(
    coverage: pd.DataFrame, flares: pd.DataFrame, activity: pd.Series
) -> pd.DataFrame:
    """The coverage, without the silences that are too long to be chance.

    `activity` is the expected number of C flares a day, indexed by time.
    """
    if coverage.empty or activity.empty:
        return coverage
    # Regions are recorded at slightly different times, so the highest rate of two hours is used.
    rate = activity.clip(upper=_MOST_FLARES_A_DAY).groupby(level=0).max().rolling("2h").max()
    stamps = _stamps(rate.index)
    # A record's rate applies to the time since the record before it, up to a day.
    since = np.maximum(np.r_[stamps[0] - _DAY, stamps[:-1]], stamps - _DAY)
    gained = rate.to_numpy() * ((stamps - since) / _DAY)
    total = np.cumsum(gained)
    marks = _start_and_peaks(coverage, flares)
    following = np.minimum(np.searchsorted(stamps, marks), len(stamps) - 1)
    ahead = ((stamps[following] - marks) / (stamps - since)[following]).clip(0, 1)
    so_far = total[following] - ahead * gained[following]
    reached = np.r_[stamps - _INSTANT, _NEVER]
    peaks = marks[1:]
    days = (peaks - peaks[np.maximum(np.arange(len(peaks)) - _LONG_LIST, 0)]) / _DAY
    # A high X-ray background hides small flares. So a busy list without them counts as complete.
    busyness = _LONG_LIST / np.maximum(days, 1) / _BUSY_FLARES_A_DAY
    share = np.r_[1, np.clip(busyness, _cut_so_far(flares).share, 1)]
    limits = (
        reached[np.searchsorted(total, so_far + limit / share)] for limit in _BY_SOLAR_ACTIVITY
    )
    return _overlap(coverage, _stretches(marks, *limits, last=_stamps(coverage["end"]).max()))


def without_untied(
    coverage: pd.DataFrame, flares: pd.DataFrame, is_tied: pd.Series
) -> pd.DataFrame:
    """The coverage, less the times when none of the listed flares can be tied to a region."""
    if coverage.empty:
        return coverage
    marks = _start_and_peaks(coverage, flares[is_tied])
    untied = flares.loc[~is_tied & (flares["flux"] >= _SMALLEST_CUT), "peak"]
    peaks = np.r_[np.sort(_stamps(untied)) - _INSTANT, _NEVER]
    before = np.searchsorted(peaks, marks - _INSTANT)
    doubtful = np.r_[_UNTIED_AT_FIRST, np.full(len(marks) - 1, _BY_UNTIED.doubtful)]
    runs = (doubtful, _BY_UNTIED.hole)
    limits = (peaks[np.minimum(before + run - 1, len(untied)).astype(int)] for run in runs)
    return _overlap(coverage, _stretches(marks, *limits, last=_stamps(coverage["end"]).max()))


def is_covered(coverage: pd.DataFrame, starts: pd.Series, ends: pd.Series, flux: float) -> Bools:
    """For labels: whether every flare of this flux or more, from start to end, would be listed."""
    return _is_within(*_joined(coverage, flux, "start", "end"), starts, ends)


def is_current(
    coverage: pd.DataFrame, times: pd.Series, flux: float, since: pd.Series | None = None
) -> Bools:
    """For forecasts: whether the list was complete for the last day, as far as was then known.

    `since` gives another start for each period than a day before its time.
    """
    since = times - _RECENT if since is None else since
    opens, closes = _joined(coverage, flux, "current_from", "current_until")
    if not len(opens):
        return np.zeros(len(times), dtype=bool)
    opened = pd.Series(opens[np.searchsorted(opens, _stamps(times), side="right") - 1], times.index)
    # The flare that ends a doubtful silence also shows whether that was a hole.
    was_watching = is_covered(coverage, since, opened, flux)
    return _is_within(opens, closes, times, times) & (was_watching | (opened <= since).to_numpy())


def watched_hours(
    coverage: pd.DataFrame, starts: pd.Series, times: pd.Series, flux: float
) -> Floats:
    """The hours from each start to its time in which the list was current, as was then known."""
    opens, closes = _joined(coverage, flux, "current_from", "current_until")
    if not len(opens):
        return np.zeros(len(times))
    before = np.r_[np.timedelta64(0, "us"), np.cumsum(closes - opens)]

    def watched_until(moments: np.ndarray) -> np.ndarray:
        span = np.maximum(np.searchsorted(opens, moments, side="right") - 1, 0)
        return before[span] + np.clip(moments, opens[span], closes[span]) - opens[span]

    return (watched_until(_stamps(times)) - watched_until(_stamps(starts))) / np.timedelta64(1, "h")


def _start_and_peaks(coverage: pd.DataFrame, flares: pd.DataFrame) -> np.ndarray:
    return np.sort(np.r_[_stamps(coverage["start"]).min(), _stamps(flares["peak"])])


def _has_only_large(fluxes: pd.Series, days: Floats) -> Bools:
    """At each flare, in order, whether the list's latest flares are nearly all large."""
    is_large = [
        (fluxes >= flux).rolling(_LATEST_FLARES, _FEWEST_FLARES).mean() >= share
        for flux, share in _SHARES_OF_A_CUT_LIST.items()
    ]
    return np.any(is_large, axis=0) & is_sparse(days, _LATEST_FLARES)


def _cut_so_far(flares: pd.DataFrame) -> _Cut:
    """At each peak, in order, what the weakest of the latest flares says to expect of the list."""
    weakest = flares.sort_values("peak")["flux"].rolling(_LONG_LIST).min().fillna(0)
    cuts = np.array(list(_CUTS.values()))[np.searchsorted(list(_CUTS), weakest, side="right") - 1]
    return _Cut(*cuts.T)


def _stretches(
    marks: np.ndarray, doubtful_at: np.ndarray, hole_at: np.ndarray, *, last: np.datetime64
) -> pd.DataFrame:
    """Periods of coverage, split where the next of the rising `marks` comes after `doubtful_at`.

    A silence that lasts beyond `hole_at` gives no labels either. Labels end at `last`.
    """
    following = np.r_[marks[1:], max(last, marks[-1])]
    closes = np.flatnonzero(np.r_[marks[1:] > doubtful_at[:-1], True])
    opens = marks[np.r_[0, closes[:-1] + 1]]
    ends = np.where(following > hole_at, marks, following)[closes]
    return pd.DataFrame(
        {"start": opens, "end": ends, "current_from": opens, "current_until": doubtful_at[closes]}
    )


def _overlap(spans: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """The times in both. A stretch may be empty for labels, or for forecasts."""
    pairs = spans.merge(others, how="cross", suffixes=("", "_other"))
    for first, last in (("start", "end"), ("current_from", "current_until")):
        pairs[first] = np.maximum(pairs[first], pairs[f"{first}_other"])
        pairs[last] = np.minimum(pairs[last], pairs[f"{last}_other"])
    is_left = (pairs["start"] <= pairs["end"]) | (pairs["current_from"] <= pairs["current_until"])
    return pairs.loc[is_left, COLUMNS]


def _joined(
    coverage: pd.DataFrame, flux: float, first: str, last: str
) -> tuple[np.ndarray, np.ndarray]:
    """Where each unbroken run of stretches opens and closes."""
    spans = coverage[(coverage["min_flux"] <= flux) & (coverage[first] <= coverage[last])]
    spans = spans.sort_values(first)
    opens, closes = _stamps(spans[first]), np.maximum.accumulate(_stamps(spans[last]))
    is_first = np.r_[True, opens[1:] > closes[:-1]][: len(spans)]
    return opens[is_first], closes[np.roll(is_first, -1)]


def _is_within(opens: np.ndarray, closes: np.ndarray, starts: pd.Series, ends: pd.Series) -> Bools:
    if not len(opens):
        return np.zeros(len(starts), dtype=bool)
    span = np.searchsorted(opens, _stamps(starts), side="right") - 1
    return (span >= 0) & (_stamps(ends) <= closes[span])


def _stamps(times: pd.Series | pd.Index) -> np.ndarray:
    return np.asarray(times, dtype="datetime64[us]")

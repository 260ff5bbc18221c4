"""Telling which reports, in one list or in several, are of the same flare."""

from collections import defaultdict
from typing import NamedTuple

import pandas as pd

# Two satellites or catalogues can differ this much about one flare's peak, in time and in flux.
_MINUTES_APART = 2
_FLUX_RATIO = 2


class _Report(NamedTuple):
    rank: int
    start: int
    peak: int
    flux: float
    region: int


def once_each(reports: pd.DataFrame) -> pd.DataFrame:
    """One row for each flare, in order of time, from reports with the `rank` of their list.

    A flare's best report gives its times and class, and the others fill its gaps.
    """
    order = ["rank", "unplaced", "start", "peak", "flux", "noaa_ar", "end", "lat", "lon"]
    reports = reports.assign(unplaced=reports["noaa_ar"].isna()).sort_values(order)
    start, peak = (
        reports[name].to_numpy("datetime64[m]").astype(int) for name in ("start", "peak")
    )
    columns = reports["rank"], start, peak, reports["flux"], reports["noaa_ar"].fillna(0)
    numbers = _number_flares(list(map(_Report, *(column.tolist() for column in columns))))
    flares = reports.groupby(pd.Series(numbers, index=reports.index, dtype=int)).first()
    flares = flares.drop(columns=["rank", "unplaced"])
    return flares.sort_values("start", kind="stable", ignore_index=True)


def _number_flares(reports: list[_Report]) -> list[int]:
    """For each report, the place of the first report of its flare."""
    by_start: dict[int, list[int]] = defaultdict(list)
    by_peak: dict[int, list[int]] = defaultdict(list)
    numbers = []
    for place, report in enumerate(reports):
        minutes = range(report.peak - _MINUTES_APART, report.peak + _MINUTES_APART + 1)
        near = [first for minute in minutes for first in by_peak.get(minute, ())]
        same = [first for first in near + by_start[report.start] if _agree(reports[first], report)]
        if same:
            numbers.append(min(same, key=lambda first: reports[first].region != report.region))
        else:
            numbers.append(place)
            by_start[report.start].append(place)
            by_peak[report.peak].append(place)
    return numbers


def _agree(first: _Report, later: _Report) -> bool:
    # Lists often disagree about a flare's region, but one list that names two means two flares.
    in_two_regions = first.rank == later.rank and later.region not in (0, first.region)
    return not in_two_regions and 1 / _FLUX_RATIO < later.flux / first.flux < _FLUX_RATIO

"""The active regions on the disk at given times, and what was known of each just then."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from flarebook.solar.archive.assemble import Archive
from flarebook.solar.archive.coverage import activity_of_summaries
from flarebook.solar.archive.flare_list import FlareList
from flarebook.solar.flags import add_flags
from flarebook.solar.forecast.history import HISTORY, FadingSum
from flarebook.solar.forecast.region_inputs import record_inputs, region_inputs
from flarebook.solar.forecast.spots import (
    DAY,
    listed_groups,
    longitude_after,
    newest_issue,
    spot_groups,
)
from flarebook.solar.read.summaries import Summaries

OLDEST_RECORD = DAY
"""A SHARP record speaks for its region until it is this old."""


class Regions(NamedTuple):
    rows: pd.DataFrame
    """`time`, `harpnum`, `noaa_ars`, `group`, `data_time`, `lat`, `lon` (at `time`), `flags`."""
    inputs: pd.DataFrame


def numbered_flares(listed: FlareList, summaries: Summaries) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The flares tied to NOAA regions, whose numbers stand in `harpnum`, and their coverage."""
    is_numbered = listed.flares["noaa_ar"].notna()
    ties = listed.flares[is_numbered]
    judged = listed.judged(activity_of_summaries(spot_groups(summaries)), is_numbered)
    return ties.assign(harpnum=ties["noaa_ar"].astype(np.int64)), judged.coverage


def summary_regions(
    times: pd.Series,
    summaries: Summaries,
    listed: FlareList,
    sums: Mapping[str, FadingSum] = HISTORY,
) -> Regions:
    """At each time, the sunspot groups of the newest summary. NOAA's number stands in `harpnum`."""
    issues = pd.DataFrame({"now": times, "issued": newest_issue(times, summaries)})
    groups = issues.dropna().merge(spot_groups(summaries))
    rows = pd.DataFrame(
        {
            "time": groups["now"],
            "harpnum": groups["noaa_ar"].astype(np.int64),
            "noaa_ars": groups["noaa_ar"].astype("str"),
            "group": groups["noaa_ar"].astype(np.int64),
            "data_time": groups["issued"],
            "lat": groups["lat"],
            "lon": longitude_after(groups, groups["now"] - groups["time"]),
            "flags": pd.Series("", groups.index, dtype="str"),
        }
    )
    rows = add_flags(rows, old_summary=rows["time"] - rows["data_time"] > DAY)
    return Regions(rows, region_inputs(rows, *numbered_flares(listed, summaries), summaries, sums))


def harp_regions(
    times: pd.Series,
    archive: Archive,
    summaries: Summaries | None,
    sums: Mapping[str, FadingSum] = HISTORY,
    delay: pd.Timedelta = pd.Timedelta(0),  # noqa: B008
) -> Regions:
    """At each of these rising times, each HARP with its newest record that is public by then.

    Times must be a day or more apart. A usable record is preferred to a newer one that is not.
    """
    public = archive.rows["time"] + delay
    following = times.reset_index(drop=True).reindex(times.searchsorted(public))
    records = archive.rows.assign(
        data_time=archive.rows["time"],
        time=following.to_numpy(),
        is_usable=archive.rows[list(archive.predictors)].notna().any(axis="columns"),
    )
    records = records[records["time"] - records["data_time"] <= OLDEST_RECORD]
    records = records.sort_values(["time", "harpnum", "is_usable", "data_time"])
    records = records.drop_duplicates(["time", "harpnum"], keep="last")
    rows = records.reindex(
        columns=["time", "harpnum", "noaa_ars", "group", "data_time", "lat", "lon", "flags"]
    )
    rows["lon"] = longitude_after(rows, rows["time"] - rows["data_time"])
    if summaries is not None:
        groups = listed_groups(rows, summaries)
        largest = groups[~groups.index.duplicated(keep="last")]
        turned = longitude_after(largest, rows["time"].loc[largest.index] - largest["time"])
        rows = rows.fillna(largest[["lat"]].assign(lon=turned))
    own = region_inputs(rows, archive.flares, archive.coverage, summaries, sums)
    inputs = record_inputs(archive).loc[rows.index].join(own)
    return Regions(rows.reset_index(drop=True), inputs.reset_index(drop=True))


def is_in_a_harp(groups: pd.DataFrame, harps: pd.DataFrame) -> pd.Series:
    """Whether each row's NOAA region is among the `noaa_ars` of a HARP at the same `time`."""
    held = harps[["time"]].assign(noaa_ars=harps["noaa_ars"].str.split(",")).explode("noaa_ars")
    wanted = pd.MultiIndex.from_frame(groups[["time", "noaa_ars"]])
    return pd.Series(wanted.isin(pd.MultiIndex.from_frame(held)), groups.index)

"""The active regions on the disk at given times, and what was known of each just then."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from flarebook.solar.archive.assemble import Archive
from flarebook.solar.archive.coverage import activity_of_summaries
from flarebook.solar.archive.flare_list import FlareList
from flarebook.solar.flags import add_flags
from flarebook.solar.forecast.history import HISTORY, FadingSum, latest, pairs_within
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
"""A SHARP record is used until it is this old."""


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
    ties, coverage = numbered_flares(listed, summaries)
    return Regions(rows, region_inputs(rows, ties, coverage, listed, summaries, sums))


def harp_regions(
    times: pd.Series,
    archive: Archive,
    summaries: Summaries | None,
    sums: Mapping[str, FadingSum] = HISTORY,
    delay: pd.Timedelta = pd.Timedelta(0),  # noqa: B008
) -> Regions:
    """At each of these rising times, each HARP with its newest record that is public by then.

    A usable record is preferred to a newer one that is not.
    """
    rows = harp_rows(times, archive, delay, OLDEST_RECORD)
    records = rows.pop("record")
    if summaries is not None:
        groups = listed_groups(rows, summaries)
        largest = groups[~groups.index.duplicated(keep="last")]
        turned = longitude_after(largest, rows["time"].loc[largest.index] - largest["time"])
        rows = rows.fillna(largest[["lat"]].assign(lon=turned))
    own = region_inputs(rows, archive.flares, archive.coverage, archive.listed, summaries, sums)
    return Regions(rows, record_inputs(archive).iloc[records].set_axis(rows.index).join(own))


def harp_rows(
    times: pd.Series, archive: Archive, delay: pd.Timedelta, oldest: pd.Timedelta
) -> pd.DataFrame:
    """`Regions.rows`, with the position of the `record` that is used for each HARP at each time."""
    records = archive.rows[["harpnum"]].assign(
        public=archive.rows["time"] + delay, record=np.arange(len(archive.rows))
    )
    spans, serves_for = records.groupby("harpnum")["public"], oldest - delay
    harp, moment = pairs_within(spans.min(), spans.max() + serves_for, times)
    wanted = pd.DataFrame({"harpnum": spans.min().index[harp], "time": times.to_numpy()[moment]})
    is_usable = archive.rows[list(archive.predictors)].notna().any(axis="columns")
    usable, newest = (
        latest(wanted, among, "public", serves_for)["record"]
        for among in (records[is_usable], records)
    )
    wanted = wanted.assign(record=usable.fillna(newest)).dropna().astype({"record": int})
    wanted = wanted.sort_values(["time", "harpnum"], ignore_index=True)
    facts = archive.rows.rename(columns={"time": "data_time"}).iloc[wanted["record"]]
    facts = facts.reindex(columns=["noaa_ars", "group", "data_time", "lat", "lon", "flags"])
    rows = wanted.join(facts.set_axis(wanted.index))
    return rows.assign(lon=longitude_after(rows, rows["time"] - rows["data_time"]))


def is_in_a_harp(groups: pd.DataFrame, harps: pd.DataFrame) -> pd.Series:
    """Whether each row's NOAA region is among the `noaa_ars` of a HARP at the same `time`."""
    held = harps[["time"]].assign(noaa_ars=harps["noaa_ars"].str.split(",")).explode("noaa_ars")
    wanted = pd.MultiIndex.from_frame(groups[["time", "noaa_ars"]])
    return pd.Series(wanted.isin(pd.MultiIndex.from_frame(held)), groups.index)

"""What the newest Solar Region Summary says of a region's sunspots."""

import numpy as np
import pandas as pd

from flarebook.io.columns import Column, by_name
from flarebook.run.arrays import Floats
from flarebook.solar.flags import LIMB_DEGREES
from flarebook.solar.forecast.history import HOUR
from flarebook.solar.position import degrees_a_day
from flarebook.solar.read.summaries import Summaries

DAY = 24 * HOUR
OLDEST_SUMMARY = 2 * DAY
"""A summary is used until it is this old, which bridges one missing day."""
LEAST_AREA = 10
"""The step, in millionths of a hemisphere, in which areas are given: the smallest spots have 0."""
# The letters of McIntosh (1990, Solar Physics 125, 251), ranked by how much their regions flare.
_ZURICH_RANKS = {"A": 0, "H": 0, "B": 1, "C": 2, "D": 3, "E": 3, "F": 3}
_COMPACTNESS = {"x": 0, "o": 0, "i": 1, "c": 2}
# In degrees of longitude: where foreshortening starts to hide spots, and the limb to hide flares.
_FORESHORTENED, _SETTING = 50, 80

SPOT_INPUTS = by_name(
    Column("spot_area", "Sunspot area", "The area of the spots, in millionths of a hemisphere."),
    Column("spot_count", "Sunspots", "How many spots the summary counts."),
    Column("spot_growth", "Growth of the spots", "The log10 of the area over the day before's."),
    Column("new_region", "New region", "1 if the summary before did not list the region."),
    Column("hale_gamma", "Mixed polarities", "1 if the Hale class has a gamma."),
    Column("hale_delta", "Delta spot", "1 if the Hale class has a delta."),
    Column("zurich_rank", "Zurich class", "0 for the classes A and H, 1 for B, 2 for C, else 3."),
    Column("compactness", "Compactness", "McIntosh's third letter: 1 for i, 2 for c, else 0."),
    Column("spot_lon", "Longitude", "The summary's longitude of the spots, west positive.", "deg"),
    Column("east_limb", "Near the east limb", "How far beyond 50° east the spots were.", "deg"),
    Column("west_limb", "Setting", "How far beyond 80° west the spots are 12 h later.", "deg"),
    Column("summary_age", "Age of the summary", "The time since the summary's midnight.", "h"),
)


def spot_groups(summaries: Summaries) -> pd.DataFrame:
    """The regions with spots. Tables of summaries lack the others, so no model uses them."""
    return summaries.regions[summaries.regions["kind"] == "spots"]


def newest_issue(times: pd.Series, summaries: Summaries) -> pd.Series:
    """When the summary in use at each time was issued; missing if there is none."""
    issues = pd.Series([pd.NaT, *summaries.issued], dtype="datetime64[us]")
    newest = issues.iloc[summaries.issued.searchsorted(times, "right")].set_axis(times.index)
    return newest.where(times - newest <= OLDEST_SUMMARY)


def longitude_after(places: pd.DataFrame, elapsed: pd.Series | pd.Timedelta) -> Floats:
    """The longitude of each `lat` and `lon` after that time of differential rotation."""
    return np.asarray(places["lon"] + elapsed / DAY * degrees_a_day(places["lat"].to_numpy()))


def listed_groups(rows: pd.DataFrame, summaries: Summaries) -> pd.DataFrame:
    """The sunspot groups among each row's `noaa_ars` in the summary in use at its `time`.

    They are indexed by row, and the largest of each comes last.
    """
    wanted = pd.DataFrame(
        {
            "issued": newest_issue(rows["time"], summaries),
            "noaa_ar": rows["noaa_ars"].replace("", None).str.split(","),
        }
    )
    wanted = wanted.dropna().explode("noaa_ar").astype({"noaa_ar": np.int64})
    found = wanted.reset_index(names="row").merge(_described(summaries, wanted["issued"]))
    return found.sort_values(["row", "area"], na_position="first").set_index("row")


def spot_inputs(rows: pd.DataFrame, summaries: Summaries) -> pd.DataFrame:
    """`SPOT_INPUTS` for each row. Of a HARP's several groups, the largest gives the position."""
    found = listed_groups(rows, summaries)
    groups, largest = found.groupby("row"), found[~found.index.duplicated(keep="last")]
    age = rows["time"].loc[largest.index] - largest["time"]
    inputs = largest[["spot_growth", "new_region"]].assign(
        spot_area=groups["area"].sum(min_count=1),
        spot_count=groups["spots"].sum(min_count=1),
        **groups[["hale_gamma", "hale_delta", "zurich_rank", "compactness"]].max(),
        spot_lon=largest["lon"],
        east_limb=np.maximum(-largest["lon"] - _FORESHORTENED, 0),
        west_limb=np.maximum(longitude_after(largest, age + DAY / 2) - _SETTING, 0),
        summary_age=age / HOUR,
    )
    return inputs.reindex(index=rows.index, columns=list(SPOT_INPUTS)).astype(float)


def is_at_limb(inputs: pd.DataFrame) -> pd.Series:
    """Whether the summary among these inputs puts each region near the limb by now."""
    places = inputs.reindex(columns=["spot_lon", "summary_age"])
    lon = places["spot_lon"] + places["summary_age"] / 24 * degrees_a_day(np.zeros(len(places)))
    return lon.abs() > LIMB_DEGREES


def _described(summaries: Summaries, issues: pd.Series) -> pd.DataFrame:
    """The groups of these issues, and of those just before and between, with their inputs."""
    groups = spot_groups(summaries)
    groups = groups[groups["issued"].between(issues.min() - OLDEST_SUMMARY, issues.max())]
    size = np.log10(groups["area"].astype(float) + LEAST_AREA)
    is_new = ~(groups.groupby("noaa_ar")["issued"].diff() <= OLDEST_SUMMARY)
    # Without the summaries before it, every region of a summary would pass for new.
    follows_another = newest_issue(groups["time"], summaries).notna()
    hale, mcintosh = groups["hale"], groups["mcintosh"]
    return groups.assign(
        spot_growth=size.groupby(groups["noaa_ar"]).diff().mask(is_new, 0).where(follows_another),
        new_region=is_new.astype(float).where(follows_another),
        hale_gamma=hale.str.contains("gamma").astype(float).where(hale != ""),
        hale_delta=hale.str.contains("delta").astype(float).where(hale != ""),
        zurich_rank=mcintosh.str.slice(0, 1).map(_ZURICH_RANKS),
        compactness=mcintosh.str.slice(2, 3).map(_COMPACTNESS),
    )

"""The regions that have just set behind the west limb, and those due to return at the east."""

import pandas as pd

from flarebook.solar.forecast.history import pairs_within
from flarebook.solar.forecast.spots import DAY, newest_issue, spot_groups
from flarebook.solar.position import degrees_a_day
from flarebook.solar.read.summaries import Summaries

# In degrees of longitude, counted on round the far side. The Sun turns by 40° in three days.
_JUST_SET, _DUE_TO_RETURN = (90, 130), (230, 270)
_INSTANT = pd.Timedelta(seconds=1)
_SEEN_SETTING = 65  # a group that still had spots this far west is taken to have lasted


def hidden_regions(times: pd.Series, summaries: Summaries | None) -> pd.DataFrame:
    """For each of these rising times, `just_set` and `due_to_return`: numbers joined by commas."""
    names = pd.DataFrame("", times.index, ["just_set", "due_to_return"], dtype="str")
    if summaries is None:
        return names
    groups = spot_groups(summaries)
    groups = groups.assign(superseded=groups.groupby("noaa_ar")["issued"].shift(-1))
    setting = groups[groups["lon"] >= _SEEN_SETTING]
    # NOAA's own text names the regions that it expects back. Tables of summaries do not.
    expected = summaries.regions[summaries.regions["kind"] == "returning"]
    issues = newest_issue(times, summaries).rename("issued").reset_index()
    found = {
        "just_set": [_passing(setting, times, *_JUST_SET)],
        "due_to_return": [
            _passing(setting, times, *_DUE_TO_RETURN),
            issues.dropna().merge(expected[["issued", "noaa_ar"]]).set_index("index")["noaa_ar"],
        ],
    }
    for name, parts in found.items():
        numbers = pd.concat(parts).rename("number").rename_axis("row").reset_index()
        numbers = numbers.drop_duplicates().sort_values("number").astype({"number": str})
        joined = numbers.groupby("row")["number"].agg(",".join)
        names[name] = joined.reindex(times.index, fill_value="").astype("str")
    return names


def _passing(groups: pd.DataFrame, times: pd.Series, first: float, last: float) -> pd.Series:
    """The numbers of the groups that lie between two longitudes at each time, by its index."""
    speed = degrees_a_day(groups["lat"].to_numpy())
    start, end = (
        (groups["time"] + (lon - groups["lon"]) / speed * DAY).dt.as_unit("us")
        for lon in (first, last)
    )
    end = end.mask(groups["superseded"] <= end, groups["superseded"] - _INSTANT)
    group, moment = pairs_within(start.clip(lower=groups["issued"]), end, times)
    return pd.Series(groups["noaa_ar"].to_numpy()[group], times.index[moment])

"""What the forecaster sees at time t: the predictors, their trends, and the region's past flares.

Each input depends only on records stamped at or before t, and on flares that had peaked by then.
Which flares are a HARP's is settled with all the NOAA numbers that it ever held.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from flarebook.io.flags import has_flag
from flarebook.run.arrays import Bools, Floats
from flarebook.solar.archive import Archive
from flarebook.solar.coverage import is_covered
from flarebook.solar.goes import class_flux
from flarebook.solar.keywords import to_model_scale

TREND_HOURS = (6, 24)
HISTORY = {"flare_index_12h": 12, "flare_index_96h": 96}
"""Each index of past flares, with the hours over which a flare's part in it falls by e."""
SMALLEST_FLARE = "c1"  # weaker ones go unlisted whenever the background is high
HOUR = pd.Timedelta(hours=1)
# A list is known to be watching only up to its last flare, which is always some time ago.
_LIST_AGE = 24 * HOUR


def trend_name(predictor: str, hours: int) -> str:
    return f"{predictor}_change_{hours}h"


def input_names(predictors: Sequence[str]) -> list[str]:
    trends = [trend_name(name, hours) for hours in TREND_HOURS for name in predictors]
    return [*predictors, *trends, *HISTORY]


def inputs_of(archive: Archive) -> pd.DataFrame:
    """One row for each of the archive's. Trends need regions and times; history, a flare list."""
    rows = archive.rows
    parts = [rows[list(archive.predictors)].astype(float)]
    if "harpnum" in rows and "time" in rows:
        levels = to_model_scale(rows, archive.predictors)
        parts += [_trends(rows, levels, hours) for hours in TREND_HOURS]
    if len(archive.coverage):
        indices = {name: _flare_index(rows, archive.flares, h) for name, h in HISTORY.items()}
        known = pd.Series(_has_history(archive), rows.index)
        parts.append(pd.DataFrame(indices, rows.index).where(known, axis="index"))
    return pd.concat(parts, axis="columns")


def on_model_scale(inputs: pd.DataFrame) -> pd.DataFrame:
    """The inputs, with logarithms of those that span decades."""
    logarithms = {name: np.log1p(inputs[name]) for name in HISTORY if name in inputs}
    return to_model_scale(inputs, inputs.columns).assign(**logarithms)


def flared_lately(rows: pd.DataFrame, flares: pd.DataFrame, target: str, hours: float) -> Bools:
    """Whether a flare of the class or above peaked in each row's HARP in (t − hours, t]."""
    peaks = _latest(rows, flares[flares["flux"] >= class_flux(target)], "peak")["peak"]
    return (rows["time"] - peaks < hours * HOUR).to_numpy()


def _has_history(archive: Archive) -> Bools:
    earlier = archive.rows["time"] - _LIST_AGE
    is_listed = is_covered(archive.coverage, earlier, earlier, class_flux(SMALLEST_FLARE))
    return is_listed & ~has_flag(archive.rows, "unmapped").to_numpy()


def _trends(rows: pd.DataFrame, levels: pd.DataFrame, hours: int) -> pd.DataFrame:
    """The change since the last sound record that is `hours` old, or up to twice that; else 0."""
    records = rows[["harpnum"]].assign(then=rows["record_time"], position=np.arange(len(rows)))
    records = records[~has_flag(rows, "bad_quality")]
    earlier = rows[["harpnum"]].assign(time=rows["record_time"] - hours * HOUR)
    positions = _latest(earlier, records, "then", hours * HOUR)["position"]
    change = levels - levels.reset_index(drop=True).reindex(positions).to_numpy()
    return change.fillna(0).rename(columns=lambda name: trend_name(name, hours))


def _flare_index(rows: pd.DataFrame, flares: pd.DataFrame, hours: int) -> Floats:
    """The sum of past peak fluxes in units of C1, each fading since its peak."""
    unit = class_flux(SMALLEST_FLARE)
    flares = flares[flares["flux"] >= unit].sort_values(["peak", "flux"])
    # In logarithms, a running sum of flux × exp(peak / hours) does not overflow.
    grown = np.log(flares["flux"] / unit) + hours_of(flares["peak"]) / hours
    total = grown.groupby(flares["harpnum"]).transform(lambda x: np.logaddexp.accumulate(x.array))
    so_far = _latest(rows, flares.assign(total=total), "peak")["total"].astype(float)
    return np.exp(so_far - hours_of(rows["time"]) / hours).fillna(0).to_numpy()


def hours_of(times: pd.Series) -> pd.Series:
    """Hours since the start of 1970."""
    return (times - pd.Timestamp("1970")) / HOUR


def _latest(
    rows: pd.DataFrame, events: pd.DataFrame, when: str, within: pd.Timedelta | None = None
) -> pd.DataFrame:
    """For each row, the last of its HARP's events at or before its time."""
    left = rows[["harpnum", "time"]].sort_values("time")
    right = events.astype({"harpnum": left["harpnum"].dtype, when: left["time"].dtype})
    right = right.sort_values(when, kind="stable")
    found = pd.merge_asof(
        left, right, left_on="time", right_on=when, by="harpnum", tolerance=within
    )
    return found.set_axis(left.index).loc[rows.index]

"""What the forecaster sees of a region at time t: its SHARP records, sunspots and past flares.

Each input depends only on records stamped at or before t, on summaries issued by then, and on
flares that had peaked by then.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from flarebook.io.flags import has_flag
from flarebook.solar.archive.assemble import Archive
from flarebook.solar.archive.coverage import is_current
from flarebook.solar.forecast.history import (
    HISTORY,
    HOUR,
    SMALLEST_FLARE,
    VERSION_1_HISTORY,
    FadingSum,
    history_inputs,
    latest,
)
from flarebook.solar.forecast.spots import LEAST_AREA, spot_inputs
from flarebook.solar.goes import class_flux
from flarebook.solar.predictors.registry import to_model_scale
from flarebook.solar.read.summaries import Summaries

TREND_HOURS = (6, 24)
# Inputs that span decades, each with the size below which its logarithm turns linear.
_NEGLIGIBLE = dict.fromkeys([*HISTORY, *VERSION_1_HISTORY, "spot_count"], 1)
_NEGLIGIBLE |= {"spot_area": LEAST_AREA}


def trend_name(predictor: str, hours: int) -> str:
    return f"{predictor}_change_{hours}h"


def trend_names(predictors: Sequence[str]) -> list[str]:
    return [trend_name(name, hours) for hours in TREND_HOURS for name in predictors]


def inputs_of(archive: Archive, sums: Mapping[str, FadingSum] = HISTORY) -> pd.DataFrame:
    """One row for each of the archive's. All but the predictors need regions and times."""
    parts = [record_inputs(archive)]
    if "harpnum" in archive.rows and "time" in archive.rows:
        rows, summaries = archive.rows, archive.summaries
        parts.append(region_inputs(rows, archive.flares, archive.coverage, summaries, sums))
    return pd.concat(parts, axis="columns")


def record_inputs(archive: Archive) -> pd.DataFrame:
    """The predictors, and their trends."""
    rows = archive.rows
    parts = [rows[list(archive.predictors)].astype(float)]
    if "harpnum" in rows and "time" in rows:
        scaled = to_model_scale(rows, archive.predictors)
        parts += [_trends(rows, scaled, hours) for hours in TREND_HOURS]
    return pd.concat(parts, axis="columns")


def region_inputs(
    rows: pd.DataFrame,
    ties: pd.DataFrame,
    coverage: pd.DataFrame,
    summaries: Summaries | None,
    sums: Mapping[str, FadingSum],
) -> pd.DataFrame:
    """Past flares, if there is a list, and sunspots, if there are summaries."""
    parts = [pd.DataFrame(index=rows.index)]
    if len(coverage):
        is_known = is_current(coverage, rows["time"], class_flux(SMALLEST_FLARE))
        is_known = ~has_flag(rows, "unmapped") & is_known
        parts.append(history_inputs(rows, ties, sums).where(is_known, axis="index"))
    if summaries is not None:
        parts.append(spot_inputs(rows, summaries))
    return pd.concat(parts, axis="columns")


def on_model_scale(inputs: pd.DataFrame) -> pd.DataFrame:
    """The inputs, with logarithms of those that span decades."""
    logarithms = {
        name: np.log1p(inputs[name] / size) for name, size in _NEGLIGIBLE.items() if name in inputs
    }
    return to_model_scale(inputs, list(inputs)).assign(**logarithms)


def hours_of(times: pd.Series) -> pd.Series:
    """Hours since the start of 1970."""
    return (times - pd.Timestamp("1970")) / HOUR


def _trends(rows: pd.DataFrame, scaled: pd.DataFrame, hours: int) -> pd.DataFrame:
    """The change since the last sound record that is `hours` old, or up to twice that; else 0."""
    records = rows[["harpnum"]].assign(then=rows["record_time"], position=np.arange(len(rows)))
    records = records[~has_flag(rows, "bad_quality") & scaled.notna().any(axis="columns")]
    earlier = rows[["harpnum"]].assign(time=rows["record_time"] - hours * HOUR)
    positions = latest(earlier, records, "then", hours * HOUR)["position"]
    change = scaled - scaled.reset_index(drop=True).reindex(positions).to_numpy()
    return change.fillna(0).rename(columns=lambda name: trend_name(name, hours))

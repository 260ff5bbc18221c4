"""What the forecaster sees of a region at time t: its SHARP records, sunspots and past flares.

Each input depends only on records stamped at or before t, on summaries issued by then, and on
flares that had peaked by then.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from flarebook.io.columns import Column
from flarebook.io.flags import has_flag
from flarebook.run.arrays import Floats
from flarebook.solar.archive.assemble import Archive
from flarebook.solar.archive.coverage import is_current
from flarebook.solar.archive.flare_list import FlareList
from flarebook.solar.forecast.disk_flares import rate_inputs
from flarebook.solar.forecast.history import (
    COUNTED_FLUX,
    HISTORY,
    HOUR,
    SMALLEST_FLARE,
    VERSION_1_HISTORY,
    FadingSum,
    history_inputs,
    is_counted,
    latest,
)
from flarebook.solar.forecast.spots import LEAST_AREA, spot_inputs
from flarebook.solar.goes import class_flux
from flarebook.solar.predictors.registry import to_model_scale
from flarebook.solar.read.summaries import Summaries

TREND_HOURS = (6, 24)
BACKGROUND = Column(
    "background",
    "X-ray background",
    "The log flux below which a fifth of the disk's last 30 flares lie. A bright background hides "
    "small flares, and lifts others into a higher class.",
)
ACTIVITY = ("m_rate_27d", BACKGROUND.name)
"""The inputs that are of the whole Sun. A sunspot group flares more on an active Sun."""
_LATEST_FLARES, _SHARE_BELOW, _OLDEST_FLARE = 30, 0.2, pd.Timedelta(days=27)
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
        flares = archive.flares, archive.coverage, archive.listed
        parts.append(region_inputs(archive.rows, *flares, archive.summaries, sums))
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
    listed: FlareList,
    summaries: Summaries | None,
    sums: Mapping[str, FadingSum],
) -> pd.DataFrame:
    """Past flares, if there is a list, and sunspots, if there are summaries.

    `ties` and `coverage` are of the flares of single regions, and `listed` is of the whole disk.
    """
    parts = [pd.DataFrame(index=rows.index)]
    if len(coverage):
        is_known = is_current(coverage, rows["time"], class_flux(SMALLEST_FLARE))
        is_known = ~has_flag(rows, "unmapped") & is_known
        moments = ties.columns.intersection(["peak", "tied_from"])
        ties = ties.assign(**{name: listed.fading_clock(ties[name]) for name in moments})
        history = history_inputs(rows.assign(time=listed.fading_clock(rows["time"])), ties, sums)
        parts.append(history.where(is_known, axis="index"))
    if summaries is not None:
        parts.append(spot_inputs(rows, summaries))
    if summaries is not None and len(coverage):
        rates = rate_inputs(listed, rows["time"])
        parts.append(rates.assign(background=_background(listed, rows["time"]))[list(ACTIVITY)])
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


def _background(listed: FlareList, times: pd.Series) -> Floats:
    """`BACKGROUND`: the 20th percentile of ln(flux / `COUNTED_FLUX`) over the last 30 flares.

    With too few flares it is −ln(0.8), the value for a power law of index 2 that hides no flare.
    """
    flares = listed.flares[is_counted(listed.flares["true_flux"].to_numpy(float))]
    flares = flares.sort_values("peak", ignore_index=True)
    low = np.log(flares["true_flux"] / COUNTED_FLUX).rolling(_LATEST_FLARES).quantile(_SHARE_BELOW)
    so_far = flares["peak"].searchsorted(times, "right")
    is_busy = so_far - flares["peak"].searchsorted(times - _OLDEST_FLARE) >= _LATEST_FLARES
    return np.where(is_busy, np.r_[np.nan, low][so_far], -np.log1p(-_SHARE_BELOW))


def _trends(rows: pd.DataFrame, scaled: pd.DataFrame, hours: int) -> pd.DataFrame:
    """The change since the last sound record that is `hours` old, or up to twice that; else 0."""
    records = rows[["harpnum"]].assign(then=rows["record_time"], position=np.arange(len(rows)))
    records = records[~has_flag(rows, "bad_quality") & scaled.notna().any(axis="columns")]
    earlier = rows[["harpnum"]].assign(time=rows["record_time"] - hours * HOUR)
    positions = latest(earlier, records, "then", hours * HOUR)["position"]
    change = scaled - scaled.reset_index(drop=True).reindex(positions).to_numpy()
    return change.fillna(0).rename(columns=lambda name: trend_name(name, hours))

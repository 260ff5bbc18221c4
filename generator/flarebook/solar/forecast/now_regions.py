"""Each region's chances in each window, at any moments."""

import numpy as np
import pandas as pd

from flarebook.solar.archive.gaps import has_gap
from flarebook.solar.archive.grades import levels_at
from flarebook.solar.archive.observations import Observations
from flarebook.solar.flags import LIMB_DEGREES, add_flags
from flarebook.solar.forecast.disk_inputs import SHARP_DELAY
from flarebook.solar.forecast.forecaster import Forecaster
from flarebook.solar.forecast.history import HOUR
from flarebook.solar.forecast.now_model import TARGETS, WINDOWS, NowModel, with_window_scaled
from flarebook.solar.forecast.regions import across_gaps, forecast_table
from flarebook.solar.forecast.regions_on_disk import (
    OLDEST_RECORD,
    Regions,
    harp_regions,
    harp_rows,
    summary_regions,
)

OLD_RECORD = SHARP_DELAY + 1.5 * HOUR
"""When a SHARP record is this old, the next hour's is overdue."""
CHANCES = [f"p_{target}" for target in TARGETS]
_LONGEST_MISSED, _WEST_LIMB = 72 * HOUR, 90
_KEY = ["time", "scope"]
_FACTS = ["noaa_ars", "harpnum", "data_time", "lat", "lon", "rests_on", "flags"]


def regions_now(
    forecaster: Forecaster,
    model: NowModel,
    observations: Observations,
    times: pd.Series,
    delay: pd.Timedelta,
) -> pd.DataFrame:
    """A row for each `time`, `scope` and `window_hours`, with the `CHANCES` and `_FACTS`."""
    parts = _on_the_disk(forecaster, observations, times, delay)
    if has_gap(observations.listed, times).any():
        bridged = _on_the_disk(forecaster, observations.bridged(), times, delay)
        parts = {
            kind: across_gaps(forecaster, parts[kind], bridged[kind], observations.listed)
            for kind in parts
        }
    tables = {kind: _in_each_window(forecaster, model, part) for kind, part in parts.items()}
    if not tables:
        return pd.DataFrame(columns=[*_KEY, "window_hours", *CHANCES, *_FACTS])
    if groups := "groups" in tables:
        tables["groups"] = tables["groups"].assign(scope=tables["groups"]["noaa_ars"], harpnum=None)
    if "harps" in tables:
        tables["harps"] = _by_number(tables["harps"], tables["groups"] if groups else None)
        if groups:
            tables["groups"] = add_flags(tables["groups"], no_sharp=True)
        else:
            tables["lost"] = _dropped_out(observations, times, delay)
    table = pd.concat([each.astype({"harpnum": "Int64"}) for each in tables.values()])
    # A region's SHARP record goes before its summary. Of two HARPs, the likelier is used.
    table = table.assign(has_record=table["rests_on"].str.contains("sharp"))
    table = table.sort_values(["has_record", "daily_m1"], ascending=False, kind="stable")
    table = table.drop_duplicates([*_KEY, "window_hours"], ignore_index=True)
    table = add_flags(
        table,
        limb=table["lon"].abs() > LIMB_DEGREES,
        old_sharp=table["has_record"] & (table["time"] - table["data_time"] > OLD_RECORD),
    )
    return table[[*_KEY, "window_hours", *CHANCES, *_FACTS]]


def _dropped_out(observations: Observations, times: pd.Series, delay: pd.Timedelta) -> pd.DataFrame:
    """Rows without chances for the numbered regions that had a record lately, and have not set.

    They remain only for a region that has no other row, so that it does not vanish from the table.
    """
    assert observations.archive
    rows = harp_rows(times, observations.archive, delay, _LONGEST_MISSED)
    is_missed = rows["time"] - rows["data_time"] > OLDEST_RECORD
    rows = rows[is_missed & (rows["noaa_ars"] != "") & ~(rows["lon"] > _WEST_LIMB)]
    rows = _by_number(rows.assign(rests_on="", flags="no_forecast"), None)
    return rows.merge(pd.Series(WINDOWS, name="window_hours"), how="cross")


def _on_the_disk(
    forecaster: Forecaster, observations: Observations, times: pd.Series, delay: pd.Timedelta
) -> dict[str, Regions]:
    parts, sums = {}, forecaster.history
    if observations.summaries:
        parts["groups"] = summary_regions(times, observations.summaries, observations.listed, sums)
    if observations.archive:
        parts["harps"] = harp_regions(
            times, observations.archive, observations.summaries, sums, delay
        )
    return parts


def _in_each_window(forecaster: Forecaster, model: NowModel, regions: Regions) -> pd.DataFrame:
    """The 24 hours are those of `forecast`, and each shorter window is a share of the longer."""
    rows, inputs = regions
    table = forecast_table(forecaster, rows, inputs, TARGETS).join(
        rows[["data_time", "lat", "lon"]]
    )
    if (factor := max(WINDOWS) / forecaster.scope.window_hours) != 1:
        table[CHANCES] = table[CHANCES].apply(with_window_scaled, factor=factor)
    tables = [table.assign(window_hours=max(WINDOWS), daily_m1=table["p_m1"])]
    for window in reversed(WINDOWS[:-1]):
        chances = {
            name: model.in_half_the_time(
                window, tables[-1][name], inputs, levels_at(target, rows["time"])
            )
            for name, target in zip(CHANCES, TARGETS, strict=True)
        }
        tables.append(tables[-1].assign(window_hours=window, **chances))
    return pd.concat(tables, ignore_index=True)


def _by_number(harps: pd.DataFrame, groups: pd.DataFrame | None) -> pd.DataFrame:
    """The HARPs' rows, each with a `scope`.

    A HARP's expected flares are shared among the sunspot groups in it, as their own forecasts
    are: p_i = 1 − (1 − p_HARP)^(r_i / Σ r), where r_i = −ln(1 − p) of group i from its summary.
    A HARP with no listed group is named by its first NOAA number, or else by its own.
    """
    numbers = harps["noaa_ars"].str.split(",")
    own = numbers.str[0].astype("str").replace("", None)
    harps = harps.assign(scope=own.fillna("HARP " + harps["harpnum"].astype("str")))
    if groups is None or groups.empty or harps.empty:
        return harps
    held = harps.assign(scope=numbers).explode("scope").astype({"scope": "str"})
    groups = groups[groups["window_hours"] == max(WINDOWS)]
    listed = groups[[*_KEY, "lat", "lon"]].assign(rate=-np.log1p(-groups["daily_m1"]))
    held = held.drop(columns=["lat", "lon"]).reset_index(names="row").merge(listed, on=_KEY)
    rates = held["rate"].fillna(1).groupby(held["row"])
    shares = rates.obj / rates.transform("sum")
    for name in [*CHANCES, "daily_m1"]:
        held[name] = held[name].mask(shares < 1, with_window_scaled(held[name], shares))
    return pd.concat([held.drop(columns=["row", "rate"]), harps.drop(held["row"])])

"""Today's forecast: the site's model, applied to the newest records of every region."""

from dataclasses import dataclass

import pandas as pd

from flarebook.run.errors import InputError
from flarebook.run.progress import stage
from flarebook.solar.archive import load_rows
from flarebook.solar.forecast import forecast_table
from flarebook.solar.forecaster import Forecaster
from flarebook.solar.inputs import HOUR, inputs_of
from flarebook.solar.settings import TodaySettings
from flarebook.solar.study.catalog import OLDEST_RECORD, any_region, whole_disk

_RECENT = 72 * HOUR


@dataclass(frozen=True)
class Today:
    issued: pd.Timestamp
    """The time of the newest usable record, in UTC like all others."""
    ends: pd.Timestamp
    stale_after: pd.Timestamp
    is_stale: bool
    """Whether it was stale already when it was made."""
    flares_listed_until: pd.Timestamp | None
    lacks_latest_flares: bool
    disk: dict[str, float]
    """By target, the chance of a flare from any of the regions."""
    regions: pd.DataFrame
    """Each region now on the disk, the likeliest first: `harpnum`, `time`, `noaa_ars`, `p_<target>`
    (missing without a usable record) and `flags`."""
    recent: pd.DataFrame
    """The same, for every usable record of those regions in the last three days."""
    days: pd.DataFrame | None
    """The whole disk at each earlier midnight, as in `SolarResults.full_disk`."""


@stage("Forecasting today's flares")
def forecast_today(settings: TodaySettings, forecaster: Forecaster) -> Today:
    scope = forecaster.scope
    # With no map of regions: near-real-time HARPs are numbered differently from those on it.
    archive = load_rows(
        settings.sharp, scope.predictors, settings.flares, flux_scale=scope.flux_scale
    )
    if "harpnum" not in archive.rows or "time" not in archive.rows:
        cure = "Export the records with HARPNUM and T_REC"
        raise InputError("today.sharp", "the records lack HARP numbers or times", cure)
    forecasts = forecast_table(forecaster, archive.rows, inputs_of(archive))
    chances = [f"p_{target}" for target in scope.targets]
    usable = forecasts.dropna(subset=chances)
    if usable.empty:
        cause = "every record is of bad quality, or has none of the model's predictors"
        raise InputError("today.sharp", cause, "Fetch more days")
    issued, patience = usable["time"].max(), settings.stale_hours * HOUR
    # JSOC works through the regions one by one, so at any moment some lag behind the newest.
    regions = _newest_of_each(forecasts[forecasts["time"] > issued - OLDEST_RECORD], usable.index)
    counted = regions.dropna(subset=chances).assign(time=issued, group=archive.rows["group"])
    disk = any_region(counted, scope.targets).iloc[0]
    is_recent = usable["harpnum"].isin(regions["harpnum"]) & (usable["time"] > issued - _RECENT)
    listed_until = archive.coverage["end"].max() if len(archive.coverage) else None
    return Today(
        issued=issued,
        ends=issued + scope.window_hours * HOUR,
        stale_after=issued + patience,
        is_stale=pd.Timestamp.now("UTC").tz_localize(None) > issued + patience,
        flares_listed_until=listed_until,
        lacks_latest_flares=listed_until is not None and listed_until < issued - patience,
        disk={target: disk[f"p_{target}"] for target in scope.targets},
        regions=regions.sort_values(chances, ascending=False, ignore_index=True),
        recent=usable[is_recent],
        days=whole_disk(archive, forecasts, scope).get("full_disk"),
    )


def _newest_of_each(forecasts: pd.DataFrame, usable: pd.Index) -> pd.DataFrame:
    """Each HARP's newest usable record, or else its newest."""
    ordered = forecasts.iloc[forecasts.index.isin(usable).argsort(kind="stable")]
    return ordered.drop_duplicates("harpnum", keep="last")

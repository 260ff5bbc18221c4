"""All that today's page shows: the current forecast, the next three days, and the record."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from flarebook.run.errors import InputError
from flarebook.run.progress import log, stage
from flarebook.run.provenance import LeftOut, file_skipped
from flarebook.solar.archive.observations import Observations
from flarebook.solar.forecast.days import ISSUE_TIME, LEADS, observed_days
from flarebook.solar.forecast.forecaster import Forecaster
from flarebook.solar.forecast.history import HOUR
from flarebook.solar.forecast.issue import DISK, Models
from flarebook.solar.forecast.now_model import WINDOWS, NowModel
from flarebook.solar.forecast.outlook import outlook_table
from flarebook.solar.forecast.outlook_model import OutlookModel
from flarebook.solar.forecast.spots import DAY, OLDEST_SUMMARY
from flarebook.solar.read.issued import CHANCES, NOAA, read_issued
from flarebook.solar.service import clock
from flarebook.solar.service.alerts import Alert, alerts_of
from flarebook.solar.service.health import faults_in_words
from flarebook.solar.service.inputs import Inputs, read_inputs
from flarebook.solar.service.log import add_to_log, read_log
from flarebook.solar.service.now import issued_with_health
from flarebook.solar.service.settings import TodaySettings
from flarebook.solar.service.track_record import daily_scores, logged_scores, with_outcomes

_RECENT_HOURS = 72
_SCORED_PERIOD = 27 * DAY  # a solar rotation
_LEAD_IN = 7 * DAY  # of the log before that, which shows the alerts that were already raised


@dataclass(frozen=True)
class Today:
    issued: pd.Timestamp
    """The time of the build or, if all data are over two days old, that of the newest. In UTC."""
    stale_after: pd.Timestamp
    is_stale: bool
    """Whether it was stale already when it was made."""
    forecasts: pd.DataFrame
    """The table of `flarebook.now` at that time."""
    faults: list[str]
    """What is wrong with each input that is not sound."""
    recent: pd.DataFrame
    """Its rows for 24 hours, recomputed for each hour of the last three days."""
    flares: pd.DataFrame
    """Those that peaked in the last 24 hours, the largest first."""
    absent_keywords: list[str]
    """The model's SHARP keywords that no record has."""
    outlook: pd.DataFrame | None
    """The latest three days for the whole disk: the columns of `outlook`, and NOAA's `noaa_<class>`
    of the same issue. None without a flare list."""
    days: pd.DataFrame | None
    """The same one day ahead, recomputed for the last rotation, with `observed_<class>`."""
    scores: pd.DataFrame | None
    """`track_record.daily_scores` of those days."""
    history: pd.DataFrame
    """The disk's forecasts for 24 hours in the log, with `observed_<class>`; or only this one."""
    logged_scores: pd.DataFrame | None
    """`track_record.logged_scores` of the last rotation. None without a log."""
    alerts: list[Alert]
    thresholds: dict[str, float]
    has_learned_days: bool
    """Whether the outlook's model was trained on any of `days`."""
    has_own_models: tuple[bool, bool]
    """Whether this site trained the model for regions, and the one for the outlook."""
    left_out: LeftOut

    @property
    def disk(self) -> pd.Series:
        """The whole disk's row for 24 hours."""
        return _of_disk(self.forecasts).iloc[0]

    @property
    def regions(self) -> pd.DataFrame:
        """The regions' rows for 24 hours, the likeliest first."""
        rows = _daily(self.forecasts[self.forecasts["scope"] != DISK])
        return rows.sort_values("p_m1", ascending=False, ignore_index=True)


@stage("Forecasting today's flares")
def forecast_today(
    settings: TodaySettings,
    forecaster: Forecaster | None = None,
    outlook_model: OutlookModel | None = None,
) -> Today:
    """Where the site has no model of its own, the one that ships is used."""
    if settings.shipped_models:
        forecaster = outlook_model = None
    if forecaster and settings.summaries and "summary" not in forecaster.models:
        forecaster = None  # it would have nothing to say of a region without a SHARP record
    has_own_models = forecaster is not None, outlook_model is not None
    models = Models(forecaster or Forecaster.load(), NowModel.load())
    predictors = models.regions.scope.predictors
    # With no map of regions: near-real-time HARPs are numbered differently from those on it.
    inputs = read_inputs(settings.flares, settings.summaries, settings.sharp, predictors=predictors)
    observations, issued = inputs.observations, _time_of_issue(inputs)
    hours = pd.Series(pd.date_range(end=issued, periods=_RECENT_HOURS + 1, freq="h", unit="us"))
    recent = issued_with_health(models, inputs, hours, is_live=clock.present() - issued < DAY)
    forecasts = recent[recent["issued"] == issued].reset_index(drop=True)
    faults = faults_in_words(forecasts.iloc[0].to_dict(), inputs.broken)
    for fault in faults:
        log.warning("Warning: %s", fault)
    logged, damaged = _add_and_read_log(forecasts, settings.log)
    history = with_outcomes(_of_disk(logged), observations.of_disk)
    lately = history[history["issued"] > issued - _SCORED_PERIOD]
    rivals, left_out = _rivals(settings)
    outlook = days = None
    outlook_model = outlook_model or OutlookModel.load()
    if len(observations.listed.coverage):
        outlook, days = _outlook(outlook_model, observations, issued, rivals)
    flares, records = (
        observations.listed.flares,
        observations.archive.rows if observations.archive else None,
    )
    flares = flares[flares["peak"].between(issued - DAY, issued, inclusive="right")]
    stale_after = issued + settings.stale_hours * HOUR
    thresholds = {str(target): chance for target, chance in settings.thresholds.items()}
    alerts = alerts_of(history, thresholds)
    return Today(
        issued=issued,
        stale_after=stale_after,
        is_stale=clock.present() > stale_after,
        forecasts=forecasts,
        faults=faults,
        recent=_daily(recent),
        flares=flares.sort_values("flux", ascending=False, ignore_index=True),
        absent_keywords=[] if records is None else _absent(records, predictors),
        outlook=outlook,
        days=days,
        scores=None if days is None else daily_scores(days),
        history=history,
        logged_scores=None if settings.log is None else logged_scores(lately),
        alerts=[alert for alert in alerts if alert.issued > issued - _SCORED_PERIOD],
        thresholds=thresholds,
        has_learned_days=days is not None and bool((days["date"] <= outlook_model.last_day).any()),
        has_own_models=has_own_models,
        left_out=inputs.left_out + left_out + damaged,
    )


def _time_of_issue(inputs: Inputs) -> pd.Timestamp:
    """The present, so that a feed that has stopped shows. Old files get a page of their own day."""
    present, newest_time = clock.present().floor("min"), inputs.newest_time
    if newest_time > present + DAY:
        cause = f"its data reach {newest_time:%Y-%m-%d}, which is in the future"
        raise InputError("today", cause, "Correct that date, or this computer's clock")
    return present if present - newest_time <= OLDEST_SUMMARY else newest_time


def _daily(forecasts: pd.DataFrame) -> pd.DataFrame:
    return forecasts[forecasts["window_hours"] == max(WINDOWS)].reset_index(drop=True)


def _of_disk(forecasts: pd.DataFrame) -> pd.DataFrame:
    return _daily(forecasts[forecasts["scope"] == DISK])


def _add_and_read_log(forecasts: pd.DataFrame, folder: Path | None) -> tuple[pd.DataFrame, LeftOut]:
    """The last weeks of the log, with this issue added. Without a log, this issue alone."""
    alone = forecasts.assign(recomputed=False)
    if folder is None:
        return alone, []
    add_to_log(forecasts, folder)
    issued = forecasts["issued"].iloc[0]
    logged, damaged = read_log(folder, issued - _SCORED_PERIOD - _LEAD_IN, clock.present())
    return alone if logged is None else logged, damaged


def _absent(records: pd.DataFrame, predictors: tuple[str, ...]) -> list[str]:
    return [
        name for name, cells in records.reindex(columns=predictors).items() if cells.isna().all()
    ]


def _rivals(settings: TodaySettings) -> tuple[pd.DataFrame | None, LeftOut]:
    """NOAA's forecasts are only shown beside ours, so the page can do without them."""
    try:
        return read_issued(settings.forecasts) if settings.forecasts else (None, [])
    except InputError as error:
        return None, file_skipped("forecasts", error.cause)


def _outlook(
    model: OutlookModel,
    observations: Observations,
    issued: pd.Timestamp,
    rivals: pd.DataFrame | None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The latest three days, and the days of the last rotation, each with NOAA's forecast."""
    day = (issued - ISSUE_TIME).normalize()
    span = {"start": day - _SCORED_PERIOD, "end": day + max(LEADS) * DAY}
    known = {*model.regions.scope.predictors}
    archive = (
        observations.archive
        if observations.archive and known & {*observations.archive.predictors}
        else None
    )
    table = outlook_table(model, observations.listed, observations.summaries, archive, **span)
    names = {chance: chance.replace("p_", "noaa_") for chance in CHANCES}
    if rivals is not None:
        noaa = rivals.loc[rivals["method"] == NOAA, ["date", "lead_days", *CHANCES]]
        table = table.merge(noaa.rename(columns=names), how="left")
    table = table.reindex(columns=[*dict.fromkeys([*table, *names.values()])])
    latest = table[table["issued"] == day + ISSUE_TIME].reset_index(drop=True)
    days = table[(table["lead_days"] == 1) & (table["date"] + DAY <= issued)]
    days = days.join(observed_days(observations.of_disk, days["date"]), on="date")
    return latest, days.dropna(subset=[*CHANCES, *names.values()], how="all", ignore_index=True)

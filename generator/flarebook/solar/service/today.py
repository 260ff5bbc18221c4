"""Today's forecast: every region now on the disk, and three days for the whole Sun."""

from dataclasses import dataclass

import pandas as pd

from flarebook.io.flags import has_flag
from flarebook.learn.scores import probability_scores
from flarebook.run.errors import InputError
from flarebook.run.progress import stage
from flarebook.run.provenance import LeftOut
from flarebook.solar.archive.assemble import Archive
from flarebook.solar.archive.coverage import is_current
from flarebook.solar.archive.observations import Observations, read_observations
from flarebook.solar.flags import add_flags
from flarebook.solar.forecast.days import ISSUE_TIME, LEADS, observed_days
from flarebook.solar.forecast.forecaster import Forecaster
from flarebook.solar.forecast.outlook import outlook_table
from flarebook.solar.forecast.outlook_model import OutlookModel
from flarebook.solar.forecast.region_inputs import inputs_of
from flarebook.solar.forecast.regions import forecast_table, regions_at, targets_of
from flarebook.solar.goes import class_flux
from flarebook.solar.position import degrees_a_day
from flarebook.solar.read.issued import CHANCES, NOAA, read_issued
from flarebook.solar.service.settings import TodaySettings
from flarebook.solar.study.catalog import any_region

_HOUR, _DAY = pd.Timedelta(hours=1), pd.Timedelta(days=1)
_RECENT = 3 * _DAY
_LATELY = 27 * _DAY  # a solar rotation
_LIMB_DEGREES = 90


@dataclass(frozen=True)
class Today:
    issued: pd.Timestamp
    """The time that the newest data reach, in UTC like all others."""
    ends: pd.Timestamp
    stale_after: pd.Timestamp
    is_stale: bool
    """Whether it was stale already when it was made."""
    flares_listed_until: pd.Timestamp | None
    lacks_latest_flares: bool
    targets: tuple[str, ...]
    """Of the regions' forecasts, the lowest class first."""
    regions: pd.DataFrame
    """Each region on the disk, the likeliest first: the columns of `forecast.regions_at`, and
    `age_hours` of its data. One that has dropped out of the data has no `p_<target>`."""
    disk: dict[str, float]
    """By target, the chance of a flare from any of the regions."""
    recent: pd.DataFrame | None
    """The forecast from every usable SHARP record of those regions in the last three days."""
    outlook: pd.DataFrame | None
    """The latest three days for the whole disk: the columns of `outlook`, and NOAA's `noaa_<class>`
    of the same issue. None without a flare list."""
    days: pd.DataFrame | None
    """The same one day ahead for each day of the last rotation, with `observed_<class>`."""
    scores: pd.DataFrame | None
    """By `target`: the `days` that both forecast, their `events`, `brier` and `noaa_brier`."""
    has_learned_days: bool
    """Whether the disk's model was trained on any of `days`."""
    has_own_models: tuple[bool, bool]
    """Whether this site trained the model for regions, and the one for the disk."""
    left_out: LeftOut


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
    forecaster = forecaster or Forecaster.load(None)
    # With no map of regions: near-real-time HARPs are numbered differently from those on it.
    seen = read_observations(
        settings.flares, settings.summaries, settings.sharp, predictors=forecaster.scope.predictors
    )
    issued, patience = _time_of_issue(seen), settings.stale_hours * _HOUR
    targets = tuple(sorted(targets_of(forecaster), key=class_flux))
    regions = _regions(forecaster, seen, issued)
    rivals, left_out = read_issued(settings.forecasts) if settings.forecasts else (None, [])
    outlook = days = listed_until = None
    has_learned_days = False
    if settings.flares:
        listed_until = seen.listed.coverage["end"].max()
        outlook_model = outlook_model or OutlookModel.load(None)
        outlook, days = _outlook(outlook_model, seen, issued, rivals)
        has_learned_days = bool((days["date"] <= outlook_model.last_day).any())
    is_listed = is_current(seen.of_disk.coverage, pd.Series([issued]), class_flux("c1"))[0]
    return Today(
        issued=issued,
        ends=issued + forecaster.scope.window_hours * _HOUR,
        stale_after=issued + patience,
        is_stale=_now() > issued + patience,
        flares_listed_until=listed_until,
        lacks_latest_flares=listed_until is not None and not is_listed,
        targets=targets,
        regions=regions,
        disk=_any_of(regions, targets),
        recent=seen.archive and _recent(forecaster, seen.archive, regions, issued),
        outlook=outlook,
        days=days,
        scores=None if days is None else _scores(days),
        has_learned_days=has_learned_days,
        has_own_models=has_own_models,
        left_out=seen.left_out + left_out,
    )


def _time_of_issue(seen: Observations) -> pd.Timestamp:
    """That of the newest usable record. A summary serves for a day, as far as flares are listed."""
    reached = []
    if archive := seen.archive:
        if "harpnum" not in archive.rows or "time" not in archive.rows:
            cure = "Export the records with HARPNUM and T_REC"
            raise InputError("today.sharp", "the records lack HARP numbers or times", cure)
        reached += archive.rows.dropna(subset=list(archive.predictors), how="all")["time"].tolist()
    if seen.summaries:
        # Not the spotless days that follow a table's last row, which are only inferred.
        summary = seen.summaries.last_stated
        reached += [summary, *seen.listed.coverage["end"].clip(upper=summary + _DAY)]
    if not reached:
        cause = "every record is of bad quality, or has none of the model's predictors"
        raise InputError("today.sharp", cause, "Fetch more days")
    if max(reached) > _now() + _DAY:
        cause = f"its data reach {max(reached):%Y-%m-%d}, which is in the future"
        raise InputError("today", cause, "Correct that date, or this computer's clock")
    return max(reached)


def _now() -> pd.Timestamp:
    return pd.Timestamp.now("UTC").tz_localize(None)


def _regions(forecaster: Forecaster, seen: Observations, issued: pd.Timestamp) -> pd.DataFrame:
    regions = regions_at(
        forecaster, issued, listed=seen.listed, summaries=seen.summaries, archive=seen.archive
    )
    if seen.archive and not seen.summaries:
        regions = pd.concat([regions, _dropped_out(seen.archive.rows, regions, issued)])
    regions["age_hours"] = (issued - regions["data_time"]) / _HOUR
    chances = [f"p_{target}" for target in forecaster.scope.targets]
    return regions.sort_values(chances, ascending=False, ignore_index=True)


def _dropped_out(rows: pd.DataFrame, shown: pd.DataFrame, issued: pd.Timestamp) -> pd.DataFrame:
    """Numbered regions whose records stopped in the last days, though they have not yet set."""
    last = rows[rows["time"].between(issued - _RECENT, issued)].drop_duplicates(
        "harpnum", keep="last"
    )
    turned = (issued - last["time"]) / _DAY * degrees_a_day(last["lat"].fillna(0))
    last = last.assign(data_time=last["time"], time=issued, lon=last["lon"] + turned, rests_on="")
    numbers = set(",".join(shown["noaa_ars"]).split(",")) | {""}
    is_missed = pd.Series(
        [not numbers >= {*own.split(",")} for own in last["noaa_ars"]], last.index
    )
    missed = last[is_missed.astype(bool) & ~(last["lon"] > _LIMB_DEGREES)]
    return add_flags(missed[missed.columns.intersection(shown.columns)], no_forecast=True)


def _any_of(regions: pd.DataFrame, targets: tuple[str, ...]) -> dict[str, float]:
    together = any_region(regions, targets)  # which has no row for a Sun with no regions
    return {target: float(together[f"p_{target}"].sum()) for target in targets}


def _recent(
    forecaster: Forecaster, archive: Archive, regions: pd.DataFrame, issued: pd.Timestamp
) -> pd.DataFrame | None:
    table = forecast_table(forecaster, archive.rows, inputs_of(archive, forecaster.history))
    is_recent = table["harpnum"].isin(regions["harpnum"]) & (table["time"] > issued - _RECENT)
    recent = table[is_recent & ~has_flag(table, "no_sharp")]
    return recent if len(recent) else None


def _outlook(
    model: OutlookModel, seen: Observations, issued: pd.Timestamp, rivals: pd.DataFrame | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The latest three days, and the days of the last rotation, each with NOAA's forecast."""
    day = (issued - ISSUE_TIME).normalize()
    span = {"start": day - _LATELY, "end": day + max(LEADS) * _DAY}
    can_read_records = seen.archive and {*seen.archive.predictors} & {
        *model.regions.scope.predictors
    }
    archive = seen.archive if can_read_records else None
    table = outlook_table(model, seen.listed, seen.summaries, archive, **span)
    names = {chance: chance.replace("p_", "noaa_") for chance in CHANCES}
    if rivals is not None:
        noaa = rivals.loc[rivals["method"] == NOAA, ["date", "lead_days", *CHANCES]]
        table = table.merge(noaa.rename(columns=names), how="left")
    table = table.reindex(columns=[*dict.fromkeys([*table, *names.values()])])
    latest = table[table["issued"] == day + ISSUE_TIME].reset_index(drop=True)
    days = table[(table["lead_days"] == 1) & (table["date"] + _DAY <= issued)]
    days = days.join(observed_days(seen.of_disk, days["date"]), on="date")
    return latest, days.dropna(subset=[*CHANCES, *names.values()], how="all", ignore_index=True)


def _scores(days: pd.DataFrame) -> pd.DataFrame:
    """Where NOAA forecast a class, both are scored on the days that both forecast."""
    records = []
    for target in (chance.removeprefix("p_") for chance in CHANCES):
        columns = {f"p_{target}": "brier", f"noaa_{target}": "noaa_brier"}
        scored = days[list(columns)].dropna(axis="columns", how="all")
        outcomes = days[f"observed_{target}"]
        is_known = scored.notna().all(axis="columns") & outcomes.notna()
        if is_known.any() and f"p_{target}" in scored:
            events = outcomes[is_known].to_numpy(bool)
            briers = {
                columns[name]: probability_scores(chances.to_numpy(), events)["bs"]
                for name, chances in scored[is_known].items()
            }
            records.append({"target": target, "days": len(events), "events": events.sum()} | briers)
    return pd.DataFrame(records, columns=["target", "days", "events", "brier", "noaa_brier"])

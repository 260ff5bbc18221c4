"""The outlook for the whole disk: the chance of a flare on each of the next three days."""

from collections.abc import Collection
from datetime import date

import numpy as np
import pandas as pd
from scipy.special import expit

from flarebook.io.argument_types import checks_types
from flarebook.io.files import PathLike, Tables
from flarebook.run.errors import ConfigError, InputError, ModelError
from flarebook.run.provenance import reported
from flarebook.solar.archive import gaps
from flarebook.solar.archive.assemble import Archive
from flarebook.solar.archive.coverage import is_current
from flarebook.solar.archive.flare_list import FlareList
from flarebook.solar.archive.grades import CLASSES, LOG_ODDS_A_DECADE, levels_at
from flarebook.solar.archive.observations import Observations, read_observations
from flarebook.solar.flags import add_flags
from flarebook.solar.forecast.days import ISSUE_TIME, LEADS, as_day, dates_forecast, issue_times
from flarebook.solar.forecast.disk_inputs import (
    DISK_INPUTS,
    MODELS,
    DiskData,
    has_unexplained_silence,
)
from flarebook.solar.forecast.forecaster import EARLIER_ACTIVITY
from flarebook.solar.forecast.outlook_model import OutlookModel
from flarebook.solar.forecast.spots import DAY
from flarebook.solar.goes import CLASS_MEANING, class_flux
from flarebook.solar.read.summaries import Summaries

Day = date | str
FACTS = {
    "window": "The UT day `date`, forecast at 22:00 UT `lead_days` days before it",
    "flux_scale": CLASS_MEANING,
}
"""What a file of outlooks must say of itself."""


@checks_types
def outlook(
    flares: Tables,
    summaries: Tables | None = None,
    sharp: Tables | None = None,
    *,
    start: Day | None = None,
    end: Day | None = None,
    model: PathLike | OutlookModel | None = None,
    regions: Tables | None = None,
    columns: dict[str, str] | None = None,
    explain: bool = False,
    strict: bool = False,
) -> pd.DataFrame:
    """The chance of a flare anywhere on the Sun, on each day, as forecast one to three days before.

    Each forecast is issued at 22:00 UT, and uses only what was public by then.

    Args:
        flares: GOES event lists. A month before the first day is enough, and four months are best.
        summaries: Solar Region Summaries.
        sharp: SHARP records. Each counts from three hours after its time.
        start: The first UT day to forecast. Default: the first that the flare lists allow.
        end: The last UT day to forecast. Default: three days after the last issue that they reach.
        model: A site with an `[outlook]` section, or its `outlook-model.json`. Default: the one
            that ships.
        regions: JSOC's map of HARPs to NOAA regions, for records without `NOAA_ARS`.
        columns: Flarebook's name for a column = its name in your tables.
        explain: Add each input's SHAP value, as `shap_<class>_<input>`.
        strict: Stop at a file that cannot be read, instead of skipping it.

    Returns:
        A row for each `date` and `lead_days`, with `issued`, `p_c1`, `p_m1`, `p_x1`, `rests_on` and
        `flags`. Classes are those that NOAA reported on that date.

    >>> import flarebook, pandas as pd
    >>> starts = pd.date_range("2024-03-01", "2024-03-31 21:00", freq="5h")
    >>> flares = pd.DataFrame({"start": starts, "goes_class": "C3.0"})
    >>> found = flarebook.outlook(flares, start="2024-04-01")
    >>> found[["date", "lead_days", "rests_on"]].tail(3)
            date  lead_days rests_on
    3 2024-04-02          2   flares
    4 2024-04-02          3   flares
    5 2024-04-03          3   flares
    """
    first, last = as_day("start", start), as_day("end", end)
    if first is not None and last is not None and last < first:
        raise ConfigError("--end", "it is before --start", "Give the earlier day as --start")
    source = model if isinstance(model, PathLike) else "model"
    model = model if isinstance(model, OutlookModel) else OutlookModel.load(model)
    predictors = model.regions.scope.predictors
    knows_sharp = any("sharp" in name for name in model.models)
    if not knows_sharp and not (sharp is None or (isinstance(sharp, list | tuple) and not sharp)):
        cause = "this model has not learned from SHARP records"
        raise ModelError(source, cause, "Leave out --sharp or --model")
    observations = read_observations(
        flares, summaries, sharp, regions, predictors=predictors, columns=columns
    )
    table = outlook_table(
        model,
        observations.listed,
        observations.summaries,
        observations.archive,
        start=first,
        end=last,
        explain=explain,
    )
    if table["p_m1"].isna().all():
        ends = (
            observations.listed.coverage["start"].min(),
            observations.listed.coverage["end"].max(),
        )
        cause = "nothing is known of the Sun on the days before those to be forecast"
        cure = "The list runs from {:%Y-%m-%d} to {:%Y-%m-%d}; a forecast needs a whole day of it"
        raise InputError("flare lists", cause, cure.format(*ends))
    table.attrs["facts"] = FACTS
    return reported(table, observations.left_out, strict=strict)


def outlook_table(
    model: OutlookModel,
    listed: FlareList,
    summaries: Summaries | None = None,
    archive: Archive | None = None,
    *,
    start: pd.Timestamp | None = None,
    end: pd.Timestamp | None = None,
    explain: bool = False,
) -> pd.DataFrame:
    """`outlook`, for what has been read. Without `end`, the last issue that the list reaches."""
    observations = Observations(listed, summaries, archive)
    if listed.coverage.empty:
        raise InputError("flare lists", "they cover no day", "Give a list with some flares")
    first_issue = listed.coverage["start"].min().normalize() + DAY + ISSUE_TIME
    last_issue = _last_issue(listed, start) if end is None else end - DAY + ISSUE_TIME
    first = min(first_issue, last_issue).normalize() + DAY if start is None else start
    issues = issue_times(first, max(first, last_issue.normalize() + DAY))
    table = forecasts_of(model, DiskData(observations, issues), explain=explain)
    is_wanted = (table["date"] >= first) & (table["issued"] <= last_issue)
    known = table.loc[table["rests_on"] != "", "issued"]
    is_wanted &= table["issued"] <= known.max() if end is None else table["date"] <= end
    if start is None:
        is_wanted &= table["issued"] >= known.min()
    return table[is_wanted].reset_index(drop=True)


def models_chosen(data: DiskData, among: Collection[str]) -> pd.Series:
    """The model that serves each time of issue, or an empty name."""
    names = [name for name in MODELS if name in among]
    choices = np.select([*map(data.can_use, names), data.issues.notna()], [*names, ""], "")
    return pd.Series(choices, data.issues.index, dtype="str")


def forecasts_of(
    model: OutlookModel, data: DiskData, wanted: pd.Series | bool = True, *, explain: bool = False
) -> pd.DataFrame:
    """Every lead's forecast from the `wanted` times of issue, in order of date and lead."""
    issues = data.issues[pd.Series(wanted, data.issues.index)]
    table = _forecasts(model, data, issues, explain)
    if len(issues := issues[gaps.has_gap(data.observations.listed, issues)]):
        # The flares that are known may raise a forecast. Those that are missing never lower it.
        other = _forecasts(model, DiskData(data.observations.bridged(), issues), issues, explain)
        other = other[other["p_m1"] > table["p_m1"].reindex(other.index)]
        other = other[other["rests_on"].str.contains("flares")]
        other["rests_on"] = other["rests_on"].str.replace("flares", EARLIER_ACTIVITY)
        table = pd.concat([table.drop(other.index), other])
    return _flagged(table.sort_index().reset_index(), data, model)


def _forecasts(
    model: OutlookModel, data: DiskData, issues: pd.Series, explain: bool
) -> pd.DataFrame:
    """Indexed by `date` and `lead_days`."""
    chosen = models_chosen(data, model.models).loc[issues.index]
    inputs = {name: data.inputs(name, model.regions) for name in chosen.unique() if name}
    tables = []
    for name, rows in chosen.groupby(chosen).groups.items():
        for lead in LEADS:
            issues = data.issues.loc[rows]
            table = pd.DataFrame({"date": dates_forecast(issues, lead), "lead_days": lead})
            table = table.assign(issued=issues, **{f"p_{each}": np.nan for each in CLASSES})
            table = table.assign(rests_on=name, flags="", old_summary=data.has_old_summary)
            if name:
                own = inputs[name][lead].loc[rows]
                table = _with_chances(table, model, own, str(name), lead, explain)
            tables.append(table)
    return pd.concat(tables).set_index(["date", "lead_days"])


def _with_chances(
    table: pd.DataFrame,
    model: OutlookModel,
    inputs: pd.DataFrame,
    name: str,
    lead: int,
    explain: bool,
) -> pd.DataFrame:
    for goes_class in CLASSES:
        levels = levels_at(goes_class, table["date"])
        values = model.models[name][lead].shap(inputs, levels, LOG_ODDS_A_DECADE)
        table[f"p_{goes_class}"] = expit(values.to_numpy().sum(axis=1))
        if explain:
            values = values.reindex(columns=[*DISK_INPUTS, "base_value"], fill_value=0.0)
            table = table.join(values.add_prefix(f"shap_{goes_class}_"))
    return table


def _flagged(table: pd.DataFrame, data: DiskData, model: OutlookModel) -> pd.DataFrame:
    lacks = {name: ~table["rests_on"].str.contains(name) for name in ("flares", "summary", "sharp")}
    listed, issues = data.observations.listed, table["issued"]
    has_ended = gaps.has_ended(listed, issues)
    is_cut = gaps.lacks_small_flares(listed, issues)
    table = add_flags(
        table,
        no_flare_history=lacks["flares"],
        flare_gap=table["rests_on"].str.contains(f"flares|{EARLIER_ACTIVITY}")
        & (gaps.has_gap(listed, issues) & ~is_cut),
        long_silence=~lacks["flares"]
        & ~has_ended
        & has_unexplained_silence(data.observations, issues),
        no_small_flares=is_cut,
        provisional=gaps.is_written_before(listed, issues),
        list_ended=~lacks["flares"] & has_ended,
        no_summary=lacks["summary"] & (data.observations.summaries is not None),
        old_summary=table["old_summary"] & ~lacks["summary"],
        no_sharp=lacks["sharp"] & (data.observations.archive is not None),
        no_forecast=table["rests_on"] == "",
        simulated=model.simulated,
    )
    return table.drop(columns="old_summary")


def _last_issue(listed: FlareList, start: pd.Timestamp | None) -> pd.Timestamp:
    """22:00 on the list's last day if the list can be taken to reach it, or else the day before."""
    end = listed.coverage["end"].max()
    issue = end.normalize() + ISSUE_TIME
    issues, is_asked_for = pd.Series([issue]), start is not None and start > issue
    may_reach = is_current(listed.coverage, issues, class_flux("m1"))[0]
    reaches = end >= issue or (
        may_reach and (is_asked_for or not gaps.has_ended(listed, issues)[0])
    )
    latest = (pd.Timestamp.now("UTC").tz_localize(None) - ISSUE_TIME).normalize() + ISSUE_TIME
    return min(issue if reaches else issue - DAY, latest)

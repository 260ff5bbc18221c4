"""The whole-disk study: each year forecast from earlier years alone, and scored beside rivals."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from flarebook.io.files import find_files
from flarebook.run.cache import cached
from flarebook.run.errors import InputError
from flarebook.run.parallel import parallel_map
from flarebook.run.progress import stage
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.solar.archive.observations import Observations, read_observations
from flarebook.solar.forecast.days import LEADS, observed_days
from flarebook.solar.forecast.disk_inputs import MODELS
from flarebook.solar.forecast.outlook import forecasts_of, models_chosen
from flarebook.solar.forecast.outlook_model import FEWEST_DAYS, OutlookModel, OutlookTraining
from flarebook.solar.forecast.spots import DAY
from flarebook.solar.read.issued import read_issued
from flarebook.solar.read.products import PRODUCT_SUFFIXES
from flarebook.solar.read.sharp import SHARP_SUFFIXES
from flarebook.solar.scoreboard import scores as scoreboard
from flarebook.solar.scoreboard.baselines import CLIMATOLOGY, PERSISTENCE, baselines
from flarebook.solar.scoreboard.decisions import decision_tables
from flarebook.solar.scoreboard.scores import FLAREBOOK, LAST_DESIGN_YEAR, Years
from flarebook.solar.scoreboard.settings import OutlookSettings

_OUR_METHODS = (FLAREBOOK, PERSISTENCE, CLIMATOLOGY)


@dataclass(frozen=True, kw_only=True)
class OutlookResults:
    """`target` is `c1`, `m1` or `x1`, and `period` a year (`2017`) or a run (`2016-2017`)."""

    forecasts: pd.DataFrame
    """Flarebook's: the columns of `flarebook.outlook`, and `observed_<target>`."""
    others: pd.DataFrame
    """Rivals' and baselines', for those days: `method`, `date`, `lead_days`, `p_<target>`."""
    scores: pd.DataFrame
    """`period`, `target`, `lead_days`, `method`, the best first. Over all the period's `days`:
    `event_days`, `days_issued`, `mean_forecast`, `auc`, `bs`, `bss` with its interval, `rank`,
    and whether it is `tied` with the first.
    On the days that the method and Flarebook both forecast: `own_bs`, `flarebook_bs`, and `gain`
    with its interval. With `too_few_events` there is no rank and no interval."""
    years: list[str]
    """The periods of one year."""
    runs: list[str]
    """The periods over which some method forecast, and their parts after the design's last year."""
    rival: str
    """The rival that forecast the most days, or else recent climatology."""
    rivals_period: str
    """The years of that rival, which the next three tables are of. They are for one day ahead."""
    reliability: pd.DataFrame
    """`target`, `method`, `forecast`, `observed`, `count`."""
    decisions: pd.DataFrame
    """`target`, `method`, and the columns of `learn.decisions.decision_table`."""
    value: pd.DataFrame
    """`target`, `method`, `cost_loss`, `relative_value`."""
    thresholds: pd.DataFrame
    """`target`, `period` (a year, or `next`), the `threshold` that the earlier years, `chosen_on`,
    recommend for Flarebook, and the other columns of `decision_table` in that year."""
    threshold_choice: pd.DataFrame
    """`target`, `period`, and Flarebook's `decision_table` over every year. The threshold for
    `next` has the highest TSS in it."""
    model: OutlookModel
    """Trained on every year."""
    left_out: LeftOut


@stage("Outlook: forecasting and scoring each year")
def run_outlook(settings: OutlookSettings, *, seed: int, simulated: bool) -> OutlookResults:
    flares, summaries, rivals = (
        find_files(paths, PRODUCT_SUFFIXES)
        for paths in (settings.flares, settings.summaries, settings.rivals)
    )
    sharp, regions = (
        find_files(each, SHARP_SUFFIXES) for each in (settings.sharp, settings.regions)
    )
    seen = cached(read_observations, flares, summaries, sharp, regions, columns=settings.columns)
    issued, unread = cached(read_issued, rivals, settings.columns) if rivals else (None, [])
    first = pd.Timestamp(settings.start or seen.listed.coverage["start"].min()).normalize()
    last = pd.Timestamp(settings.end or seen.listed.coverage["end"].max()).normalize()
    ours, model = cached(walk_forward, seen, first, last, simulated)
    others = baselines(seen.of_disk, ours[["date", "lead_days", "issued"]])
    if issued is not None:
        is_ours = issued["method"].isin(_OUR_METHODS)
        issued = issued.assign(method=issued["method"].mask(is_ours, issued["method"] + " (given)"))
        scored = issued.merge(ours[["date", "lead_days"]])
        unread += rows_left_out("rivals", "its day is not scored", len(issued) - len(scored))
        others = pd.concat([scored, others], ignore_index=True)
    others = others.filter(regex="^(method|date|lead_days|p_..)$")
    return OutlookResults(
        forecasts=ours,
        others=others,
        model=model,
        left_out=seen.left_out + unread,
        **cached(_scoreboard, ours, others, seed),
    )


def walk_forward(
    seen: Observations, first: pd.Timestamp, last: pd.Timestamp, simulated: bool
) -> tuple[pd.DataFrame, OutlookModel]:
    """The forecasts for these days, each year's from earlier years; and the model of them all."""
    training = OutlookTraining(seen, simulated=simulated)
    years = range(max(first.year, training.labels.index[0].year + 1), last.year + 1)
    found = parallel_map(partial(_one_year, training), list(years), "Forecasting", threads=True)
    if not (tables := [table for table in found if table is not None]):
        cause = f"no year to be scored follows {FEWEST_DAYS} days of flares to learn from"
        raise InputError("outlook.flares", cause, "Give longer lists, or widen `start` and `end`")
    table = pd.concat(tables)
    table = table[table["date"].between(first, last)].reset_index(drop=True)
    outcomes = observed_days(training.data.listed, table["date"]).reset_index(drop=True)
    chances, notes = table.drop(columns=["rests_on", "flags"]), table[["rests_on", "flags"]]
    return pd.concat([chances, outcomes, notes], axis="columns"), training.fit(last)


def _one_year(training: OutlookTraining, year: int) -> pd.DataFrame | None:
    data, reach = training.data, max(LEADS) * DAY
    new_year = pd.Timestamp(year=year, month=1, day=1)
    wanted = data.issues.between(new_year - reach, new_year + pd.DateOffset(years=1))
    # The year's first forecast is issued on 29 December, when the 28th is the last whole day.
    last_day, needed = new_year - reach - DAY, set(models_chosen(data, MODELS)[wanted]) - {""}
    model = training.fit(last_day, needed)
    if needed - model.models.keys():
        model = training.fit(last_day)
    if not model.models or all("climate" in name for name in model.models):
        return None
    table = forecasts_of(model, data, wanted)
    return table[table["date"].dt.year == year]


def _scoreboard(ours: pd.DataFrame, others: pd.DataFrame, seed: int) -> dict[str, Any]:
    """The fields of `OutlookResults` that hold scores."""
    if not (forecasts := scoreboard.by_class_and_lead(ours, others)):
        cause = "no day that was forecast has a known outcome"
        raise InputError("outlook.flares", cause, "Give longer lists, or widen `start` and `end`")
    spans = scoreboard.spans_of(forecasts)
    counts = others[others["method"].isin(spans.keys() - {*_OUR_METHODS})]["method"].value_counts()
    rival = counts.sort_index().idxmax() if len(counts) else CLIMATOLOGY
    first, last = spans[CLIMATOLOGY]
    years = [(year, year) for year in range(first, last + 1)]
    runs = _runs([spans[rival], *sorted(spans.values())])
    scores = scoreboard.score_table(forecasts, list(dict.fromkeys(runs + years)), seed)
    scored = set(scores["period"])
    return {
        "scores": scores,
        "years": [name for name in map(scoreboard.period_name, years) if name in scored],
        "runs": [name for name in map(scoreboard.period_name, runs) if name in scored],
        "rival": rival,
        "rivals_period": scoreboard.period_name(spans[rival]),
    } | decision_tables(forecasts, spans[rival])


def _runs(spans: list[Years]) -> list[Years]:
    """The periods to score: each span, and its part after `LAST_DESIGN_YEAR`."""
    runs = []
    for first, last in spans:
        runs += [(LAST_DESIGN_YEAR + 1, last)] * (first <= LAST_DESIGN_YEAR < last)
        runs.append((first, last))
    return list(dict.fromkeys(runs))

"""The whole solar study, step by step."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from flarebook.learn.splits import Split
from flarebook.run.cache import cached, cached_map
from flarebook.run.errors import InputError
from flarebook.run.progress import stage
from flarebook.run.provenance import LeftOut, file_skipped
from flarebook.solar.archive import Archive, load_archive
from flarebook.solar.forecaster import Scope
from flarebook.solar.inputs import inputs_of
from flarebook.solar.results import SolarResults
from flarebook.solar.settings import SolarSettings
from flarebook.solar.study import analyses, catalog, paper
from flarebook.solar.study.compare import Tables, compare, midnights
from flarebook.solar.study.entrants import Contest, hold_contests, task_of
from flarebook.solar.study.outside import OutsideForecasts, read_forecasts
from flarebook.solar.study.protocols import draw_splits, make_splits, row_names, splits_table
from flarebook.solar.study.sample import Sample, class_labels, comparison_sample, describe_sample
from flarebook.solar.study.scoring import Scoring, score_archive

_Part = tuple[dict[str, str], Tables]
"""Parts of the results' tables, with the target and protocol that they are of."""


@dataclass(frozen=True)
class Plan:
    """The archive, read and found fit for the study, which has not yet begun."""

    settings: SolarSettings
    seed: int
    archive: Archive
    inputs: pd.DataFrame
    labels: pd.DataFrame
    sample: Sample
    splits: dict[str, list[Split]]
    untested: dict[str, str]


@stage("Solar: reading and labelling")
def plan_study(settings: SolarSettings, *, seed: int, simulated: bool) -> Plan:
    """The quick part of the study, which finds every fault of the input."""
    archive = load_archive(settings)
    simulated = simulated or archive.simulated
    targets = tuple(dict.fromkeys(settings.targets))
    scope = Scope(targets, archive.predictors, settings.window_hours, archive.flux_scale, simulated)
    source = Path((settings.sharp or settings.magnetograms)[0])
    inputs, labels = inputs_of(archive), class_labels(archive, scope)
    sample = comparison_sample(archive, scope, inputs, labels, settings, source)
    splits, untested = make_splits(sample, settings.repeats, seed, tuning=settings.tune)
    if len(set(sample.groups)) < 2 or not splits:
        cause = "the sample has too few regions to forecast one from the others"
        raise InputError(source, cause, "Give more regions, or widen `start` and `end`")
    return Plan(settings, seed, archive, inputs, labels, sample, splits, untested)


def carry_out(plan: Plan) -> SolarResults:
    """Compare the methods on the sample, and forecast every row of the archive."""
    archive, sample, scope = plan.archive, plan.sample, plan.sample.scope
    names = row_names(archive.rows).loc[sample.rows.index]
    outside, left_out = read_forecasts(plan.settings, names)
    tables = _joined(_comparisons(plan, outside))
    with stage("Solar: forecasting the archive"):
        scoring = cached(score_archive, archive.rows, scope, plan.inputs, plan.labels, plan.seed)
        tables |= _catalog(archive, scoring, scope)
    return SolarResults(
        settings=plan.settings,
        simulated=scope.simulated,
        archive=archive,
        targets=scope.targets,
        protocols=tuple(plan.splits),
        untested=plan.untested,
        sample=describe_sample(sample),
        left_out=left_out + _unranked(tables),
        splits=splits_table(names, sample, plan.splits),
        published=paper.published_scores(scope.window_hours),
        published_skill=paper.published_skill(scope.window_hours),
        forecasts=scoring.forecasts,
        inputs=plan.inputs,
        shap=scoring.shap,
        forecaster=scoring.forecaster,
        showcase=archive.showcase,
        **tables,
    )


def _comparisons(plan: Plan, outside: OutsideForecasts) -> Iterator[_Part]:
    sample, settings = plan.sample, plan.settings
    for target in sample.scope.targets:
        with stage("Solar: importance of predictors"):
            task = task_of(sample, target)
            importance = cached(analyses.importance, task, sample.scope.predictors, plan.seed)
        yield {"target": target}, {"importance": importance}
    for protocol, splits in plan.splits.items():
        count = 0 if protocol == "future" else settings.elimination_runs
        runs = draw_splits(sample, protocol, count, plan.seed, tuning=settings.tune)
        with stage("Solar: comparing methods"):
            contests = hold_contests(sample, settings, outside, protocol, splits, runs)
            summarise = partial(compare, is_midnight=midnights(sample))
            summaries = list(cached_map(summarise, contests, f"Scoring methods: {protocol}"))
        for contest, tables in zip(contests, summaries, strict=True):
            experiments = {} if protocol == "future" else _experiments(contest, runs)
            yield {"target": contest.target, "protocol": protocol}, tables | experiments


def _experiments(contest: Contest, runs: list[Split]) -> Tables:
    with stage("Solar: sample size and class weights"):
        tables = {
            "learning": analyses.learning(contest),
            "class_weights": analyses.class_weights(contest),
        }
    with stage("Solar: backward elimination"):
        tables["elimination"] = analyses.elimination(contest, runs)
    return {name: table for name, table in tables.items() if table is not None}


def _joined(parts: Iterable[_Part]) -> Tables:
    pieces = defaultdict(list)
    for keys, tables in parts:
        for name, table in tables.items():
            pieces[name].append(table.assign(**keys)[[*keys, *table]])
    return {name: pd.concat(tables, ignore_index=True) for name, tables in pieces.items()}


def _unranked(tables: Tables) -> LeftOut:
    if "unranked" not in tables:
        return []
    return [
        omission
        for row in tables["unranked"].drop_duplicates("method").itertuples()
        for omission in file_skipped(f"method `{row.method}`", row.reason)
    ]


def _catalog(archive: Archive, scoring: Scoring, scope: Scope) -> Tables:
    if "harpnum" not in archive.rows or "time" not in archive.rows:
        return {}
    regions = catalog.region_table(archive, scoring.forecasts, scope)
    return {"regions": regions} | catalog.whole_disk(archive, scoring.forecasts, scope)

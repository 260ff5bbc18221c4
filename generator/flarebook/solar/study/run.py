"""The whole solar study, step by step."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

import pandas as pd

from flarebook.learn.splits import Split
from flarebook.run.cache import cached, cached_map
from flarebook.run.parallel import stop_workers
from flarebook.run.progress import stage
from flarebook.run.provenance import LeftOut, file_skipped
from flarebook.solar.study import analyses, paper
from flarebook.solar.study.compare import Tables, compare, midnights
from flarebook.solar.study.entrants import Contest, hold_contests, task_of
from flarebook.solar.study.outside import OutsideForecasts, read_forecasts
from flarebook.solar.study.plan import Plan
from flarebook.solar.study.protocols import draw_splits, row_names, splits_table
from flarebook.solar.study.results import SolarResults
from flarebook.solar.study.sample import describe_sample
from flarebook.solar.study.scoring import forecast_archive

_Part = tuple[dict[str, str], Tables]
"""Parts of the results' tables, with the target and protocol that they are of."""


def carry_out(plan: Plan) -> SolarResults:
    """Compare the methods on the sample, and forecast every row of the archive."""
    archive, sample, scope = plan.archive, plan.sample, plan.sample.scope
    names = row_names(archive.rows).loc[sample.rows.index]
    outside, left_out = read_forecasts(plan.settings, names)
    tables = _joined(_comparisons(plan, outside))
    stop_workers()
    forecast, untrained = forecast_archive(plan)
    return SolarResults(
        settings=plan.settings,
        simulated=scope.simulated,
        archive=archive,
        targets=scope.targets,
        protocols=tuple(plan.splits),
        untested=plan.untested,
        sample=describe_sample(sample),
        left_out=plan.left_out + untrained + left_out + _unranked(tables),
        splits=splits_table(names, sample, plan.splits),
        published=paper.published_scores(scope.window_hours),
        published_skill=paper.published_skill(scope.window_hours),
        **forecast,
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

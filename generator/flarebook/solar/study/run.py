"""The whole solar study, step by step."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from flarebook.learn.fitting import training_rates
from flarebook.learn.splits import Split
from flarebook.run.cache import cached, cached_map
from flarebook.run.parallel import stop_workers
from flarebook.run.progress import stage
from flarebook.run.provenance import LeftOut, file_skipped
from flarebook.solar.study import analyses, paper
from flarebook.solar.study.archive_forecasts import forecast_archive
from flarebook.solar.study.candidates import try_candidates
from flarebook.solar.study.compare import Tables, compare, midnights
from flarebook.solar.study.methods import Comparison, baseline_table, fit_methods, task_of
from flarebook.solar.study.outside import OutsideForecasts, read_forecasts
from flarebook.solar.study.plan import Plan
from flarebook.solar.study.protocols import draw_splits, labelled_keys, shared_regions, splits_table
from flarebook.solar.study.results import SolarResults
from flarebook.solar.study.sample import describe_sample

_Part = tuple[dict[str, str], Tables]
"""Parts of the results' tables, with the target and protocol that they are of."""


def run_solar_study(plan: Plan) -> SolarResults:
    """Compare the methods on the sample, and forecast every row of the archive."""
    archive, sample, scope = plan.archive, plan.sample, plan.sample.scope
    keys = plan.keys.loc[sample.rows.index]
    outside, left_out = read_forecasts(plan.settings, keys)
    labelled = labelled_keys(keys, sample)
    tables = _joined(_comparisons(plan, outside, labelled))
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
        splits=splits_table(labelled, plan.splits),
        training_rates={
            (target, protocol): training_rates(task_of(sample, target), splits)
            for target in scope.targets
            for protocol, splits in plan.splits.items()
        },
        fixed_split=plan.fixed,
        own_predictors=tuple(sample.own_predictors),
        published=paper.published_scores(scope.window_hours),
        published_skill=paper.published_skill(scope.window_hours),
        **forecast,
        **tables,
    )


def _comparisons(plan: Plan, outside: OutsideForecasts, labelled: pd.DataFrame) -> Iterator[_Part]:
    sample, settings = plan.sample, plan.settings
    for target in sample.scope.targets:
        with stage("Solar: importance of predictors"):
            task = task_of(sample, target)
            importance = cached(analyses.importance, task, sample.scope.predictors, plan.seed)
        yield {"target": target}, {"importance": importance}
    for protocol, splits in plan.splits.items():
        has_experiments = protocol in ("regions", "rows")
        count = settings.elimination_runs * has_experiments
        runs = draw_splits(sample, protocol, count, plan.seed, tuning=settings.tune)
        with stage("Solar: comparing methods"):
            comparisons = fit_methods(sample, settings, outside, protocol, splits, runs)
            summarise = partial(compare, is_midnight=midnights(sample))
            summaries = list(cached_map(summarise, comparisons, f"Scoring methods: {protocol}"))
        yield {"protocol": protocol}, {"baselines": baseline_table(labelled, comparisons)}
        shared = int(np.median([shared_regions(sample, split) for split in splits]))
        for comparison, summary in zip(comparisons, summaries, strict=True):
            tables = summary | {"scores": summary["scores"].assign(shared_regions=shared)}
            tables |= _experiments(comparison, runs) if has_experiments else {}
            # On random rows, any column that tells the regions apart would seem to help.
            if protocol != "rows" or "regions" not in plan.splits:
                tables |= _candidates(plan, comparison)
            yield {"target": comparison.target, "protocol": protocol}, tables


def _candidates(plan: Plan, comparison: Comparison) -> Tables:
    if plan.candidates.empty:
        return {}
    with stage("Solar: trying the candidates"):
        values = plan.candidates.loc[plan.sample.rows.index]
        tables = list(try_candidates(plan.sample, values, comparison))
    return {"candidates": pd.concat(tables)} if tables else {}


def _experiments(comparison: Comparison, runs: list[Split]) -> Tables:
    with stage("Solar: sample size and class weights"):
        tables = {
            "learning": analyses.learning(comparison),
            "class_weights": analyses.class_weights(comparison),
        }
    with stage("Solar: backward elimination"):
        tables["elimination"] = analyses.elimination(comparison, runs)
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

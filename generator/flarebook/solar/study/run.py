"""The whole solar study, step by step."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from flarebook.learn.splits import Split
from flarebook.run.cache import cached
from flarebook.run.errors import InputError
from flarebook.run.progress import stage
from flarebook.solar.archive import Archive, load_archive
from flarebook.solar.forecaster import Scope
from flarebook.solar.inputs import inputs_of
from flarebook.solar.results import SolarResults
from flarebook.solar.settings import SolarSettings
from flarebook.solar.study import analyses, catalog, paper
from flarebook.solar.study.compare import Tables, compare, tune
from flarebook.solar.study.protocols import draw_splits, make_splits
from flarebook.solar.study.sample import Sample, class_labels, comparison_sample, describe_sample
from flarebook.solar.study.scoring import Scoring, score_archive

# The side experiments take this share of the comparison's splits, and leave out `future`.
_SPLITS_PER_SIDE_RUN = 5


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
    tables = _joined(_comparisons(sample, plan.splits, plan.settings, plan.seed))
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
        published=paper.published_scores(),
        forecasts=scoring.forecasts,
        inputs=plan.inputs,
        shap=scoring.shap,
        forecaster=scoring.forecaster,
        showcase=archive.showcase,
        **tables,
    )


def _comparisons(
    sample: Sample, splits: dict[str, list[Split]], settings: SolarSettings, seed: int
) -> Iterator[tuple[dict[str, str], Tables]]:
    """Parts of the results' tables, each with the target and protocol that it is of."""
    for target in sample.scope.targets:
        with stage("Solar: importance of predictors"):
            importance = cached(analyses.importance, sample, target, seed)
        yield {"target": target}, {"importance": importance}
        for protocol, drawn in splits.items():
            tables: Tables = {}
            tuned: paper.Settings = {}
            count = 0 if protocol == "future" else settings.elimination_runs
            runs = draw_splits(sample, protocol, count, seed, tuning=settings.tune)
            if settings.tune:
                with stage("Solar: tuning"):
                    tuned, tables["tuning"] = cached(tune, sample, target, protocol, drawn + runs)
            chosen = paper.settings_for(target, tuned)
            tables["parameters"] = paper.settings_table(chosen, tuned=settings.tune)
            with stage("Solar: comparing methods"):
                tables |= cached(compare, sample, target, protocol, drawn, chosen)
            if protocol != "future":
                few = drawn[: -(-len(drawn) // _SPLITS_PER_SIDE_RUN)]
                tables |= _experiments(sample, target, few, runs, chosen)
            yield {"target": target, "protocol": protocol}, tables


def _experiments(
    sample: Sample, target: str, few: list[Split], runs: list[Split], chosen: paper.Settings
) -> Tables:
    with stage("Solar: sample size and class weights"):
        tables = {
            "learning": cached(analyses.learning, sample, target, few, chosen),
            "class_weights": cached(analyses.class_weights, sample, target, few, chosen),
        }
    if runs:
        with stage("Solar: backward elimination"):
            tables["elimination"] = cached(analyses.elimination, sample, target, runs, chosen)
    return tables


def _joined(parts: Iterable[tuple[dict[str, str], Tables]]) -> Tables:
    pieces = defaultdict(list)
    for keys, tables in parts:
        for name, table in tables.items():
            pieces[name].append(table.assign(**keys)[[*keys, *table]])
    return {name: pd.concat(tables, ignore_index=True) for name, tables in pieces.items()}


def _catalog(archive: Archive, scoring: Scoring, scope: Scope) -> Tables:
    if "harpnum" not in archive.rows or "time" not in archive.rows:
        return {}
    regions = catalog.region_table(archive, scoring.forecasts, scope)
    return {"regions": regions} | catalog.whole_disk(archive, scoring.forecasts, scope)

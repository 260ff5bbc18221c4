"""The whole solar study, step by step."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from flarebook.core import ledger
from flarebook.core.cache import cached
from flarebook.core.errors import InputError
from flarebook.learn.splits import Split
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


def run_study(settings: SolarSettings, *, seed: int, simulated: bool) -> SolarResults:
    """Read the archive, compare the methods on its sample, and forecast every row of it."""
    with ledger.stage("Solar: reading and labelling"):
        archive = load_archive(settings)
    return study_archive(archive, settings, seed=seed, simulated=simulated)


def study_archive(
    archive: Archive, settings: SolarSettings, *, seed: int, simulated: bool
) -> SolarResults:
    """`run_study` on an archive that is already in memory."""
    simulated = simulated or archive.simulated
    targets = tuple(dict.fromkeys(settings.targets))
    scope = Scope(targets, archive.predictors, settings.window_hours, archive.flux_scale, simulated)
    source = Path((settings.sharp or settings.magnetograms)[0])
    with ledger.stage("Solar: trends, history and sample"):
        inputs, labels = inputs_of(archive), class_labels(archive, scope)
        sample = comparison_sample(archive, scope, inputs, labels, settings, source)
        splits, untested = make_splits(sample, settings.repeats, seed)
    if len(set(sample.groups)) < 2 or not splits:
        cause = "the sample has too few regions to forecast one from the others"
        raise InputError(source, cause, "Give more regions, or widen `start` and `end`")
    tables = _joined(_comparisons(sample, splits, settings, seed))
    with ledger.stage("Solar: forecasting the archive"):
        scoring = cached(score_archive, archive.rows, scope, inputs, labels, seed)
        tables |= _catalog(archive, scoring, scope)
    return SolarResults(
        settings=settings,
        simulated=simulated,
        archive=archive,
        targets=targets,
        protocols=tuple(splits),
        untested=untested,
        sample=describe_sample(sample),
        published=paper.published_scores(),
        forecasts=scoring.forecasts,
        inputs=inputs,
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
        with ledger.stage("Solar: importance of predictors"):
            importance = cached(analyses.importance, sample, target, seed)
        yield {"target": target}, {"importance": importance}
        for protocol, drawn in splits.items():
            tables: Tables = {}
            tuned: paper.Settings = {}
            if settings.tune:
                with ledger.stage("Solar: tuning"):
                    tuned, tables["tuning"] = cached(tune, sample, target, protocol, drawn)
            chosen = paper.settings_for(target, tuned)
            tables["parameters"] = paper.settings_table(chosen, tuned=settings.tune)
            with ledger.stage("Solar: comparing methods"):
                tables |= cached(compare, sample, target, protocol, drawn, chosen)
            if protocol != "future":
                few = drawn[: -(-len(drawn) // _SPLITS_PER_SIDE_RUN)]
                runs = draw_splits(sample, protocol, settings.elimination_runs, seed)
                tables |= _experiments(sample, target, few, runs, chosen)
            yield {"target": target, "protocol": protocol}, tables


def _experiments(
    sample: Sample, target: str, few: list[Split], runs: list[Split], chosen: paper.Settings
) -> Tables:
    with ledger.stage("Solar: sample size and class weights"):
        tables = {
            "learning": cached(analyses.learning, sample, target, few, chosen),
            "class_weights": cached(analyses.class_weights, sample, target, few, chosen),
        }
    if runs:
        with ledger.stage("Solar: backward elimination"):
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

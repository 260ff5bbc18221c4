"""The comparison of methods for one target under one protocol."""

from collections.abc import Sequence
from functools import partial, reduce

import numpy as np
import pandas as pd

from flarebook.learn import bootstrap, comparison, ranking
from flarebook.learn.comparison import Trial
from flarebook.learn.fitting import Competitor, competitor, known_in_advance
from flarebook.learn.splits import Split, stream
from flarebook.learn.tuning import cross_validated_brier
from flarebook.run.arrays import Floats
from flarebook.solar.forecaster import Forecaster
from flarebook.solar.inputs import on_model_scale
from flarebook.solar.study import paper
from flarebook.solar.study.sample import Sample, is_on_the_hour

Tables = dict[str, pd.DataFrame]
"""Parts of the results' tables, under the names of their fields."""


def tune(
    sample: Sample, target: str, protocol: str, splits: Sequence[Split]
) -> tuple[paper.Settings, pd.DataFrame]:
    """The best of the paper's grids, and every candidate's score.

    One tuning serves every replication, so it sees only the rows that all of them train on.
    """
    rows = reduce(np.intersect1d, (split.train for split in splits))
    features, labels = sample.features[rows], sample.outcomes(target)[rows]
    groups = None if protocol == "rows" else sample.groups[rows]
    tuned, tables = {}, []
    for method, grid in paper.GRIDS.items():
        rng = stream(splits[0].seed, "tuning")
        scores = cross_validated_brier(
            method, grid, features, labels, folds=paper.TUNING_FOLDS, rng=rng, groups=groups
        )
        tuned[method] = grid[scores.argmin()]
        names = [", ".join(f"{key} {value:g}" for key, value in each.items()) for each in grid]
        chosen = np.arange(len(grid)) == scores.argmin()
        tables.append(
            pd.DataFrame({"method": method, "candidate": names, "bs": scores, "chosen": chosen})
        )
    return tuned, pd.concat(tables)


def competitors(sample: Sample, target: str, settings: paper.Settings) -> dict[str, Competitor]:
    """The paper's methods, the baselines, and the forecaster with its plain rival."""
    features, labels = sample.features, sample.outcomes(target)
    field = {name: competitor(name, features, labels, **own) for name, own in settings.items()}
    if target in sample.persistence:
        field["persistence"] = known_in_advance(sample.persistence[target].to_numpy(float))
    field["climatology"] = competitor("climatology", features, labels)
    field["flarebook"] = partial(_forecaster, sample, target)
    if len(sample.inputs.columns) > len(sample.scope.predictors):
        every_input = on_model_scale(sample.inputs).to_numpy()
        field["logit_history"] = competitor("logit", every_input, labels)
    return field


def compare(
    sample: Sample, target: str, protocol: str, splits: Sequence[Split], settings: paper.Settings
) -> Tables:
    trials = comparison.run_trials(
        competitors(sample, target, settings),
        sample.outcomes(target),
        splits,
        f"Comparing methods: {target.upper()}, {protocol}",
    )
    resamples = bootstrap.resample_groups(sample.groups, stream(splits[0].seed, "bootstrap"))
    scores = comparison.score_table(trials).set_index("method")
    draws = comparison.bss_draws(trials, resamples)
    differences = bootstrap.paired(scores["bss"], draws, "flarebook", "difference")
    skill = comparison.skill_table(trials)
    papers_skill = skill[skill["method"].isin(paper.RANKED)]
    composite = ranking.composite_ranking(papers_skill)
    return {
        "skill": skill,
        "scores": bootstrap.ranked(scores, draws).assign(repeats=len(trials)),
        "roc": comparison.roc_table(trials),
        "reliability": comparison.reliability_table(trials),
        "ranking": composite,
        "shares": ranking.top_shares(composite),
        "method_shares": ranking.top_shares(composite, by="method"),
        "tests": ranking.best_against_second(papers_skill, trials, resamples),
        "differences": differences.drop("flarebook").rename_axis("method").reset_index(),
    } | _at_midnight(sample, trials)


def _forecaster(sample: Sample, target: str, split: Split) -> Floats:
    inputs, labels = sample.inputs.iloc[split.train], sample.labels.iloc[split.train]
    model = Forecaster.fit(sample.scope, inputs, labels, sample.cadence_hours)
    return model.probability(sample.inputs.iloc[split.test], target).to_numpy()


def _at_midnight(sample: Sample, trials: Sequence[Trial]) -> Tables:
    if "record_time" not in sample.rows:
        return {}
    is_midnight = is_on_the_hour(sample.rows["record_time"], 24).to_numpy()
    daily = [trial.among(is_midnight) for trial in trials]
    daily = [trial for trial in daily if trial.outcomes.any() and not trial.outcomes.all()]
    return {"midnight": comparison.peak_table(daily)} if daily else {}

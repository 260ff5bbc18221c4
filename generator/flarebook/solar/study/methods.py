"""The methods of the solar study, and their forecasts on the splits of one protocol."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
import pandas as pd

from flarebook.learn.choice import Choice
from flarebook.learn.fitting import (
    Learner,
    Task,
    Training,
    held_out_brier,
    run_trial,
    run_trials,
    without_failures,
)
from flarebook.learn.method import Settings
from flarebook.learn.methods import METHODS
from flarebook.learn.prepare import standardise
from flarebook.learn.splits import Split
from flarebook.learn.trial import Trial
from flarebook.run.cache import cached_map
from flarebook.solar.settings import SolarSettings
from flarebook.solar.study import paper
from flarebook.solar.study.outside import OutsideForecasts
from flarebook.solar.study.sample import Sample, held_out_forecasts

_ON_REQUEST = ("additive",)
_ALWAYS = ("climatology", "persistence", "flarebook")
"""These are ranked whatever `solar.methods` says, as the references for all other scores."""
BASELINES = ("flarebook", "logit_history", "logit", "persistence", "climatology")


@dataclass(frozen=True)
class Comparison:
    """Every method's forecasts for one target under one protocol."""

    target: str
    task: Task
    splits: list[Split]
    learners: dict[str, Learner]
    trials: list[Trial]
    failures: dict[str, str]
    """The error of each method that is missing from the trials."""
    settings: paper.Settings
    tuning: pd.DataFrame | None
    """With `solar.tune`, the score of every setting in the paper's grids."""


def task_of(sample: Sample, target: str) -> Task:
    return Task(sample.features, sample.outcomes(target), sample.groups)


def chosen_methods(settings: SolarSettings, *, with_tuned: bool = True) -> dict[str, Choice]:
    """`with_tuned` says whether tuned methods are among the usual ones."""
    usual = [
        Choice(name)
        for name, method in METHODS.items()
        if name not in _ON_REQUEST and (with_tuned or not method.is_tuned)
    ]
    return {choice.name: choice for choice in [*(settings.methods or usual), *map(Choice, _ALWAYS)]}


def fit_methods(
    sample: Sample,
    settings: SolarSettings,
    outside: OutsideForecasts,
    protocol: str,
    splits: list[Split],
    further_splits: Sequence[Split] = (),
) -> list[Comparison]:
    """One for each target. Settings that are tuned once also serve the `further_splits`."""
    # Settings that suit new regions are not meant for `rows`, which is there to repeat the paper.
    chosen = chosen_methods(settings, with_tuned=protocol != "rows" or "group" not in sample.rows)
    fit = partial(_with_history, sample.baseline, "logit_history" in chosen)
    with_history = list(cached_map(fit, splits, f"Testing the forecaster: {protocol}"))
    comparisons = []
    for target in sample.scope.targets:
        task, tuned, tuning = task_of(sample, target), None, None
        if settings.tune:
            tuned, tuning = tune(task, protocol, [*splits, *further_splits])
        own = {k: v for k, v in paper.settings_for(target, tuned).items() if k in chosen}
        learners = {
            name: Learner.of(choice, own.get(name))
            for name, choice in chosen.items()
            if choice.module or METHODS[name].make
        }
        description = f"Comparing methods: {target.upper()}, {protocol}"
        fitted = run_trials(learners, task, splits, description)
        ours = [trial | more[target] for trial, more in zip(fitted, with_history, strict=True)]
        trials, failures = without_failures(outside.added_to(ours, target, protocol))
        comparisons.append(
            Comparison(target, task, splits, learners, trials, failures, own, tuning)
        )
    return comparisons


def tune(task: Task, protocol: str, splits: Sequence[Split]) -> tuple[paper.Settings, pd.DataFrame]:
    """The best of the paper's grids, and every candidate's score.

    One tuning serves every replication, so it sees only the rows that all of them train on.
    """
    rows = reduce(np.intersect1d, (split.train for split in splits))
    features, _ = standardise(task.features[rows], task.features[rows])
    groups = rows if protocol == "rows" else task.groups[rows]
    training = Training(features, task.labels[rows], groups, splits[0].seed)
    tuned, tables = {}, []
    for method, grid in paper.GRIDS.items():
        candidates = [Learner.of(method, settings) for settings in grid]
        score = partial(held_out_brier, training=training, folds=paper.TUNING_FOLDS)
        scores = np.array(list(cached_map(score, candidates, f"Tuning {method}")))
        tuned[method] = grid[scores.argmin()]
        table = pd.DataFrame({"method": method, "candidate": map(as_text, grid), "bs": scores})
        tables.append(table.assign(chosen=table.index == scores.argmin()))
    return tuned, pd.concat(tables)


def as_text(settings: Settings) -> str:
    return ", ".join(f"{name} {value:g}" for name, value in settings.items())


def _with_history(sample: Sample, has_rival: bool, split: Split) -> dict[str, Trial]:
    """For each target, the forecasts of `flarebook`, `persistence` and `logit_history`."""
    ours, every_input = held_out_forecasts(sample, split), sample.every_input
    has_rival &= every_input.shape[1] > len(sample.scope.predictors)
    rival = {"logit_history": Learner.of("logit")} if has_rival else {}
    sides = standardise(every_input[split.train], every_input[split.test])  # once for all targets
    trials = {}
    for target in sample.scope.targets:
        task = Task(every_input, sample.outcomes(target), sample.groups, lambda *_: sides)
        known = {"flarebook": ours[target]}
        if target in sample.persistence:
            known["persistence"] = sample.persistence[target].iloc[split.test]
        trial = run_trial(rival, task, split)
        forecasts = {name: np.asarray(values, np.float32) for name, values in known.items()}
        trials[target] = replace(trial, probabilities=forecasts | trial.probabilities)
    return trials


def baseline_table(labelled: pd.DataFrame, comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """`method`, `repeat`, the sample's `labelled` rows and `p_<target>`, under one protocol.

    `comparisons` has one for each target.
    """
    first = comparisons[0].trials
    methods = [
        name
        for name in BASELINES
        if all(name in each.trials[0].probabilities for each in comparisons)
    ]
    rows = np.concatenate([trial.rows for trial in first])
    repeats = np.repeat(np.arange(len(first), dtype=np.int32), [len(t.rows) for t in first])
    whose = {
        "method": pd.Categorical(methods, BASELINES).repeat(len(rows)),
        "repeat": np.tile(repeats, len(methods)),
    }
    chances = {
        f"p_{each.target}": np.concatenate(
            [trial.probabilities[name] for name in methods for trial in each.trials]
        )
        for each in comparisons
    }
    named = labelled.drop(columns="t_rec", errors="ignore").take(np.tile(rows, len(methods)))
    return pd.DataFrame(whose).join(named.reset_index(drop=True)).assign(**chances)

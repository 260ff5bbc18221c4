"""The further experiments of Florios et al. (2018): fewer predictors, fewer rows, class weights.

A fit that the main comparison has already made is reused.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from flarebook.learn.comparison import peak_table
from flarebook.learn.explain import fisher_scores, gini_importance
from flarebook.learn.fitting import Learner, Task, run_trial, without_failures
from flarebook.learn.splits import Split, stream
from flarebook.learn.trial import Trial
from flarebook.run.arrays import Floats, Ints
from flarebook.run.cache import cached, cached_map
from flarebook.solar.study import paper
from flarebook.solar.study.methods import Comparison

_SMALLEST_TRAINING = 125  # with fewer rows, a rare class is mostly absent
_ELIMINATION_NETWORK = {"size": 4}  # as in the paper's appendix B
_FOREST = {"trees": 100}
"""More trees would change the scores by far less than the splits do."""
_SPLITS_PER_RUN = 5
"""Sample size and class weights are varied on one split in five."""

Learners = dict[str, Learner]


@dataclass(frozen=True)
class _Run:
    """One replication at one `step` of an experiment."""

    step: int
    learners: Learners
    split: Split
    columns: Ints | None = None


def importance(task: Task, predictors: Sequence[str], seed: int) -> pd.DataFrame:
    gini = gini_importance(task.features, task.labels, seed, paper.SPLIT_FEATURES)
    fisher = fisher_scores(task.features, task.labels)
    table = pd.DataFrame({"predictor": predictors, "fisher": fisher, "gini": gini})
    return table.sort_values("fisher", ascending=False, kind="stable")


def elimination(comparison: Comparison, splits: Sequence[Split]) -> pd.DataFrame | None:
    """Skill as predictors are dropped, in the order of their Fisher scores on the training side."""
    features, labels, learners = (
        comparison.task.features,
        comparison.task.labels,
        _paper_learners(comparison),
    )
    if "mlp" in learners:
        learners["mlp"] = learners["mlp"].adjusted(**_ELIMINATION_NETWORK)
    runs = []
    for split in splits:
        order = np.argsort(-fisher_scores(features[split.train], labels[split.train]), stable=True)
        runs += [_Run(count, learners, split, order[:count]) for count in range(2, len(order))]
        runs.append(_Run(len(order), learners, split))
    return _experiment(comparison, runs, "predictors", "Eliminating predictors")


def learning(comparison: Comparison) -> pd.DataFrame | None:
    """Skill as the training side is halved again and again, at random."""
    splits = _some_splits(comparison)
    usual = round(np.mean([len(split.train) for split in splits]))
    runs = []
    for split in splits:
        shuffled = stream(split.seed, "learning").permutation(split.train)
        for times in range(max(1, (usual // _SMALLEST_TRAINING).bit_length())):
            smaller = replace(split, train=np.sort(shuffled[: max(1, len(shuffled) >> times)]))
            runs.append(_Run(usual >> times, _paper_learners(comparison), smaller))
    return _experiment(comparison, runs, "training_rows", "Varying the sample's size")


def class_weights(comparison: Comparison) -> pd.DataFrame | None:
    if (svm := _paper_learners(comparison).get("svm")) is None:
        return None
    runs = [
        _Run(weight, {"svm": svm.adjusted(event_weight=weight)}, split)
        for weight in paper.CLASS_WEIGHTS
        for split in _some_splits(comparison)
    ]
    return _experiment(comparison, runs, "class_weight", "Weighting the SVM's classes")


def _paper_learners(comparison: Comparison) -> Learners:
    ranked = comparison.trials[0].probabilities
    learners = {name: comparison.learners[name] for name in paper.RANKED if name in ranked}
    return learners | ({"rf": learners["rf"].adjusted(**_FOREST)} if "rf" in learners else {})


def _some_splits(comparison: Comparison) -> list[Split]:
    return comparison.splits[: -(-len(comparison.splits) // _SPLITS_PER_RUN)]


def _experiment(
    comparison: Comparison, runs: list[_Run], step_name: str, description: str
) -> pd.DataFrame | None:
    if not any(run.learners for run in runs):
        return None
    known = [_already_fitted(comparison, run) for run in runs]
    remaining = [
        replace(run, learners={n: each for n, each in run.learners.items() if n not in done})
        for run, done in zip(runs, known, strict=True)
    ]
    fitted = cached_map(partial(_perform, comparison.task), remaining, description)
    steps: dict[int, list[Trial]] = {}
    for run, done, trial in zip(runs, known, fitted, strict=True):
        whole = replace(trial, probabilities=trial.probabilities | done).only(run.learners)
        steps.setdefault(run.step, []).append(whole)
    return cached(_by_step, steps, step_name)


def _already_fitted(comparison: Comparison, run: _Run) -> dict[str, Floats]:
    """The forecasts of the run's learners that the comparison made from the same data."""
    return {
        name: trial.probabilities[other]
        for split, trial in zip(comparison.splits, comparison.trials, strict=True)
        if run.columns is None and split.seed == run.split.seed
        if np.array_equal(split.train, run.split.train)
        for name, learner in run.learners.items()
        for other in trial.probabilities
        if comparison.learners.get(other) == learner
    }


def _perform(task: Task, run: _Run) -> Trial:
    if run.columns is not None:
        task = replace(task, features=task.features[:, run.columns])
    return run_trial(run.learners, task, run.split)


def _by_step(steps: dict[int, list[Trial]], step_name: str) -> pd.DataFrame:
    return pd.concat(
        peak_table(without_failures(steps[step])[0]).assign(**{step_name: step})
        for step in sorted(steps)
    )

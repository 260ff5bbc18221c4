"""The paper's side experiments: fewer predictors, fewer rows, and dearer errors on flares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from flarebook.learn.comparison import Trial, peak_table, run_trial
from flarebook.learn.fitting import competitor
from flarebook.learn.importance import fisher_scores, gini_importance
from flarebook.learn.splits import Split, stream
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.cache import cached_map
from flarebook.solar.study import paper
from flarebook.solar.study.sample import Sample

_SMALLEST_TRAINING = 125
_ELIMINATION_NETWORK = {"size": 4}  # as in the paper's appendix B


@dataclass(frozen=True)
class _Run:
    """One replication at one `step` of an experiment."""

    step: int
    settings: paper.Settings
    split: Split
    columns: Ints | None = None


def importance(sample: Sample, target: str, seed: int) -> pd.DataFrame:
    features, labels = sample.features, sample.outcomes(target)
    gini = gini_importance(features, labels, stream(seed, "importance"), paper.SPLIT_FEATURES)
    fisher = fisher_scores(features, labels)
    table = pd.DataFrame({"predictor": sample.scope.predictors, "fisher": fisher, "gini": gini})
    return table.sort_values("fisher", ascending=False, kind="stable")


def elimination(
    sample: Sample, target: str, splits: Sequence[Split], settings: paper.Settings
) -> pd.DataFrame:
    """Skill as predictors are dropped, in the order of their Fisher scores on the training side."""
    features, labels = sample.features, sample.outcomes(target)
    methods = _ranked(settings) | {"mlp": settings["mlp"] | _ELIMINATION_NETWORK}
    runs = []
    for split in splits:
        order = np.argsort(-fisher_scores(features[split.train], labels[split.train]), stable=True)
        counts = range(min(2, len(order)), len(order) + 1)
        runs += [_Run(count, methods, split, order[:count]) for count in counts]
    return _experiment(sample, target, runs, "predictors", "Eliminating predictors")


def learning(
    sample: Sample, target: str, splits: Sequence[Split], settings: paper.Settings
) -> pd.DataFrame:
    """Skill as the training side is halved again and again, at random."""
    most = min(len(split.train) for split in splits)
    halvings = range(max(1, (most // _SMALLEST_TRAINING).bit_length()))
    runs = []
    for split in splits:
        shuffled = stream(split.seed, "learning").permutation(split.train)
        for size in (most >> times for times in halvings):
            smaller = replace(split, train=np.sort(shuffled[:size]))
            runs.append(_Run(size, _ranked(settings), smaller))
    return _experiment(sample, target, runs, "training_rows", "Varying the sample's size")


def class_weights(
    sample: Sample, target: str, splits: Sequence[Split], settings: paper.Settings
) -> pd.DataFrame:
    runs = [
        _Run(weight, {"svm": settings["svm"] | {"class_weight": weight}}, split)
        for weight in paper.CLASS_WEIGHTS
        for split in splits
    ]
    return _experiment(sample, target, runs, "class_weight", "Weighting the SVM's classes")


def _ranked(settings: paper.Settings) -> paper.Settings:
    return {method: settings[method] for method in paper.RANKED}


def _experiment(
    sample: Sample, target: str, runs: list[_Run], step_name: str, description: str
) -> pd.DataFrame:
    work = partial(_perform, sample.features, sample.outcomes(target))
    trials: dict[int, list[Trial]] = {}
    for run, trial in zip(runs, cached_map(work, runs, description), strict=True):
        trials.setdefault(run.step, []).append(trial)
    return pd.concat(
        peak_table(trials[step]).assign(**{step_name: step}) for step in sorted(trials)
    )


def _perform(features: Floats, labels: Bools, run: _Run) -> Trial:
    chosen = features if run.columns is None else features[:, run.columns]
    field = {name: competitor(name, chosen, labels, **own) for name, own in run.settings.items()}
    return run_trial(field, labels, run.split)

"""Choosing a method's settings by cross-validation."""

from collections.abc import Mapping, Sequence

import numpy as np

from flarebook.learn.comparison import run_trials
from flarebook.learn.fitting import competitor
from flarebook.learn.splits import split_by, stratified_folds
from flarebook.run.arrays import Bools, Floats, Ints


def cross_validated_brier(
    method: str,
    candidates: Sequence[Mapping[str, float]],
    features: Floats,
    labels: Bools,
    *,
    folds: int,
    rng: np.random.Generator,
    groups: Ints | None = None,
) -> Floats:
    """The Brier score of each candidate's settings, with each row forecast from the other folds."""
    fold_of = stratified_folds(labels, folds, rng, groups)
    splits = [split_by(fold_of != fold, fold_of == fold, rng) for fold in np.unique(fold_of)]
    competitors = {
        str(number): competitor(method, features, labels, **settings)
        for number, settings in enumerate(candidates)
    }
    trials = run_trials(competitors, labels, splits, f"Tuning {method}")
    errors = [np.array([*trial.probabilities.values()], float) - trial.outcomes for trial in trials]
    return np.mean(np.hstack(errors) ** 2, axis=1)

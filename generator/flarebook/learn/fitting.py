"""Fit methods on the training side of each split, and forecast its test side.

A `Learner` fits one method once. `run_trials` fits every method on the same splits; a method that
fails is recorded with its error, and the others continue.
"""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning

from flarebook.learn.choice import Choice, OwnMaker
from flarebook.learn.method import Settings
from flarebook.learn.methods import METHODS
from flarebook.learn.prepare import standardise
from flarebook.learn.splits import Split, stratified_folds, stream
from flarebook.learn.trial import Trial
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.cache import cached_map

# With fewer examples of either outcome there is nothing to learn but their rate.
_FEWEST_OF_A_CLASS = 2
TUNING_ROWS = 3000
"""Tuning uses at most this many evenly spaced rows, since neighbouring rows are nearly equal."""
TUNING_FOLDS = 2
_LONGEST_MESSAGE = 300


@dataclass(frozen=True)
class Training:
    """The training side of a split, standardised."""

    features: Floats
    labels: Bools
    groups: Ints
    seed: int

    def among(self, rows: Bools | Ints) -> "Training":
        return Training(self.features[rows], self.labels[rows], self.groups[rows], self.seed)


@dataclass(frozen=True)
class Forecast:
    probabilities: Floats
    converged: bool = True
    chosen: Settings | None = None
    """The settings that a tuned method chose from its grid."""


@dataclass(frozen=True)
class Learner:
    """A method with its settings, or with a `grid` of settings to choose from."""

    make: Callable[..., Any]
    settings: Settings = field(default_factory=dict)
    grid: tuple[Settings, ...] = ()

    @classmethod
    def of(cls, choice: Choice | str, settings: Settings | None = None) -> "Learner":
        if isinstance(choice, Choice) and choice.module:
            return cls(choice.maker())
        method = METHODS[str(choice)]
        assert method.make is not None, "a study makes this forecast itself"
        settings = {**method.settings, **(settings or {})}
        return cls(method.make, settings, method.grid if method.is_tuned else ())

    def adjusted(self, **settings: float) -> "Learner":
        return replace(self, settings={**self.settings, **settings})

    def forecast(self, training: Training, test: Floats) -> Forecast:
        if np.bincount(training.labels, minlength=2).min() < _FEWEST_OF_A_CLASS:
            return Forecast(np.full(len(test), training.labels.mean()))
        chosen = self._tune(training) if self.grid else None
        estimator = _prepared(self.make(**{**self.settings, **(chosen or {})}), training.seed)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            # Copies, since the next method gets the same arrays and this one may write to them.
            estimator.fit(training.features.copy(), training.labels.astype(int))
            found = np.asarray(estimator.predict_proba(test.copy()), float)
        if found.shape != (len(test), 2) or not (np.abs(found - 0.5) <= 0.5 + 1e-6).all():
            raise ValueError("`predict_proba` must give two numbers from 0 to 1 for each row")
        converged = not any(issubclass(each.category, ConvergenceWarning) for each in caught)
        return Forecast(found[:, 1].clip(0, 1), converged, chosen)

    def _tune(self, training: Training) -> Settings:
        rows = len(training.labels)
        thinned = training.among(np.arange(0, rows, math.ceil(rows / TUNING_ROWS)))
        candidates = [replace(self.adjusted(**own), grid=()) for own in self.grid]
        fold_of = _folds(thinned, TUNING_FOLDS)
        errors = [_brier_on_folds(each, thinned, fold_of) for each in candidates]
        return self.grid[int(np.argmin(errors))]


def held_out_brier(learner: Learner, training: Training, folds: int = TUNING_FOLDS) -> float:
    """The Brier score when every group is forecast from the other folds."""
    return _brier_on_folds(learner, training, _folds(training, folds))


def _folds(training: Training, count: int) -> Ints:
    return stratified_folds(
        training.labels, count, stream(training.seed, "tuning"), training.groups
    )


def _brier_on_folds(learner: Learner, training: Training, fold_of: Ints) -> float:
    error = 0.0
    for held in (fold_of == fold for fold in np.unique(fold_of) if fold_of.any()):
        found = learner.forecast(training.among(~held), training.features[held])
        error += np.sum((found.probabilities - training.labels[held]) ** 2)
    return error / len(fold_of)


def _prepared(estimator: Any, seed: int) -> Any:
    """The estimator with every unset `random_state` seeded, and calibrated if it needs that."""
    if not hasattr(estimator, "fit"):
        raise TypeError(f"it returned {type(estimator).__name__}, not a scikit-learn classifier")
    if hasattr(estimator, "get_params"):
        estimator = clone(estimator)
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, seed))
    if hasattr(estimator, "predict_proba") or not hasattr(estimator, "decision_function"):
        return estimator
    return CalibratedClassifierCV(estimator, ensemble=False)


@dataclass(frozen=True)
class Task:
    """What is to be learnt: a row of features, a label and a group for each example."""

    features: Floats
    labels: Bools
    groups: Ints
    scale: Callable[[Floats, Floats], tuple[Floats, Floats]] = standardise
    """Turns the features of a training side and a test side into what the methods see."""


class _OwnMethodError(Exception):
    """A user's method failed. It is raised and not returned, so that the failure is not cached."""


def run_trials(
    learners: Mapping[str, Learner], task: Task, splits: Sequence[Split], description: str
) -> list[Trial]:
    """Fit every learner on every split, in parallel, with one cache entry for each split.

    A user's method is fitted and cached separately. Changing it therefore refits no other method,
    and a crash of its process does not lose their results.
    """
    own = {name: each for name, each in learners.items() if isinstance(each.make, OwnMaker)}
    built_in = {name: each for name, each in learners.items() if name not in own}
    trials = list(cached_map(partial(run_trial, built_in, task), splits, description))
    for name, learner in own.items():
        try:
            fit = partial(_run_own, name, learner, task)
            found = list(cached_map(fit, splits, f"{description}: {name}"))
        except (_OwnMethodError, BrokenExecutor) as error:
            reason = str(error) if isinstance(error, _OwnMethodError) else "its process crashed"
            trials[0] = replace(trials[0], failures=trials[0].failures | {name: reason})
        else:
            trials = [trial | more for trial, more in zip(trials, found, strict=True)]
    return trials


def run_trial(learners: Mapping[str, Learner], task: Task, split: Split) -> Trial:
    train, test = task.scale(task.features[split.train], task.features[split.test])
    training = Training(train, task.labels[split.train], task.groups[split.train], split.seed)
    forecasts, failures = {}, {}
    for name, learner in learners.items():
        try:
            forecasts[name] = learner.forecast(training, test)
        except (Exception, SystemExit) as error:
            message = " ".join(str(error).split())[:_LONGEST_MESSAGE]
            failures[name] = f"{type(error).__name__}: {message}"
    return Trial(
        split.test,
        task.labels[split.test],
        {name: each.probabilities.astype(np.float32) for name, each in forecasts.items()},
        tuple(name for name, each in forecasts.items() if not each.converged),
        failures,
        {name: each.chosen for name, each in forecasts.items() if each.chosen},
    )


def without_failures(trials: Sequence[Trial]) -> tuple[list[Trial], dict[str, str]]:
    """Remove every method that failed in any trial. Also return each one's first error."""
    failures = {name: why for trial in reversed(trials) for name, why in trial.failures.items()}
    sound = [name for name in trials[0].probabilities if name not in failures]
    return [trial.only(sound) for trial in trials], failures


def training_rates(task: Task, splits: Sequence[Split]) -> list[float]:
    """The rate of events on each training side.

    A reliable forecast has its highest TSS at this threshold, which depends on no test row.
    """
    return [task.labels[split.train].mean() for split in splits]


def unconverged_fits(trials: Sequence[Trial], methods: Collection[str]) -> list[int]:
    """For each method, in how many trials its solver stopped short of the optimum."""
    counts = Counter(name for trial in trials for name in trial.unconverged)
    return [counts[name] for name in methods]


def _run_own(name: str, learner: Learner, task: Task, split: Split) -> Trial:
    trial = run_trial({name: learner}, task, split)
    if trial.failures:
        raise _OwnMethodError(trial.failures[name])
    return trial

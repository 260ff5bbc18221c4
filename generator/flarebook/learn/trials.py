"""Every method fitted on the same splits. One that fails is named, and the others go on."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from flarebook.learn.choice import OwnMaker
from flarebook.learn.fitting import Learner, Training
from flarebook.learn.prepare import standardise
from flarebook.learn.splits import Split
from flarebook.learn.trial import Trial
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.cache import cached_map

_LONGEST_MESSAGE = 300


@dataclass(frozen=True)
class Task:
    """What is to be learnt: a row of features, a label and a group for each example."""

    features: Floats
    labels: Bools
    groups: Ints
    scale: Callable[[Floats, Floats], tuple[Floats, Floats]] = standardise
    """Turns the features of a training side and a test side into what the methods see."""


class _OwnMethodError(Exception):
    """Raised past the cache, so that a failure whose cause is then mended is not remembered."""


def run_trials(
    learners: Mapping[str, Learner], task: Task, splits: Sequence[Split], description: str
) -> list[Trial]:
    """Fit every learner on every split, in parallel, with one cache entry for each split.

    A user's method has entries and tasks of its own: changing it refits nothing else, and if it
    brings its worker down, the others' results stand.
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
    """The trials less any method that failed in one of them, and why each first did."""
    failures = {name: why for trial in reversed(trials) for name, why in trial.failures.items()}
    sound = [name for name in trials[0].probabilities if name not in failures]
    return [trial.only(sound) for trial in trials], failures


def training_rates(task: Task, splits: Sequence[Split]) -> list[float]:
    """The rate of events on each training side. Warning from it gives a reliable forecast its best
    TSS, and no test row has a say in it."""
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

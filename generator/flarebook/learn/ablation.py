"""An ablation test: each method is fitted with and without one feature, on the same splits.

A useless feature can still raise a score, because it changes which splits a forest tries and the
starting weights of a network. So each method is also fitted with a control, in which the feature's
values are shuffled between the groups. These three fits are the *arms* of the test.
"""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd

from flarebook.learn import bootstrap, ranking
from flarebook.learn.fitting import Learner, Task, run_trials, training_rates, without_failures
from flarebook.learn.prepare import normal_scores, standardise
from flarebook.learn.splits import Split, stream
from flarebook.learn.trial import Trial
from flarebook.run.arrays import Floats, Ints

_ARMS = ("with", "without", "shuffled")
_CONFIDENCE = 0.95


@dataclass(frozen=True)
class Candidate:
    name: str
    values: Floats
    """One for each row. A row in which it is missing must be in no split."""
    by_rank: bool
    """Whether methods see its rank among the training rows, as a Gaussian deviate."""


def fit_arms(
    learners: Mapping[str, Learner],
    task: Task,
    candidate: Candidate,
    splits: Sequence[Split],
    without: Sequence[Trial] | None = None,
) -> list[Trial]:
    """Each method's forecasts as `with:<method>`, `without:<method>` and `shuffled:<method>`.

    `task` lacks the candidate. `without` are its trials on these splits, if they exist already.
    """
    control = shuffled_between(task.groups, candidate.values, stream(splits[0].seed, "control"))
    scale = _with_last_by_rank if candidate.by_rank else standardise
    arms = {"without": without or run_trials(learners, task, splits, f"Without {candidate.name}")}
    for arm, values in (("with", candidate.values), ("shuffled", control)):
        wider = replace(task, features=np.column_stack([task.features, values]), scale=scale)
        arms[arm] = run_trials(learners, wider, splits, f"Trying {candidate.name}")
    return [
        Trial(
            split.test,
            task.labels[split.test],
            {
                f"{arm}:{method}": values
                for arm, trials in arms.items()
                for method, values in trials[place].only(learners).probabilities.items()
            },
            failures={
                f"{arm}:{method}": reason
                for arm, trials in arms.items()
                for method, reason in trials[place].failures.items()
            },
        )
        for place, split in enumerate(splits)
    ]


def summary(fitted: Sequence[list[Trial]], task: Task, splits: Sequence[Split]) -> pd.DataFrame:
    """A row for each `method` of these results of `fit_arms`, less any that failed in an arm.

    It has `bss_without` and `bss_with`; the differences of BSS, TSS and AUC that the candidate
    makes; `bss_over_shuffled`, the gain over the control; and whether the candidate `helps`.
    """
    trials, _ = without_failures([reduce(operator.or_, each) for each in zip(*fitted, strict=True)])
    names = trials[0].probabilities
    methods = [name.removeprefix("with:") for name in names if name.startswith("with:")]
    methods = [method for method in methods if all(f"{arm}:{method}" in names for arm in _ARMS)]
    if not methods:
        return pd.DataFrame()
    resamples = bootstrap.resample_groups(task.groups, stream(splits[0].seed, "bootstrap"))
    found = ranking.evaluate(trials, resamples, training_rates(task, splits))
    own, plain, control = ([f"{arm}:{method}" for method in methods] for arm in _ARMS)
    bss, draws = found.scores["bss"], found.draws["bss"]
    table = pd.DataFrame({"bss_without": bss[plain].array, "bss_with": bss[own].array}, methods)
    table = table.join(found.paired_differences(own, plain).set_axis(methods))
    over_control = found.paired_differences(own, control).filter(like="bss_").set_axis(methods)
    table = table.join(
        over_control.rename(columns=lambda n: n.replace("difference", "over_shuffled"))
    )
    helps = [
        _is_significant(
            bss[own].to_numpy() - bss[other].to_numpy(), draws[own] - draws[other].to_numpy()
        )
        for other in (plain, control)
    ]
    is_above_zero = (table[["bss_difference_low", "bss_over_shuffled_low"]] > 0).all(axis="columns")
    table = table.assign(
        helps=is_above_zero & helps[0] & helps[1],
        rows=len(np.unique(np.concatenate([np.r_[each.train, each.test] for each in splits]))),
        repeats=len(splits),
        too_few_events=found.too_few_events,
    )
    return table.rename_axis("method").reset_index()


def shuffled_between(groups: Ints, values: Floats, rng: np.random.Generator) -> Floats:
    """Shuffle the values between groups, keeping the order of the values within each group.

    The result has the same distribution and autocorrelation, and no relation to the labels. Missing
    values stay where they are.
    """
    known = np.flatnonzero(np.isfinite(values))
    codes = np.unique(groups[known], return_inverse=True)[1]
    targets, sources = (
        known[np.argsort(rng.permutation(codes.max() + 1)[codes], stable=True)] for _ in range(2)
    )
    shuffled = values.copy()
    shuffled[targets] = values[sources]
    return shuffled


def _with_last_by_rank(train: Floats, test: Floats) -> tuple[Floats, Floats]:
    both = np.vstack([train, test])
    both[:, -1:] = normal_scores(train[:, -1:], both[:, -1:])
    return standardise(both[: len(train)], both[len(train) :])


def _is_significant(gains: Floats, draws: pd.DataFrame) -> np.ndarray:
    """Whether each method's gain is above 0, allowing for the number of methods that were tried.

    This is the one-sided max-t test of Westfall and Young (1993). With t = gain / (its bootstrap
    standard deviation), a method's t must exceed the 95th percentile, over the draws, of the
    largest (draw − gain) / deviation among all methods.
    """
    deviations = draws.std().replace(0, np.nan)
    max_t = ((draws - gains) / deviations).max(axis="columns")
    return (gains / deviations > max_t.quantile(_CONFIDENCE)).to_numpy()

"""The ranking of machine-learning and statistical methods, with the code of the solar study."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from flarebook.learn import bootstrap, precision, ranking
from flarebook.learn.choice import Choice
from flarebook.learn.fitting import Learner, Task, run_trials, unconverged_fits, without_failures
from flarebook.learn.methods import METHODS, describe_method
from flarebook.learn.prepare import normal_scores, standardise
from flarebook.learn.splits import stream
from flarebook.learn.trial import Trial
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.cache import cached
from flarebook.run.provenance import LeftOut, file_skipped
from flarebook.stellar.model.classifier import CANDIDATE_PROBABILITY
from flarebook.stellar.study.sample import Sample
from flarebook.stellar.study.variants import Fitted, pooled

_DRAWS_AT_ONCE = 50  # more would not stay in the processor's cache
# A candidate needs p > threshold, but the verification code tests p ≥ threshold.
_ABOVE_CANDIDATE_PROBABILITY = CANDIDATE_PROBABILITY + 1e-6
_COLUMNS = [
    *("rank", "method", "family", "average_precision", "auc", "bs", "bss", "tss", "hss"),
    *("precision", "recall", "average_precision_low", "average_precision_high"),
    *("behind", "behind_low", "behind_high", "tied", "too_few_events"),
]


def rank(
    sample: Sample,
    folds: list[Fitted],
    methods: Sequence[Choice],
    seed: int,
    extra: Mapping[str, Floats] | None = None,
) -> tuple[pd.DataFrame, LeftOut]:
    """The methods on the paper's features and the same folds, by average precision.

    The paper's boosted trees and climatology always take part. `extra` holds further out-of-fold
    probabilities, by name.
    """
    usual = [Choice(name) for name, each in METHODS.items() if each.make and not each.is_tuned]
    chosen = {choice.name: choice for choice in [*(methods or usual), Choice("climatology")]}
    chosen.pop("boosting", None)  # the folds hold its forecasts
    solar_only = [name for name in chosen if name in METHODS and not METHODS[name].make]
    learners = {name: Learner.of(each) for name, each in chosen.items() if name not in solar_only}
    task = Task(sample.paper_features.to_numpy(float), sample.flare, sample.stars, _ranks)
    splits = [fold.split for fold in folds]
    trials, failures = without_failures(run_trials(learners, task, splits, "Ranking methods"))
    failures |= dict.fromkeys(solar_only, "it forecasts active regions only")

    forecasts = pd.concat([pd.DataFrame(trial.probabilities, trial.rows) for trial in trials])
    forecasts = forecasts.sort_index().assign(boosting=pooled(folds)["all"], **extra or {})
    table = cached(_ranking, forecasts.astype(float), sample.flare, sample.stars, seed)
    left_out = [
        each for name, why in failures.items() for each in file_skipped(f"method `{name}`", why)
    ]
    return table.assign(unconverged=unconverged_fits(trials, table["method"])), left_out


def _ranks(train: Floats, test: Floats) -> tuple[Floats, Floats]:
    """Replace each feature by its normal scores. The raw features span many decades, which only
    trees can handle."""
    ranks = normal_scores(train, np.vstack([train, test]))
    return standardise(ranks[: len(train)], ranks[len(train) :])


def _ranking(forecasts: pd.DataFrame, flare: Bools, stars: Ints, seed: int) -> pd.DataFrame:
    resamples = bootstrap.resample_groups(stars, stream(seed, "ranking"))
    chunks = np.split(resamples.weights, bootstrap.DRAWS // _DRAWS_AT_ONCE, axis=1)
    values = {str(method): column.to_numpy() for method, column in forecasts.items()}
    trial = Trial(np.arange(len(flare)), flare, values)
    evaluation = ranking.evaluate([trial], resamples, _ABOVE_CANDIDATE_PROBABILITY, resampled=())
    rows, draws = {}, {}
    for method, own in values.items():
        rows[method] = {
            "family": describe_method(method).family,
            "average_precision": float(precision.average_precision(own, flare)),
            **precision.yes_no_scores(own > CANDIDATE_PROBABILITY, flare),
        }
        draws[method] = np.concatenate(
            [precision.average_precision(own, flare, part[resamples.units]) for part in chunks]
        )
    further = pd.DataFrame.from_dict(rows, orient="index")
    by = "average_precision"
    table = evaluation.with_score(by, further.pop(by), pd.DataFrame(draws)).ranking(by)
    return table.join(further, on="method")[_COLUMNS]

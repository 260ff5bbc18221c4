"""Machine learning against statistics, with the methods and the code of the solar study."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from flarebook.learn import bootstrap, precision, scores
from flarebook.learn.choice import Choice
from flarebook.learn.fitting import Learner
from flarebook.learn.methods import METHODS, describe_method
from flarebook.learn.prepare import normal_scores, standardise
from flarebook.learn.splits import stream
from flarebook.learn.trials import Task, run_trials, unconverged_fits, without_failures
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.cache import cached
from flarebook.run.provenance import LeftOut, file_skipped
from flarebook.stellar.model.classifier import CANDIDATE_PROBABILITY
from flarebook.stellar.study.sample import Sample
from flarebook.stellar.study.variants import Fitted, pooled

_DRAWS_AT_ONCE = 50  # more would not stay in the processor's cache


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
    """The features span many decades, which would cripple every method but trees."""
    ranks = normal_scores(train, np.vstack([train, test]))
    return standardise(ranks[: len(train)], ranks[len(train) :])


def _ranking(forecasts: pd.DataFrame, flare: Bools, stars: Ints, seed: int) -> pd.DataFrame:
    resamples = bootstrap.resample_groups(stars, stream(seed, "ranking"))
    chunks = np.split(resamples.weights, bootstrap.DRAWS // _DRAWS_AT_ONCE, axis=1)
    rows, draws = {}, {}
    for method in forecasts:
        values = forecasts[method].to_numpy()
        yes = values > CANDIDATE_PROBABILITY
        categorical = scores.categorical_scores(*scores.contingency(yes, flare).sum(axis=1))
        rows[method] = {
            "family": describe_method(method).family,
            "average_precision": float(precision.average_precision(values, flare)),
            **scores.probability_scores(values, flare),
            **{name: float(value) for name, value in categorical.items()},
            **precision.yes_no_scores(yes, flare),
        }
        draws[method] = np.concatenate(
            [precision.average_precision(values, flare, part[resamples.units]) for part in chunks]
        )
    table = pd.DataFrame.from_dict(rows, orient="index").drop(columns=["acc", "accuracy", "f1"])
    flaring = len(np.unique(stars[flare]))
    table = bootstrap.ranked(table, pd.DataFrame(draws), flaring, by="average_precision")
    return table[["rank", *table.columns.drop("rank")]]

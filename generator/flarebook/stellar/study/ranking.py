"""Machine learning against statistics, with the methods and the code of the solar study."""

from functools import partial

import numpy as np
import pandas as pd

from flarebook.learn import bootstrap, precision, scores
from flarebook.learn.additive import additive
from flarebook.learn.comparison import Trial, run_trial
from flarebook.learn.fitting import competitor
from flarebook.learn.methods import METHODS
from flarebook.learn.prepare import normal_scores
from flarebook.learn.splits import Split, stream
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.cache import cached, cached_map
from flarebook.stellar.classifier import CANDIDATE_PROBABILITY
from flarebook.stellar.study.sample import Sample
from flarebook.stellar.study.variants import Fitted, pooled

_RIVALS = ("mlp", "svm", "svm_weighted", "rf", "lm", "probit", "logit", "climatology")
_DRAWS_AT_ONCE = 50


def rank_methods(sample: Sample, folds: list[Fitted], seed: int) -> pd.DataFrame:
    """Every method on the paper's features and the same folds, by average precision."""
    fit = partial(_fit_rivals, sample.paper_features.to_numpy(float), sample.flare)
    trials = cached_map(fit, [fold.split for fold in folds], "Ranking methods", threads=True)
    forecasts = pd.concat([pd.DataFrame(trial.probabilities, trial.rows) for trial in trials])
    forecasts = forecasts.sort_index().assign(boosting=pooled(folds)["all"])
    return cached(_ranking, forecasts.astype(float), sample.flare, sample.stars, seed)


def _fit_rivals(features: Floats, labels: Bools, split: Split) -> Trial:
    # The features span many decades, which would cripple every method but trees.
    scaled = normal_scores(features[split.train], features)
    rivals = {name: competitor(name, scaled, labels) for name in _RIVALS}
    return run_trial(rivals | {"additive": partial(_additive, features, labels)}, labels, split)


def _additive(features: Floats, labels: Bools, split: Split) -> Floats:
    rng = np.random.default_rng(split.seed)
    return additive(features[split.train], labels[split.train], features[split.test], rng)


def _ranking(forecasts: pd.DataFrame, flare: Bools, stars: Ints, seed: int) -> pd.DataFrame:
    resamples = bootstrap.resample_groups(stars, stream(seed, "ranking"))
    chunks = np.split(resamples.weights, bootstrap.DRAWS // _DRAWS_AT_ONCE, axis=1)
    rows, draws = {}, {}
    for method in forecasts:
        values = forecasts[method].to_numpy()
        yes = values > CANDIDATE_PROBABILITY
        table = np.sum([yes & flare, yes & ~flare, flare, ~flare], axis=1)
        rows[method] = {
            "family": METHODS[method].family,
            "average_precision": float(precision.average_precision(values, flare)),
            **scores.probability_scores(values, flare),
            **{name: float(value) for name, value in scores.categorical_scores(*table).items()},
            **precision.yes_no_scores(yes, flare),
        }
        draws[method] = np.concatenate(
            [precision.average_precision(values, flare, part[resamples.units]) for part in chunks]
        )
    ranking = pd.DataFrame.from_dict(rows, orient="index").drop(columns=["acc", "accuracy", "f1"])
    ranking = ranking.sort_values("average_precision", ascending=False, kind="stable")
    spread, best = pd.DataFrame(draws), ranking.index[0]
    ranking = ranking.join(bootstrap.interval(spread, "average_precision"))
    ranking["tied"] = bootstrap.paired(ranking["average_precision"], spread, best, "gap")["tied"]
    ranking = ranking.rename_axis("method").reset_index()
    ranking.insert(0, "rank", ranking.index + 1)
    return ranking

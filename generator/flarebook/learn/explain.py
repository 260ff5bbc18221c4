"""How much each feature matters: Fisher scores, Gini and permutation importance, and ICE curves.

For boosted trees, a row's log-odds is a step function of one feature while the others are fixed.
That function is computed once, so each permutation is a look-up that equals a new prediction.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.inspection import partial_dependence

from flarebook.learn.boosting import BoostedTrees
from flarebook.learn.methods.rf import Forest
from flarebook.learn.scores import ratio
from flarebook.run.arrays import Bools, Floats, Ints

_ICE_POINTS = 30


@dataclass(frozen=True)
class _Response:
    """The log-odds of every row, at every value of one feature."""

    cuts: Floats
    log_odds: Floats
    """[row, step]: a step below each cut, one above them all, and one for a missing value."""

    def step(self, values: Floats) -> Ints:
        return np.where(np.isfinite(values), np.searchsorted(self.cuts, values), len(self.cuts) + 1)


def permutation_importance(
    model: BoostedTrees,
    features: pd.DataFrame,
    labels: Bools,
    rng: np.random.Generator,
    repeats: int = 50,
) -> pd.DataFrame:
    """The permutation importance of each `feature` (Breiman 2001), the most important first.

    `importance` is the mean fall in accuracy and `importance_std` its deviation over the repeats.
    `loss` is the mean rise in log-loss, which is steadier on few rows.
    """
    rows, sign = np.arange(len(labels)), np.where(labels, 1.0, -1.0)
    shuffles = np.array([rng.permutation(rows) for _ in range(repeats)])
    results = []
    for name, response in _responses(model, features):
        steps = response.step(features[name].to_numpy(float))
        is_right = (response.log_odds > 0) == labels[:, None]
        fall = is_right[rows, steps].mean() - is_right[rows, steps[shuffles]].mean(axis=1)
        loss = np.logaddexp(0, -sign[:, None] * response.log_odds)
        rise = loss[rows, steps[shuffles]].mean() - loss[rows, steps].mean()
        results.append((name, fall.mean(), fall.std(), rise))
    table = pd.DataFrame(results, columns=["feature", "importance", "importance_std", "loss"])
    return table.sort_values(["importance", "loss"], ascending=False, ignore_index=True)


def ice_curves(
    model: BoostedTrees, features: pd.DataFrame, names: Sequence[str], population: pd.DataFrame
) -> pd.DataFrame:
    """Each `row`'s `probability` as one `feature` takes each `value` (Goldstein et al. 2015).

    The values are quantiles of the `population`; `actual` is the row's own.
    """
    # Closer together in the tails, where a rare class lies.
    levels = expit(np.linspace(-5, 5, _ICE_POINTS))
    rows = features[list(model.names)].astype(float)
    tables = []
    for name in names:
        grid = population[name].quantile(levels, interpolation="nearest").dropna().unique()
        if not len(grid) or rows.empty:
            continue
        found = partial_dependence(
            _AsClassifier(model), rows, [name], custom_values={name: grid}, kind="individual"
        )
        curves = {
            "feature": name,
            "row": np.repeat(np.arange(len(features)), len(grid)),
            "actual": np.repeat(features[name].to_numpy(float), len(grid)),
            "value": np.tile(grid, len(features)),
            "probability": found["individual"].ravel(),
        }
        tables.append(pd.DataFrame(curves))
    columns = ["feature", "row", "actual", "value", "probability"]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)


class _AsClassifier(ClassifierMixin, BaseEstimator):
    """Wraps fitted trees, so that scikit-learn's `partial_dependence` accepts them."""

    def __init__(self, model: BoostedTrees) -> None:
        self.model, self.classes_ = model, np.array([False, True])

    def fit(self, features: pd.DataFrame, labels: Bools) -> "_AsClassifier":
        return self

    def predict_proba(self, features: pd.DataFrame) -> Floats:
        chance = self.model.probability(features)
        return np.column_stack([1 - chance, chance])


def _responses(model: BoostedTrees, features: pd.DataFrame) -> Iterator[tuple[str, _Response]]:
    columns = np.ascontiguousarray(features[list(model.names)].to_numpy(float).T)
    columns = np.where(np.isfinite(columns), columns, np.nan)
    unchanged = model.log_odds(features)

    # Each leaf's path: the node at every level, and whether it turns right there.
    tree, leaf = np.nonzero(model.cover)
    levels = np.arange(model.depth)
    node = (tree[:, None], 2**levels - 1 + (leaf[:, None] >> (model.depth - levels)))
    turns_right = (leaf[:, None] >> (model.depth - 1 - levels)) & 1 == 1
    feature, threshold = model.feature[node], model.threshold[node]
    follows_if_missing = model.missing_right[node] == turns_right

    def follows(paths: Ints, level: int, values: Floats) -> Bools:
        at = (paths, level, None)
        known = (values > threshold[at]) == turns_right[at]
        return np.where(np.isnan(values), follows_if_missing[at], known)

    for index, name in enumerate(model.names):
        paths = np.flatnonzero((feature == index).any(axis=1))
        is_own = feature[paths] == index
        cuts = np.unique(threshold[paths][is_own])
        trial_values = np.append(cuts, [np.inf, np.nan])
        by_row = np.ones((len(paths), len(features)), dtype=bool)
        by_step = np.ones((len(paths), len(trial_values)), dtype=bool)
        for level, own in enumerate(is_own.T):
            by_step[own] &= follows(paths[own], level, trial_values)
            by_row[~own] &= follows(paths[~own], level, columns[feature[paths[~own], level]])
        part = by_row.T.astype(float) @ (by_step * model.value[tree, leaf][paths, None])
        present = part[np.arange(len(part)), _Response(cuts, part).step(columns[index])]
        yield name, _Response(cuts, part + (unchanged - present)[:, None])


def fisher_scores(features: Floats, labels: Bools) -> Floats:
    """The Fisher score of each feature (Chen and Lin 2006).

    F = [(m₁ − m)² + (m₀ − m)²] / (s₁² + s₀²), where m is the mean of all rows, and m₁, s₁², m₀ and
    s₀² are the means and variances of the events and of the non-events.
    """
    classes = features[labels], features[~labels]
    between = sum((rows.mean(axis=0) - features.mean(axis=0)) ** 2 for rows in classes)
    return ratio(between, sum(rows.var(axis=0, ddof=1) for rows in classes))


def gini_importance(features: Floats, labels: Bools, seed: int, split_features: int) -> Floats:
    """Each feature's share of the impurity that a random forest's splits remove."""
    forest = Forest(split_features=split_features, random_state=seed)
    return forest.fit(features, labels).feature_importances_

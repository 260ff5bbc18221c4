"""The model behind the catalog, and each curve's probability and SHAP values."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from flarebook.learn.splits import stratified_folds, stream
from flarebook.run.arrays import Ints
from flarebook.run.cache import cached_map
from flarebook.run.errors import InputError
from flarebook.stellar.classifier import FlareModel, load_model
from flarebook.stellar.training import refine, train_on_labels

FOLDS = 5
FEWEST_OF_A_CLASS = 10
# With fewer flares than this, labels alone teach less than the simulations that they can correct.
_FLARES_TO_STAND_ALONE = 300
_BATCH = 20_000

Trainer = Callable[[pd.DataFrame, pd.Series], FlareModel]


@dataclass(frozen=True)
class Scored:
    model: FlareModel
    rows: pd.DataFrame
    """`probability`, `unfamiliar` and `out_of_fold`, indexed like the features."""
    shap: pd.DataFrame


def score_archive(features: pd.DataFrame, labels: pd.Series, stars: Ints, seed: int) -> Scored:
    """Score every row; those of a labelled star by a model that never saw that star.

    `labels` and `features` are indexed by the catalog's row, and `stars` has every row's star.
    """
    train = _trainer(features, labels, seed)
    fold = pd.Series(-1, features.index)
    models = {-1: load_model()} if train is None else {}
    if train is not None:
        own = stars[labels.index]
        dealt = stratified_folds(labels.to_numpy(), FOLDS, stream(seed, "catalog folds"), own)
        fold_of_star = np.full(stars.max() + 1, -1)
        fold_of_star[own] = dealt
        fold[:] = fold_of_star[stars[features.index]]
        numbers = [-1, *np.unique(dealt).tolist()]
        fit = partial(_fit_without, train, features.loc[labels.index], labels, dealt)
        models = dict(zip(numbers, cached_map(fit, numbers, "Training", threads=True), strict=True))
    tasks = [
        (models[number], rows.iloc[start : start + _BATCH])
        for number, rows in features.groupby(fold)
        for start in range(0, len(rows), _BATCH)
    ]
    parts = list(cached_map(_score, tasks, "Scoring curves", threads=True))
    rows, shap = (pd.concat(tables).sort_index() for tables in zip(*parts, strict=True))
    return Scored(models[-1], rows.assign(out_of_fold=fold >= 0), shap)


def _trainer(features: pd.DataFrame, labels: pd.Series, seed: int) -> Trainer | None:
    """None if the shipped model serves as it is."""
    shipped = load_model()
    fits_shipped = all(name in features for name in shipped.names)
    scarcer = min(labels.sum(), (~labels).sum())
    if fits_shipped and scarcer < _FLARES_TO_STAND_ALONE:
        return partial(refine, shipped, seed=seed) if len(labels) else None
    if scarcer < FEWEST_OF_A_CLASS:
        cause = (
            f"a model for these features needs {FEWEST_OF_A_CLASS} labelled flares and as many "
            f"other curves, and there are {labels.sum()} and {(~labels).sum()}"
        )
        raise InputError("stellar.features", cause, "Add a STAR_FLARE column, or `stellar.labels`")
    return partial(train_on_labels, seed=seed)


def _fit_without(
    train: Trainer, features: pd.DataFrame, labels: pd.Series, folds: Ints, number: int
) -> FlareModel:
    kept = folds != number
    return train(features[kept], labels[kept]) if kept.any() else load_model()


def _score(task: tuple[FlareModel, pd.DataFrame]) -> tuple[pd.DataFrame, pd.DataFrame]:
    model, features = task
    rows = {"probability": model.probability(features), "unfamiliar": model.unfamiliar(features)}
    return pd.DataFrame(rows, features.index), model.shap(features)

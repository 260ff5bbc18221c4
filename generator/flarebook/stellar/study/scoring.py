"""The model behind the catalog, and each curve's probability and SHAP values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from flarebook.run.arrays import Ints
from flarebook.run.cache import cached_map
from flarebook.stellar.classifier import FlareModel, load_model
from flarebook.stellar.study.label_training import WHOLE, Labelled, Training, train

_BATCH = 20_000


@dataclass(frozen=True)
class Scored:
    training: Training
    rows: pd.DataFrame
    """`probability`, `unfamiliar` and the `fold` whose model gave them, indexed like features."""
    shap: pd.DataFrame

    @property
    def model(self) -> FlareModel:
        return self.training.models[WHOLE]


def score_archive(features: pd.DataFrame, verdicts: pd.DataFrame, stars: Ints, seed: int) -> Scored:
    """Score every row; those of a labelled star by a model that never saw that star.

    `verdicts` and `features` are indexed by the catalog's row, and `stars` has every row's star.
    """
    labelled = Labelled(
        features.loc[verdicts.index],
        verdicts["flare"].to_numpy(bool),
        stars[verdicts.index],
        verdicts["offer_chance"].to_numpy(float),
        verdicts["offered"].eq("chosen").to_numpy(bool),
    )
    unlabelled = features[~np.isin(stars[features.index], labelled.stars)]
    training = train(load_model(), labelled, unlabelled, seed)
    fold_of_star = np.full(stars.max() + 1, WHOLE)
    fold_of_star[labelled.stars] = training.folds
    fold = pd.Series(fold_of_star[stars[features.index]], features.index)
    tasks = [
        (model, rows.iloc[start : start + _BATCH])
        for number, model in training.models.items()
        for rows in [features.loc[fold == number, list(model.names)]]
        for start in range(0, len(rows), _BATCH)
    ]
    parts = list(cached_map(_score, tasks, "Scoring curves", threads=True))
    rows, shap = (pd.concat(tables).sort_index() for tables in zip(*parts, strict=True))
    return Scored(training, rows.assign(fold=fold), shap)


def _score(task: tuple[FlareModel, pd.DataFrame]) -> tuple[pd.DataFrame, pd.DataFrame]:
    model, features = task
    rows = {"probability": model.probability(features), "unfamiliar": model.unfamiliar(features)}
    return pd.DataFrame(rows, features.index), model.shap(features)

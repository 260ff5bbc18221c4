"""The model behind the catalog, and each curve's probability and SHAP values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from flarebook.run import disk
from flarebook.run.arrays import Ints
from flarebook.run.cache import cached_stream, lasting_batches
from flarebook.stellar.model.classifier import FlareModel, load_model
from flarebook.stellar.study.label_training import WHOLE, Labelled, Training, train

_BATCH = 10_000
# Training draws a thousand of them, half of those from among the few candidates.
_MOST_UNLABELLED = 100_000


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
        disk.rows_at(features, verdicts.index),
        verdicts["flare"].to_numpy(bool),
        stars[verdicts.index],
        verdicts["offer_chance"].to_numpy(float),
        verdicts["offered"].eq("chosen").to_numpy(bool),
    )
    shipped = load_model()
    others = features.index[~np.isin(stars[features.index], labelled.stars)]
    others = others[:: len(others) // _MOST_UNLABELLED + 1] if len(verdicts) else others[:0]
    unlabelled = disk.rows_at(features, others, features.columns.intersection(list(shipped.names)))
    training = train(shipped, labelled, unlabelled, seed)
    fold_of_star = np.full(stars.max() + 1, WHOLE)
    fold_of_star[labelled.stars] = training.folds
    fold = pd.Series(fold_of_star[stars[features.index]], features.index)
    names = list(training.models[WHOLE].names)
    batches = [
        (model, np.sort(places[is_own]))
        for places in lasting_batches(features["curve_id"], _BATCH, "scoring")
        for number, model in training.models.items()
        if (is_own := fold.to_numpy()[places] == number).any()
    ]
    tasks = (
        (model, disk.rows_at(features, features.index[places], names).reset_index(drop=True))
        for model, places in batches
    )
    results = cached_stream(_score, tasks, "Scoring curves", len(batches), threads=True, each=4)
    parts, shap = [], disk.Filling([*names, "base_value"], len(features))
    for (rows, values), (_, places) in zip(results, batches, strict=True):
        parts.append(rows.set_axis(features.index[places]))
        shap.put(places, values)
    rows = pd.concat(parts).sort_index().assign(fold=fold)
    return Scored(training, rows, shap.table(features.index))


def _score(task: tuple[FlareModel, pd.DataFrame]) -> tuple[pd.DataFrame, pd.DataFrame]:
    model, features = task
    rows = {"probability": model.probability(features), "unfamiliar": model.unfamiliar(features)}
    return pd.DataFrame(rows, features.index), model.shap(features)

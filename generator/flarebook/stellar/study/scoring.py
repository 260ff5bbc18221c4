"""The model behind the catalog, and each curve's probability and SHAP values."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from flarebook.run import disk
from flarebook.run.arrays import Ints
from flarebook.run.cache import cached_stream, lasting_batches
from flarebook.stellar.listing.declarations import DECIDING_COLUMNS
from flarebook.stellar.listing.rows import deciding_columns
from flarebook.stellar.model.classifier import CANDIDATE_PROBABILITY, FlareModel, load_model
from flarebook.stellar.model.classify import classify
from flarebook.stellar.model.label_training import WHOLE, Labelled, Training, train
from flarebook.stellar.pipeline import curve_scores
from flarebook.stellar.search.declarations import QUANTITIES

_BATCH = 10_000
# Training draws 1,000 unlabelled curves, half of them candidates. This many hold enough of those.
_MOST_UNLABELLED = 100_000


@dataclass(frozen=True)
class Scored:
    training: Training
    rows: pd.DataFrame
    """For each scored curve: `probability`, `unfamiliar`, and the `fold` whose model scored it.
    Light curves also have a `summary`."""
    shap: pd.DataFrame
    features: pd.DataFrame
    """The archive's features, with the quantities of the excess that this model finds most
    probable. `rows`, `shap` and `features` have the same index."""

    @property
    def model(self) -> FlareModel:
        return self.training.models[WHOLE]


def score_archive(
    features: pd.DataFrame,
    verdicts: pd.DataFrame,
    stars: Ints,
    seed: int,
    excesses: Iterable[tuple[Ints, pd.DataFrame]] | None = None,
    threshold: float = CANDIDATE_PROBABILITY,
) -> Scored:
    """Score every row. A labelled star is scored by a model that was not trained on it.

    `verdicts` and `features` are indexed by the catalog's row, and `stars` has the star of every
    row. If there are no `excesses`, as for a ready table, the rows of `features` are scored.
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
    if excesses is None:
        return _from_table(features, training, fold_of_star[stars])
    return _from_excesses(features, training, fold_of_star[stars], excesses, threshold)


def _from_excesses(
    features: pd.DataFrame,
    training: Training,
    folds: Ints,
    excesses: Iterable[tuple[Ints, pd.DataFrame]],
    threshold: float,
) -> Scored:
    batches: list[Ints] = []

    def tasks() -> Iterable[tuple[Ints, pd.DataFrame]]:
        for rows, found in excesses:
            batches.append(rows)
            yield folds[rows], found

    work = partial(_score_excesses, training.models, threshold)
    shap = disk.SpooledTable([*training.models[WHOLE].names, "base_value"], len(features))
    # A model that labels have corrected may choose another excess than the shipped one did.
    deciding, parts = disk.SpooledTable([*QUANTITIES, *DECIDING_COLUMNS], len(features)), []
    for number, results in enumerate(cached_stream(work, tasks(), "Scoring curves", threads=True)):
        for scores, values, decided in results:
            rows = batches[number][scores.index]
            parts.append(scores.set_axis(rows).assign(fold=folds[rows]))
            shap.put(features.index.searchsorted(rows), values)
            deciding.put(features.index.searchsorted(rows), decided)
    features = features.assign(**deciding.table(features.index))
    return Scored(training, pd.concat(parts).sort_index(), shap.table(features.index), features)


def _score_excesses(
    models: dict[int, FlareModel], threshold: float, task: tuple[Ints, pd.DataFrame]
) -> list[tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]]:
    """For each fold of a batch, its curves' scores, SHAP values and deciding excesses."""
    folds, excesses = task
    of_excess = folds[excesses["curve"]]
    parts = (classify(excesses[of_excess == fold], models[fold]) for fold in np.unique(of_excess))
    return [(curve_scores(part, threshold), part.shap, deciding_columns(part)) for part in parts]


def _from_table(features: pd.DataFrame, training: Training, folds: Ints) -> Scored:
    fold = pd.Series(folds[features.index], features.index)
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
    results = cached_stream(
        _score_rows, tasks, "Scoring curves", len(batches), threads=True, each=4
    )
    parts, shap = [], disk.SpooledTable([*names, "base_value"], len(features))
    for (rows, values), (_, places) in zip(results, batches, strict=True):
        parts.append(rows.set_axis(features.index[places]))
        shap.put(places, values)
    rows = pd.concat(parts).sort_index().assign(fold=fold)
    return Scored(training, rows, shap.table(features.index), features)


def _score_rows(task: tuple[FlareModel, pd.DataFrame]) -> tuple[pd.DataFrame, pd.DataFrame]:
    model, features = task
    rows = {"probability": model.probability(features), "unfamiliar": model.unfamiliar(features)}
    return pd.DataFrame(rows, features.index), model.shap(features)

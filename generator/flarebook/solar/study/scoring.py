"""A forecast for every row of the archive, from a model that never saw the row's region."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from flarebook.learn.splits import stratified_folds, stream
from flarebook.run import provenance
from flarebook.run.arrays import Bools
from flarebook.run.parallel import parallel_map
from flarebook.solar.forecast import forecast_table
from flarebook.solar.forecaster import Forecaster, Scope
from flarebook.solar.study.sample import cadence_of, groups_of

FOLDS = 5


@dataclass(frozen=True)
class Scoring:
    forecasts: pd.DataFrame
    shap: dict[str, pd.DataFrame]
    forecaster: Forecaster
    """Trained on every region."""


def score_archive(
    rows: pd.DataFrame, scope: Scope, inputs: pd.DataFrame, labels: pd.DataFrame, seed: int
) -> Scoring:
    """Needs rows to learn from in two regions or more."""
    known = pd.concat([inputs[list(scope.predictors)], labels], axis="columns").notna()
    is_usable = known.all(axis="columns").to_numpy()
    provenance.dropped(
        "forecaster's training", "a predictor or label is missing", (~is_usable).sum()
    )
    # Dealt by usable rows and flares, so that no fold's model goes without either.
    merit = is_usable * (1 + len(rows) * labels.all(axis="columns").to_numpy(bool))
    fold_of = stratified_folds(merit, FOLDS, stream(seed, "archive"), groups_of(rows))
    held_out = [fold_of == fold for fold in np.unique(fold_of)]
    fit = partial(_fit, scope, inputs, labels, cadence_of(rows))
    training = [is_usable, *(is_usable & ~held for held in held_out)]
    whole, *models = parallel_map(fit, training, "Forecasting the archive", threads=True)

    folds = list(zip(models, held_out, strict=True))
    forecasts = pd.concat(forecast_table(model, rows[held], inputs[held]) for model, held in folds)
    shap = {
        target: pd.concat(
            model.shap(inputs[held], target).astype(np.float32) for model, held in folds
        ).sort_index()
        for target in scope.targets
    }
    return Scoring(forecasts.sort_index(), shap, whole)


def _fit(
    scope: Scope, inputs: pd.DataFrame, labels: pd.DataFrame, cadence: float | None, rows: Bools
) -> Forecaster:
    return Forecaster.fit(scope, inputs[rows], labels[rows], cadence)

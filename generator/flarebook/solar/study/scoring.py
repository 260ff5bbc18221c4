"""A forecast for every row of the archive, from a model that never saw the row's region."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from flarebook.learn.splits import stratified_folds, stream
from flarebook.run.cache import cached
from flarebook.run.parallel import parallel_map
from flarebook.run.progress import stage
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.solar.forecast import forecast_table
from flarebook.solar.forecaster import Forecaster, Scope
from flarebook.solar.study import catalog
from flarebook.solar.study.sample import groups_of, levels_for
from flarebook.solar.training_rows import cadence_of, is_spaced

if TYPE_CHECKING:
    from flarebook.solar.results import SolarResults
    from flarebook.solar.study.plan import Plan

FOLDS = 5


@dataclass(frozen=True)
class Scoring:
    forecasts: pd.DataFrame
    shap: dict[str, pd.DataFrame]
    forecaster: Forecaster
    """Trained on every region."""
    left_out: LeftOut


@stage("Solar: forecasting the archive")
def forecast_archive(plan: Plan) -> tuple[dict[str, Any], LeftOut]:
    """The fields of `SolarResults` that tell of the whole archive, and what was left out."""
    archive, scope = plan.archive, plan.sample.scope
    scoring = cached(score_archive, archive.rows, scope, plan.inputs, plan.levels, plan.seed)
    fields = {
        "forecasts": scoring.forecasts,
        "inputs": plan.inputs,
        "shap": scoring.shap,
        "forecaster": scoring.forecaster,
    }
    if "harpnum" in archive.rows and "time" in archive.rows:
        fields["regions"] = catalog.region_table(archive, scoring.forecasts, scope)
        fields |= catalog.whole_disk(archive, scoring.forecasts, scope)
    return fields, scoring.left_out


def score_archive(
    rows: pd.DataFrame, scope: Scope, inputs: pd.DataFrame, levels: pd.DataFrame, seed: int
) -> Scoring:
    """Needs rows to learn from in two regions or more."""
    labels = rows[[f"observed_{target}" for target in scope.targets]]
    known = pd.concat([inputs[list(scope.predictors)], labels], axis="columns").notna()
    is_complete = known.all(axis="columns").to_numpy()
    reason = "a predictor or label is missing"
    left_out = rows_left_out("forecaster's training", reason, (~is_complete).sum())
    is_usable = is_spaced(rows[is_complete]).reindex(rows.index, fill_value=False).to_numpy()
    # Dealt by usable rows and flares, so that no fold's model goes without either.
    merit = is_usable * (1 + len(rows) * labels.all(axis="columns").to_numpy(bool))
    fold_of = stratified_folds(merit, FOLDS, stream(seed, "archive"), groups_of(rows))
    held_out = [fold_of == fold for fold in np.unique(fold_of)]
    fit = partial(_fit, scope, inputs, cadence_of(rows[is_usable]))
    of_targets = levels_for(scope.targets, levels)
    training = [levels[is_usable], *(of_targets[is_usable & ~held] for held in held_out)]
    whole, *models = parallel_map(fit, training, "Forecasting the archive", threads=True)

    folds = [
        (model, rows[held], inputs[held]) for model, held in zip(models, held_out, strict=True)
    ]
    forecasts = pd.concat(forecast_table(*fold, scope.targets) for fold in folds)
    shap = {
        target: pd.concat(
            model.shap(own_inputs, target, own.get("time")).astype(np.float32)
            for model, own, own_inputs in folds
        ).sort_index()
        for target in scope.targets
    }
    return Scoring(forecasts.sort_index(), shap, whole, left_out)


def shap_table(results: SolarResults) -> pd.DataFrame:
    """A row for each forecast and target: its names, `target`, each input's share, `base_value`."""
    names = results.forecasts.filter(["row", "harpnum", "time"])
    parts = [names.assign(target=target).join(values) for target, values in results.shap.items()]
    return pd.concat(parts, ignore_index=True)


def _fit(
    scope: Scope, inputs: pd.DataFrame, cadence: float | None, levels: pd.DataFrame
) -> Forecaster:
    return Forecaster.fit(scope, inputs.loc[levels.index], levels, cadence)

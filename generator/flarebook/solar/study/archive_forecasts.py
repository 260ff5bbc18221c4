"""A forecast for every row of the archive, from a model that never saw the row's region."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from flarebook.learn.splits import stratified_folds, stream
from flarebook.run import disk
from flarebook.run.arrays import Ints
from flarebook.run.cache import cached_stream
from flarebook.run.progress import stage
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.solar.forecast.forecaster import Forecaster, Scope
from flarebook.solar.forecast.regions import forecast_table
from flarebook.solar.forecast.training_rows import cadence_of, is_spaced
from flarebook.solar.study import catalog
from flarebook.solar.study.sample import groups_of, levels_for

if TYPE_CHECKING:
    from flarebook.solar.study.plan import Plan
    from flarebook.solar.study.results import SolarResults

FOLDS = 5
_CLOCK = ["harpnum", "record_time", "flags"]
_ROWS_AT_ONCE = 50_000
# With more rows, training uses every second or third, since consecutive records are nearly equal.
# On the SHARP records of 2010 to 2019, even every fourth leaves BSS and AUC within 0.001.
_MOST_ROWS = 200_000
# A fit holds several copies of its rows, so fits of more rows than this are not run in parallel.
_ROWS_SIDE_BY_SIDE = 150_000


@dataclass(frozen=True)
class Scoring:
    forecasts: pd.DataFrame
    shap: dict[str, pd.DataFrame]
    forecaster: Forecaster
    """Trained on every region."""
    left_out: LeftOut


@stage("Solar: forecasting the archive")
def forecast_archive(plan: Plan) -> tuple[dict[str, Any], LeftOut]:
    """The fields of `SolarResults` that describe the whole archive, and what was left out."""
    archive, scope = plan.archive, plan.sample.scope
    scoring = score_archive(archive.rows, scope, plan.inputs, plan.levels, plan.seed)
    fields = {
        "forecasts": scoring.forecasts.assign(**plan.keys.filter(["row", "t_rec"])),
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
    is_usable = (
        is_spaced(rows.filter(_CLOCK)[is_complete]).reindex(rows.index, fill_value=False).to_numpy()
    )
    is_usable = is_usable & (is_usable.cumsum() % (is_usable.sum() // _MOST_ROWS + 1) == 0)
    # Regions are stratified by their usable rows and flares, so that every fold's model has both.
    strata = is_usable * (1 + len(rows) * labels.all(axis="columns").to_numpy(bool))
    fold_of = stratified_folds(strata, FOLDS, stream(seed, "archive"), groups_of(rows))
    folds = np.unique(fold_of)
    fit = partial(_fit, scope, cadence_of(rows.filter(_CLOCK)[is_usable]))
    of_targets = levels_for(scope.targets, levels)
    known_levels = [levels[is_usable], *(of_targets[is_usable & (fold_of != n)] for n in folds)]
    training = ((disk.rows_at(inputs, own.index), own) for own in known_levels)
    each = 1 if is_usable.sum() <= _ROWS_SIDE_BY_SIDE else 0
    whole, *models = cached_stream(
        fit, training, "Training the forecaster", len(folds) + 1, threads=True, each=each
    )

    parts = disk.slices(len(rows), _ROWS_AT_ONCE)
    batches = ((rows.iloc[part], inputs.iloc[part], fold_of[part]) for part in parts)
    forecast = partial(_forecast, dict(zip(folds.tolist(), models, strict=True)), scope.targets)
    results = cached_stream(
        forecast, batches, "Forecasting the archive", len(parts), threads=True, each=2
    )
    names, forecasts = [*inputs, "base_value"], []
    shap = {target: disk.SpooledTable(names, len(rows), np.float32) for target in scope.targets}
    for (table, shares), part in zip(results, parts, strict=True):
        forecasts.append(table)
        for target, values in shares.items():
            shap[target].put(part, values)
    tables = {target: filled.table(rows.index) for target, filled in shap.items()}
    return Scoring(pd.concat(forecasts), tables, whole, left_out)


def shap_table(results: SolarResults) -> pd.DataFrame:
    """A row for each forecast and target: its names, `target`, each input's share, `base_value`."""
    names = results.forecasts.filter(["row", "harpnum", "time"])
    keys = pd.concat([names.assign(target=target) for target in results.shap], ignore_index=True)
    return pd.concat([keys, disk.stacked(list(results.shap.values()), np.float32)], axis="columns")


def _fit(
    scope: Scope, cadence: float | None, training: tuple[pd.DataFrame, pd.DataFrame]
) -> Forecaster:
    return Forecaster.fit(scope, *training, cadence)


def _forecast(
    models: dict[int, Forecaster],
    targets: tuple[str, ...],
    batch: tuple[pd.DataFrame, pd.DataFrame, Ints],
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The rows' forecasts and SHAP values, each by the model of its fold."""
    rows, inputs, fold_of = batch
    folds = [(models[n], rows[fold_of == n], inputs[fold_of == n]) for n in np.unique(fold_of)]
    shap = {
        target: pd.concat(
            model.shap(own_inputs, target, own.get("time")).astype(np.float32)
            for model, own, own_inputs in folds
        ).sort_index()
        for target in targets
    }
    return pd.concat(forecast_table(*fold, targets) for fold in folds).sort_index(), shap

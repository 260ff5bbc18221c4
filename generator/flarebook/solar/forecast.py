"""Forecasts for new records, from the model of a built site."""

import pandas as pd

from flarebook.io.files import PathLike, Paths
from flarebook.io.flags import has_flag
from flarebook.run import provenance
from flarebook.run.errors import ModelError
from flarebook.solar.archive import load_rows
from flarebook.solar.flags import add_flags
from flarebook.solar.forecaster import Forecaster
from flarebook.solar.inputs import inputs_of


def forecast(
    paths: Paths,
    model: PathLike | Forecaster,
    flares: Paths | None = None,
    regions: Paths | None = None,
    *,
    columns: dict[str, str] | None = None,
) -> pd.DataFrame:
    """The chance of a flare from each active region, one row for each HARP and time.

    `paths` are SHARP tables or FITS patches with the predictors that the model was trained on.
    Give each region's last day or two, so that its trends are known. `model` is a built site's
    folder, or its `solar-model.json`. With GOES event lists in `flares`, each region's past flares
    count too; `regions` is JSOC's map of HARPs to NOAA regions, for records without `NOAA_ARS`.
    `columns` maps Flarebook's names for columns to those in your tables.

    Returns `harpnum`, `time`, `noaa_ars`, `p_m1` and `p_c1` (or the model's other targets), and
    `flags`. A row with no predictor at all has no probability.
    """
    forecaster = model if isinstance(model, Forecaster) else Forecaster.load(model)
    scope, source = forecaster.scope, "model" if isinstance(model, Forecaster) else model
    if scope.simulated and not _are_simulated(paths, columns):
        cause = "this model was trained on simulated regions, and knows nothing of the real Sun"
        raise ModelError(source, cause, "Build a site from real archives, and give that as --model")
    archive = load_rows(
        paths, scope.predictors, flares, regions, flux_scale=scope.flux_scale, columns=columns
    )
    inputs = inputs_of(archive)
    if not set(forecaster.without_history.features) <= set(inputs):
        cause = "it needs each row's HARP number and time, which the data lack"
        raise ModelError(source, cause, "Export the records with HARPNUM and T_REC")
    return forecast_table(forecaster, archive.rows, inputs)


def _are_simulated(paths: Paths, columns: dict[str, str] | None) -> bool:
    """Asked before the model's predictors are, since real data may well lack them."""
    with provenance.recording():  # what is dropped is counted when the rows are read for use
        return has_flag(load_rows(paths, (), columns=columns).rows, "simulated").all()


def forecast_table(
    forecaster: Forecaster, rows: pd.DataFrame, inputs: pd.DataFrame
) -> pd.DataFrame:
    """What names each row, its probabilities, its labels if it has any, and its flags."""
    names = rows.filter(["harpnum", "time", "noaa_ars"])
    if "harpnum" not in rows or "time" not in rows:
        names.insert(0, "row", rows.index + 1)
    flags = add_flags(rows, no_flare_history=~forecaster.uses_history(inputs))["flags"]
    parts = [names, forecaster.probabilities(inputs), rows.filter(regex="^observed_"), flags]
    return pd.concat(parts, axis="columns")

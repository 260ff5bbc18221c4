"""Training the solar models by themselves, as those that ship were made."""

import operator
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from flarebook.io.argument_types import checks_types
from flarebook.io.files import PathLike, Tables
from flarebook.learn.modelfile import model_name
from flarebook.run.errors import InputError
from flarebook.run.parallel import parallel_map
from flarebook.run.provenance import reported
from flarebook.solar.archive.observations import Observations, read_observations
from flarebook.solar.forecast import forecaster, now_model, outlook_model
from flarebook.solar.forecast.days import as_day
from flarebook.solar.forecast.now_training import train_now_model
from flarebook.solar.forecast.spots import DAY
from flarebook.solar.forecast.training_rows import region_training


@checks_types
def train_forecaster(
    folder: PathLike,
    flares: Tables,
    summaries: Tables | None = None,
    sharp: Tables | None = None,
    *,
    regions: Tables | None = None,
    until: date | str | None = None,
    columns: dict[str, str] | None = None,
    strict: bool = False,
) -> pd.DataFrame:
    """Train the models of `now`, `forecast` and `outlook`, and write them into a folder.

    Args:
        folder: Receives `solar-model.json`, `outlook-model.json` and `now-model.json`. Give it as
            `model` to use them.
        flares: GOES event lists of a year or more.
        summaries: Solar Region Summaries.
        sharp: SHARP records. Without them or summaries, only the whole disk is learned.
        regions: JSOC's map of HARPs to NOAA regions, for records without `NOAA_ARS`.
        until: The last day to learn from. Default: the last that the lists cover.
        columns: Flarebook's name for a column = its name in your tables.
        strict: Stop at a file that cannot be read, instead of skipping it.

    Returns:
        A row for each model that the data could train: its `file`, and what it `rests_on`.

    >>> import flarebook, numpy as np, pandas as pd
    >>> starts = pd.date_range("2022-01-01", "2023-01-01", freq="7h")
    >>> classes = np.random.default_rng(0).choice(["B5.0", "C3.0", "M2.0"], len(starts))
    >>> flarebook.train_forecaster("models", pd.DataFrame({"start": starts, "goes_class": classes}))
                     file rests_on
    0  outlook-model.json   flares
    1  outlook-model.json  climate
    2      now-model.json   flares
    3      now-model.json  climate
    """
    last_day = as_day("until", until)
    observations = read_observations(flares, summaries, sharp, regions, columns=columns)
    if observations.listed.coverage.empty:
        raise InputError("flare lists", "they cover no day", "Give a list with some flares")
    of_regions, of_days, of_hours = train_models(observations, last_day)
    models = {
        forecaster.KIND: (of_regions.save, [*of_regions.models]),
        outlook_model.KIND: (of_days.save, [*of_days.models]),
        now_model.KIND: (of_hours.save, [*of_hours.disk]),
    }
    learned = [(model_name(kind), name) for kind, (_, names) in models.items() for name in names]
    if not learned:
        cause = f"they cover too little to learn from: {outlook_model.FEWEST_DAYS} days are needed"
        raise InputError("flare lists", cause, "Give longer lists, or a later --until")
    table = reported(
        pd.DataFrame(learned, columns=["file", "rests_on"]), observations.left_out, strict=strict
    )
    for kind, (save, names) in models.items():
        if names:
            save(Path(folder) / model_name(kind))
    return table


def train_models(
    observations: Observations, last_day: pd.Timestamp | None
) -> tuple[forecaster.Forecaster, outlook_model.OutlookModel, now_model.NowModel]:
    """The models of regions, of the next days and of the next hours, learned up to this day."""
    last_day = last_day or observations.listed.coverage["end"].max().normalize()
    simulated = bool(observations.archive and observations.archive.simulated)
    fits: list[Callable[[], Any]] = [
        partial(region_training(observations).fit, last_day + DAY, simulated=simulated),
        partial(outlook_model.OutlookTraining(observations, simulated=simulated).fit, last_day),
        partial(train_now_model, observations, last_day, simulated=simulated),
    ]
    # As tasks they get one thread each. BLAS's own threads only slow such small fits.
    of_regions, of_days, of_hours = parallel_map(operator.call, fits, "Training", threads=True)
    return of_regions, of_days, of_hours

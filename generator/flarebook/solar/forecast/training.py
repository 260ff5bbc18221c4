"""Training the two solar models by themselves, as those that ship were made."""

import operator
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from flarebook.io.files import PathLike, Tables
from flarebook.learn.modelfile import model_name
from flarebook.run.errors import InputError
from flarebook.run.parallel import parallel_map
from flarebook.run.provenance import reported
from flarebook.solar.archive.observations import Observations, read_observations
from flarebook.solar.forecast import forecaster, outlook_model
from flarebook.solar.forecast.days import as_day
from flarebook.solar.forecast.spots import DAY
from flarebook.solar.forecast.training_rows import region_training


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
    """Train the models of `forecast` and `outlook`, and write them into a folder.

    Args:
        folder: Receives `solar-model.json` and `outlook-model.json`. Give it as `model` to use
            them.
        flares: GOES event lists of a year or more.
        summaries: Solar Region Summaries.
        sharp: SHARP records. Without them or summaries, only the outlook is trained.
        regions: JSOC's map of HARPs to NOAA regions, for records without `NOAA_ARS`.
        until: The last day to learn from. Default: the last that the lists cover.
        columns: Flarebook's name for a column = its name in your tables.
        strict: Stop at a file that cannot be read, instead of skipping it.

    Returns:
        A row for each model that the data could teach: its `file`, and what it `rests_on`.

    >>> import flarebook, numpy as np, pandas as pd
    >>> starts = pd.date_range("2022-01-01", "2023-01-01", freq="7h")
    >>> classes = np.random.default_rng(0).choice(["B5.0", "C3.0", "M2.0"], len(starts))
    >>> flarebook.train_forecaster("models", pd.DataFrame({"start": starts, "goes_class": classes}))
                     file rests_on
    0  outlook-model.json   flares
    1  outlook-model.json  climate
    """
    last_day = as_day("until", until)
    seen = read_observations(flares, summaries, sharp, regions, columns=columns)
    of_regions, of_disk = train_models(seen, last_day)
    models: dict[str, forecaster.Forecaster | outlook_model.OutlookModel]
    models = {forecaster.KIND: of_regions, outlook_model.KIND: of_disk}
    learned = [(model_name(kind), name) for kind, each in models.items() for name in each.models]
    if not learned:
        cause = f"they cover too little to learn from: {outlook_model.FEWEST_DAYS} days are needed"
        raise InputError("flare lists", cause, "Give longer lists, or a later --until")
    table = reported(
        pd.DataFrame(learned, columns=["file", "rests_on"]), seen.left_out, strict=strict
    )
    for kind, model in models.items():
        if model.models:
            model.save(Path(folder) / model_name(kind))
    return table


def train_models(
    seen: Observations, last_day: pd.Timestamp | None
) -> tuple[forecaster.Forecaster, outlook_model.OutlookModel]:
    """The models of regions and of the whole disk, from the days up to this one."""
    last_day = last_day or seen.listed.coverage["end"].max().normalize()
    simulated = bool(seen.archive and seen.archive.simulated)
    fits: list[Callable[[], Any]] = [
        partial(region_training(seen).fit, last_day + DAY, simulated=simulated),
        partial(outlook_model.OutlookTraining(seen, simulated=simulated).fit, last_day),
    ]
    # As tasks they get one thread each. BLAS's own threads only slow such small fits.
    of_regions, of_disk = parallel_map(operator.call, fits, "Training", threads=True)
    return of_regions, of_disk

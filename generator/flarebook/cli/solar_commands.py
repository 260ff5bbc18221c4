"""The commands that take solar data."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import flarebook
from flarebook.cli.deliver import deliver
from flarebook.cli.options import (
    ColumnMap,
    InputPaths,
    Jobs,
    OutFile,
    Strict,
    as_mapping,
)

if TYPE_CHECKING:
    pass


def predictors(
    paths: InputPaths, out: OutFile = None, jobs: Jobs = None, strict: Strict = False
) -> None:
    """SHARP FITS files to predictors, one row a HARP and time."""
    deliver(partial(flarebook.predictors, paths), out, jobs, strict)


def forecast(
    paths: InputPaths,
    model: Annotated[Path, Option(metavar="SITE", help="A built site, or its solar-model.json.")],
    flares: Annotated[
        list[str] | None, Option(metavar="FILE", help="A GOES event list. May be repeated.")
    ] = None,
    regions: Annotated[
        list[str] | None, Option(metavar="FILE", help="JSOC's map from HARP to NOAA regions.")
    ] = None,
    out: OutFile = None,
    column_map: ColumnMap = None,
    jobs: Jobs = None,
    strict: Strict = False,
) -> None:
    """SHARP rows to the chance of a flare."""
    make = partial(
        flarebook.forecast, paths, model, flares, regions, columns=as_mapping(column_map)
    )
    deliver(make, out, jobs, strict)


COMMANDS = (
    predictors,
    forecast,
)

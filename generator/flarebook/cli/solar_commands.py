"""The commands that take solar data."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import flarebook
from flarebook.cli.deliver import deliver
from flarebook.cli.options import DEGRADED, ColumnMap, InputPaths, Jobs, OutFile, Strict, as_mapping

_FLARES = Option(metavar="FILE", help="A GOES event list. May be repeated.")
Summaries = Annotated[
    list[str] | None, Option(metavar="FILE", help="Solar Region Summaries. May be repeated.")
]
Sharp = Annotated[list[str] | None, Option(metavar="FILE", help="SHARP records. May be repeated.")]
Regions = Annotated[
    list[str] | None, Option(metavar="FILE", help="JSOC's map from HARP to NOAA regions.")
]
Model = Annotated[
    Path | None,
    Option(metavar="SITE", help="A built site, or its model file. Default: the one that ships."),
]
Explain = Annotated[bool, Option("--explain", help="Add each input's SHAP value.")]
_NOW_ON_SCREEN = ["issued", "scope", "window_hours", "p_c1", "p_m1", "p_m5", "p_x1"]
_NOW_ON_SCREEN += ["rests_on", "flags"]


def _time(meaning: str) -> Any:
    return Option(metavar="TIME", help=meaning)


def predictors(
    paths: InputPaths, out: OutFile = None, jobs: Jobs = None, strict: Strict = False
) -> None:
    """Measure the predictors of SHARP FITS files, with a row for each HARP and time."""
    quantities = ("logr", "wlsg", "tlmpil", "di", "fspi", "ising", "ising_part")
    measured = [f"{name}_{field}" for field in ("br", "blos") for name in quantities]
    on_screen = ["harpnum", "time", *measured, "flags"]
    deliver(partial(flarebook.predictors, paths), out, jobs, strict, on_screen)


def now(
    flares: Annotated[list[str], _FLARES],
    summaries: Summaries = None,
    sharp: Sharp = None,
    at: Annotated[str | None, _time("The time of issue, in UTC. Default: the present.")] = None,
    start: Annotated[str | None, _time("Replay a period: its first time of issue.")] = None,
    end: Annotated[str | None, _time("Its last. Default: that of the newest data.")] = None,
    every_hours: Annotated[
        float | None, Option(metavar="N", help="The hours between its issues. Default: 1.")
    ] = None,
    log: Annotated[
        Path | None, Option(metavar="DIR", help="Add each issue to the log in this folder.")
    ] = None,
    model: Model = None,
    regions: Regions = None,
    out: OutFile = None,
    column_map: ColumnMap = None,
    jobs: Jobs = None,
    strict: Strict = False,
) -> None:
    """The chance of a flare in the next 6, 12 and 24 hours, for the disk and each region.

    For one moment, exit status 3 means that an input is stale or broken, and that the forecast
    written does without it.
    """
    from flarebook.solar.service.health import is_degraded

    make = partial(
        flarebook.now,
        flares,
        summaries,
        sharp,
        at=at,
        start=start,
        end=end,
        every_hours=every_hours,
        log=log,
        model=model,
        regions=regions,
        columns=as_mapping(column_map),
    )
    table = deliver(make, out, jobs, strict, on_screen=_NOW_ON_SCREEN)
    if start is None and is_degraded(table).any():
        raise Exit(DEGRADED)


def forecast(
    paths: Annotated[
        list[str] | None, Argument(metavar="[PATH]...", help="SHARP tables or FITS patches.")
    ] = None,
    model: Model = None,
    flares: Annotated[list[str] | None, _FLARES] = None,
    summaries: Summaries = None,
    regions: Regions = None,
    explain: Explain = False,
    out: OutFile = None,
    column_map: ColumnMap = None,
    jobs: Jobs = None,
    strict: Strict = False,
) -> None:
    """Each region's chance of a flare, at the time of each SHARP record or region summary.

    For the chance at the present time, which counts the flares since, use `now`.
    """
    make = partial(
        flarebook.forecast,
        paths,
        model,
        flares,
        regions,
        summaries=summaries,
        columns=as_mapping(column_map),
        explain=explain,
    )
    deliver(make, out, jobs, strict)


def outlook(
    flares: Annotated[list[str], _FLARES],
    summaries: Summaries = None,
    sharp: Sharp = None,
    start: Annotated[str | None, Option(metavar="DAY", help="The first day to forecast.")] = None,
    end: Annotated[str | None, Option(metavar="DAY", help="The last day to forecast.")] = None,
    model: Model = None,
    regions: Regions = None,
    explain: Explain = False,
    out: OutFile = None,
    column_map: ColumnMap = None,
    jobs: Jobs = None,
    strict: Strict = False,
) -> None:
    """The chance of a flare anywhere on the Sun, one to three days ahead."""
    make = partial(
        flarebook.outlook,
        flares,
        summaries,
        sharp,
        start=start,
        end=end,
        model=model,
        regions=regions,
        columns=as_mapping(column_map),
        explain=explain,
    )
    deliver(make, out, jobs, strict)


def train_forecaster(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Where to write the models.")],
    flares: Annotated[list[str], _FLARES],
    summaries: Summaries = None,
    sharp: Sharp = None,
    regions: Regions = None,
    until: Annotated[str | None, Option(metavar="DAY", help="The last day to learn from.")] = None,
    column_map: ColumnMap = None,
    jobs: Jobs = None,
    strict: Strict = False,
) -> None:
    """Train the models of `now`, `forecast` and `outlook`, without building a site."""
    make = partial(
        flarebook.train_forecaster,
        folder,
        flares,
        summaries,
        sharp,
        regions=regions,
        until=until,
        columns=as_mapping(column_map),
    )
    deliver(make, None, jobs, strict)


COMMANDS = (predictors, now, forecast, outlook, train_forecaster)

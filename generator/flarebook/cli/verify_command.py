"""The command that scores anyone's forecasts."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

import flarebook
from flarebook.cli.deliver import deliver
from flarebook.cli.options import InputPaths, OutFile, Strict

_WHOSE = ("protocol", "target", "window_hours", "lead_days", "method")
_SCORES = ("rank", "bss", "bss_low", "bss_high", "tied", "n", "events", "auc", "tss", "hss", "bs")
_DIFFERENCES = ("bss_difference", "bss_difference_low", "bss_difference_high")


def verify(
    paths: InputPaths,
    observed: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of outcomes, 1 or 0.")
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A column of forecasts. May be repeated."),
    ] = None,
    events: Annotated[
        Path | None, Option(metavar="FILE", help="A table of outcomes, joined on its keys.")
    ] = None,
    against: Annotated[
        str | None, Option(metavar="METHOD", help="Give each method's paired difference from it.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Resample these groups whole, not runs of days.")
    ] = None,
    common: Annotated[bool, Option(help="Compare on the days that every method has.")] = True,
    percent: Annotated[bool, Option("--percent", help="Forecasts run from 0 to 100.")] = False,
    threshold: Annotated[float, Option(min=0, max=1, help="For TSS and HSS.")] = 0.5,
    block_days: Annotated[int, Option(min=1, help="Days in a block of the bootstrap.")] = 27,
    out: OutFile = None,
    strict: Strict = False,
) -> None:
    """Score and rank any probability forecasts, with paired differences."""
    make = partial(
        flarebook.verify,
        paths,
        observed,
        column=column,
        events=events,
        against=against,
        group=group,
        common=common,
        percent=percent,
        threshold=threshold,
        block_days=block_days,
    )
    deliver(make, out, None, strict, (*_WHOSE, *_DIFFERENCES, *_SCORES))


COMMANDS = (verify,)

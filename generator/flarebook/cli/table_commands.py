"""The commands that turn files into a table."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import flarebook
from flarebook.cli.options import (
    BandKev,
    BinSeconds,
    ColumnMap,
    InputPaths,
    Jobs,
    OutFile,
    Strict,
    as_mapping,
)

if TYPE_CHECKING:
    import pandas as pd


def features(
    paths: InputPaths,
    out: OutFile = None,
    bin_seconds: BinSeconds = 500,
    band_kev: BandKev = None,
    column_map: ColumnMap = None,
    jobs: Jobs = None,
    strict: Strict = False,
) -> None:
    """Light curves to features, one row a curve."""
    make = _on_curves(flarebook.features, paths, bin_seconds, band_kev, column_map)
    _deliver(make, out, jobs, strict)


def score(
    paths: InputPaths,
    model: Annotated[
        Path | None, Option(metavar="SITE", help="A built site, or its stellar-model.json.")
    ] = None,
    out: OutFile = None,
    bin_seconds: BinSeconds = 500,
    band_kev: BandKev = None,
    column_map: ColumnMap = None,
    jobs: Jobs = None,
    strict: Strict = False,
) -> None:
    """Light curves to the probability of a flare, with reasons.

    The default model learned from simulated curves alone.
    """
    from flarebook.cli.terminal import say

    make = _on_curves(flarebook.score, paths, bin_seconds, band_kev, column_map)
    _deliver(partial(make, model=model), out, jobs, strict)
    if model is None:
        say("These probabilities come from a model that learned from simulated curves.")


def flares(
    paths: InputPaths,
    sources: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Distances and observation ids, joined on curve_id."),
    ] = None,
    out: OutFile = None,
    bin_seconds: BinSeconds = 500,
    band_kev: BandKev = None,
    column_map: ColumnMap = None,
    jobs: Jobs = None,
    strict: Strict = False,
) -> None:
    """Light curves to single flares, one row a flare."""
    make = _on_curves(flarebook.flares, paths, bin_seconds, band_kev, column_map)
    _deliver(partial(make, sources=sources or ()), out, jobs, strict)


def predictors(
    paths: InputPaths, out: OutFile = None, jobs: Jobs = None, strict: Strict = False
) -> None:
    """SHARP FITS files to predictors, one row a HARP and time."""
    _deliver(partial(flarebook.predictors, paths), out, jobs, strict)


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
    _deliver(make, out, jobs, strict)


def verify(
    paths: InputPaths,
    observed: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of outcomes, 1 or 0.")
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="The forecasts' column in each file, or those to compare."),
    ] = None,
    events: Annotated[
        Path | None, Option(metavar="FILE", help="Dates and outcomes, joined on date.")
    ] = None,
    common: Annotated[bool, Option(help="Compare on the days that every method has.")] = True,
    percent: Annotated[bool, Option("--percent", help="Forecasts run from 0 to 100.")] = False,
    threshold: Annotated[float, Option(min=0, max=1, help="For TSS and HSS.")] = 0.5,
    block_days: Annotated[int, Option(min=1, help="Days in a block of the bootstrap.")] = 27,
    out: OutFile = None,
    strict: Strict = False,
) -> None:
    """Anyone's probability forecasts to scores and a ranking."""
    make = partial(
        flarebook.verify,
        paths,
        observed,
        column=column,
        events=events,
        common=common,
        percent=percent,
        threshold=threshold,
        block_days=block_days,
    )
    _deliver(make, out, None, strict)


def _on_curves(
    function: Callable[..., "pd.DataFrame"],
    paths: list[str],
    bin_seconds: float,
    band_kev: tuple[float, float] | None,
    column_map: list[str] | None,
) -> Callable[..., "pd.DataFrame"]:
    columns = as_mapping(column_map)
    return partial(function, paths, bin_seconds=bin_seconds, band_kev=band_kev, columns=columns)


def _deliver(
    make: Callable[[], "pd.DataFrame"], out: Path | None, jobs: int | None, strict: bool
) -> None:
    from flarebook.cli.terminal import reporting, say, say_omissions, show_table
    from flarebook.core import ledger
    from flarebook.publish.export.formats import suffix_of

    if out:
        suffix_of(out)  # a wrong name is refused before the work, not after
    with (
        reporting(),
        flarebook.workers(jobs),
        ledger.strictness(strict),
        ledger.recording() as entries,
    ):
        table = make()
    say_omissions(entries.omissions)
    if out is None:
        show_table(table)
    elif out.exists() and any(map(out.samefile, entries.inputs)):
        raise flarebook.ConfigError(out, "--out names one of the inputs", "Choose another name")
    else:
        flarebook.write_table(table, out)
        say(f"Wrote {len(table):,} rows to {out}")

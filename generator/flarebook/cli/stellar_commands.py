"""The commands that take X-ray light curves."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import flarebook
from flarebook.cli.deliver import deliver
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
    deliver(make, out, jobs, strict)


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
    deliver(partial(make, model=model), out, jobs, strict)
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
    deliver(partial(make, sources=sources or ()), out, jobs, strict)


def train(
    out: Annotated[Path, Option(metavar="FILE", help="The model file to write.")],
    curves: Annotated[int | None, Option(min=1000, help="How many to simulate.")] = None,
    seed: Annotated[int, Option(min=0, help="The seed of the simulation.")] = 0,
    jobs: Jobs = None,
) -> None:
    """Train a flare model on simulated curves.

    The defaults are those of the model that ships with Flarebook.
    """
    from flarebook.cli.terminal import reporting, say

    with reporting(), flarebook.workers(jobs):
        size = {"curves": curves} if curves else {}
        flarebook.train_on_simulations(**size, seed=seed).save(out)
    say(f"Wrote {out}")


def _on_curves(
    function: Callable[..., "pd.DataFrame"],
    paths: list[str],
    bin_seconds: float,
    band_kev: tuple[float, float] | None,
    column_map: list[str] | None,
) -> Callable[..., "pd.DataFrame"]:
    columns = as_mapping(column_map)
    return partial(function, paths, bin_seconds=bin_seconds, band_kev=band_kev, columns=columns)


COMMANDS = (
    features,
    score,
    flares,
    train,
)

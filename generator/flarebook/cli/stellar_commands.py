"""The commands that take X-ray light curves."""

from functools import partial
from pathlib import Path
from typing import Annotated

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
    Region,
    Sources,
    Strict,
    reading_keywords,
)

Model = Annotated[
    Path | None, Option(metavar="SITE", help="A built site, or its stellar-model.json.")
]
Threshold = Annotated[
    float, Option(metavar="P", help="The probability above which a curve is a candidate.")
]
_SIMULATED = "These probabilities come from a model that learned from simulated curves."


def features(
    paths: InputPaths,
    out: OutFile = None,
    bin_seconds: BinSeconds = 500,
    band_kev: BandKev = None,
    column_map: ColumnMap = None,
    sources: Sources = None,
    region: Region = None,
    jobs: Jobs = None,
    strict: Strict = False,
) -> None:
    """Light curves to features, one row a curve."""
    reading = reading_keywords(bin_seconds, band_kev, column_map, sources, region)
    deliver(partial(flarebook.features, paths, **reading), out, jobs, strict)


def score(
    paths: InputPaths,
    model: Model = None,
    threshold: Threshold = 0.5,
    out: OutFile = None,
    bin_seconds: BinSeconds = 500,
    band_kev: BandKev = None,
    column_map: ColumnMap = None,
    sources: Sources = None,
    region: Region = None,
    jobs: Jobs = None,
    strict: Strict = False,
) -> None:
    """Light curves to the probability of a flare, with reasons.

    The default model learned from simulated curves alone.
    """
    from flarebook.cli.terminal import say

    reading = reading_keywords(bin_seconds, band_kev, column_map, sources, region)
    make = partial(flarebook.score, paths, model, threshold=threshold, **reading)
    deliver(make, out, jobs, strict)
    if model is None:
        say(_SIMULATED)


def flares(
    paths: InputPaths,
    model: Model = None,
    threshold: Threshold = 0.5,
    out: OutFile = None,
    bin_seconds: BinSeconds = 500,
    band_kev: BandKev = None,
    column_map: ColumnMap = None,
    sources: Sources = None,
    region: Region = None,
    jobs: Jobs = None,
    strict: Strict = False,
) -> None:
    """Light curves to single flares, one row a flare."""
    from flarebook.cli.terminal import say

    reading = reading_keywords(bin_seconds, band_kev, column_map, sources, region)
    make = partial(flarebook.flares, paths, model=model, threshold=threshold, **reading)
    deliver(make, out, jobs, strict)
    if model is None:
        say(_SIMULATED)


def train(
    out: Annotated[Path, Option(metavar="FILE", help="The model file to write.")],
    curves: Annotated[int | None, Option(min=1000, help="How many to simulate.")] = None,
    shapes: Annotated[
        Path | None,
        Option(metavar="FILE", help="GOES cut-outs, whose profiles some simulated flares take."),
    ] = None,
    seed: Annotated[int, Option(min=0, help="The seed of the simulation.")] = 0,
    jobs: Jobs = None,
) -> None:
    """Train a flare model on simulated curves.

    The model that ships with Flarebook had --shapes, and otherwise the defaults.
    """
    from flarebook.cli.terminal import reporting, say

    with reporting(), flarebook.workers(jobs):
        size = {"curves": curves} if curves else {}
        flarebook.train_on_simulations(**size, seed=seed, shapes=shapes).save(out)
    say(f"Wrote {out}")


COMMANDS = (
    features,
    score,
    flares,
    train,
)

"""The commands that take light curves."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

import flarebook
from flarebook.cli.deliver import deliver
from flarebook.cli.options import (
    Background,
    BandKev,
    BinSeconds,
    ColumnMap,
    Edits,
    Gti,
    InputPaths,
    Jobs,
    OutFile,
    Region,
    Sources,
    Strict,
    reading_keywords,
)

Model = Annotated[
    Path | None,
    Option(metavar="PATH", help="A built site, or a model file. Default: the shipped model."),
]
Threshold = Annotated[
    float, Option(metavar="P", help="The probability above which an excess is a flare.")
]

# What a terminal shows of each table, the most important first.
_OF_CURVES = ("curve_id", "probability", "candidate", "variable", "summary", "flags")
_OF_FLARES = (
    *("curve_id", "peak_number", "origin", "probability", "t_peak", "energy", "fluence", "decay"),
    *("rise", "peak_ratio", "mjd_peak", "equivalent_duration", "duration", "flags"),
)
_OF_BANDS = ("curve_id", "flare_number", "band", "fluence", "flare_hardness", "energy", "flags")
_OF_FEATURES = (
    *("curve_id", "N_BINS", "variable", "CON_NSIGMA", "F_NSIGMA_FLCON", "significance"),
    *("peak_ratio", "flags"),
)


def features(
    paths: InputPaths,
    out: OutFile = None,
    bin_seconds: BinSeconds = 500,
    band_kev: BandKev = None,
    column_map: ColumnMap = None,
    sources: Sources = None,
    region: Region = None,
    background: Background = None,
    gti: Gti = None,
    jobs: Jobs = None,
    strict: Strict = False,
) -> None:
    """Measure the paper's 108 features of each light curve."""
    reading = reading_keywords(bin_seconds, band_kev, column_map, sources, region, background, gti)
    deliver(partial(flarebook.features, paths, **reading), out, jobs, strict, _OF_FEATURES)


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
    background: Background = None,
    gti: Gti = None,
    edits: Edits = None,
    jobs: Jobs = None,
    strict: Strict = False,
) -> None:
    """Give each light curve the probability that it has a flare, with the reasons."""
    reading = reading_keywords(bin_seconds, band_kev, column_map, sources, region, background, gti)
    reading |= {"edits": edits or ()}
    make = partial(flarebook.score, paths, model, threshold=threshold, **reading)
    deliver(make, out, jobs, strict, _OF_CURVES)


def flares(
    paths: InputPaths,
    model: Model = None,
    threshold: Threshold = 0.5,
    all: Annotated[
        bool, Option("--all", help="List every significant excess, also below the threshold.")
    ] = False,
    peaks: Annotated[bool, Option("--peaks", help="One row for each fitted peak.")] = False,
    bands: Annotated[
        str | None,
        Option(metavar="0.5-2,2-8", help="One row for each flare in each of these bands, in keV."),
    ] = None,
    out: OutFile = None,
    bin_seconds: BinSeconds = 500,
    band_kev: BandKev = None,
    column_map: ColumnMap = None,
    sources: Sources = None,
    region: Region = None,
    background: Background = None,
    gti: Gti = None,
    edits: Edits = None,
    jobs: Jobs = None,
    strict: Strict = False,
) -> None:
    """List the flares in light curves, with their times and sizes."""
    reading = reading_keywords(bin_seconds, band_kev, column_map, sources, region, background, gti)
    reading |= {"edits": edits or ()}
    make = partial(
        flarebook.flares,
        paths,
        model=model,
        threshold=threshold,
        all=all,
        peaks=peaks,
        bands=bands,
        **reading,
    )
    shown = _OF_BANDS if bands else _OF_FLARES
    deliver(make, out, jobs, strict, [name for name in shown if edits or name != "origin"])


def train(
    out: Annotated[Path, Option(metavar="FILE", help="The model file to write.")],
    data: Annotated[
        Path | None,
        Option(metavar="DIR", help="The public data sets that the shipped model learned from."),
    ] = None,
    curves: Annotated[
        int | None,
        Option(
            min=1000, help="How many general curves to simulate. Curves of other kinds are added."
        ),
    ] = None,
    shapes: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Without --data: GOES cut-outs, as profiles of simulated flares."
        ),
    ] = None,
    seed: Annotated[int, Option(min=0, help="The seed of the simulation.")] = 0,
    jobs: Jobs = None,
) -> None:
    """Train a flare model on real and simulated curves, or without --data on simulated ones.

    The shipped model was trained with --data, and with the defaults of the other options.
    """
    from flarebook.cli.terminal import reporting, say

    if data and shapes:
        raise BadParameter("--data holds its own cut-outs, so leave out --shapes")
    with reporting(), flarebook.workers(jobs):
        size = {"curves": curves} if curves else {}
        if shapes:
            flarebook.train_on_simulations(**size, seed=seed, shapes=shapes).save(out)
        else:
            flarebook.train(data, **size, seed=seed).save(out)
    say(f"Wrote {out}")


COMMANDS = (
    features,
    score,
    flares,
    train,
)

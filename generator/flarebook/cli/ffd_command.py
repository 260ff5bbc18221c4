"""The command that turns light curves into a flare frequency distribution."""

from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated, cast

from typer import Option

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
from flarebook.cli.stellar_commands import Model, Threshold

if TYPE_CHECKING:
    from flarebook.stellar.ffd.sizes import Size

_ON_SCREEN = (
    *("energy", "fluence", "flares_above", "corrected_rate", "rate_limit", "corrected_rate_low"),
    *("corrected_rate_high", "completeness", "observed_rate"),
)


class _Size(StrEnum):
    energy = "energy"
    fluence = "fluence"


def ffd(
    paths: InputPaths,
    size: Annotated[
        _Size | None, Option(help="Default: energy, if the curves and sources allow it.")
    ] = None,
    by: Annotated[
        str | None,
        Option(metavar="COLUMN", help="One distribution for each value of a column of --sources."),
    ] = None,
    sources: Sources = None,
    region: Region = None,
    background: Background = None,
    gti: Gti = None,
    edits: Edits = None,
    model: Model = None,
    threshold: Threshold = 0.5,
    injections: Annotated[
        int | None, Option(metavar="N", help="Flares to inject. Default: 600 to 3,000.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="The seed of the injections.")] = 0,
    out: OutFile = None,
    bin_seconds: BinSeconds = 500,
    band_kev: BandKev = None,
    column_map: ColumnMap = None,
    jobs: Jobs = None,
    strict: Strict = False,
) -> None:
    """Measure the rate of flares above each size, and its power-law index.

    The rates are corrected by injecting flares into these curves and searching them again.
    """
    from flarebook.cli.terminal import say

    make = partial(
        flarebook.ffd,
        paths,
        size=cast("Size | None", size),
        by=by,
        model=model,
        threshold=threshold,
        injections=injections,
        seed=seed,
        edits=edits or (),
        **reading_keywords(bin_seconds, band_kev, column_map, sources, region, background, gti),
    )
    say(deliver(make, out, jobs, strict, (by or "", *_ON_SCREEN)).attrs["description"])


COMMANDS = (ffd,)

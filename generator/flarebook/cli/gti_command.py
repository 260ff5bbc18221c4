"""The command that turns light curves into good-time files."""

from pathlib import Path
from typing import Annotated

from typer import Option

import flarebook
from flarebook.cli.options import (
    Background,
    BandKev,
    BinSeconds,
    ColumnMap,
    Edits,
    Gti,
    InputPaths,
    Jobs,
    Region,
    Sources,
    Strict,
    reading_keywords,
)
from flarebook.cli.stellar_commands import Model, Threshold


def gti(
    paths: InputPaths,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the files.")],
    edits: Edits = None,
    model: Model = None,
    threshold: Threshold = 0.5,
    background: Background = None,
    gti: Gti = None,
    sources: Sources = None,
    region: Region = None,
    band_kev: BandKev = None,
    bin_seconds: BinSeconds = 500,
    column_map: ColumnMap = None,
    jobs: Jobs = None,
    strict: Strict = False,
) -> None:
    """Write FITS good-time files of each curve's flares and quiet time, for spectra.

    Each curve gets ID.flares.gti and ID.quiet.gti, and each flare its whole, rise and decay.
    """
    from flarebook.cli.terminal import reporting, say

    reading = reading_keywords(bin_seconds, band_kev, column_map, sources, region, background, gti)
    with reporting(), flarebook.workers(jobs):
        table = flarebook.gti(
            paths,
            out,
            model=model,
            threshold=threshold,
            edits=edits or (),
            strict=strict,
            **reading,
        )
    flares = len(table[["curve_id", "flare_number"]].dropna().drop_duplicates())
    curves = table["curve_id"].nunique()
    say(f"Wrote the good times of {flares:,} flare(s) in {curves:,} curve(s) to {out}")


COMMANDS = (gti,)

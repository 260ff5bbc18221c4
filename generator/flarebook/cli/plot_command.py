"""The command that draws figures for a paper."""

from pathlib import Path
from typing import Annotated

from typer import Option

import flarebook
from flarebook.cli.options import (
    Background,
    BandKev,
    ColumnMap,
    Edits,
    Gti,
    InputPaths,
    Jobs,
    Region,
    Sources,
    Strict,
    number_or_quantity,
    reading_keywords,
)
from flarebook.cli.stellar_commands import Model, Threshold


def plot(
    paths: InputPaths,
    out: Annotated[Path, Option(metavar="FILE", help="The .pdf, .svg or .png to write.")],
    model: Model = None,
    threshold: Threshold = 0.5,
    bin_seconds: Annotated[
        float | None,
        Option(
            metavar="S",
            parser=number_or_quantity,
            help="The bins drawn. Default: as suits each figure.",
        ),
    ] = None,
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
    """Draw figures for a paper: each curve, and each flare with its residuals.

    Given the table that `ffd` wrote, it draws the flare frequency distribution.
    """
    from flarebook.cli.terminal import reporting, say

    reading = reading_keywords(bin_seconds, band_kev, column_map, sources, region, background, gti)
    with reporting(), flarebook.workers(jobs):
        flarebook.plot(
            paths,
            out,
            model=model,
            threshold=threshold,
            edits=edits or (),
            strict=strict,
            **reading,
        )
    say(f"Wrote {out}")


COMMANDS = (plot,)

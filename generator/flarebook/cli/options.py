"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option


def number_or_quantity(text: str) -> float | str:
    """A text such as `2ks` is passed on, since the Python functions convert it."""
    try:
        return float(text)
    except ValueError:
        return text


InputPaths = Annotated[list[str], Argument(metavar="PATH...", help="Files, globs or folders.")]
OutFile = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Save the whole table as .csv, .ecsv, .fits, .vot, .parquet, .json or .mrt, or a "
        "table for a manuscript as .tex. Without this it is printed, as CSV in a pipe.",
    ),
]
Jobs = Annotated[int | None, Option(metavar="N", help="Use N cores. Default: all.")]
DEGRADED = 3
"""The exit status of a forecast that was written although an input is stale or broken."""
Strict = Annotated[bool, Option("--strict", help="Stop at an unreadable file. Default: skip it.")]
BinSeconds = Annotated[
    float,
    Option(
        metavar="S",
        parser=number_or_quantity,
        help="The bin width of the paper's features, in seconds or with a unit, as 1ks. Flares "
        "are searched for at the input's own resolution.",
    ),
]
BandKev = Annotated[
    tuple[float, float] | None,
    Option(
        metavar="LOW HIGH",
        help="The band of event lists or eROSITA curves, in keV. Default: the usual one.",
    ),
]
Sources = Annotated[
    list[Path] | None,
    Option(
        metavar="FILE",
        help="A table of positions, distances and other facts by curve_id. Positions cut event "
        "lists. May be repeated.",
    ),
]
Region = Annotated[
    Path | None,
    Option(metavar="FILE", help="A DS9, CIAO or FITS region that cuts event lists to sources."),
]
Background = Annotated[
    Path | None,
    Option(metavar="FILE", help="One source's background curve or events, scaled by BACKSCAL."),
]
Gti = Annotated[
    Path | None, Option(metavar="FILE", help="A table of START and STOP: the good times to keep.")
]
Edits = Annotated[
    list[Path] | None,
    Option(
        metavar="FILE",
        help="A table of flares to add or reject, and of time to ignore. May be repeated.",
    ),
]
ColumnMap = Annotated[
    list[str] | None,
    Option(metavar="OURS=YOURS", help="Your table's name for a column. May be repeated."),
]


def as_mapping(column_map: list[str] | None) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in column_map or []]
    if not all(ours and yours for ours, _, yours in pairs):
        raise BadParameter(
            "write each as OURS=YOURS, such as rate=net_rate", param_hint="--column-map"
        )
    return {ours: yours for ours, _, yours in pairs}


def reading_keywords(
    bin_seconds: float | None,
    band_kev: tuple[float, float] | None,
    column_map: list[str] | None,
    sources: list[Path] | None,
    region: Path | None,
    background: Path | None = None,
    gti: Path | None = None,
) -> dict[str, Any]:
    return {
        "bin_seconds": bin_seconds,
        "band_kev": band_kev,
        "columns": as_mapping(column_map),
        "sources": sources or (),
        "region": region,
        "background": background,
        "gti": gti,
    }

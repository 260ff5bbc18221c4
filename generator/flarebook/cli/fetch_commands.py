"""The commands that download archives into files that `build` reads."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import flarebook
from flarebook.cli.options import ColumnMap, as_mapping

app = Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Download archives from their services. Run it again to resume, or to add what is new.",
)

Folder = Annotated[Path, Option(metavar="DIR", help="The folder to fill.")]
SeriesFolder = Annotated[
    Path | None, Option(metavar="DIR", help="Default: data/ and this command's name, plus -nrt.")
]
Start = Annotated[str | None, Option(metavar="DATE", help="The first day, as 2014-10-24.")]
End = Annotated[str | None, Option(metavar="DATE", help="The last day. Default: today.")]
Days = Annotated[int | None, Option(metavar="N", help="The last N days, in place of --start.")]
Cadence = Annotated[float, Option(metavar="H", help="Hours between records.")]
Nrt = Annotated[bool, Option("--nrt", help="The near-real-time series, not the definitive.")]


@app.command()
def today(out: Folder = Path("data")) -> None:
    """NOAA's latest flares, summaries and forecasts: all that `now` needs."""
    from flarebook.cli.terminal import say

    _run(flarebook.fetch_today, out)
    inputs = f"--flares {out / 'flares'} --summaries {out / 'summaries'}"
    say(f"Now run: flarebook now {inputs}")


@app.command()
def sharp(
    start: Start = None,
    end: End = None,
    days: Days = None,
    cadence_hours: Cadence = 1,
    nrt: Nrt = False,
    out: SeriesFolder = None,
) -> None:
    """SHARP keywords from JSOC, for `solar.sharp`."""
    folder = out or Path("data/sharp" + "-nrt" * nrt)
    options = {"days": days, "cadence_hours": cadence_hours, "nrt": nrt}
    _run(flarebook.fetch_keywords, folder, start, end, **options)


@app.command()
def patches(
    start: Start = None,
    end: End = None,
    days: Days = None,
    harp: Annotated[
        list[int] | None, Option(metavar="N", help="Only this HARP. May be repeated.")
    ] = None,
    cadence_hours: Cadence = 3,
    nrt: Nrt = False,
    out: SeriesFolder = None,
) -> None:
    """SHARP FITS patches from JSOC, for `solar.magnetograms`."""
    folder = out or Path("data/patches" + "-nrt" * nrt)
    options = {"days": days, "harps": harp or (), "cadence_hours": cadence_hours, "nrt": nrt}
    _run(flarebook.fetch_patches, folder, start, end, **options)


@app.command()
def regions(out: Folder = Path("data/regions")) -> None:
    """The map from HARPs to NOAA regions, for `solar.regions`."""
    _run(flarebook.fetch_regions, out)


@app.command()
def flares(
    start: Start = None, end: End = None, days: Days = None, out: Folder = Path("data/flares")
) -> None:
    """NOAA's daily event lists, for `solar.flares`."""
    _run(flarebook.fetch_flares, out, start, end, days=days)


@app.command()
def summaries(
    start: Start = None, end: End = None, days: Days = None, out: Folder = Path("data/summaries")
) -> None:
    """NOAA's Solar Region Summaries, for `outlook.summaries`."""
    _run(flarebook.fetch_summaries, out, start, end, days=days)


@app.command()
def forecasts(
    start: Start = None, end: End = None, days: Days = None, out: Folder = Path("data/forecasts")
) -> None:
    """NOAA's issued forecasts, for `outlook.rivals`."""
    _run(flarebook.fetch_forecasts, out, start, end, days=days)


@app.command()
def xmm(
    observations: Annotated[list[str], Argument(metavar="OBS_ID...", help="As 0801780301.")],
    out: Folder = Path("data/xmm"),
) -> None:
    """XMM-Newton source light curves, for `stellar.curves`."""
    _run(flarebook.fetch_xmm, out, observations)


@app.command()
def stars(
    curves: Annotated[
        list[str] | None, Argument(metavar="[PATH]...", help="Curves that state their position.")
    ] = None,
    sources: Annotated[
        list[str] | None, Option(metavar="FILE", help="A table of curve_id, ra and dec.")
    ] = None,
    column_map: ColumnMap = None,
    out: Folder = Path("data/stars"),
) -> None:
    """Gaia and SIMBAD counterparts, for `stellar.stars`."""
    options = {"sources": sources or (), "columns": as_mapping(column_map)}
    _run(flarebook.fetch_stars, out, curves or (), **options)


def _run(fetch: Callable[..., Any], out: Path, *arguments: Any, **options: Any) -> None:
    from flarebook.cli.terminal import reporting, say

    with reporting():
        files = fetch(out, *arguments, **options)
    fetched = (files["status"] == "fetched").sum()
    say(f"Fetched {fetched:,} file(s) into {out}; {len(files) - fetched:,} were up to date.")

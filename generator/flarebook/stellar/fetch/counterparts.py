"""From a user's X-ray sources to the stars around them."""

from pathlib import Path

import pandas as pd

from flarebook.io.files import Paths
from flarebook.run.errors import InputError
from flarebook.run.provenance import rows_left_out
from flarebook.stellar.fetch.stars import fetch_around
from flarebook.stellar.read.load import stream_curves
from flarebook.stellar.read.sources import read_sources


def fetch_stars(
    out: str | Path,
    curves: Paths = (),
    *,
    sources: Paths = (),
    columns: dict[str, str] | None = None,
) -> pd.DataFrame:
    """Download what Gaia DR3 and SIMBAD list within 75″ of X-ray sources into the folder `out`.

    The positions come from the headers of `curves`, from `sources` (tables of `curve_id`, `ra` and
    `dec`), or from both. `columns` maps Flarebook's names for columns to those in your tables.
    """
    tables = [part.info for part in stream_curves(curves, columns=columns)] if curves else []
    if sources:
        tables.append(read_sources(sources, columns).reset_index())
    listed = pd.concat([pd.DataFrame(), *tables]).reindex(columns=["curve_id", "ra", "dec"])
    placed = listed.dropna()
    if placed.empty:
        cure = "Give curves with SRC_RA and SRC_DEC, or --sources with `curve_id`, `ra` and `dec`"
        raise InputError("fetch stars", "no source has a position", cure)
    unplaced = listed["curve_id"].nunique() - placed["curve_id"].nunique()
    return fetch_around(out, placed, rows_left_out("sources", "no position", unplaced))

"""From a user's X-ray sources to the stars around them."""

from pathlib import Path

import pandas as pd

from flarebook.io.files import Tables, find_tables
from flarebook.run.errors import InputError
from flarebook.run.provenance import reported, rows_left_out
from flarebook.stellar.fetch.stars import fetch_around
from flarebook.stellar.read.load import stream_batches
from flarebook.stellar.read.sources import load_sources


def fetch_stars(
    out: str | Path,
    curves: Tables = (),
    *,
    sources: Tables = (),
    columns: dict[str, str] | None = None,
    strict: bool = False,
) -> pd.DataFrame:
    """Download what Gaia DR3 and SIMBAD list within 75″ of X-ray sources.

    Args:
        out: The folder to fill. Only what it lacks is asked for.
        curves: Light curves that state their position.
        sources: Tables of `curve_id`, `ra` and `dec`, instead of `curves` or beside them.
        columns: Your table's name for each of Flarebook's columns, as `{"ra": "alpha"}`.
        strict: Stop at a file that cannot be read, instead of naming and skipping it.

    Returns:
        Each `file`, and its `status`: `fetched` or `kept`.
    """
    tables, left_out = [], []
    for batch, omissions in stream_batches(curves, columns=columns) if find_tables(curves) else ():
        tables.append(batch.info)
        # Rows that were left out do not matter here, since only the position is used.
        left_out += [omission for omission in omissions if omission.rows is None]
    if find_tables(sources):
        facts, omissions = load_sources(sources, columns)
        tables.append(facts.reset_index())
        left_out += omissions
    listed = pd.concat([pd.DataFrame(), *tables]).reindex(columns=["curve_id", "ra", "dec"])
    placed = listed.dropna()
    if placed.empty:
        cure = "Give curves with SRC_RA and SRC_DEC, or --sources with `curve_id`, `ra` and `dec`"
        raise InputError("fetch stars", "no source has a position", cure)
    unplaced = listed["curve_id"].nunique() - placed["curve_id"].nunique()
    left_out += rows_left_out("sources", "no position", unplaced)
    return reported(fetch_around(out, placed), left_out, strict=strict)

"""Gaia and SIMBAD tables, and which of their rows count as stars."""

from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.files import Tables, TableSource, find_tables
from flarebook.io.tables import TABLE_SUFFIXES, Table, open_table, require
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.stellar.read.object_types import STARS, XRAY_BINARIES
from flarebook.stellar.read.sources import with_plain_facts

_ALIASES = {
    "name": ("main_id", "designation", "dr3name", "source_id", "source", "identifier"),
    "ra": ("ra_icrs", "ra_deg", "ra_d"),
    "dec": ("de_icrs", "dec_deg", "dec_d"),
    "epoch": ("ref_epoch",),
    "otype": ("main_type", "otype_txt"),
    "parallax": ("plx", "plx_value"),
    "parallax_error": ("e_plx", "plx_err"),
    "pmra": (),
    "pmdec": ("pmde",),
    "pmra_error": ("e_pmra",),
    "pmdec_error": ("e_pmde",),
}
_ASTROMETRY = dict.fromkeys(("parallax", "parallax_error"), "mas")
_ASTROMETRY |= dict.fromkeys(("pmra", "pmra_error", "pmdec", "pmdec_error"), "mas/yr")
_GAIA_EPOCH = 2016.0
_SIGMA = 3.0


def load_stars(given: Tables) -> tuple[pd.DataFrame, LeftOut]:
    """`name`, `ra`, `dec`, `epoch`, `pmra`, `pmdec` and `is_binary`, for stars and X-ray binaries.

    A SIMBAD row counts by its type, and a Gaia row by a parallax or a proper motion at 3σ. A table
    with neither types nor astrometry is the user's own list of stars.
    """
    found = [_read_one(source) for source in find_tables(given, TABLE_SUFFIXES)]
    stars = pd.concat([rows for rows, _ in found], ignore_index=True)
    return stars, [omission for _, left_out in found for omission in left_out]


def _read_one(source: TableSource) -> tuple[pd.DataFrame, LeftOut]:
    aliases = _ALIASES | {"raj2000": (), "dej2000": ()}
    table = open_table(source, aliases=aliases, text=["name", "otype"], units=_ASTROMETRY)
    is_gaia = "otype" not in table and ("parallax" in table or "pmra_error" in table)
    epoch = _GAIA_EPOCH if is_gaia and "ra" in table else 2000.0
    if "ra" not in table:
        table = table.renamed({"raj2000": "ra", "dej2000": "dec"})
    require(table, ["ra", "dec"], table.source)
    place = Table(table.source, {name: table.columns[name] for name in ("ra", "dec")}, table.units)
    stars = with_plain_facts(place).frame
    numbers = pd.DataFrame({name: table.numbers(name) for name in ("epoch", *_ASTROMETRY)})
    text = table.frame.reindex(columns=["otype", "name"]).astype("str")
    kinds = text["otype"].str.replace(" ", "")
    is_binary = kinds.isin(XRAY_BINARIES)
    if "otype" in table:
        is_star = kinds.isin(STARS)
    elif "parallax_error" in table or "pmra_error" in table:
        is_star = _is_nearby(numbers)
    elif is_gaia:
        cause = "without errors, a parallax cannot show that a row is a star"
        cure = "Export `parallax_error`, `pmra_error` and `pmdec_error` too"
        raise InputError(table.source, cause, cure)
    else:
        is_star = pd.Series(True, index=stars.index)
    rows = pd.Series(f"{Path(table.source).name} row " + (stars.index + 1).astype("str"))
    stars = stars.assign(
        name=text["name"].fillna(rows),
        epoch=numbers["epoch"].fillna(epoch),
        pmra=numbers["pmra"].fillna(0),
        pmdec=numbers["pmdec"].fillna(0),
        is_binary=is_binary,
    )
    is_placed, is_wanted = stars[["ra", "dec"]].notna().all(axis=1), is_star | is_binary
    left_out = rows_left_out(table.source, "no position", np.sum(~is_placed))
    left_out += rows_left_out(
        table.source, "not shown to be a star", np.sum(is_placed & ~is_wanted)
    )
    return stars[is_placed & is_wanted], left_out


def _is_nearby(gaia: pd.DataFrame) -> pd.Series:
    squared_motion = gaia["pmra"] ** 2 + gaia["pmdec"] ** 2
    # The total motion's error, times the total motion.
    spread = np.hypot(gaia["pmra"] * gaia["pmra_error"], gaia["pmdec"] * gaia["pmdec_error"])
    has_parallax = gaia["parallax"] >= _SIGMA * gaia["parallax_error"]
    return has_parallax | (squared_motion / spread >= _SIGMA)

"""Gaia and SIMBAD tables, and which of their rows count as stars."""

from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io import values
from flarebook.io.files import Paths, find_files
from flarebook.io.tables import TABLE_SUFFIXES, read_table, require
from flarebook.run import provenance
from flarebook.run.errors import InputError
from flarebook.stellar.read.sources import with_degrees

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
_ASTROMETRY = ("parallax", "parallax_error", "pmra", "pmra_error", "pmdec", "pmdec_error")
_GAIA_EPOCH = 2016.0
_SIGMA = 3.0
# SIMBAD's object types, as codes and as labels. Nearly every kind of star has a * in its code.
_XRAY_BINARY = r"XB[*?]|[HL]X[B?]|Psr|[HL]MXB.*|(?:High|Low)MassXBin.*|XrayBin.*|Pulsar"
_STAR = r".*\*.*|Star|YSO|EclBin|WhiteDwarf|Mira|RRLyrae|.*Cep(?:heid)?|.*Supergiant|BlueStraggler"
_NOT_A_STAR = r"(?:Cl|As|St|SN|N|Cluster|Assoc|Neutron)\*.*"


def read_stars(paths: Paths) -> pd.DataFrame:
    """`name`, `ra`, `dec`, `epoch`, `pmra`, `pmdec` and `is_binary`, for stars and X-ray binaries.

    A SIMBAD row counts by its type, and a Gaia row by a parallax or a proper motion at 3σ. A table
    with neither types nor astrometry is the user's own list of stars.
    """
    tables = [_read_file(path) for path in find_files(paths, TABLE_SUFFIXES)]
    return pd.concat(tables, ignore_index=True)


def _read_file(path: Path) -> pd.DataFrame:
    table = read_table(path, aliases=_ALIASES, text=["name", "otype"])
    is_gaia = "otype" not in table and ("parallax" in table or "pmra_error" in table)
    epoch = _GAIA_EPOCH if is_gaia and "ra" in table else 2000.0
    if "ra" not in table:
        table = table.rename(columns={"raj2000": "ra", "dej2000": "dec"})
    require(table, ["ra", "dec"], path)
    table = with_degrees(table, path)
    numbers = table.reindex(columns=["epoch", *_ASTROMETRY]).apply(values.numbers, source=path)
    kinds = table.reindex(columns=["otype"])["otype"].astype("str")
    is_binary = kinds.str.fullmatch(_XRAY_BINARY)
    if "otype" in table:
        is_star = kinds.str.fullmatch(_STAR) & ~kinds.str.fullmatch(_NOT_A_STAR)
    elif "parallax_error" in table or "pmra_error" in table:
        is_star = _is_nearby(numbers)
    elif is_gaia:
        cure = "Export `parallax_error`, `pmra_error` and `pmdec_error` too"
        raise InputError(path, "without errors, a parallax cannot show that a row is a star", cure)
    else:
        is_star = pd.Series(True, index=table.index)
    rows = pd.Series(f"{path.name} row " + (table.index + 1).astype("str"), table.index)
    stars = table[["ra", "dec"]].assign(
        name=table.get("name", rows).fillna(rows),
        epoch=numbers["epoch"].fillna(epoch),
        pmra=numbers["pmra"].fillna(0),
        pmdec=numbers["pmdec"].fillna(0),
        is_binary=is_binary,
    )
    is_placed = stars[["ra", "dec"]].notna().all(axis=1)
    provenance.dropped(path, "no position", np.sum(~is_placed))
    provenance.dropped(path, "not shown to be a star", np.sum(is_placed & ~is_star & ~is_binary))
    return stars[is_placed & (is_star | is_binary)]


def _is_nearby(gaia: pd.DataFrame) -> pd.Series:
    squared_motion = gaia["pmra"] ** 2 + gaia["pmdec"] ** 2
    # The total motion's error, times the total motion.
    spread = np.hypot(gaia["pmra"] * gaia["pmra_error"], gaia["pmdec"] * gaia["pmdec_error"])
    has_parallax = gaia["parallax"] >= _SIGMA * gaia["parallax_error"]
    return has_parallax | (squared_motion / spread >= _SIGMA)

"""Tables that say more about curves, joined on `curve_id`: sources, and labels."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io import values
from flarebook.io.files import Paths, find_files
from flarebook.io.tables import TABLE_SUFFIXES, read_table
from flarebook.run import provenance
from flarebook.run.errors import InputError
from flarebook.stellar.curves import DAY
from flarebook.stellar.read.raw_table import ALIASES, ID_COLUMNS, plain_ids

POSITION_ALIASES = {
    "ra": ("ra_deg", "ra_icrs", "raj2000", "ra_j2000", "sc_ra"),
    "dec": ("dec_deg", "de_icrs", "dej2000", "decj2000", "dec_j2000", "sc_dec", "de"),
}
SOURCE_ALIASES = {name: ALIASES[name] for name in ("obs_id", "src_num")} | POSITION_ALIASES
TEXT_COLUMNS = (*ID_COLUMNS, "mission")
# The clocks of Chandra and XMM-Newton both start here, over a year before either was launched.
MISSION_MJD = 50814.0
_EARLIEST_T0 = 4e7
_NUMBERS = ("t0", "mjdref", "distance", "flux_factor")
_OURS = ("bin_seconds", "flags", "mjd_zero")


def read_sources(paths: Paths, columns: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Positions and other facts, indexed by `curve_id`."""
    tables = []
    for path in find_files(paths, TABLE_SUFFIXES):
        table = read_table(
            path, required=["curve_id"], aliases=SOURCE_ALIASES, columns=columns, text=TEXT_COLUMNS
        )
        for name in table.columns.intersection(_NUMBERS):
            table[name] = values.numbers(table[name], path)
        tables.append(by_curve(with_degrees(table, path), path))
    stacked = set_aside(pd.concat(tables), _OURS)
    return stacked.groupby(level=0, sort=False).first() if len(tables) > 1 else stacked


def set_aside(table: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """Add `_given` to the user's columns of these names, and again if that name is taken too."""
    for name in table.columns.intersection(list(names)):
        free = f"{name}_given"
        while free in table:
            free += "_given"
        table = table.rename(columns={name: free})
    return table


def join_sources(info: pd.DataFrame, sources: pd.DataFrame | None) -> pd.DataFrame:
    """Add the sources' columns, which win over the curves' own, and date the curves by `t0`."""
    if sources is not None:
        given = sources.reindex(info["curve_id"]).set_axis(info.index)
        for name, column in given.items():
            if sources[name].dtype.kind in "ib":  # missing rows must not make them floats
                column = column.astype(sources[name].convert_dtypes().dtype)
            info = info.assign(**{name: column.fillna(info[name]) if name in info else column})
    if "t0" in info:
        known = info.reindex(columns=["mjd_zero", "mjdref"])
        reference = known["mjdref"].mask(
            known["mjdref"].isna() & (info["t0"] > _EARLIEST_T0), MISSION_MJD
        )
        info = info.assign(mjd_zero=known["mjd_zero"].fillna(reference + info["t0"] / DAY))
    return info


def read_labels(paths: Paths, columns: Mapping[str, str] | None = None) -> pd.Series:
    """`flare` by `curve_id`. Where files disagree the later wins, as a later review should."""
    parts = []
    for path in find_files(paths, TABLE_SUFFIXES):
        table = read_table(
            path,
            required=["curve_id", "flare"],
            aliases={"flare": ("star_flare", "label")},
            columns=columns,
            text=["curve_id"],
        )
        table = table[["curve_id"]].assign(flare=values.truths(table["flare"], path))
        provenance.dropped(path, "no label", table["flare"].isna().sum())
        parts.append(by_curve(table.dropna(subset="flare"), path)["flare"].astype(bool))
    labels = pd.concat(parts)
    is_replaced = labels.index.duplicated(keep="last")
    provenance.dropped("labels", "labelled again in a later file", is_replaced.sum())
    return labels[~is_replaced]


def with_degrees(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """`ra` and `dec` as degrees, from degrees or from sexagesimal text."""
    for name, low, high in (("ra", -180, 360), ("dec", -90, 90)):
        if name not in table:
            continue
        degrees = _sexagesimal(table[name])
        if degrees is None:
            degrees = values.numbers(table[name], path)
        elif name == "ra":
            degrees *= 15
        if (outside := (degrees < low) | (degrees > high)).any():
            cause = f"a row's `{name}` is {table[name][outside].iloc[0]}"
            raise InputError(path, cause, "Give positions in degrees, and leave unknown ones empty")
        table = table.assign(**{name: degrees % 360 if name == "ra" else degrees})
    return table


def _sexagesimal(column: pd.Series) -> pd.Series | None:
    if pd.api.types.is_numeric_dtype(column):
        return None
    text = values.clean_text(column).str.replace("−", "-")
    parts = text.str.extract(r"^([-+]?)(\d+)[:hd ]+(\d+)[:m ]+(\d+\.?\d*)s?$")
    if (parts[1].isna() & text.notna()).any():
        return None
    size = parts[[1, 2, 3]].astype(float) @ np.array([1, 1 / 60, 1 / 3600])
    return size.mask(parts[0] == "-", -size)


def by_curve(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    table = table.assign(curve_id=plain_ids(table["curve_id"]))
    distinct = table.dropna(subset="curve_id").drop_duplicates()
    provenance.dropped(path, "no curve_id, or repeats an earlier row", len(table) - len(distinct))
    if (twice := distinct["curve_id"].duplicated()).any():
        cause = f"curve {distinct['curve_id'][twice].iloc[0]} has two rows that differ"
        raise InputError(path, cause, "Keep one row for each curve")
    return distinct.set_index("curve_id")

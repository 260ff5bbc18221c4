"""Tables that say more about curves, joined on `curve_id`."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io import values
from flarebook.io.files import Tables, find_tables
from flarebook.io.tables import TABLE_SUFFIXES, Table, open_table, plain_name, require
from flarebook.io.units import respelled
from flarebook.run.arrays import Floats
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.stellar.curves import DAY
from flarebook.stellar.read.raw import ID_COLUMNS, SOURCE_ALIASES

TEXT_COLUMNS = (*ID_COLUMNS, "mission", "band", "time_scale")
FACT_UNITS = {"t0": "s", "distance": "pc", "distance_error": "pc", "extraction_radius": "arcsec"}
# The clocks of Chandra and XMM-Newton both start here, over a year before either was launched.
MISSION_MJD = 50814.0
_EARLIEST_T0 = 4e7
_OURS = ("bin_seconds", "flags", "mjd_zero", "unit", "file")
_FRAME = re.compile(r"(?i)\b(?:j?2000(?:\.0)?|icrs|fk5)\b[ ,]*")


def load_sources(
    given: Tables, columns: Mapping[str, str] | None = None
) -> tuple[pd.DataFrame, LeftOut]:
    """Positions and other facts, indexed by `curve_id`."""
    tables, left_out = [], []
    aliases = SOURCE_ALIASES | {"extraction_radius": ()}
    for source in find_tables(given, TABLE_SUFFIXES):
        table = open_table(source, aliases=aliases, columns=columns, text=TEXT_COLUMNS)
        if "curve_id" not in table and "name" in table and "ra" in table:
            table = table.renamed({"name": "curve_id"})
        require(table, ["curve_id"], table.source)
        for name in table.columns.keys() & {"mjdref", "flux_factor"}:
            table.columns[name] = table.numbers(name, "d" if name == "mjdref" else "erg/cm2")
        if unit := respelled(table.units.get("band", "")):  # as in `band_kev`, which passes through
            table.columns[plain_name(table.spelled["band"])] = table.series("band")
            table.columns["band"] = table.series("band") + f" {unit}"
        rows, omitted = one_row_a_curve(with_plain_facts(table).frame, table.source)
        tables.append(rows)
        left_out += omitted
    stacked = set_aside(pd.concat(tables), _OURS)
    return stacked.groupby(level=0, sort=False).first() if len(tables) > 1 else stacked, left_out


def set_aside(table: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """Add `_given` to the user's columns of these names, and again if that name is taken too."""
    for name in table.columns.intersection(list(names)):
        free = f"{name}_given"
        while free in table:
            free += "_given"
        table = table.rename(columns={name: free})
    return table


def join_sources(
    info: pd.DataFrame, sources: pd.DataFrame | None, keys: pd.Series | None = None
) -> pd.DataFrame:
    """Add the columns of `sources`, which take precedence, and date the curves by `t0`.

    `keys` name each curve's row of `sources`, where that is not its `curve_id`.
    """
    if sources is not None:
        given = sources.reindex(info["curve_id"] if keys is None else keys).set_axis(info.index)
        for name, column in given.items():
            if sources[name].dtype.kind in "ib":  # missing rows must not make them floats
                column = column.astype(sources[name].convert_dtypes().dtype)
            info = info.assign(**{name: column.fillna(info[name]) if name in info else column})
    if "t0" in info:
        known = info.reindex(columns=["mjd_zero", "mjdref", "time_scale"])
        is_mission_time = known[["mjd_zero", "mjdref"]].isna().all(axis=1) & (
            info["t0"] > _EARLIEST_T0
        )
        reference = known["mjdref"].mask(is_mission_time, MISSION_MJD)
        scale = known["time_scale"].astype("str")
        info = info.assign(
            mjd_zero=known["mjd_zero"].fillna(reference + info["t0"] / DAY),
            time_scale=scale.mask(is_mission_time & scale.isna(), "TT"),
        )
    return info


def with_plain_facts(table: Table) -> Table:
    """Convert `ra` and `dec` to degrees, and the other facts to `FACT_UNITS`."""
    if "distance" in table.units:
        table.units.setdefault("distance_error", table.units["distance"])
    for name in table.columns.keys() & FACT_UNITS.keys():
        table.columns[name] = table.numbers(name, FACT_UNITS[name])
    for name, low, high in (("ra", -180, 360), ("dec", -90, 90)):
        if name in table:
            degrees = _degrees(table, name)
            if (outside := (degrees < low) | (degrees > high)).any():
                cause = f"a row's `{name}` is {table.series(name)[outside].iloc[0]}"
                cure = "Give positions in degrees, and leave unknown ones empty"
                raise InputError(table.source, cause, cure)
            table.columns[name] = degrees % 360 if name == "ra" else degrees
    return table


def _degrees(table: Table, name: str) -> Floats:
    stated = respelled(_FRAME.sub("", table.units.get(name, "")))
    if (size := _sexagesimal(table.series(name))) is not None:
        return size.to_numpy(float) * (15 if name == "ra" else 1)
    # In a position, `d` is a degree and `h` an hour of angle.
    table.units[name] = {"d": "deg", "h": "hourangle"}.get(stated, stated)
    return table.numbers(name, "deg")


def _sexagesimal(column: pd.Series) -> pd.Series | None:
    if pd.api.types.is_numeric_dtype(column):
        return None
    text = values.clean_text(column).str.replace("−", "-")
    parts = text.str.extract(r"^([-+]?)(\d+)[:hd° ]+(\d+)[:m'′ ]+(\d+\.?\d*)[s\"″]?$")
    if (parts[1].isna() & text.notna()).any():
        return None
    size = parts[[1, 2, 3]].astype(float) @ np.array([1, 1 / 60, 1 / 3600])
    return size.mask(parts[0] == "-", -size)


def one_row_a_curve(table: pd.DataFrame, source: Path | str) -> tuple[pd.DataFrame, LeftOut]:
    """Indexed by `curve_id`. Two rows of one curve that differ are refused."""
    table = table.assign(curve_id=values.plain_ids(table["curve_id"]))
    distinct = table.dropna(subset="curve_id").drop_duplicates()
    if (twice := distinct["curve_id"].duplicated()).any():
        cause = f"curve {distinct['curve_id'][twice].iloc[0]} has two rows that differ"
        raise InputError(source, cause, "Keep one row for each curve")
    reason = "no curve_id, or repeats an earlier row"
    return distinct.set_index("curve_id"), rows_left_out(source, reason, len(table) - len(distinct))

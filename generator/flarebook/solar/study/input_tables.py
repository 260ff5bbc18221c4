"""The user's own keys for the archive's rows, and the columns of their tables that nothing uses.

The archive converts times to UTC and sorts its rows. Downloads also carry the keys as the user
wrote them, so that they can be joined to the user's tables.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.files import attempt, find_files, format_suffix
from flarebook.io.tables import Table, Wanted, has_parts, plain_name, table_parts, tables_in
from flarebook.run.arrays import Ints
from flarebook.run.cache import cached
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.solar.predictors.registry import PREDICTORS
from flarebook.solar.read.sharp import (
    KEY,
    POSITION_KEYWORDS,
    RECORD_ALIASES,
    SHARP_SUFFIXES,
    standard_rows,
)
from flarebook.solar.settings import SolarSettings

_OTHER_KEYWORDS = ("quality", "crval1", "crval2", "crln_obs", "lat", "lon", "unnamed:_0", "")
_MOST_NAMED = 30
# A record's own clock is up to 37 s ahead of UTC, and records are at least 12 minutes apart.
_SAME_RECORD = pd.Timedelta(minutes=2)


@dataclass(frozen=True)
class AsWritten:
    record_times: pd.Series
    """By time in UTC, the cell that gave that time, wherever it is on another clock."""
    row_numbers: Ints | None
    """If the tables have HARPs or times but not both, the archive sorts them. These are its rows'
    numbers in the tables, from 1."""
    left_out: LeftOut
    """The columns of numbers that nothing uses."""


def read_as_written(settings: SolarSettings) -> AsWritten:
    named = [*settings.predictors, *settings.candidates, *settings.labels.values()]
    used = [*map(plain_name, [*named, *settings.columns]), *PREDICTORS, *POSITION_KEYWORDS]
    files = find_files(settings.sharp, SHARP_SUFFIXES)
    tables = [file for file in files if format_suffix(file) != ".json"]
    return cached(_read, tables, [*used, *_OTHER_KEYWORDS], settings.columns)


@dataclass(frozen=True)
class _Part:
    record_times: pd.Series
    lone_key: pd.Series | None
    """The HARPs or the times of a table that has only one of them."""
    unused: list[str]
    rows: int


def _read(files: Sequence[Path], used: Collection[str], columns: Mapping[str, str]) -> AsWritten:
    wanted = Wanted(aliases=dict.fromkeys(used, ()) | RECORD_ALIASES, columns=columns)
    found = (attempt(partial(_read_file, wanted=wanted), file) for file in files)
    # The archive's own reader has named any file that cannot be read.
    parts = [part for own in found if not isinstance(own, InputError) for part in own]
    spelled = pd.concat([p.record_times for p in parts if len(p.record_times)] or [pd.Series()])
    numbers = None
    if lone_keys := [part.lone_key for part in parts if part.lone_key is not None]:
        in_order = pd.concat(lone_keys, ignore_index=True).dropna().sort_values(kind="stable")
        numbers = in_order.index.to_numpy() + 1
    return AsWritten(spelled[~spelled.index.duplicated()], numbers, _unused(parts))


def _read_file(file: Path, wanted: Wanted) -> list[_Part]:
    tables = table_parts(file, wanted) if has_parts(file) else tables_in(file, wanted)[:1]
    return [_part(table, wanted) for table in tables]


def _part(table: Table, wanted: Wanted) -> _Part:
    clocks = ["time"] if "time" in wanted.theirs and "time" in table else ["t_rec", "time"]
    clock = next((name for name in clocks if name in table), None)
    region = next((name for name in ("harpnum", "noaa_ars") if name in table), None)
    scale, spelled, lone_key = table.time_scales.get(str(clock)), pd.Series(), None
    if clock:
        cells = table.series(clock).dropna().drop_duplicates()
        read = standard_rows(cells.to_frame(), table.source, scale=scale)
        if clock == "t_rec" or cells.astype("str").str.upper().str.endswith("TAI").any():
            spelled = cells.set_axis(read["time"])
    if only := (None if clock and region else clock or region):
        rows = standard_rows(table.frame[[only]], table.source, scale=scale)
        lone_key = rows.filter(KEY).iloc[:, 0]
    unused = [
        table.spelled[name]
        for name, cells in table.frame.select_dtypes("number").items()
        if name not in wanted.known and cells.notna().any()
    ]
    return _Part(spelled, lone_key, unused, len(table))


def _unused(parts: Sequence[_Part]) -> LeftOut:
    names = list(dict.fromkeys(name for part in parts for name in part.unused))
    # A user's own columns usually follow those of the export.
    listed = ", ".join(f"`{name}`" for name in names[-_MOST_NAMED:])
    more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
    source = f"column{'s' * (len(names) > 1)} {listed}{more} of solar.sharp"
    reason = "only these values are unused, since neither `predictors` nor `candidates` names them"
    return rows_left_out(source, reason, sum(part.rows for part in parts if part.unused))


def row_keys(rows: pd.DataFrame, written: AsWritten) -> pd.DataFrame:
    """`harpnum` and `time`, with `row` if either is unknown, and the user's own `t_rec` if any."""
    keys = rows.filter(["harpnum", "time"])
    if keys.shape[1] < 2:
        is_traced = written.row_numbers is not None and len(written.row_numbers) == len(rows)
        keys = keys.assign(row=written.row_numbers if is_traced else rows.index + 1)
    if "time" in rows and len(written.record_times):
        keys = keys.assign(t_rec=rows["time"].map(written.record_times))
    return keys


def places_in_sample(theirs: pd.DataFrame, keys: pd.DataFrame) -> Ints:
    """Where each of their rows stands among the `keys`, or −1. A time may be in UTC or TAI."""
    if "row" in keys:
        return pd.Index(keys["row"]).get_indexer(theirs["row"])
    named = theirs[["harpnum", "time"]].reset_index(drop=True)
    distinct = named.dropna().drop_duplicates().sort_values("time")
    ours = keys[["harpnum", "time"]].astype(named.dtypes).assign(place=np.arange(len(keys)))
    nearest = pd.merge_asof(
        distinct,
        ours.sort_values("time"),
        on="time",
        by="harpnum",
        tolerance=_SAME_RECORD,
        direction="nearest",
    )
    return named.merge(nearest, how="left")["place"].fillna(-1).to_numpy(int)

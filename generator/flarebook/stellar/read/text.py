"""Light curves in text, Parquet and VOTable tables, and in QDP files."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io import values
from flarebook.io.files import format_suffix
from flarebook.io.tables import open_table, plain_name, read_text
from flarebook.run import provenance
from flarebook.run.errors import InputError
from flarebook.stellar.read.raw_table import (
    ALIASES,
    ID_COLUMNS,
    MAP_COLUMNS,
    Sheet,
    convert_times,
    name_columns,
)

_FOOTER = r"(?i)(?:grand )?totals?:?|sum"
_COULD_NAME_CURVES = ("id", "name", "source", "source_id", "source_name", "src_id", "object")
_QDP_ERRORS = re.compile(r"(?i)\b([ST])ERR?\w*((?:\s+\d{1,3}\b)+)")
_QDP_ROW = re.compile(r"(?i)[-+]?\.?\d|NO\b")


def table_sheet(path: Path, columns: Mapping[str, str] | None) -> Sheet:
    # Typed ids are left alone here, and turned into text once for each curve.
    is_typed = format_suffix(path) == ".parquet"
    ids = [spelling for name in ID_COLUMNS for spelling in (name, *ALIASES[name])]
    found = open_table(
        path, aliases=dict.fromkeys(ALIASES, ()), columns=columns, text=() if is_typed else ids
    )
    table = _without_footer(found.frame, path)
    if all(re.fullmatch(r"col\d+", name) for name in table):
        table = _name_by_position(table, path)
    sheet = name_columns(path, table, found.units)
    if "curve_id" not in sheet:
        _refuse_unnamed_curves(sheet)
    convert_times(sheet)
    return sheet


def _without_footer(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """A spreadsheet's row of totals is no measurement."""
    if table.empty:
        return table
    heads = table.iloc[:, 0]
    last = heads.iloc[-1]
    if not (isinstance(last, str) and re.fullmatch(_FOOTER, last) and (heads == last).sum() == 1):
        return table
    provenance.dropped(path, "a total or a footer", 1)
    return _without_footer(table.iloc[:-1], path)


def _refuse_unnamed_curves(sheet: Sheet) -> None:
    """Several sources under a column of another name would pass for one long curve."""
    for name in sheet.table.columns.intersection(_COULD_NAME_CURVES):
        if 1 < (count := sheet.table[name].nunique()) <= len(sheet.table) / 2:
            cause = f"there is no `curve_id`, but `{name}` could name {count:,} curves"
            cure = f"Map curve_id={name} {MAP_COLUMNS}; if this is one curve, delete that column"
            raise InputError(sheet.path, cause, cure)


def _name_by_position(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The two usual layouts without a header, where the numbers bear them out."""
    cells = [values.numbers(table[name], path) for name in table.columns[:4]]
    names: list[str] = []
    if len(cells) >= 3:
        step = cells[0].sort_values().diff().median()
        has_half_width = bool(np.isclose(cells[1].median(), step / 2, rtol=0.01))
        could_be_counts = (cells[1].dropna() % 1 == 0).all()
        if len(cells) == 4 and has_half_width:
            table = table.assign(**{table.columns[1]: 2 * cells[1]})
            names = ["time", "timedel", "rate", "error"]
        elif len(cells) == 3 and not has_half_width and not could_be_counts:
            names = ["time", "rate", "error"]
    if not names:
        cause = f"no header says what its {table.shape[1]} columns hold"
        cure = f"Add one, or name them {MAP_COLUMNS}, as time=col1, rate=col2 and error=col3"
        raise InputError(path, cause, cure)
    return table.rename(columns=dict(zip(table.columns, names, strict=False)))


def qdp_sheet(path: Path) -> Sheet:
    """The first two vectors of a QDP file are time and rate. Unequal errors are averaged."""
    error_columns: dict[int, int] = {}
    header: list[str] = []
    rows = []
    for line in re.sub(r"[ \t]-[ \t]*\r?\n", " ", read_text(path)).splitlines():
        if _QDP_ROW.match(line.strip()):
            rows.append(re.split(r"[\s,]+", line.partition("!")[0].strip()))
        elif (words := line.strip("#! \t").lower().split())[:1] == ["read"]:
            for kind, vectors in _QDP_ERRORS.findall(line):
                error_columns |= dict.fromkeys(
                    map(int, vectors.split()), "ST".index(kind.upper()) + 1
                )
        elif words[:1] in (["time"], ["mjd"]):
            header = [plain_name(word) for word in words]
    rate_at = 1 + error_columns.get(1, 0)
    needed = rate_at + 1 + error_columns.get(2, 0)
    rows = [row for row in rows if row[0].upper() != "NO"]  # such a row parts two data sets
    if 2 not in error_columns or not rows or min(map(len, rows)) < needed:
        cause = "it lacks rows of time, rate and error, or the command that declares the errors"
        raise InputError(path, cause, "Begin it with READ SERR 1 2, or READ TERR 1 2")
    width = max(needed, min(len(header), *map(len, rows)))
    cells = pd.DataFrame([row[:width] for row in rows], dtype="str").replace(["NO", "no"], None)

    def column(index: int) -> pd.Series:
        return values.numbers(cells[index].rename(index + 1), path)

    def mean_error(first: int, last: int) -> pd.Series:
        return (column(first).abs() + column(last).abs()) / 2

    table = pd.DataFrame(
        {"time": column(0), "rate": column(rate_at), "error": mean_error(rate_at + 1, needed - 1)}
    )
    if rate_at > 1:
        table["timedel"] = 2 * mean_error(1, rate_at - 1)
    for name in ("fracexp", "bgrate"):
        if name in header[:width]:
            table[name] = column(header.index(name))
    sheet = name_columns(path, table, {"time": "mjd" if header[:1] == ["mjd"] else ""})
    convert_times(sheet)
    return sheet

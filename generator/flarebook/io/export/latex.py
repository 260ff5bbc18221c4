"""A table for a manuscript: heads in words, values with their errors, and limits as limits."""

import math
from typing import Any, BinaryIO

import pandas as pd

from flarebook.io.columns import Column
from flarebook.io.export import number_text
from flarebook.io.export.latex_layout import Printed, laid_out
from flarebook.io.export.number_text import MISSING
from flarebook.io.export.rounding import PRINTED, rounded
from flarebook.io.export.table import Export, is_mjd, is_text
from flarebook.io.export.units import unit_text

_ERRORS = ("_err", "_ERR", "_error", "_std")
_LIMITS = {"_upper_limit": "<", "_lower_limit": ">"}
_SUREST = 0.9999


def write_latex(export: Export, file: BinaryIO) -> None:
    """It needs no package. Its comments say what each column means."""
    declared = {column.name: column for column in export.columns}
    spreads = {name: _spread_of(column, declared, export.rows) for name, column in declared.items()}
    hidden = {*export.unprinted, *(name for names in spreads.values() for name in names)}
    shown = [column for column in export.columns if column.name not in hidden]
    has_flags = "flags" in declared and is_text(export.rows["flags"])
    flags = export.rows["flags"].str.split(",").tolist() if has_flags else [[]] * len(export.rows)
    signs = {column.name + kind: sign for column in shown for kind, sign in _LIMITS.items()}
    short, columns = rounded(export, PRINTED).rows, []
    for column in shown:
        name = column.name
        if name == "flags" and has_flags:
            cells = [", ".join(f.replace("_", " ") for f in own if f not in signs) for own in flags]
        else:
            limits = [[signs[name + k] for k in _LIMITS if name + k in own] for own in flags]
            measured = export.rows[[name, *spreads[name]]].to_numpy(object).tolist()
            rows = zip(short[name].tolist(), measured, limits, strict=True)
            cells = [_text(column, *row) for row in rows]
        unit = unit_text(column.unit) if column.unit else ""
        columns.append(Printed((_head(column),), unit, cells, not is_text(short[name])))
    comments = [
        f"% {' '.join(f'{_head(column)} ({column.name}): {column.meaning}'.split())}\n"
        for column in (
            declared[name] for each in shown for name in [each.name, *spreads[each.name]]
        )
    ]
    if export.unprinted:
        comments.append(f"% Other formats also hold: {', '.join(export.unprinted)}\n")
    file.write(("".join(comments) + laid_out(columns, export.summary.replace("`", ""))).encode())


def _spread_of(column: Column, declared: dict[str, Column], rows: pd.DataFrame) -> list[str]:
    """The name of its error, or those of its interval's ends, if they have its unit."""
    choices = [[column.name + "_low", column.name + "_high"]]
    choices += [[column.name + ending] for ending in _ERRORS] + [["error"]] * (
        column.name == "rate"
    )
    for names in choices:
        if all(
            name in declared and declared[name].unit == column.unit and not is_text(rows[name])
            for name in [column.name, *names]
        ):
            return names
    return []


def _head(column: Column) -> str:
    label = (
        str(column.label).replace("_", " ") if column.label == column.name else str(column.label)
    )
    return f"{label} (MJD)" if is_mjd(column.name) and "MJD" not in label.upper() else label


def _text(column: Column, short: Any, measured: list[Any], limits: list[str]) -> str:
    """`measured` is the value with its spread, and `short` is the value rounded for print."""
    if isinstance(short, str):
        return short
    if pd.isna(short):
        return MISSING
    if isinstance(short, bool):
        return "yes" if short else "no"
    value, *spread = (math.nan if pd.isna(each) else float(each) for each in measured)
    if limits:
        return f"{limits[0]} {number_text.plain(float(f'{value:.3g}'))}"
    if len(spread) == 1 and 0 < spread[0] < math.inf and math.isfinite(value):
        return number_text.with_error(value, spread[0])
    if len(spread) == 2 and math.isfinite(value):
        return number_text.with_interval(value, *spread)
    if column.ucd.startswith("stat.probability") and 0.5 < value < 1:
        return f"> {_SUREST}" if value > _SUREST else f"{value:.4f}"
    return str(short).replace("-", "−") if isinstance(short, int) else number_text.plain(short)

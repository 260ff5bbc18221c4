"""A table for a manuscript: heads in words, values with their errors, and limits as limits."""

import math
from collections.abc import Iterable
from dataclasses import replace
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
# A luminosity is an amplitude in other units, so it is a limit whenever that is.
_LIMITED_AS = {"luminosity": "amplitude"}
_SUREST = 0.9999
# A power of ten moves into the unit if the values are at least 6 decades from 1, and span under 4.
_PLAIN_DECADES, _SHARED_DECADES = 6, 4


def write_latex(export: Export, file: BinaryIO) -> None:
    """Write a table that needs no LaTeX package. Comments above it explain each column."""
    declared = {column.name: column for column in export.columns}
    spreads = {name: _spread_of(column, declared, export.rows) for name, column in declared.items()}
    hidden = {*export.unprinted, *(name for names in spreads.values() for name in names)}
    shown = [column for column in export.columns if column.name not in hidden]

    # Flags of limits become < or > in a cell. Flags that every row has go into the caption.
    has_flags = "flags" in declared and is_text(export.rows["flags"])
    flags = export.rows["flags"].str.split(",").tolist() if has_flags else [[]] * len(export.rows)
    limited = {column.name: _LIMITED_AS.get(column.name, column.name) for column in shown}
    signs = {name + kind: sign for name in limited.values() for kind, sign in _LIMITS.items()}
    common = [it for it in flags[0] if it and it not in signs] if len(flags) > 1 else []
    common = [flag for flag in common if all(flag in own for own in flags)]

    powers = {column.name: _shared_power(column, export.rows[column.name]) for column in shown}
    scaled = {
        each: export.rows[each] / 10.0**power
        for name, power in powers.items()
        if power
        for each in (name, *spreads[name])
    }
    export = replace(export, rows=export.rows.assign(**scaled))

    short, columns = rounded(export, PRINTED).rows, []
    for column in shown:
        name = column.name
        if name == "flags" and has_flags:
            cells = [_in_words(it for it in own if it not in [*signs, *common]) for own in flags]
        else:
            limits = [[_LIMITS[k] for k in _LIMITS if limited[name] + k in own] for own in flags]
            measured = export.rows[[name, *spreads[name]]].to_numpy(object).tolist()
            rows = zip(short[name].tolist(), measured, limits, strict=True)
            cells = [_text(column, *row) for row in rows]
        unit = unit_text(column.unit) if column.unit else ""
        if powers[name]:
            unit = f"{number_text.in_powers(f'e{powers[name]}')[1:]} {unit}"
        columns.append(Printed((_head(column),), unit, cells, not is_text(short[name])))

    comments = [
        f"% {' '.join(f'{_head(column)} ({column.name}): {column.meaning}'.split())}\n"
        for column in (
            declared[name] for each in shown for name in [each.name, *spreads[each.name]]
        )
    ]
    if export.unprinted:
        comments.append(f"% Other formats also hold: {', '.join(export.unprinted)}\n")
    stated = {key: fact for key, fact in export.facts.items() if not fact.startswith("not stated")}
    stated["flags of every row"] = _in_words(common)
    caption = replace(export, facts=stated).summary.replace("`", "")
    file.write(("".join(comments) + laid_out(columns, caption)).encode())


def _in_words(flags: Iterable[str]) -> str:
    return ", ".join(flag.replace("_", " ") for flag in flags)


def _shared_power(column: Column, values: pd.Series) -> int:
    """The power of ten that goes into the column's unit, as in 10³⁰ erg; or 0."""
    if not column.unit or values.dtype.kind != "f" or column.ucd.startswith(("time", "pos")):
        return 0
    sizes = values[(values != 0) & (values.abs() < math.inf)].abs()
    if sizes.empty:
        return 0
    low, high = (math.floor(math.log10(size)) for size in (sizes.min(), sizes.max()))
    is_far = low >= _PLAIN_DECADES or high <= -_PLAIN_DECADES
    return low if is_far and high - low < _SHARED_DECADES else 0


def _spread_of(column: Column, declared: dict[str, Column], rows: pd.DataFrame) -> list[str]:
    """The name of the column's error, or the names of the ends of its interval. They must have
    the column's unit. If there are none, the list is empty."""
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
    """The text of one cell. `measured` has the value and then its error or interval. `short` is
    the value rounded for print. `limits` has `<` or `>` if the value is a limit."""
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
        # Print two digits of 1 - p, so that 0.99 and 0.999 can be told apart.
        decimals = min(1 - math.floor(math.log10(1 - value)), 4)
        return f"> {_SUREST}" if value > _SUREST else f"{value:.{decimals}f}"
    return str(short).replace("-", "−") if isinstance(short, int) else number_text.plain(short)

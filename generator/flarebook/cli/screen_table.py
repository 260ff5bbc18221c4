"""A table as a person reads it on a terminal: the leading columns, with units and few digits."""

import math
import textwrap
from collections.abc import Sequence

import pandas as pd

from flarebook.io.columns import Column
from flarebook.io.export.number_text import in_powers, plain, with_error
from flarebook.io.export.rounding import PRINTED, rounded
from flarebook.io.export.table import is_text
from flarebook.io.export.units import unit_text
from flarebook.io.flags import has_flag
from flarebook.table_files import as_export

_MOST_ROWS = 200
_GAP = "  "
# These texts can be long, so they are printed under their row.
_NOTES = {"summary": "", "flags": "Flags: "}


def screen_table(table: pd.DataFrame, names: Sequence[str], width: int) -> tuple[str, str]:
    """The text of a table, and a sentence that says what it leaves out, if anything.

    Columns are taken from `names` in order, for as long as they fit into `width` characters.
    Empty columns are left out.
    """
    if table.empty:
        return "", "The table has no rows."
    export = as_export(table.head(_MOST_ROWS))
    rows, declared = rounded(export, PRINTED).rows, {one.name: one for one in export.columns}
    names = [name for name in names or rows if name in rows]
    lines, shown = [""] * (len(rows) + 2), [name for name in _NOTES if name in names]
    for name in names:
        is_joined_error = name.removesuffix("_err") in shown
        if name in _NOTES or is_joined_error:
            continue
        cells = _cells(declared[name], export.rows, rows[name])
        if not any(cells):
            continue
        cells = [name, unit_text(declared[name].unit), *cells]
        size, align = max(map(len, cells)), "<" if is_text(rows[name]) else ">"
        if lines[0] and len(lines[0]) + size > width:
            break
        lines = [
            f"{line}{cell:{align}{size}}{_GAP}" for line, cell in zip(lines, cells, strict=True)
        ]
        shown.append(name)
    text = [line.rstrip() for line in lines[:2] if line.strip()]
    for line, (_, row) in zip(lines[2:], rows.filter(shown).iterrows(), strict=True):
        text += [line.rstrip(), *_notes(row, width)]
    shown += [f"{name}_err" for name in shown]
    is_whole = len(table) == len(rows) and all(name in shown for name in rows)
    size_in_words = f"{len(table):,} row(s) and {table.shape[1]} columns"
    omitted = "" if is_whole else f"The whole table has {size_in_words}. --out FILE saves it."
    return "\n".join(text) + "\n", omitted


def _cells(column: Column, exact: pd.DataFrame, values: pd.Series) -> list[str]:
    """A limit gets its sign, and a value with an error ends at the error's second digit."""
    name = column.name
    if values.dtype == bool:
        return ["yes" if value else "no" for value in values]
    if name == "date":
        return [str(value).removesuffix("T00:00:00") for value in values]
    if values.dtype.kind != "f":
        return ["" if pd.isna(value) else str(value) for value in values]
    is_probability = name == "probability" or name.startswith("p_")
    errors = exact.get(f"{name}_err", pd.Series(math.nan, exact.index))
    signs = pd.Series("", exact.index)
    for sign, limit in (("< ", "upper"), ("> ", "lower")) if "flags" in exact else ():
        signs = signs.mask(has_flag(exact, f"{name}_{limit}_limit"), sign)

    def cell(value: float, short: float, error: float, sign: str) -> str:
        if math.isnan(value):
            return ""
        if is_probability:
            return f"{value:.3f}"
        if sign:
            return sign + plain(float(f"{value:.2g}"))
        if math.isfinite(value) and value and 0 < error < math.inf:
            return with_error(value, error)
        return in_powers(f"{short:.4g}") if values.dtype == "float32" else plain(short)

    return list(map(cell, exact[name], values, errors, signs))


def _notes(row: pd.Series, width: int) -> list[str]:
    notes = [
        lead + (row[name].replace(",", ", ") if name == "flags" else row[name])
        for name, lead in _NOTES.items()
        if row.get(name)
    ]
    return [f"    {line}" for note in notes for line in textwrap.wrap(note, max(width - 4, 20))]

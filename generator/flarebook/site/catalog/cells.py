"""Converting a table for the viewer: the descriptions of its columns, and their values."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from flarebook.io.columns import Column, Flag
from flarebook.io.export.units import filled_in
from flarebook.run.arrays import Floats
from flarebook.site.catalog.shards import single
from flarebook.site.glossary import unit_text

Declarations = Callable[[str], Column | None]

_LISTS = ("flags", "noaa_ars", "rests_on")
"""Columns whose text is a list of items, joined by commas."""
_GOES_CLASSES = {"largest_flare": "largest_flux"}
"""Columns of GOES classes, each with the column of fluxes by which it is sorted."""
_EXACT_CHANCES = ("offer_chance",)
"""Probabilities that are known exactly, so the viewer may show them as 0% or 100%."""
_MOMENTS = ("time.start", "time.epoch", "time.end")
_FORMATS = {"stat.probability": "probability", "pos.eq": "angle"} | dict.fromkeys(
    _MOMENTS, "moment"
)
_NEEDS_EVERY_DIGIT = ("pos.eq", "meta.id", *_MOMENTS)
_LARGEST_EXACT_INTEGER = 2**53


def described(
    names: Iterable[str], declared: Declarations, units: Iterable[str] = ()
) -> list[dict[str, Any]]:
    """The viewer's description of each column, for curves that have these `units`.

    A column from a user's table may have no declaration, and then its name is its label.
    """
    units = sorted(units)
    return [_description(declared(name) or Column(name, name, ""), units) for name in names]


def described_table(
    table: pd.DataFrame, declared: Declarations, units: Iterable[str] = ()
) -> list[dict[str, Any]]:
    """As `described`, plus each column's `kind`, which tells `filters.js` how to compare values."""
    columns = described(table, declared, units)
    for column in columns:
        name = column["name"]
        column["kind"] = _kind(table[name])
        if column["kind"] == "text" and name in _LISTS:
            column["kind"] = "list"
        elif _GOES_CLASSES.get(name) in table:
            column |= {"kind": "class", "orderedBy": _GOES_CLASSES[name]}
        elif column["kind"] == "number" and name.startswith("mjd_"):
            column |= {"kind": "mjd", "unit": "" if "MJD" in column["label"] else "MJD"}
    return columns


def flag_meanings(flags: Mapping[str, Flag]) -> dict[str, str]:
    return {name: _plain(flag.meaning) for name, flag in flags.items()}


def to_cells(column: pd.Series, declaration: Column | None = None) -> np.ndarray | list[str]:
    """A column's values. Numbers, booleans and dates become floats, and all else becomes text.

    A missing value is NaN or an empty text. Measurements are rounded to single precision.
    Positions, times, ids and undeclared columns keep every digit.
    """
    kind = _kind(column)
    if kind == "text":
        return column.astype("str").fillna("").tolist()
    if kind == "date":
        return milliseconds(column)
    values = column.to_numpy(float, na_value=np.nan)
    is_rounded = declaration is not None and not declaration.ucd.startswith(_NEEDS_EVERY_DIGIT)
    if kind == "truth" or (is_rounded and pd.api.types.is_float_dtype(column)):
        rounded = single(values)
        # An energy in erg may pass the largest number of single precision.
        return rounded if (np.isinf(rounded) == np.isinf(values)).all() else values
    return values


def records(table: pd.DataFrame, declared: Declarations) -> list[dict[str, Any]]:
    """Rows as JSON objects, without the numbers that are not finite."""
    columns = {}
    for name in table:
        cells = to_cells(table[name], declared(name))
        # Converting through text keeps 0.1 in single precision from becoming 0.10000000149.
        columns[name] = cells if isinstance(cells, list) else cells.astype("str").astype(float)
    return [
        {name: cell for name, cell in row.items() if isinstance(cell, str) or np.isfinite(cell)}
        for row in pd.DataFrame(columns).to_dict("records")
    ]


def milliseconds(times: pd.Series) -> Floats:
    """Times in milliseconds since 1970, as JavaScript counts them."""
    return np.where(times.isna(), np.nan, times.to_numpy("datetime64[ms]").astype(float))


def _description(column: Column, units: list[str]) -> dict[str, Any]:
    description: dict[str, Any] = {
        "name": column.name,
        "label": column.label,
        "meaning": _plain(column.meaning),
        "unit": "" if column.unit == "count" else unit_text(column.unit),
        "csvUnit": column.unit,
    }
    if column.row_unit:
        plain = {unit: filled_in(column.row_unit, unit) or "" for unit in units}
        printed = {unit: own and unit_text(own) for unit, own in plain.items()}
        if len(units) == 1:
            description |= {"unit": printed[units[0]], "csvUnit": plain[units[0]]}
        else:
            description |= {"units": printed, "csvUnits": plain, "csvUnit": ""}
    for ucd, name in _FORMATS.items():
        if column.ucd.startswith(ucd) and column.name not in _EXACT_CHANCES:
            description["format"] = name
    return description


def _plain(markdown: str) -> str:
    return markdown.replace("`", "")


def _kind(column: pd.Series) -> str:
    if pd.api.types.is_bool_dtype(column):
        return "truth"
    if pd.api.types.is_datetime64_any_dtype(column):
        return "date"
    # Whole numbers as long as Gaia's ids do not fit in a JavaScript number.
    is_integer = pd.api.types.is_integer_dtype(column)
    is_long = is_integer and (column.abs() > _LARGEST_EXACT_INTEGER).any()
    return "number" if pd.api.types.is_numeric_dtype(column) and not is_long else "text"

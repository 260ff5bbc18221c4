"""A table made ready for every format, so that all of them hold the same values."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from flarebook.io.columns import Column

Describe = Callable[[str], Column | None]
_SPELLED_OUT = str.maketrans(
    {"σ": " sigma", "χ": "chi", "α": "alpha", "°": " deg", "″": " arcsec", "×": "x", "÷": "/"}
    | {"−": "-", "–": "-", "’": "'", "±": "+/-", "≥": ">=", "≤": "<=", "Σ": "sum", "√": "sqrt"}
)


@dataclass(frozen=True)
class Export:
    """Columns are float64 or float32, bool, int64, nullable integer, or text (empty if missing)."""

    name: str
    description: str
    rows: pd.DataFrame
    columns: list[Column]
    provenance: Mapping[str, str] = field(default_factory=dict)
    """Short lower-case keys, such as `seed`, to text. Never a date: equal builds are identical."""

    @property
    def time_scale(self) -> str | None:
        """Dates written as text are UTC; MJDs keep the clock of X-ray missions."""
        if any(is_timestamp(column, self.rows[column.name]) for column in self.columns):
            return "UTC"
        return "TT" if any(column.name.startswith("mjd") for column in self.columns) else None


def prepare(
    name: str,
    description: str,
    rows: pd.DataFrame,
    describe: Describe,
    provenance: Mapping[str, str] | None = None,
) -> Export:
    """Give each column a portable name and type, and its declaration if it has one."""
    columns: list[Column] = []
    values: dict[str, pd.Series] = {}
    for given in rows:
        portable = re.sub(r"[^A-Za-z0-9_]", "_", str(given))[:60]
        portable = portable if portable[:1].isalpha() else f"col_{portable}"
        while portable.lower() in map(str.lower, values):
            portable += "_"
        declared = describe(given) or Column(given, given, "Copied from the input table.")
        columns.append(replace(declared, name=portable))
        values[portable] = _portable_values(rows[given].reset_index(drop=True))
    return Export(name, description, pd.DataFrame(values), columns, provenance or {})


def _portable_values(column: pd.Series) -> pd.Series:
    if column.dtype == object:
        column = column.convert_dtypes()
    if column.dtype == bool:
        return column
    if types.is_bool_dtype(column):
        # A logical that may be missing becomes 1 or 0: astropy reads a FITS null logical as false.
        return column.astype("Int16")
    if types.is_integer_dtype(column):
        return column.astype("Int64" if column.hasnans else np.int64)
    if types.is_float_dtype(column):
        return column.astype(np.float32 if column.dtype == np.float32 else np.float64)
    if types.is_datetime64_any_dtype(column):
        seconds = np.datetime_as_string(column.to_numpy("datetime64[s]"))
        return pd.Series(seconds, dtype="str").mask(column.isna(), "")
    # Control characters are illegal in XML and in FITS.
    return column.astype("str").fillna("").str.replace(r"[\x00-\x1f\x7f]", " ", regex=True)


def is_text(column: pd.Series) -> bool:
    return types.is_string_dtype(column)


def is_timestamp(declared: Column, column: pd.Series) -> bool:
    return is_text(column) and declared.ucd.startswith(("time.epoch", "time.start", "time.end"))


def text_width(column: pd.Series) -> int:
    return int(column.str.len().to_numpy().max(initial=1))


def filled(column: pd.Series) -> tuple[np.ndarray, Any]:
    """A numeric column as a plain array, and the integer that marks its missing values, if any.

    That is the least of its type, which no count or id reaches, as astropy's 999999 does.
    """
    if not isinstance(column.dtype, pd.api.extensions.ExtensionDtype):
        return column.to_numpy(), None
    null = int(np.iinfo(column.dtype.numpy_dtype).min)
    return column.to_numpy(column.dtype.numpy_dtype, na_value=null), null


def ascii_prose(text: str) -> str:
    """A sentence for a format that knows only ASCII."""
    plain = unicodedata.normalize("NFKC", text.translate(_SPELLED_OUT))
    return " ".join(plain.encode("ascii", "backslashreplace").decode().split())

"""A table made ready for every format, so that all of them hold the same values."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from flarebook.io.columns import Column
from flarebook.run import disk
from flarebook.run.batch_sizes import batch_sizes
from flarebook.run.parallel import streamed_map

Describe = Callable[[str], Column | None]
COPIED = "Copied from the input table."
_CONTROLS = r"[\x00-\x1f\x7f]"
_TIME_SCALES = ("UTC", "TAI", "TT", "TDB", "TCB", "TCG", "GPS")
_SPELLED_OUT = str.maketrans(
    {"σ": " sigma", "χ": "chi", "α": "alpha", "°": " deg", "″": " arcsec", "×": "x", "÷": "/"}
    | {"−": "-", "–": "-", "’": "'", "±": "+/-", "≥": ">=", "≤": "<=", "Σ": "sum", "√": "sqrt"}
    | {"“": '"', "”": '"', "Å": "Angstrom"}
)


@dataclass(frozen=True)
class Export:
    """A table with the declarations of its columns, ready to be written.

    Its columns are float64, float32, bool, int64, nullable integers, or text that is empty if
    missing.
    """

    name: str
    description: str
    rows: pd.DataFrame
    columns: list[Column]
    provenance: Mapping[str, str] = field(default_factory=dict)
    """Short lower-case keys, such as `seed`, to text. Never a date: equal builds are identical."""
    facts: Mapping[str, str] = field(default_factory=dict)
    """What a reader of this table alone must know, such as its `band`, `window` or `time_scale`."""
    unprinted: tuple[str, ...] = ()
    """The columns that a table for a manuscript leaves out."""

    @property
    def meta(self) -> dict[str, str]:
        return {"description": self.description, **self.facts, **self.provenance}

    @property
    def summary(self) -> str:
        """The description and the facts, for a format that has room only for prose."""
        facts = (
            f"{key.replace('_', ' ').capitalize()}: {value.rstrip('.')}."
            for key, value in self.facts.items()
            if value
        )
        return " ".join([self.description, *facts])

    @property
    def time_scale(self) -> str | None:
        """That of its MJDs, or else of its dates, if all rows share one."""
        scale = self.facts.get("time_scale")
        return scale if scale in _TIME_SCALES else None


def prepare(
    name: str,
    description: str,
    rows: pd.DataFrame,
    describe: Describe,
    provenance: Mapping[str, str] | None = None,
    facts: Mapping[str, str] | None = None,
) -> Export:
    """Give each column a portable name and type, and its declaration if it has one."""
    columns: list[Column] = []
    values: dict[str, pd.Series] = {}
    row_units = _distinct(rows.get("unit"))
    for given in rows:
        portable = re.sub(r"[^A-Za-z0-9_]", "_", str(given))[:60]
        portable = portable if portable[:1].isalpha() else f"col_{portable}"
        while portable.lower() in map(str.lower, values):
            portable += "_"
        declared = describe(str(given)) or Column(given, given, COPIED)
        if rows[given].dtype.kind == "M" and not declared.ucd:
            declared = replace(declared, ucd="time.epoch")
        columns.append(replace(_in_row_unit(declared, row_units), name=portable))
        values[portable] = _portable_values(rows[given].reset_index(drop=True))
    facts = _time_scale(rows) | rows.attrs.get("facts", {}) | dict(facts or {})
    if "time_scale" in rows:  # the rows may have been joined or chosen since their facts were set
        facts = {**facts, **_time_scale(rows)}
    facts = {key: str(value) for key, value in facts.items() if key not in (provenance or {})}
    portable_rows = pd.DataFrame(values, copy=False)
    return Export(name, description, portable_rows, columns, provenance or {}, facts)


def encoded_rows(rows: pd.DataFrame, encode: Callable[[pd.DataFrame], bytes]) -> Iterator[bytes]:
    """The rows a batch at a time. Several batches are encoded on the workers."""
    parts = disk.slices(len(rows), batch_sizes().cells // max(rows.shape[1], 1) + 1)
    if len(parts) == 1:
        return iter([encode(rows)])
    batches = (rows.iloc[part] for part in parts)
    return streamed_map(encode, batches, "Writing rows", len(parts), threads=True, each=3)


def _distinct(column: pd.Series | None) -> list[str]:
    return [] if column is None else column.astype("str").fillna("").unique().tolist()


def _in_row_unit(declared: Column, row_units: list[str]) -> Column:
    """A column in the curves' own unit takes that unit if all rows share it."""
    if not declared.row_unit:
        return declared
    if len(row_units) == 1 and row_units[0]:
        from flarebook.io.export.units import filled_in

        if unit := filled_in(declared.row_unit, row_units[0]):
            return replace(declared, unit=unit, row_unit="")
    whose = "the row's `unit`" if row_units else "the curve's unit"
    unit = declared.row_unit.format(unit=f"[{whose}]")
    note = f"In {whose}." if declared.row_unit == "{unit}" else f"In {unit}."
    return replace(declared, meaning=f"{declared.meaning} {note}", unit="", row_unit="")


def _time_scale(rows: pd.DataFrame) -> dict[str, str]:
    """Dates are UTC. MJDs are on the clock of their own file, which may differ from row to row."""
    mjds = [name for name in rows if is_mjd(str(name))]
    if not mjds:
        return {"time_scale": "UTC"} if any(kind.kind == "M" for kind in rows.dtypes) else {}
    dated = rows.filter(["time_scale"])[rows[mjds].notna().any(axis=1)]
    scales = _distinct(dated.get("time_scale"))
    if len(scales) > 1:
        return {"time_scale": "each row's own, in `time_scale`"}
    return {"time_scale": "".join(scales) or "not stated by the inputs"}


def is_mjd(name: str) -> bool:
    return name.startswith("mjd")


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
        step = "us" if column.dt.microsecond.any() else "s"
        places, distinct = pd.factorize(column.to_numpy(f"datetime64[{step}]"))
        moments = pd.Series([*np.datetime_as_string(distinct), ""], dtype="str")
        return moments.take(places).set_axis(column.index)
    # Control characters are illegal in XML and in FITS.
    text = column.astype("str").fillna("")
    has_controls = text.str.contains(_CONTROLS).any()
    return text.str.replace(_CONTROLS, " ", regex=True) if has_controls else text


def is_text(column: pd.Series) -> bool:
    return types.is_string_dtype(column)


def is_timestamp(declared: Column, column: pd.Series) -> bool:
    return is_text(column) and declared.ucd.startswith(("time.epoch", "time.start", "time.end"))


def text_width(column: pd.Series) -> int:
    return int(column.str.len().to_numpy().max(initial=1))


def filled(column: pd.Series) -> tuple[np.ndarray, Any]:
    """A numeric column as a plain array, and the integer that marks its missing values, if any.

    That integer is the smallest of its type. astropy's default, 999999, could be a real count or
    id.
    """
    if not isinstance(column.dtype, pd.api.extensions.ExtensionDtype):
        return column.to_numpy(), None
    null = int(np.iinfo(column.dtype.numpy_dtype).min)
    return column.to_numpy(column.dtype.numpy_dtype, na_value=null), null


def ascii_text(column: pd.Series) -> pd.Series:
    """Names for a format that knows only ASCII, escaped so that they can be restored."""
    if column.str.isascii().all():
        return column
    return column.str.encode("ascii", "backslashreplace").str.decode("ascii").astype("str")


def ascii_prose(text: str) -> str:
    """A sentence for a format that knows only ASCII."""
    # Twice, since a superscript minus becomes a true one.
    plain = unicodedata.normalize("NFKC", text.translate(_SPELLED_OUT)).translate(_SPELLED_OUT)
    return " ".join(plain.encode("ascii", "backslashreplace").decode().split())

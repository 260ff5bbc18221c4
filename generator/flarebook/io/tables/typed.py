"""Tables whose columns have types: astropy's formats and objects, data frames, and Parquet."""

import io
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from flarebook.io.tables.content import decode, read_bytes
from flarebook.io.tables.fits import HDU, fits_tables, null_cells
from flarebook.io.tables.table import Table
from flarebook.run.batch_sizes import batch_sizes
from flarebook.run.errors import ArgumentTypeError

_JD_OF_YEAR_ONE = 1_721_425.5
_UNIX_EPOCH_JD = 2440587.5
_MICROSECONDS_A_DAY = 86400e6
# How each of astropy's text formats begins. An IPAC table has bars in its header alone.
_ASTROPY_FORMATS = {
    "votable": re.compile(rb"\A\W*<[^\0]*?<(?:\w+:)?VOTABLE|\A\W*<VOTABLE"),
    "ascii.ecsv": re.compile(rb"\A\W*# %ECSV"),
    "ascii.mrt": re.compile(rb"(?im)^\s*Byte-by-byte Description of file"),
    "ascii.ipac": re.compile(rb"\A(?:\\.*\n|\s*\n)*(?:\|.*\|\s*\n){1,4} [^|\n]*(?:\n|\Z)"),
}


def astropy_format(head: bytes) -> str | None:
    return next((name for name, start in _ASTROPY_FORMATS.items() if start.search(head)), None)


def is_astropy_table(given: object) -> bool:
    # astropy is slow to import. If it has not been imported, this cannot be one of its tables.
    return "astropy.table" in sys.modules and isinstance(given, sys.modules["astropy.table"].Table)


def read_with_astropy(path: Path, kind: str) -> Table:
    import astropy.table  # slow to import, and plain text does without it

    content = read_bytes(path)
    is_text = kind.startswith("ascii")
    given = decode(content).splitlines() if is_text else io.BytesIO(content)
    options = {"guess": False} if is_text else {}
    with warnings.catch_warnings(action="ignore"):  # about what we do not use
        try:
            found = astropy.table.Table.read(given, format=kind, **options)
        except (LookupError, TypeError, AttributeError) as error:
            raise ValueError(error) from error
    table = from_astropy(found, path)
    if kind == "votable" and (scale := re.search(rb'<TIMESYS[^>]*timescale="(\w+)"', content)):
        table.keywords.setdefault("TIMESYS", scale[1].decode())
    return table


def read_fits(path: Path) -> list[Table]:
    with fits_tables(read_bytes(path), path) as (_, hdus):
        return [replace(from_astropy(_with_nulls(hdu), path), title=hdu.name) for hdu in hdus]


def _with_nulls(hdu: HDU) -> Any:
    """An astropy table in which the cells that hold TNULL are masked, and no others."""
    import astropy.table

    table = astropy.table.Table.read(hdu)
    for column in hdu.columns:
        if column.null is not None and hasattr(table.columns.get(column.name), "mask"):
            is_null = null_cells(hdu, column)
            if is_null is not None or column.bzero or column.bscale:
                table[column.name].mask = False if is_null is None else is_null
    return table


def from_astropy(given: Any, source: Path | str) -> Table:
    """The columns that hold one number, date or text in a cell."""
    table = Table(source, keywords={str(key).upper(): value for key, value in given.meta.items()})
    for header, column in given.columns.items():
        if len(column.shape) != 1:
            continue
        if hasattr(column, "icrs"):  # a SkyCoord
            table.add("ra", column.icrs.ra.deg, "deg")
            table.add("dec", column.icrs.dec.deg, "deg")
        elif hasattr(column, "sec"):  # a TimeDelta
            table.add(header, _cells(column.sec), "s")
        elif hasattr(column, "jd2") and _cells(column.jd1).max() < _JD_OF_YEAR_ONE:
            # lightkurve takes plain numbers for Julian dates, though they count from another day.
            table.add(header, _cells(column.jd1) + _cells(column.jd2), "d")
        elif hasattr(column, "jd2"):  # a Time
            table.time_scales[table.add(header, _dates(column))] = column.scale.upper()
        else:
            unit = getattr(column, "unit", None)
            cells = _cells(getattr(column, "value", column))
            if not (cells.dtype == object and len(cells) and np.ndim(cells.iloc[0])):
                table.add(header, cells, "" if unit is None else str(unit))
    return table


def _cells(column: Any) -> pd.Series:
    is_missing = np.broadcast_to(getattr(column, "mask", False), column.shape)
    data = np.asarray(getattr(column, "unmasked", column))
    if data.dtype.kind == "S":
        data = np.char.decode(data, errors="replace")
    cells = pd.Series(data.astype(data.dtype.newbyteorder("=")))
    if not is_missing.any():
        return cells
    return (cells.convert_dtypes() if data.dtype.kind in "iub" else cells).mask(is_missing)


def _dates(time: Any) -> pd.Series:
    """An astropy `Time` as dates on its own time scale."""
    whole, part = _cells(time.jd1) - _UNIX_EPOCH_JD, _cells(time.jd2)
    return pd.to_datetime(((whole + part) * _MICROSECONDS_A_DAY).round(), unit="us")


def from_frame(frame: pd.DataFrame, source: Path | str) -> Table:
    """A named index is a column, and so is one of dates, as `time`."""
    if isinstance(frame.index, pd.DatetimeIndex) and frame.index.name is None:
        frame = frame.rename_axis("time")
    is_column = any(name is None or name in frame for name in frame.index.names)
    frame, table = frame.reset_index(drop=is_column), Table(source)
    stated = frame.attrs.get("units", {})
    frame.attrs = {}
    for header, column in frame.items():
        if pd.api.types.is_timedelta64_dtype(column):
            table.add(header, column.dt.total_seconds(), "s")
        else:
            table.add(header, column, str(stated.get(header, "")))
    return table


def from_memory(given: object, source: str) -> Table:
    if isinstance(given, pd.DataFrame):
        return from_frame(given, source)
    if is_astropy_table(given):
        return from_astropy(given, source)
    cause = f"an object of the type {type(given).__name__} is neither a path nor a table"
    raise ArgumentTypeError(source, cause, "Give a path, a data frame, or an astropy table")


def parquet_rows(path: Path) -> int:
    return int(pq.read_metadata(path).num_rows)


def parquet_tables(
    path: Path, *, in_parts: bool, is_needed: Callable[[str], bool] = bool
) -> Iterator[Table]:
    with pq.ParquetFile(path, pre_buffer=False) as file:
        schema = file.schema_arrow
        if b"__serialized_columns__" in (schema.metadata or {}).get(b"table_meta_yaml", b""):
            # Masks and times that astropy has spread over several columns.
            yield read_with_astropy(path, "parquet")
            return
        flat = (field.name for field in schema if not pa.types.is_nested(field.type))
        names, stated = list(filter(is_needed, flat)), _parquet_units(schema)
        size = batch_sizes().parquet_rows
        parts = file.iter_batches(size, columns=names) if in_parts else [file.read(names)]
        for rows in parts:
            frame = rows.to_pandas()
            frame.attrs = {"units": stated}
            yield from_frame(frame, path)


def _parquet_units(schema: pa.Schema) -> dict[str, str]:
    """Units in the fields' own metadata, or where astropy writes them."""
    stated = {
        field.name: field.metadata[b"unit"].decode()
        for field in schema
        if b"unit" in (field.metadata or {})
    }
    if header := (schema.metadata or {}).get(b"table_meta_yaml"):
        from astropy.table.meta import get_header_from_yaml

        columns = get_header_from_yaml(header.decode().splitlines())["datatype"]
        stated |= {column["name"]: column["unit"] for column in columns if "unit" in column}
    return stated

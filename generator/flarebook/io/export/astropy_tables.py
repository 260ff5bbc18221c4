"""Tables to and from astropy's, with their units and meanings; and ECSV, which is such a table."""

import io
import re
import warnings
from collections.abc import Mapping, Sequence
from typing import BinaryIO

import pandas as pd
from astropy.coordinates import SkyCoord
from astropy.table import Table
from astropy.time import Time

from flarebook.io.columns import Column
from flarebook.io.export.table import COPIED, Export
from flarebook.io.export.units import parsed
from flarebook.run.errors import InputError


def described(rows: pd.DataFrame, columns: Sequence[Column], meta: Mapping[str, str]) -> Table:
    with warnings.catch_warnings(action="ignore"):  # it announces each nullable column
        table = Table.from_pandas(rows.reset_index(drop=True))
    for column, declared in zip(table.itercols(), columns, strict=True):
        column.info.description = declared.meaning
        if declared.ucd:
            column.info.meta = {"ucd": declared.ucd}
        if declared.unit and not isinstance(column, Time):
            column.unit = parsed(declared.unit)
    table.meta.update(meta)
    return table


def as_frame(table: Table) -> tuple[pd.DataFrame, dict[str, Column]]:
    """A table's rows, its times in UTC, and what it says of its own columns."""
    table = Table(table, copy=False)
    for name, column in list(table.columns.items()):
        if isinstance(column, Time):
            table[name] = column.utc
        elif isinstance(column, SkyCoord):
            table.remove_column(name)
            prefix = f"{name}_" if {"ra", "dec"} & set(table.colnames) else ""
            table[f"{prefix}ra"], table[f"{prefix}dec"] = column.icrs.ra, column.icrs.dec
        elif column.ndim > 1:
            raise InputError(name, "the column holds arrays", "Split it, or remove it")
        elif column.dtype.kind == "S":
            table[name] = column.astype(str)
    rows = table.to_pandas(index=False)
    rows.attrs["description"] = table.meta.get("description")
    # Upper-case keys are those of a FITS header, which describe the file that it came from.
    meta = {"time_scale": table.meta.get("TIMESYS"), **table.meta, "description": None}
    rows.attrs["facts"] = {
        key: value for key, value in meta.items() if str(key).islower() and isinstance(value, str)
    }
    return rows, {
        name: Column(name, name, column.info.description or COPIED, unit, _ucd_of(column))
        for name, column in table.columns.items()
        if (unit := str(getattr(column, "unit", None) or "")) or column.info.description
    }


def _ucd_of(column: Table.Column) -> str:
    return (column.info.meta or {}).get("ucd", "")


def write_ecsv(export: Export, file: BinaryIO) -> None:
    text = io.StringIO()
    described(export.rows, export.columns, export.meta).write(text, format="ascii.ecsv")
    # astropy does not quote a first cell such as #12, and would read that row as a comment.
    header, *body = re.split(r"(?m)^(?=[^#])", text.getvalue(), maxsplit=1)
    file.write((header + re.sub(r"(?m)^#[^ \r\n]*", r'"\g<0>"', "".join(body))).encode())

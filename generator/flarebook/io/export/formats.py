"""The formats, by extension."""

import io
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from flarebook.io.export.table import Export, encoded_rows, is_text
from flarebook.io.values import guard_formulas
from flarebook.run.errors import ConfigError

# By name, since astropy is slow to import and CSV does without it.
_WRITERS = {
    ".fits": ("fits", "write_fits"),
    ".vot": ("votable", "write_votable"),
    ".parquet": ("parquet", "write_parquet"),
    ".ecsv": ("astropy_tables", "write_ecsv"),
    ".mrt": ("cds", "write_mrt"),
    ".dat": ("cds", "write_dat"),
    ".tex": ("latex", "write_latex"),
}
SUFFIXES = (".fits", ".vot", ".csv", ".parquet", ".ecsv", ".mrt", ".tex")
"""Those that a file can have on its own: a `.dat` cannot be read without its ReadMe."""


def suffix_of(path: Path) -> str:
    """The format that a file's name asks for."""
    if path.suffix.lower() not in SUFFIXES:
        cure = f"End the name in one of {', '.join(SUFFIXES)}"
        raise ConfigError(path, "the extension names no table format", cure)
    return path.suffix.lower()


def encode(export: Export, suffix: str) -> bytes:
    """The content of a file in the format of `suffix`."""
    buffer = io.BytesIO()
    write(export, suffix, buffer)
    return buffer.getvalue()


def write(export: Export, suffix: str, file: BinaryIO) -> None:
    """Fill an empty file. The formats for catalogs go a batch of rows at a time."""
    if suffix == ".csv":
        file.write(f"{','.join(export.rows)}\n".encode())
        file.writelines(encoded_rows(export.rows, _csv_lines))
    else:
        module, writer = _WRITERS[suffix]
        getattr(import_module(f"flarebook.io.export.{module}"), writer)(export, file)


def _csv_lines(rows: pd.DataFrame) -> bytes:
    cells = {
        name: guard_formulas(column).mask(column == "") if is_text(column) else column
        for name, column in rows.items()
    }
    buffer = pa.BufferOutputStream()
    table = pa.table({name: pa.array(column, from_pandas=True) for name, column in cells.items()})
    pyarrow.csv.write_csv(table, buffer, pyarrow.csv.WriteOptions(include_header=False))
    return buffer.getvalue().to_pybytes()

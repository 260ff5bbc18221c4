"""The formats, by extension."""

from importlib import import_module
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from flarebook.io.export.table import Export, is_text
from flarebook.io.values import guard_formulas
from flarebook.run.errors import ConfigError

# By name, since astropy is slow to import and CSV does without it.
_WRITERS = {
    ".fits": ("fits", "to_fits"),
    ".vot": ("votable", "to_votable"),
    ".parquet": ("parquet", "to_parquet"),
    ".ecsv": ("astropy_tables", "to_ecsv"),
    ".mrt": ("cds", "to_mrt"),
    ".dat": ("cds", "to_dat"),
    ".tex": ("latex", "to_latex"),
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
    if suffix == ".csv":
        return _to_csv(export)
    module, writer = _WRITERS[suffix]
    return getattr(import_module(f"flarebook.io.export.{module}"), writer)(export)


def _to_csv(export: Export) -> bytes:
    cells = {
        name: guard_formulas(column).mask(column == "") if is_text(column) else column
        for name, column in export.rows.items()
    }
    buffer = pa.BufferOutputStream()
    buffer.write(f"{','.join(cells)}\n".encode())
    table = pa.table({name: pa.array(column, from_pandas=True) for name, column in cells.items()})
    pyarrow.csv.write_csv(table, buffer, pyarrow.csv.WriteOptions(include_header=False))
    return buffer.getvalue().to_pybytes()

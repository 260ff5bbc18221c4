"""The formats, by extension."""

from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from flarebook.io.export.table import Export, is_text
from flarebook.io.values import guard_formulas
from flarebook.run.errors import ConfigError

SUFFIXES = (".fits", ".vot", ".csv", ".parquet")


def suffix_of(path: Path) -> str:
    """The format that a file's name asks for."""
    if path.suffix.lower() not in SUFFIXES:
        cure = f"End the name in one of {', '.join(SUFFIXES)}"
        raise ConfigError(path, "the extension names no table format", cure)
    return path.suffix.lower()


def encode(export: Export, suffix: str) -> bytes:
    """The content of a file in the format of `suffix`."""
    # astropy is slow to import, and CSV does without it.
    if suffix == ".fits":
        from flarebook.io.export.fits import to_fits

        return to_fits(export)
    if suffix == ".vot":
        from flarebook.io.export.votable import to_votable

        return to_votable(export)
    if suffix == ".parquet":
        from flarebook.io.export.parquet import to_parquet

        return to_parquet(export)
    return _to_csv(export)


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

"""A command's table as a file."""

from pathlib import Path

import pandas as pd

from flarebook import __version__
from flarebook.io.export.formats import encode, suffix_of
from flarebook.io.export.table import Export, prepare
from flarebook.io.writing import write_whole
from flarebook.site.glossary import describe_solar, describe_stellar


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    """Write a table with its columns' units and meanings, as `.csv`, `.fits`, `.vot` or `.parquet`.

    An earlier file is replaced only once the new one is whole.
    """
    write_whole(Path(path), encode(as_export(table), suffix_of(Path(path))))


def as_export(table: pd.DataFrame) -> Export:
    describe = describe_stellar if "curve_id" in table else describe_solar
    provenance = {"software": f"Flarebook {__version__}"}
    return prepare("flarebook", "A table made by Flarebook.", table, describe, provenance)

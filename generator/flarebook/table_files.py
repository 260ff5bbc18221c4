"""A result as an astropy table or as a file, with its columns' units and meanings."""

from __future__ import annotations

import json
import math
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from flarebook import __version__
from flarebook.io.columns import Column
from flarebook.io.export.formats import encode, suffix_of
from flarebook.io.export.table import COPIED, Describe, Export, prepare
from flarebook.io.tables.typed import is_astropy_table
from flarebook.io.writing import write_whole
from flarebook.run.errors import wrong_type
from flarebook.site.glossary import describer_of
from flarebook.stellar.listing.declarations import unprinted

if TYPE_CHECKING:
    from astropy.table import Table


def to_table(table: pd.DataFrame) -> Table:
    """Convert a result to an astropy table, with its columns' units and meanings.

    Dates become `Time` columns, missing values are masked, and `meta` holds what the result says
    of itself, such as the time scale of its MJDs. Where its curves differ in unit, the column
    `unit` tells each row's.

    Args:
        table: A data frame that a Flarebook function or a build returned.

    >>> import flarebook
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"curve_id": ["a"], "exposure": [500.0]})
    >>> flarebook.to_table(rows)["exposure"].unit
    Unit("s")
    """
    from flarebook.io.export.astropy_tables import described

    export = as_export(table)
    return described(table, export.columns, export.meta)


def write_table(table: pd.DataFrame | Table, path: str | Path) -> None:
    """Write a table with its columns' units and meanings.

    An earlier file is replaced only once the new one is whole.

    Args:
        table: A data frame or an astropy table.
        path: Its extension chooses the format: `.fits`, `.vot`, `.ecsv`, `.parquet`, `.csv` or
            `.json` (names and values only), `.mrt` (the journals' machine-readable table) or `.tex`
            (for a manuscript: each value with its error, in a width that fits the page).

    >>> import flarebook
    >>> import pandas as pd
    >>> from astropy.table import Table
    >>> rows = pd.DataFrame({"curve_id": ["a"], "exposure": [500.0]})
    >>> flarebook.write_table(rows, "curves.fits")
    >>> Table.read("curves.fits")["exposure"].unit
    Unit("s")
    """
    if not isinstance(path, str | os.PathLike):
        raise wrong_type("path", path, "a path")
    suffix, export = file_format(Path(path)), as_export(table)
    write_whole(Path(path), _as_json(export) if suffix == ".json" else encode(export, suffix))


def file_format(path: Path) -> str:
    """The format that a file's name asks for."""
    return ".json" if path.suffix.lower() == ".json" else suffix_of(path)


def as_export(table: pd.DataFrame | Table) -> Export:
    if isinstance(table, pd.DataFrame):
        rows, describe = table, describer_of(table)
    elif not is_astropy_table(table):
        raise wrong_type("table", table, "a data frame or an astropy table")
    else:
        from flarebook.io.export.astropy_tables import as_frame

        rows, stated = as_frame(table)
        describe = _preferring(stated, describer_of(rows))
    description = rows.attrs.get("description") or "A table made by Flarebook."
    software = {"software": f"Flarebook {__version__}"}
    export = prepare("flarebook", description, rows, describe, software)
    return replace(export, unprinted=unprinted(export.rows))


def _as_json(export: Export) -> bytes:
    """An object for each row, with null for what is missing or infinite."""
    # An export holds its times as text, and a missing one as an empty text.
    times = [column.name for column in export.columns if column.ucd.startswith("time.")]
    rows = export.rows.replace({name: {"": None} for name in times})
    rows = rows.replace([math.inf, -math.inf], math.nan)
    records = rows.astype(object).where(rows.notna(), None).to_dict("records")
    return ("[\n" + ",\n".join(map(json.dumps, records)) + "\n]\n").encode()


def _preferring(stated: dict[str, Column], describe: Describe) -> Describe:
    """Describe columns by the table's own units first, since the user may have converted them."""

    def either(name: str) -> Column | None:
        own, declared = stated.get(name), describe(name)
        if own and declared and own.meaning == COPIED:
            return replace(declared, unit=own.unit, row_unit="")
        return replace(own, label=declared.label) if own and declared else own or declared

    return either

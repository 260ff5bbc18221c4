"""A user's file of the good times to keep."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flarebook.io.files import origin, require_present
from flarebook.io.tables import Table, Wanted, tables_in
from flarebook.io.units import factor
from flarebook.run.errors import InputError
from flarebook.stellar.read.intervals import INTERVAL_ALIASES, require_columns, stated_intervals

_WANTED = Wanted(aliases=INTERVAL_ALIASES)
_OF_THE_CLOCK = ("MJDREF", "MJDREFI", "MJDREFF", "TIMEZERO", "TIMEZERI", "TIMEZERF", "TIMEUNIT")


def read_good_times(given: Any) -> pd.DataFrame:
    """As `stated_intervals` gives them. Of a file with a table for each chip, all the rows."""
    if hasattr(given, "to_value") and np.shape(given)[1:] == (2,):  # an astropy quantity
        given = given.value * factor(str(given.unit), "s", "gti", "gti")
    if isinstance(given, np.ndarray | list) and np.shape(given)[1:] == (2,):  # as in Stingray
        given = pd.DataFrame(given, columns=["start", "stop"])
    elif isinstance(given, str | Path):
        given, *others = require_present(Path(given))
        if others or given.is_dir():
            raise InputError("gti", "it stands for several files", "Give one file of good times")
    rows = pd.concat(map(_intervals, tables_in(given, _WANTED)), ignore_index=True)
    rows = rows.dropna(subset=["start", "stop"], how="all")
    if len(wrong := rows.index[~(rows["start"] <= rows["stop"])]):
        cause = f"row {wrong[0] + 1} lacks a time, or stops before it starts"
        raise InputError(origin(given), cause, "Correct that row")
    if rows.empty:
        raise InputError(origin(given), "it holds no good time", "Check how it was made")
    return rows


def _intervals(table: Table) -> pd.DataFrame:
    if [*table.columns] == ["col1", "col2"]:  # XSELECT's text files have no header
        table = table.renamed({"col1": "start", "col2": "stop"})
    require_columns(table, ["start", "stop"])
    keywords = {key: table.keywords[key] for key in _OF_THE_CLOCK if key in table.keywords}
    return stated_intervals(table, keywords)

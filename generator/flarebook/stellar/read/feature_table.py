"""A ready table of features, such as an EXTraS export."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io import values
from flarebook.io.files import Tables, TableSource, find_tables
from flarebook.io.tables import TABLE_SUFFIXES, open_table
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut
from flarebook.stellar.read.raw import SOURCE_ALIASES, detection_ids
from flarebook.stellar.read.sources import TEXT_COLUMNS, one_row_a_curve, with_plain_facts

_MISSING = -1000
_ALIASES = SOURCE_ALIASES | {"label": ("star_flare", "flare")}


def load_feature_table(
    given: Tables, features: Collection[str], columns: Mapping[str, str] | None = None
) -> tuple[pd.DataFrame, LeftOut]:
    """`curve_id`, those of `features` that the table has, `label` if any, and its other columns."""
    found = [_read_one(source, features, columns) for source in find_tables(given, TABLE_SUFFIXES)]
    table = pd.concat([rows for rows, _ in found])
    if table.index.has_duplicates:
        cause = f"curve {table.index[table.index.duplicated()][0]} is in two of the tables"
        raise InputError("stellar.features", cause, "Keep one row for each curve")
    return table.reset_index(), [omission for _, left_out in found for omission in left_out]


def _read_one(
    source: TableSource, features: Collection[str], columns: Mapping[str, str] | None
) -> tuple[pd.DataFrame, LeftOut]:
    table = open_table(
        source, required=["f_nsigma_flcon"], aliases=_ALIASES, columns=columns, text=TEXT_COLUMNS
    )
    spellings = {name.lower(): name for name in features}
    names = {name: spellings.get(name.replace(".", "_"), name) for name in table.columns}
    table = table.renamed(names)
    for name in table.columns.keys() & {*features, "ave", "ra", "dec", "label"}:
        if name in ("variable", "label"):
            table.columns[name] = values.truths(table.series(name), table.source)
        elif name not in ("ra", "dec") or pd.api.types.is_numeric_dtype(table.columns[name]):
            numbers = table.numbers(name)
            table.columns[name] = np.where(numbers == _MISSING, np.nan, numbers)
    # This joins the columns into one block of memory, which pandas otherwise warns of.
    rows = with_plain_facts(table).frame.copy()
    if "curve_id" not in rows and "obs_id" in rows and "src_num" in rows:
        # XMM's ids have ten digits, and a table that held them as numbers lost the first.
        is_cut = rows["obs_id"].str.fullmatch(r"\d{8,9}")
        rows["obs_id"] = rows["obs_id"].mask(is_cut, rows["obs_id"].str.zfill(10))
        rows["curve_id"] = detection_ids(rows)
    elif "curve_id" not in rows:
        rows["curve_id"] = [f"{Path(table.source).stem}/{row + 1}" for row in range(len(rows))]
    return one_row_a_curve(rows, table.source)

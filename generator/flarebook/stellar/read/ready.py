"""A ready table of features, such as an EXTraS export."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io import values
from flarebook.io.files import Paths, find_files
from flarebook.io.tables import TABLE_SUFFIXES, read_table
from flarebook.run.errors import InputError
from flarebook.stellar.read.raw_table import detection_ids
from flarebook.stellar.read.sources import SOURCE_ALIASES, TEXT_COLUMNS, by_curve, with_degrees

_MISSING = -1000
_ALIASES = SOURCE_ALIASES | {"label": ("star_flare", "flare")}


def read_feature_table(
    paths: Paths, features: Collection[str], columns: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """`curve_id`, those of `features` that the table has, `label` if any, and its other columns."""
    files = find_files(paths, TABLE_SUFFIXES)
    table = pd.concat([_read_file(path, features, columns) for path in files])
    if table.index.has_duplicates:
        cause = f"curve {table.index[table.index.duplicated()][0]} is in two of the tables"
        raise InputError("stellar.features", cause, "Keep one row for each curve")
    return table.reset_index()


def _read_file(
    path: Path, features: Collection[str], columns: Mapping[str, str] | None
) -> pd.DataFrame:
    table = read_table(
        path, required=["f_nsigma_flcon"], aliases=_ALIASES, columns=columns, text=TEXT_COLUMNS
    )
    spellings = {name.lower(): name for name in features}
    table = table.rename(columns=lambda name: spellings.get(name.replace(".", "_"), name))
    for name in table.columns.intersection([*features, "ave", "ra", "dec"]):
        if name == "variable":
            table[name] = values.truths(table[name], path)
        elif name not in ("ra", "dec") or pd.api.types.is_numeric_dtype(table[name]):
            table[name] = values.numbers(table[name], path).replace(_MISSING, np.nan)
    table = table.copy()  # gathers the columns that were converted one by one
    if "label" in table:
        table["label"] = values.truths(table["label"], path)
    if "curve_id" not in table and "obs_id" in table and "src_num" in table:
        # XMM's ids have ten digits, and a table that held them as numbers lost the first.
        is_cut = table["obs_id"].str.fullmatch(r"\d{8,9}")
        table["obs_id"] = table["obs_id"].mask(is_cut, table["obs_id"].str.zfill(10))
        table["curve_id"] = detection_ids(table)
    elif "curve_id" not in table:
        table["curve_id"] = [f"{path.stem}/{row + 1}" for row in range(len(table))]
    return by_curve(with_degrees(table, path), path)

"""Parquet and text tables that are too large for memory, read some whole curves at a time."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.tables import Table, Wanted, has_parts, table_parts
from flarebook.io.tables.table import concatenated
from flarebook.io.values import plain_ids
from flarebook.run.batch_sizes import batch_sizes


def can_be_read_in_parts(path: Path, wanted: Wanted) -> bool:
    """Whether the file is a large table that keeps each curve's rows together."""
    if path.stat().st_size < batch_sizes().small_file_bytes or not has_parts(path):
        return False
    runs = []
    for table in table_parts(path, wanted, only="curve_id"):
        if "curve_id" not in table:
            return False
        runs.append(plain_ids(_run_heads(table.series("curve_id"))).dropna())
        if not _run_heads(runs[-1]).is_unique:
            return False
    return _run_heads(pd.concat(runs)).is_unique


def whole_curves(path: Path, wanted: Wanted) -> Iterator[Table]:
    """The table in parts, each of which ends with the last row of a curve."""
    unfinished: list[Table] = []
    for part in table_parts(path, wanted):
        table = concatenated([*unfinished, part])
        starts = _run_heads(plain_ids(_run_heads(table.series("curve_id"))).dropna()).index
        last_start = starts[-1] if len(starts) else 0
        unfinished = [table.rows(np.arange(last_start, len(table)))]
        if last_start:
            yield replace(table.rows(slice(last_start)), keywords=dict(table.keywords))
    yield from unfinished


def _run_heads(ids: pd.Series) -> pd.Series:
    """The first of each run of equal ids."""
    return ids[np.diff(pd.factorize(ids)[0], prepend=-2) != 0]

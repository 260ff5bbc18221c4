"""Parquet tables too large to hold, read a run of whole curves at a time."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from flarebook.io.tables import plain_name, reading

CHUNK_ROWS = 2_000_000


def chunking_column(path: Path, columns: Mapping[str, str] | None) -> str | None:
    """The file's name for `curve_id`, if it is large and keeps each curve's rows together."""
    if path.suffix.lower() != ".parquet":
        return None
    wanted = plain_name((columns or {}).get("curve_id", "curve_id"))
    with reading(path, "a table"), pq.ParquetFile(path, pre_buffer=False) as file:
        names = [name for name in file.schema_arrow.names if plain_name(name) == wanted]
        if file.metadata.num_rows <= CHUNK_ROWS or not names:
            return None
        runs = []
        for batch in file.iter_batches(CHUNK_ROWS, columns=names[:1]):
            runs.append(_run_heads(batch.column(0).to_pandas()))
            if not runs[-1].is_unique:
                return None
    return names[0] if _run_heads(pd.concat(runs)).is_unique else None


def chunks(path: Path, id_column: str) -> Iterator[pd.DataFrame]:
    unfinished: list[pd.DataFrame] = []
    with reading(path, "a table"), pq.ParquetFile(path, pre_buffer=False) as file:
        for batch in file.iter_batches(CHUNK_ROWS):
            table = pd.concat(
                [*unfinished, batch.to_pandas(ignore_metadata=True)], ignore_index=True
            )
            last_start = _run_heads(table[id_column]).index[-1]
            unfinished = [table[last_start:].copy()]
            if last_start:
                yield table[:last_start]
    yield from unfinished


def _run_heads(ids: pd.Series) -> pd.Series:
    """The first of each run of equal ids."""
    return ids[np.diff(pd.factorize(ids)[0], prepend=-2) != 0]

"""Parquet, with the columns' units and meanings where astropy and TOPCAT each look for them."""

from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from astropy.table import Column, Table, meta

from flarebook.io.export.table import Export, is_text, text_width
from flarebook.io.export.units import parsed
from flarebook.io.export.votable import empty_votable
from flarebook.run import disk

_CELLS_IN_A_GROUP = 8_000_000
_ROWS_TO_JUDGE_BY = 20_000


def write_parquet(export: Export, file: BinaryIO) -> None:
    described = Table(meta=export.meta)
    metadata = {
        **export.meta,
        "IVOA.VOTable-Parquet.version": "1.0",
        "IVOA.VOTable-Parquet.content": empty_votable(export).decode(),
    }
    for declared in export.columns:
        values = export.rows[declared.name]
        if is_text(values):
            metadata[f"table::len::{declared.name}"] = str(text_width(values))
        described[declared.name] = Column(
            dtype=str if is_text(values) else values.dtype.name.lower(),
            unit=parsed(declared.unit) if declared.unit else None,
            description=declared.meaning,
            meta={"ucd": declared.ucd} if declared.ucd else None,
        )
    metadata["table_meta_yaml"] = "\n".join(meta.get_yaml_from_table(described))
    schema = pa.Schema.from_pandas(export.rows.iloc[:0], preserve_index=False)
    # Dictionary encoding is slow and saves nothing for a column whose values hardly repeat.
    first = export.rows.head(_ROWS_TO_JUDGE_BY)
    repeating = [name for name, values in first.items() if values.nunique() < 0.9 * values.count()]
    schema = schema.with_metadata(schema.metadata | metadata)
    with pq.ParquetWriter(file, schema, use_dictionary=repeating) as writer:
        for part in disk.slices(len(export.rows), _CELLS_IN_A_GROUP // max(len(schema), 1)):
            group = pa.Table.from_pandas(export.rows.iloc[part], schema, preserve_index=False)
            writer.write_table(group.combine_chunks())

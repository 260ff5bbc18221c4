"""Parquet, with the columns' units and meanings where astropy and TOPCAT each look for them."""

import pyarrow as pa
import pyarrow.parquet as pq
from astropy.table import Column, Table, meta

from flarebook.io.export.table import Export, is_text, text_width
from flarebook.io.export.units import parsed
from flarebook.io.export.votable import to_votable


def to_parquet(export: Export) -> bytes:
    described = Table(meta=export.meta)
    metadata = {
        **export.meta,
        "IVOA.VOTable-Parquet.version": "1.0",
        "IVOA.VOTable-Parquet.content": to_votable(export, with_rows=False).decode(),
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
    table = pa.Table.from_pandas(export.rows, preserve_index=False).combine_chunks()
    buffer = pa.BufferOutputStream()
    pq.write_table(table.replace_schema_metadata(table.schema.metadata | metadata), buffer)
    return buffer.getvalue().to_pybytes()

"""A VOTable, with the systems and UCDs by which TOPCAT and Aladin find positions and times."""

import html
import io
import warnings
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from astropy.io.votable import tree

from flarebook.io.columns import Column
from flarebook.io.export.table import Export, encoded_rows, is_mjd, is_text, is_timestamp
from flarebook.io.export.units import spelled

_DATATYPES = {"bool": "boolean", "Int16": "short", "float32": "float", "float64": "double"}
_DATES, _MJDS = "clock_of_dates", "clock_of_mjds"


def write_votable(export: Export, file: BinaryIO) -> None:
    head, end, tail = empty_votable(export).rpartition(b"</TABLE>")
    file.write(head + b"<DATA><TABLEDATA>\n")
    file.writelines(encoded_rows(export.rows, _table_data))
    file.write(b"</TABLEDATA></DATA>\n" + end + tail)


def empty_votable(export: Export) -> bytes:
    document = tree.VOTableFile(version="1.4")
    resource = tree.Resource()
    document.resources.append(resource)
    if "ra" in export.rows:
        resource.coordinate_systems.append(tree.CooSys(ID="icrs", system="ICRS"))
    clocks = {_clock_of(column, export.rows[column.name]) for column in export.columns}
    systems = {_DATES: (None, "UTC"), _MJDS: ("MJD-origin", export.time_scale or "UNKNOWN")}
    resource.time_systems.extend(
        tree.TimeSys(clock, origin, scale, "UNKNOWN", config=document.config)
        for clock, (origin, scale) in systems.items()
        if clock in clocks
    )
    resource.infos.extend(
        tree.Info(ID=f"build_{number}", name=name, value=value)
        for number, (name, value) in enumerate({**export.facts, **export.provenance}.items())
    )
    table = tree.TableElement(document, ID="rows_of_table", name=export.name)
    table.description = export.summary
    resource.tables.append(table)
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # It warns that VOUnits deprecates erg.
        table.fields.extend(_field(document, one, export.rows[one.name]) for one in export.columns)
        document.to_xml(buffer)
    return buffer.getvalue()


def _table_data(rows: pd.DataFrame) -> bytes:
    """astropy formats each cell in Python, which takes 25 times as long."""
    cells = []
    for _, values in rows.items():
        if is_text(values):
            for character in "&<>":
                values = values.str.replace(character, html.escape(character))
        text = pa.array(values, from_pandas=True).cast(pa.string())
        if values.dtype.kind == "f" and np.isinf(values).any():
            text = pc.replace_substring(pc.replace_substring(text, "-inf", "-Inf"), "inf", "+Inf")
        cells.append(text.fill_null(""))
    lines = pc.binary_join_element_wise(*cells, "</TD><TD>").to_pylist()
    return "".join(f"<TR><TD>{line}</TD></TR>\n" for line in lines).encode()


def _clock_of(declared: Column, values: pd.Series) -> str | None:
    if is_timestamp(declared, values):
        return _DATES
    return _MJDS if is_mjd(declared.name) else None


def _field(document: tree.VOTableFile, declared: Column, values: pd.Series) -> tree.Field:
    if is_text(values):
        datatype = "char" if values.str.isascii().all() else "unicodeChar"
    else:
        datatype = _DATATYPES.get(values.dtype.name, "long")
    clock = _clock_of(declared, values)
    field = tree.Field(
        document,
        name=declared.name,
        ID=declared.name,
        datatype=datatype,
        arraysize="*" if is_text(values) else None,
        unit=spelled(declared.unit, "vounit") or declared.unit or None,
        ucd=declared.ucd or None,
        xtype="timestamp" if clock == _DATES else None,
        ref="icrs" if declared.name in ("ra", "dec") else clock,
    )
    field.description = declared.meaning
    return field

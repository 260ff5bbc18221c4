"""A FITS binary table."""

import io

import numpy as np
import pandas as pd
from astropy import units
from astropy.io import fits

from flarebook.io.columns import Column
from flarebook.io.export.table import Export, ascii_prose, filled, is_text, text_width

_FORMATS = {"bool": "L", "int16": "I", "int64": "K", "float32": "E", "float64": "D"}
_KEYWORDS = {"software": "CREATOR", "title": "TITLE", "data": "DATAKIND", "inputs": "INPUTSHA"}


def to_fits(export: Export) -> bytes:
    columns = [_column(declared, export.rows[declared.name]) for declared in export.columns]
    table = fits.BinTableHDU.from_columns(
        columns, name=export.name.upper().replace("-", "_"), character_as_bytes=True
    )
    header = table.header
    header["LONGSTRN"] = ("OGIP 1.0", "Long strings go on in CONTINUE cards")
    for number, declared in enumerate(export.columns, 1):
        header[f"TCOMM{number}"] = ascii_prose(declared.meaning)
        if declared.ucd:
            header[f"TUCD{number}"] = declared.ucd
    if "ra" in export.rows:
        header["RADESYS"] = "ICRS"
    if export.time_scale:
        header["TIMESYS"] = export.time_scale
    for key, value in export.provenance.items():
        header[_KEYWORDS.get(key, key.upper()[:8])] = ascii_prose(value)
    header["COMMENT"] = ascii_prose(export.description)
    header["COMMENT"] = "Characters outside ASCII are escaped as in Python: \\u03c0 is pi."
    units_of_file = fits.HDUList([fits.PrimaryHDU(), table])
    for unit in units_of_file:
        # astropy's own comment holds the time of day, and two equal builds would differ.
        unit.add_checksum(when="checksum")
    buffer = io.BytesIO()
    units_of_file.writeto(buffer, checksum=False)
    return buffer.getvalue()


def _column(declared: Column, values: pd.Series) -> fits.Column:
    if is_text(values):
        if not values.str.isascii().all():
            values = values.str.encode("ascii", "backslashreplace").str.decode("ascii")
        width = text_width(values)
        return fits.Column(declared.name, f"{width}A", array=np.array(values, dtype=f"S{width}"))
    array, null = filled(values)
    unit = units.Unit(declared.unit).to_string("fits") if declared.unit else None
    return fits.Column(declared.name, _FORMATS[array.dtype.name], unit, null, array=array)

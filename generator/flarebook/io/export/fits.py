"""A FITS binary table."""

import io
import textwrap

import numpy as np
import pandas as pd
from astropy.io import fits

from flarebook.io.columns import Column
from flarebook.io.export.table import Export, ascii_prose, ascii_text, filled, is_text, text_width
from flarebook.io.export.units import spelled

_FORMATS = {"bool": "L", "int16": "I", "int64": "K", "float32": "E", "float64": "D"}
_KEYWORDS = {"software": "CREATOR", "title": "TITLE", "data": "DATAKIND", "inputs": "INPUTSHA"}
_FACT_KEYWORDS = {"band": "BAND", "window": "WINDOW", "flux_scale": "FLUXSCAL"}
_COMMENT_WIDTH = 72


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
    for key, keyword in _FACT_KEYWORDS.items():
        if key in export.facts:
            header[keyword] = ascii_prose(export.facts[key])
    for line in textwrap.wrap(ascii_prose(export.summary), _COMMENT_WIDTH):
        header["COMMENT"] = line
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
        values = ascii_text(values)
        width = text_width(values)
        return fits.Column(declared.name, f"{width}A", array=np.array(values, dtype=f"S{width}"))
    array, null = filled(values)
    unit = spelled(declared.unit, "fits") or ascii_prose(declared.unit) or None
    return fits.Column(declared.name, _FORMATS[array.dtype.name], unit, null, array=array)

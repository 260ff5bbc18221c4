"""A FITS binary table."""

import textwrap
from functools import partial
from typing import BinaryIO

import numpy as np
import pandas as pd
from astropy.io import fits

from flarebook.io.columns import Column
from flarebook.io.export.table import (
    Export,
    ascii_prose,
    ascii_text,
    encoded_rows,
    filled,
    is_text,
    text_width,
)
from flarebook.io.export.units import spelled

_FORMATS = {"bool": "L", "int16": "I", "int64": "K", "float32": "E", "float64": "D"}
_KEYWORDS = {"software": "CREATOR", "title": "TITLE", "data": "DATAKIND", "inputs": "INPUTSHA"}
_FACT_KEYWORDS = {"band": "BAND", "window": "WINDOW", "flux_scale": "FLUXSCAL"}
_COMMENT_WIDTH = 72
_BLOCK_BYTES = 2880
_ALL_ONES = 2**32 - 1
_PUNCTUATION = b":;<=>?@[\\]^_`"


def write_fits(export: Export, file: BinaryIO) -> None:
    """astropy makes the headers. The rows are written here, since astropy needs all in memory."""
    primary = fits.PrimaryHDU()
    primary.add_checksum(when="checksum")  # The default comment would hold the time of day.
    file.write(primary.header.tostring().encode())
    header, record = _header(export)
    start = file.tell()
    file.write(header.tostring().encode())
    size = total = 0
    for records in encoded_rows(export.rows, partial(_records, record)):
        total += _sum_of_words(bytes(size % 4) + records)
        size += file.write(records)
    file.write(bytes(-size % _BLOCK_BYTES))
    header["DATASUM"] = str(_folded(total))
    header["CHECKSUM"] = _checksum(_folded(total + _sum_of_words(header.tostring().encode())))
    file.seek(start)
    file.write(header.tostring().encode())


def _header(export: Export) -> tuple[fits.Header, np.dtype]:
    columns = [_column(declared, export.rows[declared.name]) for declared in export.columns]
    table = fits.BinTableHDU.from_columns(
        columns, name=export.name.upper().replace("-", "_"), character_as_bytes=True
    )
    header = table.header.copy()
    header["NAXIS2"] = len(export.rows)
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
    header["CHECKSUM"], header["DATASUM"] = ("0" * 16, "checksum"), ("0", "checksum")
    return header, table.columns.dtype.newbyteorder(">")


def _column(declared: Column, values: pd.Series) -> fits.Column:
    if is_text(values):
        return fits.Column(declared.name, f"{text_width(ascii_text(values))}A")
    array, null = filled(values.iloc[:0])
    unit = spelled(declared.unit, "fits") or ascii_prose(declared.unit) or None
    return fits.Column(declared.name, _FORMATS[array.dtype.name], unit, null)


def _records(record: np.dtype, rows: pd.DataFrame) -> bytes:
    records = np.empty(len(rows), record)
    for name, values in rows.items():
        if is_text(values):
            records[name] = ascii_text(values).to_numpy()
        elif values.dtype == bool:
            records[name] = np.where(values, ord("T"), ord("F"))
        else:
            records[name] = filled(values)[0]
    return records.tobytes()


def _sum_of_words(content: bytes) -> int:
    return int(np.frombuffer(content + bytes(-len(content) % 4), ">u4").sum(dtype=np.uint64))


def _folded(total: int) -> int:
    """Reduce a sum to 32 bits in ones' complement arithmetic."""
    return (total - 1) % _ALL_ONES + 1 if total else 0


def _checksum(total: int) -> str:
    """The characters that bring a sum to all ones: appendix J of the FITS standard 4.0."""
    spread = []
    for byte in (_ALL_ONES - total).to_bytes(4):
        codes = [ord("0") + byte // 4] * 4
        codes[0] += byte % 4
        for first in (0, 2):
            while codes[first] in _PUNCTUATION or codes[first + 1] in _PUNCTUATION:
                codes[first], codes[first + 1] = codes[first] + 1, codes[first + 1] - 1
        spread.append(codes)
    text = bytes(code for codes in zip(*spread, strict=True) for code in codes).decode()
    return text[-1] + text[:-1]

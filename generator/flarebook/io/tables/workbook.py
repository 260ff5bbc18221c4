"""Excel and OpenDocument workbooks."""

import csv
import io
from pathlib import Path

from flarebook.io.tables.content import read_bytes

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def sheets_as_text(path: Path) -> dict[str, str]:
    """Each sheet that holds anything, as CSV, so that it is read by the same rules as text."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise ValueError(error) from error
    texts = {}
    for name, rows in sheets.items():
        text = io.StringIO()
        csv.writer(text).writerows([_cell(value) for value in row] for row in rows)
        if text.getvalue().strip(',"\r\n '):
            texts[name] = text.getvalue()
    return texts


def _cell(value: object) -> object:
    # A workbook has no integers, and the id 7 must not become 7.0.
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return f"{value:.0f}" if is_whole else value

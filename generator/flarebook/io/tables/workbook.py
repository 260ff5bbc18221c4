"""Excel and OpenDocument workbooks."""

import csv
import io
import re
from pathlib import Path
from typing import Any

from flarebook.io.tables.content import read_bytes
from flarebook.io.values import grouped
from flarebook.run.errors import InputError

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
        cause = f"it is a zip archive or an Office file, but no workbook that can be read ({error})"
        raise InputError(path, cause, "Unpack it first, or save it again as .xlsx") from error
    texts = {}
    for name, rows in sheets.items():
        _refuse_numbers_in_doubt(rows, path)
        text = io.StringIO()
        csv.writer(text).writerows([_cell(value) for value in row] for row in rows)
        if text.getvalue().strip(',"\r\n '):
            texts[name] = text.getvalue()
    return texts


def _refuse_numbers_in_doubt(rows: list[list[Any]], path: Path) -> None:
    """Refuse a number that is stored as text, such as 1,500, if nothing shows its decimal mark."""
    for column in zip(*rows, strict=True):
        texts = (cell for cell in column if isinstance(cell, str))
        numbers = [cell for cell in texts if re.fullmatch(r"[-+]?[\d.,]*\d", cell)]
        in_doubt = [cell for cell in numbers if re.fullmatch(grouped(".,"), cell)]
        is_settled = any(re.search("[.,]", cell) for cell in {*numbers} - {*in_doubt})
        if in_doubt and not is_settled:
            cause = f"the text {in_doubt[0]!r} could have a decimal mark or a thousands mark"
            raise InputError(path, cause, "Convert such cells to numbers")


def _cell(value: object) -> object:
    # A workbook has no integers, and the id 7 must not become 7.0.
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return f"{value:.0f}" if is_whole else value

"""The tables and keywords of a FITS file, read by astropy."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from flarebook.io.tables.content import reading
from flarebook.io.tables.table import Table
from flarebook.run.arrays import Bools

SIGNATURE = b"SIMPLE  ="

HDU: TypeAlias = Any
"""One of astropy's header-data units. astropy is imported late, because that is slow."""

_MAX_FIELDS = 999  # The FITS standard allows no more columns.
# What astropy raises for a damaged header or table, apart from ValueError and OSError.
_DAMAGE = (AssertionError, AttributeError, LookupError, TypeError, OverflowError, StopIteration)


@contextmanager
def fits_tables(content: bytes, path: Path) -> Iterator[tuple[HDU, list[HDU]]]:
    """The primary HDU and the tables. Damage that shows in the `with` block is an `InputError`."""
    from astropy.io import fits

    with reading(path, "FITS"), warnings.catch_warnings(action="ignore"):
        try:
            with fits.open(io.BytesIO(content), disable_image_compression=True) as file:
                primary, *others = _whole_hdus(file, content)
                kinds = (fits.BinTableHDU, fits.TableHDU)
                yield primary, [hdu for hdu in others if isinstance(hdu, kinds)]
        except (fits.VerifyError, *_DAMAGE) as error:
            raise ValueError(f"its header or table is damaged: {error}") from error


def _whole_hdus(file: Any, content: bytes) -> Iterator[HDU]:
    """Check each HDU before astropy looks for the next one.

    With a negative size, astropy would read the same bytes for ever. If a file is cut short, it
    only warns, and a table of good times at the end would be missing.
    """
    for hdu in file:
        for key in ("NAXIS1", "NAXIS2", "PCOUNT", "GCOUNT", "TFIELDS"):
            size = hdu.header.get(key, 0)
            if size < 0 or (key == "TFIELDS" and size > _MAX_FIELDS):
                raise ValueError(f"its header has {key} = {size}")
        place = hdu.fileinfo()
        if hdu.size and not 0 < hdu.size <= len(content) - place["datLoc"]:
            raise ValueError("it is cut short")
        yield hdu
    if content.startswith(b"XTENSION", place["datLoc"] + place["datSpan"]):
        raise ValueError("it is cut short")


def keywords_of(hdu: HDU) -> dict[str, Any]:
    """The keywords that hold a text or a number. A card that cannot be parsed is left out."""
    from astropy.io.fits import VerifyError

    keywords: dict[str, Any] = {}
    for card in hdu.header.cards:
        with suppress(VerifyError):
            is_remark = card.keyword in ("COMMENT", "HISTORY", "")
            if not is_remark and isinstance(value := card.value, str | int | float):
                keywords.setdefault(card.keyword, value)
    return keywords


def column_names(hdu: HDU) -> list[str]:
    return [str(name) for name in hdu.columns.names]


def table_of(hdu: HDU, path: Path) -> Table:
    """The columns of numbers and of text. A column of vectors has two dimensions.

    Null integers become NaN. Columns of status bits are left out, because they are slow to unpack.
    """
    columns = [column for column in hdu.columns if not column.format.endswith("X")]
    # Some programs write each column as one long array in a single row.
    is_one_row = len(hdu.data) == 1 and hdu.data.field(columns[0].name).ndim == 2
    table = Table(path, title=hdu.name.upper())
    for column in columns:
        cells = np.asarray(hdu.data.field(column.name))
        if cells.dtype == object:  # arrays of variable length
            continue
        if cells.dtype.kind in "SU":
            cells = np.char.rstrip(cells.astype(str))
        elif (is_null := null_cells(hdu, column)) is not None:
            cells = np.where(is_null, np.nan, cells)
        else:
            cells = cells.astype(cells.dtype.newbyteorder("="))
        cells = cells[0] if is_one_row else cells
        if cells.ndim in (1, 2):
            table.add(column.name, cells, str(column.unit or ""))
    return table


def null_cells(hdu: HDU, column: Any) -> Bools | None:
    """The cells that hold the column's TNULL, or None if there are none.

    TNULL is the stored integer, before TZERO and TSCAL are applied (FITS standard 4.0, section
    7.3.2). astropy compares it with the scaled value, and so misses the nulls of unsigned columns.
    """
    if column.null in (None, ""):
        return None
    stored = hdu.data.view(np.ndarray)[column.name]
    if stored.dtype.kind == "S":  # A table of ASCII text has a text as its null.
        is_null = np.char.strip(stored) == str(column.null).strip().encode()
    elif stored.dtype.kind in "iu" and stored.shape == hdu.data.field(column.name).shape:
        can_be_stored = np.iinfo(stored.dtype).min <= column.null <= np.iinfo(stored.dtype).max
        # Some programs give the scaled value, such as 65535 for an unsigned short.
        is_null = (stored if can_be_stored else hdu.data.field(column.name)) == column.null
    else:
        return None
    return is_null if is_null.any() else None

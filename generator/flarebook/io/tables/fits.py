"""The tables of a FITS file, read by astropy once their headers are known to be sound."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from flarebook.io.tables.content import reading
from flarebook.io.tables.table import Table

SIGNATURE = b"SIMPLE  ="

_BLOCK, _CARD = 2880, 80
_MAX_FIELDS = 999  # of the standard
_END = re.compile(rb"(?:.{80})*?END {77}", re.DOTALL)
_SIZE = re.compile(rb"(BITPIX|NAXIS\d*|[PG]COUNT|TFIELDS) *= *([-+]?\d+)")


@contextmanager
def fits_tables(content: bytes, path: Path) -> Iterator[Iterator[Any]]:
    """The primary header unit and then the tables, each parsed when it is reached.

    What astropy raises within the block, on a damaged header or table, becomes an `InputError`.
    """
    from astropy.io import fits  # slow to import, and text tables do without it

    damage = (fits.VerifyError, AssertionError, AttributeError, LookupError, TypeError)
    kinds = (fits.PrimaryHDU, fits.BinTableHDU, fits.TableHDU)
    with reading(path, "FITS"), warnings.catch_warnings(action="ignore"):
        try:
            units = (
                kind.fromstring(content[start:stop])
                for start, stop in _extents(content)
                for kind, signature in zip(kinds, _STARTS, strict=True)
                if content.startswith(signature, start)
            )
            yield units
        except (*damage, OverflowError) as error:
            raise ValueError(error) from error


_STARTS = (SIGNATURE, b"XTENSION= 'BINTABLE", b"XTENSION= 'TABLE")


def _extents(content: bytes) -> Iterator[tuple[int, int]]:
    """Where each header unit begins and ends. A negative size would make astropy loop for ever."""
    start = 0
    while content.startswith((SIGNATURE, b"XTENSION="), start):
        if not (header := _END.match(content, start)):
            raise ValueError("a header has no end")
        sizes: dict[str, int] = {}
        for card in range(start, min(header.end(), start + _BLOCK), _CARD):
            if found := _SIZE.match(content, card):
                sizes.setdefault(found[1].decode(), int(found[2]))
        for key, size in sizes.items():
            if key != "BITPIX" and (
                size < 0 or (key in ("TFIELDS", "NAXIS") and size > _MAX_FIELDS)
            ):
                raise ValueError(f"its header has {key} = {size}")
        axes = [size for key, size in sizes.items() if key[5:].isdigit()]
        cells = (prod(axes) if axes else 0) + sizes.get("PCOUNT", 0)
        data = abs(sizes.get("BITPIX", 8)) // 8 * sizes.get("GCOUNT", 1) * cells
        data_start = _padded(header.end())
        if data and data_start + data > len(content):
            raise ValueError("it is cut short")
        yield start, (start := _padded(data_start + data))


def _padded(size: int) -> int:
    return -(-size // _BLOCK) * _BLOCK


def table_of(hdu: Any, path: Path) -> Table:
    """The columns of numbers and text, with those of vectors in two dimensions."""
    data, table = hdu.data, Table(path, title=hdu.name)
    # Some programs write each column as one long array in a single row.
    is_one_row = len(data) == 1 and np.ndim(data.field(0)) == 2
    for column in hdu.columns:
        if str(column.format).endswith("X"):  # status bits, slow to unpack
            continue
        cells = np.asarray(data[column.name][0] if is_one_row else data[column.name])
        if cells.ndim not in (1, 2) or cells.dtype == object:
            continue
        if cells.dtype.kind in "SU":
            cells = np.char.rstrip(cells.astype(str))
        else:
            cells = cells.astype(cells.dtype.newbyteorder("="))
        if cells.dtype.kind == "i" and column.null is not None and (cells == column.null).any():
            cells = np.where(cells == column.null, np.nan, cells)
        table.add(column.name, cells, str(column.unit or ""))
    return table

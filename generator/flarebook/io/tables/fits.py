"""The tables of a FITS file.

astropy reads them, once their sizes are known to be sound. Its parsing of headers and columns
takes several times longer than all else that is done with a small light curve, so keywords and
plain binary tables are taken from the bytes.
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from flarebook.io.tables.content import reading
from flarebook.io.tables.table import Table

SIGNATURE = b"SIMPLE  ="

_BLOCK = 2880
_MAX_FIELDS = 999  # of the standard
_END = re.compile(rb"(?:.{80})*?END {5}", re.DOTALL)
# A card's key and its text or number, if it has them.
_CARD = re.compile(
    r"(?s)(?:(?=(.{8})= {0,70}(?:'((?:[^']|''){0,68})'|([-+.\d][-+.\dEDe]*))))?.{80}"
)
_FORMAT = re.compile(r"(\d*)([BIJKEDX])")
_TYPES = {"B": "u1", "I": ">i2", "J": ">i4", "K": ">i8", "E": ">f4", "D": ">f8"}


@dataclass
class Unit:
    """A header with its data."""

    path: Path
    content: bytes
    header: dict[str, Any]
    """The keywords that hold text or a number. Of a continued text, the first card's part."""
    data_start: int

    @property
    def name(self) -> str:
        return str(self.header.get("EXTNAME", "")).upper()

    @property
    def column_names(self) -> list[str]:
        return [str(value) for key, value in self.header.items() if key.startswith("TTYPE")]

    @cached_property
    def hdu(self) -> Any:
        from astropy.io import fits  # slow to import

        kind = fits.TableHDU if self.header["XTENSION"] == "TABLE" else fits.BinTableHDU
        try:
            hdu = kind.fromstring(self.content)
            hdu.data  # noqa: B018  (it is parsed now)
        except fits.VerifyError as error:
            raise ValueError(error) from error
        return hdu

    def table(self) -> Table:
        """The columns of numbers and text, with those of vectors in two dimensions."""
        columns = self._plain_columns() or self.columns_by_astropy()
        # Some programs write each column as one long array in a single row.
        is_one_row = self.header["NAXIS2"] == 1 and next(iter(columns.values())).ndim == 2
        table = Table(self.path, title=self.name)
        for number, cells in columns.items():
            cells = cells[0] if is_one_row else cells
            if cells.ndim not in (1, 2) or cells.dtype == object:
                continue
            if cells.dtype.kind in "SU":
                cells = np.char.rstrip(cells.astype(str))
            else:
                cells = cells.astype(cells.dtype.newbyteorder("="))
            if cells.dtype.kind == "i" and (null := self.header.get(f"TNULL{number}")) is not None:
                cells = np.where(cells == null, np.nan, cells) if null in cells else cells
            unit = str(self.header.get(f"TUNIT{number}", ""))
            table.add(self.header[f"TTYPE{number}"], cells, unit)
        return table

    def columns_by_astropy(self) -> dict[int, np.ndarray]:
        """By number, without the columns of status bits, which are slow to unpack."""
        return {
            number: np.asarray(self.hdu.data[column.name])
            for number, column in enumerate(self.hdu.columns, 1)
            if not str(column.format).endswith("X")
        }

    def _plain_columns(self) -> dict[int, np.ndarray]:
        """The same, if all are unscaled binary numbers; else none."""
        header, fields = self.header, []
        for number in range(1, header["TFIELDS"] + 1):
            form = _FORMAT.fullmatch(str(header[f"TFORM{number}"]).strip())
            if not form or any(f"{key}{number}" in header for key in ("TSCAL", "TZERO", "TDIM")):
                return {}
            size = int(form[1] or 1)
            if form[2] == "X":
                fields.append((f"bits{number}", f"V{-(-size // 8)}"))
            else:
                fields.append(
                    (str(number), _TYPES[form[2]] if size == 1 else f"({size},){_TYPES[form[2]]}")
                )
        row = np.dtype(fields)
        if header["XTENSION"] != "BINTABLE" or row.itemsize != header["NAXIS1"]:
            return {}
        rows = np.frombuffer(self.content, row, header["NAXIS2"], self.data_start)
        return {int(name): rows[name] for name, _ in fields if name.isdigit()}


@contextmanager
def fits_tables(content: bytes, path: Path) -> Iterator[tuple[dict[str, Any], list[Unit]]]:
    """The primary header and the tables. Damage that shows in the block is an `InputError`."""
    damage = (AssertionError, AttributeError, LookupError, TypeError, OverflowError, StopIteration)
    with reading(path, "FITS"), warnings.catch_warnings(action="ignore"):
        try:
            primary, *others = _units(content, path)
            tables = [unit for unit in others if unit.header["XTENSION"] in ("BINTABLE", "TABLE")]
            yield primary.header, tables
        except damage as error:
            raise ValueError(f"its header or table is damaged: {error}") from error


def _units(content: bytes, path: Path) -> Iterator[Unit]:
    start = 0
    while content.startswith((SIGNATURE, b"XTENSION="), start):
        if not (cards := _END.match(content, start)):
            raise ValueError("it is cut short")
        header = _keywords(cards[0].decode("latin-1"))
        data_start = _padded(cards.end())
        stop = data_start + _data_bytes(header)
        if stop > max(len(content), data_start):
            raise ValueError("it is cut short")
        yield Unit(path, content[start : _padded(stop)], header, data_start - start)
        start = _padded(stop)


def _keywords(cards: str) -> dict[str, Any]:
    header: dict[str, Any] = {}
    for key, text, number in _CARD.findall(cards):
        if number.lstrip("+-").isdecimal():
            header.setdefault(key.rstrip(), int(number))
        elif number:
            with suppress(ValueError):
                header.setdefault(key.rstrip(), float(number.replace("D", "E")))
        elif key:
            header.setdefault(key.rstrip(), text.rstrip().replace("''", "'"))
    return header


def _data_bytes(header: dict[str, Any]) -> int:
    """A negative size would send astropy round in circles, and a huge one fill the memory."""
    counts = {key: header.get(key, 0) for key in ("NAXIS", "TFIELDS")}
    axes = {
        f"NAXIS{n + 1}": header[f"NAXIS{n + 1}"] for n in range(min(counts["NAXIS"], _MAX_FIELDS))
    }
    groups = {"PCOUNT": header.get("PCOUNT", 0), "GCOUNT": header.get("GCOUNT", 1)}
    for key, size in (counts | axes | groups).items():
        if not isinstance(size, int) or size < 0 or (key in counts and size > _MAX_FIELDS):
            raise ValueError(f"its header has {key} = {size}")
    cells = (prod(axes.values()) if axes else 0) + groups["PCOUNT"]
    return int(abs(header["BITPIX"]) // 8 * groups["GCOUNT"] * cells)


def _padded(size: int) -> int:
    return -(-size // _BLOCK) * _BLOCK

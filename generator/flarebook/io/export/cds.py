"""Fixed-width tables with a byte-by-byte description, as CDS and the AAS journals take them.

astropy's writer takes many seconds over a catalog, and drops digits.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from flarebook.io.columns import Column
from flarebook.io.export.rounding import PUBLISHED, significant
from flarebook.io.export.table import (
    Export,
    ascii_prose,
    ascii_text,
    encoded_rows,
    is_text,
    text_width,
)
from flarebook.io.export.units import spelled

WIDTH = 80
RULE = "-" * WIDTH
# A float holds fifteen decimal digits exactly, and seventeen tell any two apart.
_FIXED_DIGITS, _ALL_DIGITS = 15, 17


@dataclass(frozen=True)
class _Field:
    declared: Column
    letter: str
    width: int
    decimals: int | None = None

    @property
    def fortran(self) -> str:
        return f"{self.letter}{self.width}" + ("" if self.decimals is None else f".{self.decimals}")

    def cells(self, values: pd.Series) -> pa.Array:
        if self.letter == "A":
            return pc.ascii_rpad(pa.array(ascii_text(values), pa.string()), self.width)
        places, distinct = pd.factorize(_numbers(values))
        kind = "d" if self.letter == "I" else f".{self.decimals}{self.letter.lower()}"
        cells = [*map(f"%{self.width}{kind}".__mod__, distinct.tolist()), " " * self.width]
        return pa.array(cells, pa.string()).take(places % len(cells))


def write_dat(export: Export, file: BinaryIO) -> None:
    file.writelines(encoded_rows(export.rows, partial(_lines, list(_fields(export)))))


def _lines(fields: list[_Field], rows: pd.DataFrame) -> bytes:
    cells = (field.cells(rows[field.declared.name]) for field in fields)
    return "\n".join([*pc.binary_join_element_wise(*cells, " ").to_pylist(), ""]).encode("ascii")


def write_mrt(export: Export, file: BinaryIO) -> None:
    """The description and the rows in one file."""
    head = [wrapped("Title: ", export.name), "Authors:", wrapped("Table: ", export.summary)]
    lines = [*head, "=" * WIDTH, *byte_by_byte(export, f"{export.name}.mrt"), ""]
    file.write("\n".join(lines).encode("ascii"))
    write_dat(export, file)


def record_length(export: Export) -> int:
    return sum(field.width + 1 for field in _fields(export)) - 1


def byte_by_byte(export: Export, file: str) -> Iterator[str]:
    fields = list(_fields(export))
    units = [spelled(field.declared.unit, "cds") or "---" for field in fields]
    unit_width = max(map(len, [*units, "Units"]))
    label_width = max(map(len, [*export.rows, "Label"]))
    yield from (f"Byte-by-byte Description of file: {file}", RULE)
    yield f"    Bytes Format {'Units':<{unit_width}} {'Label':<{label_width}} Explanations"
    yield RULE
    start = 1
    for field, unit in zip(fields, units, strict=True):
        end, declared = start + field.width - 1, field.declared
        span = f"{start:4}-{end:4}" if end > start else f"{end:9}"
        lead = f"{span} {field.fortran:<6} {unit:<{unit_width}} {declared.name:<{label_width}} "
        values = export.rows[declared.name]
        has_gaps = (values == "").any() if field.letter == "A" else values.hasnans
        unlisted = f" In {declared.unit}." if declared.unit and unit == "---" else ""
        yield wrapped(lead, "? " * bool(has_gaps) + declared.meaning + unlisted)
        start = end + 2
    yield RULE


def wrapped(lead: str, text: str) -> str:
    # A line that began with a number would be read as the bytes of another column.
    unbroken = re.sub(r" (?=\d)", "\0", ascii_prose(text))
    lines = textwrap.fill(
        unbroken,
        WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * min(len(lead), WIDTH // 2),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return lines.replace("\0", " ") or lead


def _fields(export: Export) -> Iterator[_Field]:
    for declared in export.columns:
        values = export.rows[declared.name]
        if is_text(values):
            yield _Field(declared, "A", text_width(ascii_text(values)))
        elif values.dtype.kind == "f":
            yield _float_field(declared, _numbers(values))
        else:
            yield _Field(declared, "I", _widest(_numbers(values).dropna().to_numpy(), "d"))


def _numbers(values: pd.Series) -> pd.Series:
    """A column as 64-bit numbers. float32 is converted through text, so that 0.1 stays 0.1."""
    if values.dtype.kind != "f":
        return values.astype("Int64")
    return (values.astype("str").astype(float) if values.dtype == np.float32 else values) + 0.0


def _float_field(declared: Column, values: pd.Series) -> _Field:
    """The narrowest format that keeps every value."""
    known = values.dropna().to_numpy()
    finite = known[np.isfinite(known)]
    whole_digits = len(f"{np.abs(finite).max(initial=0):.0f}")
    for decimals in range(1, _FIXED_DIGITS - whole_digits + 1):
        if np.array_equal(finite.round(decimals), finite):
            return _Field(declared, "F", _widest(known, f".{decimals}f"), decimals)
    is_short = np.array_equal(significant(finite, PUBLISHED.digits), finite)
    decimals = (PUBLISHED.digits if is_short else _ALL_DIGITS) - 1
    return _Field(declared, "E", _widest(known, f".{decimals}e"), decimals)


def _widest(values: np.ndarray, spec: str) -> int:
    """The width of the longest formatted number, which is the largest or smallest of its sign."""
    finite = np.isfinite(values.astype(float))
    groups = [values[finite & (values < 0)], values[finite & (values > 0)], values[~finite]]
    ends = [end for group in groups if len(group) for end in (group.min(), group.max())]
    return max(len(format(value, spec)) for value in [0, *ends])

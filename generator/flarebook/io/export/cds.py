"""Fixed-width tables with a byte-by-byte description, as CDS and the AAS journals take them.

astropy's writer takes forty times as long over a catalog, and drops digits.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from flarebook.io.columns import Column
from flarebook.io.export.rounding import PUBLISHED, significant
from flarebook.io.export.table import Export, ascii_prose, ascii_text, is_text, text_width
from flarebook.io.export.units import spelled

WIDTH = 80
RULE = "-" * WIDTH
# A float holds fifteen decimal digits exactly, and seventeen tell any two apart.
_FIXED_DIGITS, _ALL_DIGITS = 15, 17


@dataclass(frozen=True)
class _Field:
    declared: Column
    values: pd.Series
    letter: str
    width: int
    decimals: int | None = None

    @property
    def fortran(self) -> str:
        return f"{self.letter}{self.width}" + ("" if self.decimals is None else f".{self.decimals}")

    def cells(self) -> list[str]:
        kind = {"A": "s", "I": "d"}.get(self.letter, f".{self.decimals}{self.letter.lower()}")
        spec, blank = f"{self.width}{kind}", " " * self.width
        cells = zip(self.values.tolist(), self.values.isna().tolist(), strict=True)
        return [blank if missing else format(value, spec) for value, missing in cells]


def to_dat(export: Export) -> bytes:
    rows = zip(*(field.cells() for field in _fields(export)), strict=True)
    return "".join(" ".join(cells) + "\n" for cells in rows).encode("ascii")


def to_mrt(export: Export) -> bytes:
    """The description and the rows in one file."""
    head = [wrapped("Title: ", export.name), "Authors:", wrapped("Table: ", export.summary)]
    lines = [*head, "=" * WIDTH, *byte_by_byte(export, f"{export.name}.mrt"), ""]
    return "\n".join(lines).encode("ascii") + to_dat(export)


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
        has_gaps = (field.values == "").any() if field.letter == "A" else field.values.hasnans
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
            values = ascii_text(values)
            yield _Field(declared, values, "A", text_width(values))
        elif values.dtype.kind == "f":
            yield _float_field(declared, values)
        else:
            values = values.astype("Int64")
            yield _Field(declared, values, "I", _widest(values.dropna().to_numpy(), "d"))


def _float_field(declared: Column, values: pd.Series) -> _Field:
    """The narrowest format that keeps every value."""
    if values.dtype == np.float32:
        values = values.astype("str").astype(float)
    known = values.dropna().to_numpy()
    finite = known[np.isfinite(known)]
    whole_digits = len(f"{np.abs(finite).max(initial=0):.0f}")
    for decimals in range(1, _FIXED_DIGITS - whole_digits + 1):
        if np.array_equal(finite.round(decimals), finite):
            return _Field(declared, values, "F", _widest(known, f".{decimals}f"), decimals)
    is_short = np.array_equal(significant(finite, PUBLISHED.digits), finite)
    decimals = (PUBLISHED.digits if is_short else _ALL_DIGITS) - 1
    return _Field(declared, values, "E", _widest(known, f".{decimals}e"), decimals)


def _widest(values: np.ndarray, spec: str) -> int:
    """Of each sign, the longest number is the largest or the smallest."""
    finite = np.isfinite(values.astype(float))
    groups = [values[finite & (values < 0)], values[finite & (values > 0)], values[~finite]]
    ends = [end for group in groups if len(group) for end in (group.min(), group.max())]
    zero = -0.0 if np.signbit(values[values == 0].astype(float)).any() else 0
    return max(len(format(value, spec)) for value in [zero, *ends])

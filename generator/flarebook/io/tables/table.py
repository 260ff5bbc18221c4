"""A table as its file states it, and the renaming of its columns to Flarebook's names."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from flarebook.io import values
from flarebook.io.units import factor
from flarebook.run.arrays import Floats
from flarebook.run.errors import InputError

MAP_COLUMNS = "with --column-map"

Cells: TypeAlias = np.ndarray | pd.Series

_UNIT_IN_BRACKETS = re.compile(r"([^(\[]+?)[\s_]*(?:\((.*)\)|\[(.*)\])\s*")
# Not `_min`, which is a minimum more often than minutes.
_UNIT_AS_SUFFIX = re.compile(r"(?i)(.+?)[\s_-]+([km]?s|sec|hours|days?|mjd|k?ev|k?pc|deg|rad)\s*")


@lru_cache(4096)
def plain_name(name: object) -> str:
    """A column's name as Flarebook spells it: `Curve ID ` is `curve_id`."""
    return re.sub(r"[\s-]+", "_", str(name).strip().strip("#\"' ").lower())


@lru_cache(4096)
def name_and_unit(header: str) -> tuple[str, str]:
    """`Time (ks)` and `time_ks` are `time`, in ks."""
    header = header.strip().strip("#\"' ")
    if parts := _UNIT_IN_BRACKETS.fullmatch(header) or _UNIT_AS_SUFFIX.fullmatch(header):
        return plain_name(parts[1]), next((unit for unit in parts.groups()[1:] if unit), "").strip()
    return plain_name(header), ""


@dataclass(frozen=True)
class Wanted:
    """The columns that a caller looks for, as `read_table` describes them."""

    required: Collection[str] = ()
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    columns: Mapping[str, str] = field(default_factory=dict)
    text: Collection[str] = ()
    units: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def theirs(self) -> dict[str, str]:
        return {plain_name(ours): plain_name(name) for ours, name in self.columns.items()}

    @cached_property
    def known(self) -> frozenset[str]:
        others = (name for names in self.aliases.values() for name in names)
        ours = (*self.required, *self.text, *self.aliases, *self.units)
        return frozenset((*ours, *others, *self.theirs.values()))

    def count_in(self, headers: Iterable[str]) -> int:
        """How many of the wanted columns these headers name."""
        return len(
            {
                name if (name := plain_name(header)) in self.known else name_and_unit(header)[0]
                for header in headers
            }
            & self.known
        )


@dataclass
class Table:
    """Columns of one length, under plain names. It makes no data frame until one is asked for."""

    source: Path | str
    columns: dict[str, Cells] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    """As stated by the format or in the header."""
    spelled: dict[str, str] = field(default_factory=dict)
    """Each column's header, as it was written."""
    time_scales: dict[str, str] = field(default_factory=dict)
    keywords: dict[str, Any] = field(default_factory=dict)
    """What the format says of the whole table, in upper case as in FITS."""
    title: str = ""
    """The name of the sheet or the extension."""

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @cached_property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.columns, copy=False)

    def add(self, header: object, cells: Cells, unit: str = "") -> str:
        """Add a column, and return its plain name."""
        name, header = plain_name(header), str(header).strip()
        if name in self.columns:
            # Catalogs tell a lower error from an upper one as `e_flux` and `E_flux`.
            if {header[:2], self.spelled[name][:2]} != {"e_", "E_"}:
                cause = f"two columns are named `{name}`"
                raise InputError(self.source, cause, "Rename or delete one")
            name += "_upper"
        self.columns[name], self.spelled[name] = cells, header
        if unit.strip():
            self.units[name] = unit.strip()
        return name

    def series(self, name: str) -> pd.Series:
        return pd.Series(self.columns[name], name=name, copy=False)

    def numbers(self, name: str, unit: str | None = None) -> Floats:
        """A column as floats, in `unit` if one is given; all NaN if it is absent."""
        if name not in self.columns:
            return np.full(len(self), np.nan)
        cells = self.columns[name]
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "fiub":
            numbers = cells.astype(float, copy=False)
        else:
            numbers = values.numbers(self.series(name), self.source).to_numpy(
                float, na_value=np.nan
            )
        if unit is None:
            return numbers
        scale = factor(self.units.get(name, ""), unit, self.spelled.get(name, name), self.source)
        return numbers if scale == 1 else numbers * scale

    def rows(self, which: slice | np.ndarray) -> "Table":
        columns = {
            name: cells[which]
            if isinstance(cells, np.ndarray)
            else cells.iloc[which].reset_index(drop=True)
            for name, cells in self.columns.items()
        }
        return replace(self, columns=columns, units=dict(self.units))

    def renamed(self, names: Mapping[str, str]) -> "Table":
        """Rename columns. One that already has a new name gets `_original` added to it."""
        if not (names := {old: new for old, new in names.items() if old != new}):
            return self
        names = {new: f"{new}_original" for new in names.values()} | names
        parts = ("columns", "units", "spelled", "time_scales")
        changed: dict[str, Any] = {
            part: {names.get(name, name): value for name, value in getattr(self, part).items()}
            for part in parts
        }
        return replace(self, **changed)

    def named(self, wanted: Wanted) -> "Table":
        """The table with Flarebook's names for its columns.

        First the user's map is applied, then units are taken out of headers, then aliases are
        resolved.
        """
        stems: dict[str, str] = {}
        for name in sorted(self.columns, key=len):
            stem, unit = name_and_unit(self.spelled[name])
            stems.setdefault(stem, name)
            if unit and (name in wanted.theirs.values() or stem in wanted.known):
                self.units.setdefault(name, unit)
        stems |= {name: name for name in self.columns}
        names = {stems[name]: ours for ours, name in wanted.theirs.items() if name in stems}
        for stem, name in stems.items():
            is_free = stem not in names.values() and name not in names
            if is_free and stem in wanted.known and name not in wanted.known:
                names[name] = stem
        table = self.renamed(names)
        names = {}
        for ours, others in wanted.aliases.items():
            found = (name for name in others if name in table and name not in names)
            if ours not in table and (name := next(found, "")):
                names[name] = ours
        return table.renamed(names)


def concatenated(parts: Sequence[Table]) -> Table:
    """The parts of one table as one. A column that is text in any part is text."""
    if len(parts) == 1:
        return parts[0]
    columns: dict[str, Cells] = {}
    for name in dict.fromkeys(name for part in parts for name in part.columns):
        cells = [
            part.series(name) if name in part else pd.Series(np.nan, range(len(part)))
            for part in parts
        ]
        if len({pd.api.types.is_numeric_dtype(column) for column in cells}) > 1:
            cells = list(map(values.clean_text, cells))
        columns[name] = pd.concat(cells, ignore_index=True)
    spelled = {name: header for part in parts for name, header in part.spelled.items()}
    return replace(parts[0], columns=columns, spelled=spelled)


def require(table: pd.DataFrame | Table, names: Collection[str], source: Path | str) -> None:
    """Refuse a table that lacks any of these columns."""
    if missing := [name for name in names if name not in table]:
        present = ", ".join(map(str, list(table.columns)[:25]))
        raise InputError(
            source,
            f"no column named {', '.join(f'`{name}`' for name in missing)} (it has: {present})",
            f"Rename the column, or map it {MAP_COLUMNS}",
        )

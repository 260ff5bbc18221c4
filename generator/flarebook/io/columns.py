"""How a column or a flag is declared. Exports, tooltips and the manual all read these."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Column:
    name: str
    label: str
    """A few plain words, for an axis or a table's head."""
    meaning: str
    """One sentence that defines it."""
    unit: str = ""
    """In a spelling that both FITS and VOUnits accept, such as `count/s`."""
    ucd: str = ""
    row_unit: str = ""
    """Where each row has its own `unit`: `{unit}` for a rate, `{unit} s` for a fluence."""


@dataclass(frozen=True)
class Flag:
    name: str
    meaning: str


def by_name(*columns: Column) -> dict[str, Column]:
    return {column.name: column for column in columns}

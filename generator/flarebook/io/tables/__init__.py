"""The reader of all users' tables. The content of a file tells its format, not the extension."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from flarebook.io.files import TableSource, origin
from flarebook.io.tables import delimited, fits, typed, workbook
from flarebook.io.tables.content import (
    check_unpacked,
    read_bytes,
    read_head,
    read_text,
    reading,
    refuse_other_formats,
    unpacked_size,
)
from flarebook.io.tables.table import MAP_COLUMNS, Table, Wanted, concatenated, plain_name, require
from flarebook.io.values import clean_text
from flarebook.run.batch_sizes import batch_sizes
from flarebook.run.errors import InputError

__all__ = [
    "MAP_COLUMNS",
    "Table",
    "Wanted",
    "has_parts",
    "open_table",
    "plain_name",
    "read_bytes",
    "read_table",
    "read_text",
    "reading",
    "require",
    "table_parts",
    "tables_in",
]

# These choose among the files of a folder.
FITS_SUFFIXES = (".fits", ".fit", ".fts", ".ftz", ".lc", ".evt")
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat")
TABLE_SUFFIXES = (
    *TEXT_SUFFIXES,
    *FITS_SUFFIXES,
    *(".parquet", ".vot", ".votable", ".xml", ".ecsv", ".mrt", ".tbl", ".ipac", ".tab"),
    *(".xlsx", ".xlsm", ".xls", ".ods"),
)
_PARQUET = b"PAR1"
_OTHER_BINARIES = (fits.SIGNATURE, *workbook.SIGNATURES)


def read_table(
    source: TableSource,
    *,
    required: Collection[str] = (),
    aliases: Mapping[str, Sequence[str]] | None = None,
    columns: Mapping[str, str] | None = None,
    text: Collection[str] = (),
    units: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Read a file or a table in memory, with every name as `plain_name` gives it.

    `aliases` lists the other names that a column commonly has, best first. `columns` is the
    user's own map, from our name to theirs, and wins. Columns named in `text` are text whatever
    they hold, and those named in `units` are floats in that unit. A header such as `Time (ks)`
    is found as `time`, if that name is among the arguments. Any other column of a text file is
    numeric if all of it is; pass it through `values.numbers` or `values.times` to insist. A text
    file with no header at all has columns `col1`, `col2` and so on.
    """
    return open_table(
        source, required=required, aliases=aliases, columns=columns, text=text, units=units
    ).frame


def open_table(
    source: TableSource,
    *,
    required: Collection[str] = (),
    aliases: Mapping[str, Sequence[str]] | None = None,
    columns: Mapping[str, str] | None = None,
    text: Collection[str] = (),
    units: Mapping[str, str] | None = None,
) -> Table:
    """The table of `read_table`, with its stated units, time scales and headers."""
    wanted = Wanted(required, aliases or {}, columns or {}, text, units or {})
    table, *others = tables_in(source, wanted)
    if others and wanted.count_in(table.columns):
        titles = ", ".join(each.title for each in (table, *others))
        cause = f"it holds several tables with these columns ({titles})"
        raise InputError(table.source, cause, "Save each in a file of its own")
    require(table, required, table.source)
    for name in table.columns.keys() & {*text}:
        table.columns[name] = clean_text(table.series(name))
    for name in table.columns.keys() & wanted.units.keys():
        table.columns[name] = table.numbers(name, wanted.units[name])
        table.units[name] = wanted.units[name]
    return table


def tables_in(source: TableSource, wanted: Wanted) -> list[Table]:
    """The sheets or extensions that name most of the wanted columns: at least one."""
    if not isinstance(source, str | Path):
        return [typed.from_memory(source, str(origin(source))).named(wanted)]
    path = Path(source)
    with reading(path, "a table"):
        tables = _tables_of_file(path, wanted)
        if not tables:
            raise ValueError("it holds none")
    most = max(wanted.count_in(table.columns) for table in tables)
    return [table for table in tables if wanted.count_in(table.columns) == most]


def has_parts(path: Path) -> bool:
    """Whether the file is a Parquet or text table too large to be read at once."""
    head = read_head(path)
    refuse_other_formats(head, path)
    with reading(path, "a table"):
        if head.startswith(_PARQUET):
            return typed.parquet_rows(path) > batch_sizes().parquet_rows
        is_text = not (head.startswith(_OTHER_BINARIES) or typed.astropy_format(head))
        return is_text and unpacked_size(path) > batch_sizes().text_bytes


def table_parts(path: Path, wanted: Wanted, only: str | None = None) -> Iterator[Table]:
    """A table that `has_parts`, some rows at a time.

    With `only`, just that column is converted, which is much faster.
    """
    head = read_head(path)

    def is_needed(header: str) -> bool:
        return only is None or plain_name(header) == wanted.theirs.get(only, only)

    with reading(path, "a table"):
        if head.startswith(_PARQUET):
            parts = typed.parquet_tables(path, in_parts=True, is_needed=is_needed)
            yield from (part.named(wanted) for part in parts)
        else:
            yield from delimited.text_tables(
                delimited.text_blocks(path), wanted, path, as_text=only is not None
            )


def _tables_of_file(path: Path, wanted: Wanted) -> list[Table]:
    head = read_head(path)
    refuse_other_formats(head, path)
    if head.startswith(_PARQUET):
        tables = list(typed.parquet_tables(path, in_parts=False))
    elif head.startswith(fits.SIGNATURE):
        tables = typed.read_fits(path)
    elif head.startswith(workbook.SIGNATURES):
        return [_sheet(*sheet, wanted, path) for sheet in workbook.sheets_as_text(path).items()]
    elif kind := typed.astropy_format(head):
        tables = [typed.read_with_astropy(path, kind)]
    else:
        return [concatenated(list(delimited.text_tables(_limited_blocks(path), wanted, path)))]
    return [table.named(wanted) for table in tables]


def _sheet(title: str, text: str, wanted: Wanted, path: Path) -> Table:
    table = next(delimited.text_tables([text], wanted, path, separators=","))
    table.title = title
    return table


def _limited_blocks(path: Path) -> Iterator[str]:
    size, on_disk = 0, path.stat().st_size
    for block in delimited.text_blocks(path):
        if (size := size + len(block)) > on_disk:
            check_unpacked(size, path)
        yield block

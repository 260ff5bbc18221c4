"""The one reader of users' tables, however they were saved."""

import codecs
import csv
import gzip
import io
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
from pyarrow.types import is_nested

from flarebook.io.files import format_suffix
from flarebook.io.values import clean_text, decimal_mark, numbers_if_all, unguard_formulas
from flarebook.run.errors import InputError

FITS_SUFFIXES = (".fits", ".fit", ".fts", ".ftz", ".lc", ".evt")
VOTABLE_SUFFIXES = (".vot", ".votable", ".xml")
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat")
TABLE_SUFFIXES = (*TEXT_SUFFIXES, ".parquet", *FITS_SUFFIXES, *VOTABLE_SUFFIXES)
MAX_UNPACKED_BYTES = 10**9

_SPACES = r"\s+"
_SEPARATORS = (",", ";", "\t", "|", _SPACES)
_UNIT = r"\([^()]*\)|\[[^][]*\]"
_HEAD_BYTES = 2**18
_NOT_A_NAME = r"(?:[-+.]*\d[-+.,:/_ \deET]*)?|(?i:nan)"
# `#12` could be an id, so a comment is a # that no letter or digit follows. ``` is Markdown's.
_COMMENT_LINE = re.compile(rb"\n(?:#(?!\w)|```)[^\r\n]*")
_UNREADABLE = (OSError, EOFError, ValueError, csv.Error, zlib.error)


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn a library's complaint about a damaged file into an `InputError`."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise InputError(path, "the text is not UTF-8", "Save it as UTF-8") from error
    except _UNREADABLE as error:
        detail = " ".join(str(error).replace(str(path), path.name).split())[:200]
        cure = "Check that the file is whole, and that its extension tells its format"
        raise InputError(path, f"cannot be read as {kind} ({detail})", cure) from error


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if its name ends in `.gz` or `.ftz`."""
    packed = path.suffix.lower() in (".gz", ".ftz")
    with reading(path, "a file"), gzip.open(path) if packed else path.open("rb") as file:
        content = file.read(MAX_UNPACKED_BYTES + 1 if packed else -1)
    if packed and len(content) > MAX_UNPACKED_BYTES:
        cause = f"unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e9:g} GB"
        raise InputError(path, cause, "Split it into several files")
    return content


def read_text(path: Path) -> str:
    """The text of a file that is not a plain table."""
    with reading(path, "text"):
        return read_bytes(path).decode("utf-8-sig")


def plain_name(name: object) -> str:
    """A column's name as Flarebook spells it: `Curve ID ` is `curve_id`."""
    return re.sub(r"[\s-]+", "_", str(name).strip().strip("#\"' ").lower())


def read_table(
    path: Path,
    *,
    required: Collection[str] = (),
    aliases: Mapping[str, Sequence[str]] | None = None,
    columns: Mapping[str, str] | None = None,
    text: Collection[str] = (),
) -> pd.DataFrame:
    """Read a text, Parquet, FITS or VOTable table, with every name as `plain_name` gives it.

    `aliases` lists the other names that a column commonly has, best first. `columns` is the
    user's own map, from our name to theirs, and wins. Columns named in `text` are text whatever
    they hold. Any other column of a text file is numeric if all of it is; pass it through
    `values.numbers` or `values.times` to insist. A text file with no header at all has columns
    `col1`, `col2` and so on.
    """
    spellings = {name: list(others) for name, others in (aliases or {}).items()}
    known = {*required, *text, *spellings, *(n for others in spellings.values() for n in others)}
    theirs = {plain_name(ours): plain_name(name) for ours, name in (columns or {}).items()}
    table = _rename(_read(path, known | {*theirs.values()}), spellings, theirs, path)
    require(table, required, path)
    for name in table.columns.intersection(list(text)):
        table[name] = clean_text(table[name])
    if _is_text(path) and len(others := table.columns.difference(list(text))):
        # One column may not show which mark is decimal, where the whole file does.
        sample = table[others][:: len(table) // 1000 + 1]
        mark = decimal_mark(pd.concat([sample[name] for name in others], ignore_index=True))
        for name in others:
            table[name] = numbers_if_all(table[name], mark)
    return table


def spelled_names(path: Path, known: Collection[str] = ()) -> dict[str, str]:
    """Each column's name as the file spells it, by its `plain_name`."""
    return {plain_name(name): str(name).strip() for name in _read(path, set(known))}


def require(table: pd.DataFrame, names: Collection[str], source: Path | str) -> None:
    """Refuse a table that lacks any of these columns."""
    if missing := [name for name in names if name not in table]:
        present = ", ".join(map(str, table.columns[:25]))
        raise InputError(
            source,
            f"no column named {', '.join(f'`{name}`' for name in missing)} (it has: {present})",
            "Rename the column, or map it with `columns` in the configuration or with --column-map",
        )


def _rename(
    table: pd.DataFrame, spellings: dict[str, list[str]], theirs: dict[str, str], path: Path
) -> pd.DataFrame:
    table = table.rename(columns=plain_name)
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise InputError(path, f"two columns are named `{twice}`", "Rename or delete one")
    mapped = {name: ours for ours, name in theirs.items() if name in table and name != ours}
    displaced = {ours: f"{ours}_original" for ours in mapped.values()}
    table = table.rename(columns=displaced | mapped)
    for ours, others in spellings.items():
        if ours not in table and (found := [name for name in others if name in table]):
            table = table.rename(columns={found[0]: ours})
    return table


def _is_text(path: Path) -> bool:
    return format_suffix(path) not in (".parquet", *FITS_SUFFIXES, *VOTABLE_SUFFIXES)


def _read(path: Path, known: set[str]) -> pd.DataFrame:
    with reading(path, "a table"):
        return _read_cells(path, known) if _is_text(path) else _read_typed(path)


def _read_typed(path: Path) -> pd.DataFrame:
    """The columns that hold one number, date or text in a cell."""
    suffix = format_suffix(path)
    if suffix == ".parquet":
        fields = pq.read_schema(path)
        table = pd.read_parquet(path, columns=[f.name for f in fields if not is_nested(f.type)])
        return table.reset_index(drop=table.index.names == [None])
    from astropy.table import Table  # slow to import, and text tables do without it

    with warnings.catch_warnings(action="ignore"):  # units and cards that we do not use
        kind = "fits" if suffix in FITS_SUFFIXES else "votable"
        found = Table.read(io.BytesIO(read_bytes(path)), format=kind)
        found.convert_bytestring_to_unicode()
        return found[[name for name in found.colnames if found[name].ndim == 1]].to_pandas()


def _read_cells(path: Path, known: set[str]) -> pd.DataFrame:
    content = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    head = content[:_HEAD_BYTES].splitlines(keepends=True)[:200]
    lines = [line.decode(errors="replace").rstrip("\r\n") for line in head]
    start, separator = _find_header(lines, known)
    names = _split(lines[start], separator)
    if all(re.fullmatch(_NOT_A_NAME, name) for name in names):
        names = [""] * len(names)
    else:
        start += 1
    rows = _COMMENT_LINE.sub(b"", b"\n" + content[sum(map(len, head[:start])) :])
    # A first row of our own sets the width, with one spare column, whatever the true first holds.
    ruler = (" " if separator == _SPACES else separator).join("x" * (len(names) + 1)).encode()
    cells = pd.read_csv(
        io.BytesIO(ruler + rows),
        sep=separator,
        dtype="str",
        keep_default_na=False,
        skipinitialspace=True,
        header=None,
    )[1:]
    cells = cells.apply(clean_text).dropna(how="all")
    # Files that were joined end to end repeat their header.
    alike = cells[cells[len(names) - 1] == names[-1]].iloc[:, :-1].fillna("")
    cells = cells.drop(alike.index[(alike == names).all(axis=1)]).reset_index(drop=True)
    names = _name_spare_column(names, cells, path)
    is_kept = [bool(name) or cells[number].notna().any() for number, name in enumerate(names)]
    cells.columns = [name or f"col{number}" for number, name in enumerate(names, 1)]
    return cells.loc[:, is_kept].apply(unguard_formulas)


def _name_spare_column(names: list[str], cells: pd.DataFrame, path: Path) -> list[str]:
    is_wide = cells.iloc[:, -1].notna()
    if not is_wide.any():
        return [*names, ""]
    if cells[0].str.fullmatch(r"[\d.]+").all() and cells[0].is_unique and is_wide.mean() > 0.5:
        return ["", *names]  # R writes row numbers that the header does not name
    cause = f"row {is_wide.argmax() + 1} has more cells than the {len(names)} of the header"
    raise InputError(path, cause, "Name every column, and quote text that holds the separator")


def _find_header(lines: list[str], known: set[str]) -> tuple[int, str]:
    """The line and separator that name most known columns; else the first line of the table."""
    filled = [number for number, line in enumerate(lines) if line.strip(' \t,;|"#')]
    if not filled:
        raise ValueError("it is empty")
    merits = {}
    for separator in _SEPARATORS:
        fields = {number: _split(lines[number], separator) for number in filled}
        rows = [number for number in filled if not lines[number].startswith("#")]
        widths = Counter(len(fields[number]) for number in rows[-50:])
        width = max(widths, key=widths.__getitem__, default=0)
        for number, cells in fields.items():
            has_row_numbers = len(cells) == width - 1 and not lines[number].startswith("#")
            fits = len(cells) == width or (has_row_numbers and width > 3)
            # A spreadsheet pads a title with empty cells to the width of the table.
            is_full = sum(map(bool, cells)) > max(1, len(cells) // 2)
            words = (cell for cell in cells if not cell[:1].isdigit())
            named = len(known & {plain_name(re.sub(_UNIT, "", word)) for word in words})
            # With decimal commas, a comma splits rows as evenly as the true separator does.
            is_deliberate = separator not in (",", _SPACES)
            merits[number, separator] = (
                named * (fits or (named > 1 and number in rows)),
                fits and is_full and number in rows,
                width > 1 and is_deliberate,
                width > 1 and separator == ",",
                -number,
            )
    return max(merits, key=merits.__getitem__)


def _split(line: str, separator: str) -> list[str]:
    line = line.lstrip("#")
    if separator == _SPACES:
        line, separator = re.sub(rf" ({_UNIT})", r"\1", " ".join(line.split())), " "
    fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [field.strip() for field in fields]

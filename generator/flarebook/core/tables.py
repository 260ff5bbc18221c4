"""The one reader of users' tables, however they were saved."""

import csv
import gzip
import io
import re
import warnings
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from flarebook.core.errors import InputError
from flarebook.core.files import format_suffix
from flarebook.core.values import clean_text, numbers_if_all

FITS_SUFFIXES = (".fits", ".fit", ".fts", ".ftz", ".lc", ".evt")
VOTABLE_SUFFIXES = (".vot", ".votable", ".xml")
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat")
TABLE_SUFFIXES = (*TEXT_SUFFIXES, ".parquet", *FITS_SUFFIXES, *VOTABLE_SUFFIXES)
MAX_UNPACKED_BYTES = 10**9

_SPACES = r"\s+"
_SEPARATORS = (",", ";", "\t", "|", _SPACES)
_HEAD_BYTES = 2**18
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
    suffix = format_suffix(path)
    is_text = suffix not in (".parquet", *FITS_SUFFIXES, *VOTABLE_SUFFIXES)
    with reading(path, "a table"):
        table = _read_cells(path, known | {*theirs.values()}) if is_text else _read_typed(path)
    table = _rename(table, spellings, theirs, path)
    require(table, required, path)
    for name in table:
        if name in text:
            table[name] = clean_text(table[name])
        elif is_text:
            table[name] = numbers_if_all(table[name], path)
    return table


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


def _read_typed(path: Path) -> pd.DataFrame:
    suffix = format_suffix(path)
    if suffix == ".parquet":
        table = pd.read_parquet(path)
        return table.reset_index(drop=table.index.names == [None])
    from astropy.table import Table  # slow to import, and text tables do without it

    with warnings.catch_warnings(action="ignore"):  # units and cards that we do not use
        kind = "fits" if suffix in FITS_SUFFIXES else "votable"
        found = Table.read(io.BytesIO(read_bytes(path)), format=kind)
        found.convert_bytestring_to_unicode()
        return found[[name for name in found.colnames if found[name].ndim == 1]].to_pandas()


def _read_cells(path: Path, known: set[str]) -> pd.DataFrame:
    content = read_bytes(path)
    head = content[:_HEAD_BYTES].decode("utf-8-sig", errors="ignore")
    lines = re.split(r"\r\n|\r|\n", head)[:200]
    start, separator = _find_header(lines, known)
    names = _split(lines[start], separator)
    has_header = not all(
        re.fullmatch(r"(?:[-+.]*\d[-+.,:/_ \deET]*)?|nan", name, re.I) for name in names
    )
    cells = pd.read_csv(
        io.BytesIO(content),
        sep=separator,
        header=None,
        skiprows=start + has_header,
        dtype="str",
        encoding="utf-8-sig",
        keep_default_na=False,
        skipinitialspace=True,
    )
    cells = cells.apply(clean_text).dropna(how="all")
    is_comment = cells[0].str.startswith("#") & cells.iloc[:, 1:].isna().all(axis=1)
    cells = cells[~is_comment].reset_index(drop=True)
    if has_header and len(cells.columns) == len(names) + 1 and cells.iloc[:, -1].notna().any():
        names = ["", *names]  # R and pandas can write a row label that the header does not name
    labels = [*names] if has_header else []
    labels += [""] * (len(cells.columns) - len(labels))
    cells = cells.reindex(columns=range(len(labels))).astype("str")
    cells.columns = [label or f"col{number}" for number, label in enumerate(labels, 1)]
    is_padding = [not label and cells.iloc[:, i].isna().all() for i, label in enumerate(labels)]
    return cells.loc[:, [not padding for padding in is_padding]]


def _find_header(lines: list[str], known: set[str]) -> tuple[int, str]:
    """The line and separator that name most known columns; else the first line of the table."""

    def merit(candidate: tuple[int, str]) -> tuple[int, bool, int, int]:
        number, separator = candidate
        fields = _split(lines[number], separator)
        below = [_split(line, separator) for line in lines[number + 1 : number + 9] if line.strip()]
        filled = sum(map(bool, fields))
        fits_rows = filled > 1 and all(0 <= len(row) - len(fields) <= 1 for row in below)
        is_title = lines[number].startswith("#") or filled < len(fields) - 1
        named = len(known & {plain_name(field) for field in fields})
        # With decimal commas, a comma splits every row as evenly as the true separator does.
        return named, fits_rows and not is_title, -number, separator not in (",", _SPACES)

    candidates = [(n, sep) for n, line in enumerate(lines) if line.strip() for sep in _SEPARATORS]
    if not candidates:
        raise ValueError("it is empty")
    return max(candidates, key=merit)


def _split(line: str, separator: str) -> list[str]:
    line = line.lstrip("#")
    if separator == _SPACES:
        line, separator = " ".join(line.split()), " "
    fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [field.strip() for field in fields]

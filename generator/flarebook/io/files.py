"""Finding the files that paths, globs and folders stand for, and reading many of them."""

import glob
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

from flarebook.run.errors import InputError
from flarebook.run.parallel import parallel_map
from flarebook.run.provenance import LeftOut, file_skipped

T = TypeVar("T")
PathLike = str | Path
Paths = PathLike | Sequence[PathLike]
TableInMemory = Annotated[Any, "table"]
"""A data frame, or an object of astropy, Stingray or lightkurve, none of which is imported here."""
TableSource = Path | TableInMemory
"""A file, or a table in memory."""
Tables = Paths | TableInMemory
"""Files, globs, folders, data frames or astropy tables: one, or a list."""

# Below this many files, starting worker processes costs more than it saves.
_FILES_WORTH_WORKERS = 200
_NOT_DATA = ("readme", "license", "licence", ".", "~$")
_NEVER_TABLES = (
    *(".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".ps", ".eps", ".html", ".htm", ".md"),
    *(".py", ".ipynb", ".sh", ".log", ".toml", ".yml", ".yaml", ".json", ".reg", ".pco", ".part"),
)


def format_suffix(path: Path) -> str:
    """The extension that tells the format: `.csv` for `a.CSV` and for `a.csv.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def find_files(paths: Paths, suffixes: Collection[str] | None = None) -> list[Path]:
    """Expand files, globs and folders, and list each file once.

    A folder stands for the files directly in it whose `format_suffix` is among `suffixes`. Without
    `suffixes`, it stands for all files except pictures, documents and programs.
    """
    found: dict[Path, Path] = {}
    for given in [paths] if isinstance(paths, str | Path) else paths:
        for file in _expand(Path(given), suffixes):
            found.setdefault(file.resolve(), file)
    return list(found.values())


def find_tables(given: Tables, suffixes: Collection[str] | None = None) -> list[TableSource]:
    """The files of `find_files`, and then the tables that are in memory."""
    items = list(given) if isinstance(given, list | tuple | set | Iterator) else [given]
    paths = [Path(item) for item in items if isinstance(item, str | os.PathLike)]
    tables = [item for item in items if not isinstance(item, str | os.PathLike | None)]
    return [*find_files(paths, suffixes), *tables]


def origin(source: TableSource) -> Path | str:
    """The name of a table in messages."""
    return Path(source) if isinstance(source, str | Path) else "table"


def require_present(path: Path) -> list[Path]:
    """The path if it exists, or else the files that it matches as a glob; at least one."""
    if path.exists():
        return [path]
    # Path.glob cannot take an absolute pattern.
    matches = map(Path, sorted(glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if files := [file for file in matches if file.is_file()]:
        return files
    cause = "no file matches" if glob.has_magic(str(path)) else "no such file"
    raise InputError(path, cause, "Check the path")


def _expand(path: Path, suffixes: Collection[str] | None) -> list[Path]:
    if not path.is_dir():
        return require_present(path)
    files = [
        file
        for file in sorted(path.iterdir())
        if file.is_file()
        and not file.name.lower().startswith(_NOT_DATA)
        and (
            format_suffix(file) not in _NEVER_TABLES
            if suffixes is None
            else format_suffix(file) in suffixes
        )
    ]
    if not files:
        raise InputError(path, "the folder holds no data files", "Check the path")
    return files


def read_all(
    read: Callable[[Any], T], sources: Sequence[TableSource], description: str
) -> tuple[list[T], LeftOut]:
    """`read(source)` for each, and the `skipped_files` for which it raised an `InputError`."""
    tried = partial(attempt, read)
    is_many = len(sources) >= _FILES_WORTH_WORKERS
    outcomes = list(parallel_map(tried, sources, description) if is_many else map(tried, sources))
    failures = [outcome for outcome in outcomes if isinstance(outcome, InputError)]
    results = [outcome for outcome in outcomes if not isinstance(outcome, InputError)]
    return results, skipped_files(failures, len(sources))


def skipped_files(failures: Sequence[InputError], attempted: int) -> LeftOut:
    """The record of unreadable files. If no file could be read, the first failure is raised."""
    if failures and len(failures) == attempted:
        raise failures[0]
    return [
        omission
        for failure in failures
        for omission in file_skipped(Path(failure.source), f"{failure.cause}. {failure.cure}")
    ]


def attempt(read: Callable[[Any], T], file: TableSource) -> T | InputError:
    """What `read` returns, or the `InputError` that it raises."""
    try:
        return read(file)
    except InputError as error:
        return error

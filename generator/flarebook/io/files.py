"""From the paths that a user gives to the files that they mean, and to what those hold."""

import glob
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from flarebook.run import provenance
from flarebook.run.errors import InputError
from flarebook.run.parallel import parallel_map

T = TypeVar("T")
PathLike = str | Path
Paths = PathLike | Sequence[PathLike]

# Below this many files, starting worker processes costs more than it saves.
_FILES_WORTH_WORKERS = 200
_NOT_DATA = ("readme", "license", "licence", ".")


def format_suffix(path: Path) -> str:
    """The extension that tells the format: `.csv` for `a.CSV` and for `a.csv.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def find_files(paths: Paths, suffixes: Collection[str] | None = None) -> list[Path]:
    """Expand files, globs and folders, each file once.

    A folder stands for the files directly in it whose `format_suffix` is among `suffixes`.
    """
    found: dict[Path, Path] = {}
    for given in [paths] if isinstance(paths, str | Path) else paths:
        for file in _expand(Path(given), suffixes):
            found.setdefault(file.resolve(), file)
    provenance.used(found.values())
    return list(found.values())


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
        and (suffixes is None or format_suffix(file) in suffixes)
    ]
    if not files:
        raise InputError(path, "the folder holds no data files", "Check the path")
    return files


def read_each(read: Callable[[Path], T], files: Sequence[Path], description: str) -> Iterator[T]:
    """Yield `read(file)` for each file, and `report_failures` for those that raise `InputError`."""
    attempt = partial(_attempt, read)
    outcomes: Iterable[T | InputError] = (
        parallel_map(attempt, files, description)
        if len(files) >= _FILES_WORTH_WORKERS
        else map(attempt, files)
    )
    failures = []
    for outcome in outcomes:
        if isinstance(outcome, InputError):
            failures.append(outcome)
        else:
            yield outcome
    report_failures(failures, len(files))


def report_failures(failures: Sequence[InputError], attempted: int) -> None:
    """Record each unreadable file as skipped, or raise if no file could be read."""
    if failures and len(failures) == attempted:
        raise failures[0]
    for failure in failures:
        provenance.skipped(Path(failure.source), f"{failure.cause}. {failure.cure}")


def _attempt(read: Callable[[Path], T], file: Path) -> T | InputError:
    try:
        return read(file)
    except InputError as error:
        return error

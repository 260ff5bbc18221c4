"""Replacing a published folder in one step, without harm to anything that we did not write."""

import ctypes
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from flarebook.run.errors import ConfigError
from flarebook.run.fingerprint import file_digest, fingerprint

# A seal, then the files that we wrote. It marks the folder as ours.
MANIFEST = ".flarebook"
_ABANDONED_AFTER_SECONDS = 24 * 3600
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def check_destination(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder that is not ours to replace."""
    cure = "Give --out a new or empty folder"
    resolved = folder.resolve()
    if folder.exists() and not folder.is_dir():
        raise ConfigError(folder, "this is a file", cure)
    if folder.is_dir() and any(folder.iterdir()) and not (folder / MANIFEST).is_file():
        raise ConfigError(folder, "Flarebook did not make this folder, and it is not empty", cure)
    if Path.cwd().is_relative_to(resolved):
        raise ConfigError(folder, "a build cannot replace the folder that it runs in", cure)
    for file in inputs:
        if file.resolve().is_relative_to(resolved):
            raise ConfigError(folder, f"it holds the input {file}", "Move the input out of it")


def is_current(folder: Path, recipe: str) -> bool:
    """Whether the folder was made from this recipe, and each of its files is still as written."""
    try:
        seal, *names = (folder / MANIFEST).read_text(encoding="utf-8").splitlines()
        return seal == _seal(folder, names, recipe)
    except (OSError, ValueError):
        return False


@contextmanager
def replacing(folder: Path, recipe: str = "") -> Iterator[Path]:
    """Yield an empty draft that becomes `folder` if the block succeeds.

    Files that someone else put into `folder`, such as a CNAME, are carried over.
    """
    check_destination(folder)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{folder.name}.flarebook-draft-"
    _remove_abandoned_drafts(folder.parent, prefix)
    with tempfile.TemporaryDirectory(prefix=prefix, dir=folder.parent) as workshop:
        draft = Path(workshop) / "site"
        draft.mkdir()
        yield draft
        names = sorted(_files_in(draft))
        lines = [_seal(draft, names, recipe), *names]
        (draft / MANIFEST).write_text("\n".join(lines), encoding="utf-8")
        check_destination(folder)
        if folder.exists():
            _carry_over(folder, draft)
            _exchange(draft, folder)
        else:
            draft.rename(folder)


def _seal(folder: Path, names: list[str], recipe: str) -> str:
    return fingerprint((recipe, {name: file_digest(folder / name) for name in names}))


def _files_in(folder: Path) -> set[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    return {path.relative_to(folder).as_posix() for path in paths} - {MANIFEST}


def _carry_over(folder: Path, draft: Path) -> None:
    manifest = folder / MANIFEST
    ours = manifest.read_text(encoding="utf-8").splitlines() if manifest.exists() else []
    for name in _files_in(folder) - set(ours):
        if (draft / name).exists():
            cause = "the new site has a file of this name, and Flarebook did not write this one"
            raise ConfigError(folder / name, cause, "Move it out of the site")
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(folder / name, draft / name, follow_symlinks=False)


def _exchange(draft: Path, folder: Path) -> None:
    """Linux swaps two folders at once. Elsewhere the old one is away for an instant."""
    swap = getattr(ctypes.pythonapi, "renameat2", None)
    if swap and swap(_AT_FDCWD, bytes(draft), _AT_FDCWD, bytes(folder), _RENAME_EXCHANGE) == 0:
        return
    previous = folder.rename(draft.with_name("previous"))
    try:
        draft.rename(folder)
    except BaseException:
        previous.rename(folder)
        raise


def _remove_abandoned_drafts(parent: Path, prefix: str) -> None:
    """Those of killed builds. A recent one may belong to a build that still runs."""
    for path in parent.iterdir():
        if path.name.startswith(prefix) and (
            time.time() - path.stat().st_mtime > _ABANDONED_AFTER_SECONDS
        ):
            shutil.rmtree(path, ignore_errors=True)

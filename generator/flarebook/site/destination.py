"""Putting a finished site into its folder, without harm to anything that we did not write.

The folder itself never moves, so it may be a mount point or hold a git repository.
"""

import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from flarebook.io.writing import write_whole
from flarebook.run.errors import ConfigError
from flarebook.run.fingerprint import file_digest, fingerprint

# A seal, then the files that we wrote. It marks the folder as ours.
MANIFEST = ".flarebook"
DRAFT_PREFIX = ".flarebook-draft-"
# A new file system has this folder, and is empty all the same.
_OF_THE_FILE_SYSTEM = "lost+found"
_ABANDONED_AFTER_SECONDS = 24 * 3600


def check_destination(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder that is not ours to write to."""
    cure = "Give --out a new or empty folder"
    resolved = folder.resolve()
    if folder.exists() and not folder.is_dir():
        raise ConfigError(folder, "this is a file", cure)
    if folder.is_dir() and not _manifest(folder) and not _is_empty(folder):
        raise ConfigError(folder, "Flarebook did not make this folder, and it is not empty", cure)
    if Path.cwd().is_relative_to(resolved):
        raise ConfigError(folder, "a build cannot replace the folder that it runs in", cure)
    for file in inputs:
        if file.resolve().is_relative_to(resolved):
            raise ConfigError(folder, f"it holds the input {file}", "Move the input out of it")


def is_current(folder: Path, recipe: str) -> bool:
    """Whether the folder was made from this recipe, and each of its files is still as written."""
    try:
        seal, *names = _manifest(folder)
        return seal == _seal(folder, names, recipe)
    except (OSError, ValueError):
        return False


@contextmanager
def replacing(folder: Path, recipe: str = "") -> Iterator[Path]:
    """Yield an empty draft, whose files replace ours in `folder` if the block succeeds."""
    check_destination(folder)
    folder, is_new = folder.resolve(), not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_drafts(folder)
    try:
        # Inside the folder, because only there is a rename sure to stay on one file system.
        with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=folder) as workshop:
            Path(workshop, ".gitignore").write_text("*")  # in case the build is killed
            draft = Path(workshop, "site")
            draft.mkdir()
            yield draft
            _move_in(draft, folder, recipe)
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def _move_in(draft: Path, folder: Path, recipe: str) -> None:
    files = (path for path in draft.rglob("*") if path.is_file())
    names = sorted(file.relative_to(draft).as_posix() for file in files)
    seal = _seal(draft, names, recipe)
    earlier = {name for name in _manifest(folder)[1:] if _lies_within(folder, name)}
    for name in set(names) - earlier:
        _require_free(folder, name)
    # If the build dies from here on, the next one knows every file as ours, and mends the site.
    _write_manifest(folder, "unfinished", sorted(earlier.union(names)))
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(folder / name)
    for name in earlier.difference(names):
        _remove(folder, name)
    _write_manifest(folder, seal, names)


def _manifest(folder: Path) -> list[str]:
    try:
        return (folder / MANIFEST).read_text(encoding="utf-8").splitlines()
    except FileNotFoundError:
        return []
    except UnicodeDecodeError as error:
        cause = "this list of the site's files is damaged, so Flarebook cannot tell them from yours"
        raise ConfigError(folder / MANIFEST, cause, "Give --out a new or empty folder") from error


def _write_manifest(folder: Path, seal: str, names: list[str]) -> None:
    write_whole(folder / MANIFEST, "\n".join([seal, *names]).encode())


def _seal(folder: Path, names: list[str], recipe: str) -> str:
    return fingerprint((recipe, {name: file_digest(folder / name) for name in names}))


def _is_empty(folder: Path) -> bool:
    return all(
        path.name == _OF_THE_FILE_SYSTEM or path.name.startswith(DRAFT_PREFIX)
        for path in folder.iterdir()
    )


def _lies_within(folder: Path, name: str) -> bool:
    """False for a name that leads elsewhere, by `..` or through a link."""
    parent = (folder / name).parent
    return bool(name) and parent.is_relative_to(folder) and parent.resolve() == parent


def _require_free(folder: Path, name: str) -> None:
    path = folder / name
    folders = (folder / parent for parent in Path(name).parents)
    in_the_way = [one for one in folders if one.is_symlink() or one.is_file()]
    if in_the_way or path.exists() or path.is_symlink():
        cause = "the new site needs this name, and Flarebook did not write what has it"
        raise ConfigError(next(iter(in_the_way), path), cause, "Move it out of the site")


def _remove(folder: Path, name: str) -> None:
    """Remove a file of ours, and the folders that this leaves empty."""
    with suppress(OSError):
        (folder / name).unlink(missing_ok=True)
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()


def _remove_abandoned_drafts(folder: Path) -> None:
    """Those of killed builds. A recent one may belong to a build that still runs."""
    for path in folder.glob(f"{DRAFT_PREFIX}*"):
        if time.time() - path.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
            shutil.rmtree(path, ignore_errors=True)

"""Moving a finished site into its folder, without touching the user's own files there.

The folder itself is never moved or replaced, so it may be a mount point or a git repository.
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

# This file marks a folder as a site of Flarebook. Its first line is a checksum of the site, and the
# other lines name the files that the build wrote.
MANIFEST = ".flarebook"
DRAFT_PREFIX = ".flarebook-draft-"
# The root of a new file system has this folder. It still counts as empty.
_LOST_AND_FOUND = "lost+found"
_ABANDONED_AFTER_SECONDS = 24 * 3600


def check_destination(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Raise an error unless a site can be written to the folder without harm."""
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


def is_current(folder: Path, build_digest: str) -> bool:
    """Whether a build with this digest wrote the folder, and none of its files has changed."""
    try:
        checksum, *names = _manifest(folder)
        return checksum == _checksum(folder, names, build_digest)
    except (OSError, ValueError):
        return False


@contextmanager
def replacing(folder: Path, build_digest: str = "") -> Iterator[Path]:
    """Yield an empty folder for a draft. If the `with` block succeeds, it replaces the old site."""
    check_destination(folder)
    folder, is_new = folder.resolve(), not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_drafts(folder)
    try:
        # The draft is inside the folder, because a rename works only within one file system.
        with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=folder) as temporary:
            # If the build is killed, git ignores the draft that is left behind.
            Path(temporary, ".gitignore").write_text("*")
            draft = Path(temporary, "site")
            draft.mkdir()
            yield draft
            _move_in(draft, folder, build_digest)
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def _move_in(draft: Path, folder: Path, build_digest: str) -> None:
    files = (path for path in draft.rglob("*") if path.is_file())
    names = sorted(file.relative_to(draft).as_posix() for file in files)
    checksum = _checksum(draft, names, build_digest)
    earlier = {name for name in _manifest(folder)[1:] if _lies_within(folder, name)}
    for name in set(names) - earlier:
        _require_free(folder, name)
    # If the build is killed during the move, this list lets the next build replace both the old
    # files and the new ones.
    _write_manifest(folder, "unfinished", sorted(earlier.union(names)))
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(folder / name)
    for name in earlier.difference(names):
        _remove(folder, name)
    _write_manifest(folder, checksum, names)


def _manifest(folder: Path) -> list[str]:
    try:
        return (folder / MANIFEST).read_text(encoding="utf-8").splitlines()
    except FileNotFoundError:
        return []
    except UnicodeDecodeError as error:
        cause = "this list of the site's files is damaged, so Flarebook cannot tell them from yours"
        raise ConfigError(folder / MANIFEST, cause, "Give --out a new or empty folder") from error


def _write_manifest(folder: Path, checksum: str, names: list[str]) -> None:
    write_whole(folder / MANIFEST, "\n".join([checksum, *names]).encode())


def _checksum(folder: Path, names: list[str], build_digest: str) -> str:
    return fingerprint((build_digest, {name: file_digest(folder / name) for name in names}))


def _is_empty(folder: Path) -> bool:
    return all(
        path.name == _LOST_AND_FOUND or path.name.startswith(DRAFT_PREFIX)
        for path in folder.iterdir()
    )


def _lies_within(folder: Path, name: str) -> bool:
    """Whether the name stays inside the folder. It may leave it by `..` or through a link."""
    parent = (folder / name).parent
    return bool(name) and parent.is_relative_to(folder) and parent.resolve() == parent


def _require_free(folder: Path, name: str) -> None:
    """Raise an error if a file or a link of the user's is in the way of a new file."""
    path = folder / name
    folders = (folder / parent for parent in Path(name).parents)
    in_the_way = [one for one in folders if one.is_symlink() or one.is_file()]
    if in_the_way or path.exists() or path.is_symlink():
        cause = "the new site needs this name, and Flarebook did not write what has it"
        raise ConfigError(next(iter(in_the_way), path), cause, "Move it out of the site")


def _remove(folder: Path, name: str) -> None:
    """Remove a file of the old site, and the folders that become empty."""
    with suppress(OSError):
        (folder / name).unlink(missing_ok=True)
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()


def _remove_abandoned_drafts(folder: Path) -> None:
    """Remove the drafts of killed builds. Recent ones stay, since their build may still run."""
    for path in folder.glob(f"{DRAFT_PREFIX}*"):
        if time.time() - path.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
            shutil.rmtree(path, ignore_errors=True)

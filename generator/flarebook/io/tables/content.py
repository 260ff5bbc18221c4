"""A file's bytes and text."""

import csv
import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from charset_normalizer import from_bytes

from flarebook.run.errors import InputError

MAX_UNPACKED_BYTES = 10**9
HEAD_BYTES = 2**18
# Best first. A few accents cannot tell Windows' code pages apart, so only the western is tried.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_GZIP = b"\x1f\x8b"
_UNREADABLE = (OSError, EOFError, ValueError, csv.Error, zlib.error)


@contextmanager
def reading(path: Path | str, kind: str) -> Iterator[None]:
    """Turn a library's complaint about a damaged file into an `InputError`."""
    try:
        yield
    except _UNREADABLE as error:
        detail = " ".join(str(error).replace(str(path), Path(path).name).split())[:200]
        cure = "Check that the file is whole, and in a format that the manual lists"
        raise InputError(path, f"cannot be read as {kind} ({detail})", cure) from error


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The file, unpacked as it is read if it is gzipped."""
    with path.open("rb") as file:
        is_packed = file.peek(2).startswith(_GZIP)
        yield cast("IO[bytes]", gzip.GzipFile(fileobj=file)) if is_packed else file


def read_head(path: Path) -> bytes:
    """Enough of a file's start to tell its format."""
    with reading(path, "a file"), opened(path) as file:
        return file.read(HEAD_BYTES)


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if it is gzipped."""
    with reading(path, "a file"), opened(path) as file:
        if not isinstance(file, gzip.GzipFile):
            return file.read()
        blocks = []
        while block := file.read(2**22):
            blocks.append(block)
            check_unpacked(file.tell(), path)
        return b"".join(blocks)


def unpacked_size(path: Path) -> int:
    """Or less, past the 4 GB at which gzip's own record of it starts again."""
    with path.open("rb") as file:
        is_packed, size = file.read(2) == _GZIP, file.seek(0, os.SEEK_END)
        file.seek(max(size - 4, 0))
        return max(size, int.from_bytes(file.read(), "little")) if is_packed else size


def check_unpacked(size: int, path: Path) -> None:
    if size > MAX_UNPACKED_BYTES:
        cause = f"unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e9:g} GB"
        raise InputError(path, cause, "Split it into several files")


def decode(content: bytes) -> str:
    """Text from UTF-8, UTF-16 or Windows' western encoding."""
    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1e9)
    return str(min(readings, key=lambda text: _ENCODINGS.index(text.encoding)))


def read_text(path: Path) -> str:
    """The text of a file that is not a plain table."""
    with reading(path, "text"):
        return decode(read_bytes(path))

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

from flarebook.run.errors import FlarebookError, InputError

MAX_UNPACKED_BYTES = 10**9
HEAD_BYTES = 2**18
# The likeliest comes first. A few accented letters cannot tell Windows' code pages apart, so only
# the western one is tried.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_GZIP = b"\x1f\x8b"
# How other kinds of file begin, so that a message can say what a file is.
_OTHER_FORMATS = {
    "a netCDF file": (b"CDF\x01", b"CDF\x02", b"CDF\x05"),
    "an HDF5 or netCDF-4 file": (b"\x89HDF\r\n",),
    "an HDF4 file": (b"\x0e\x03\x13\x01",),
    "a file in NASA's Common Data Format": (b"\xcd\xf3\x00\x01", b"\xcd\xf2\x60\x02"),
    "an ASDF file": (b"#ASDF ",),
    "a NumPy array": (b"\x93NUMPY",),
    "a Python pickle": (b"\x80\x04\x95", b"\x80\x05\x95"),
    "an IDL save file": (b"SR\x00\x04", b"SR\x00\x06"),
    "a MATLAB file": (b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT"),
    "an Arrow or Feather file": (b"ARROW1", b"FEA1"),
    "an SQLite database": (b"SQLite format 3",),
    "compressed with bzip2": tuple(b"BZh%d1AY" % level for level in range(1, 10)),
    "compressed with xz": (b"\xfd7zXZ",),
    "compressed with Zstandard": (b"\x28\xb5\x2f\xfd",),
    "compressed with Unix's compress": (b"\x1f\x9d",),
    "a PDF document": (b"%PDF-",),
    "a picture": (b"\x89PNG", b"\xff\xd8\xff"),
}
_UNREADABLE = (OSError, EOFError, ValueError, csv.Error, zlib.error)


@contextmanager
def reading(path: Path | str, kind: str) -> Iterator[None]:
    """Turn a library's complaint about a damaged file into an `InputError`."""
    try:
        yield
    except FlarebookError:
        raise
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


def refuse_other_formats(head: bytes, path: Path) -> None:
    """Raise an error that names the format, if the file begins like one that is not read."""
    kinds = (kind for kind, starts in _OTHER_FORMATS.items() if head.startswith(starts))
    if kind := next(kinds, "a tar archive" if head[257:262] == b"ustar" else ""):
        is_packed = kind.startswith(("compressed", "a tar"))
        cure = "Unpack it first" if is_packed else "Save the table as CSV, FITS or Parquet"
        raise InputError(path, f"it is {kind}, which Flarebook does not read", cure)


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
    """The size after unpacking. Above 4 GB it may be too small, since gzip stores it in 32 bits."""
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
        content = read_bytes(path)
        refuse_other_formats(content, path)
        return decode(content)

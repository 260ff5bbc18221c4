"""Digests of content: equal values give equal digests on any machine and in any folder."""

import dataclasses
import hashlib
import os
import time
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date, timedelta
from enum import Enum
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from flarebook.run import disk

Digests = MutableMapping[bytes, bytes]
"""From the state of a file to its SHA-256."""

# Some file systems keep dates only to two seconds. A file that is newer than that could change
# again without a new date, so its digest is not remembered.
_SETTLED_NANOSECONDS = 2 * 10**9
_ITEMS_AT_ONCE = 2**20

_digests: ContextVar[Digests | None] = ContextVar("digests", default=None)


@contextmanager
def remembering(digests: Digests) -> Iterator[None]:
    """In the block, `file_digest` opens only the files that `digests` lacks, and adds those."""
    token = _digests.set(digests)
    try:
        yield
    finally:
        _digests.reset(token)


def file_digest(path: Path) -> str:
    """The SHA-256 of a file."""
    known, status = _digests.get(), path.stat()
    state = _state(path, status)
    if known is None or (digest := known.get(state)) is None:
        if time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns) < _SETTLED_NANOSECONDS:
            known = None
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").digest()
    if known is not None:
        known[state] = digest
    return digest.hex()


def _state(path: Path, status: os.stat_result) -> bytes:
    """A digest of a file's path, size and dates. An edit can hide in the mtime, not the ctime."""
    facts = (path.absolute(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return hashlib.blake2b(repr(facts).encode(), digest_size=16).digest()


def source_files(*folders: Path) -> list[Path]:
    """Every file within the folders, except what Python and numba have compiled."""
    files = (file for folder in folders for file in sorted(folder.rglob("*")))
    return [file for file in files if "__pycache__" not in file.parts and file.is_file()]


def fingerprint(value: Any) -> str:
    """The SHA-256 of a value. A path stands for its name and its file's content."""
    digest = hashlib.sha256()
    for piece in _pieces(value):
        encoded = piece.encode() if isinstance(piece, str) else piece
        digest.update(len(encoded).to_bytes(8))
        digest.update(encoded)
    return digest.hexdigest()


def _pieces(value: Any) -> Iterator[bytes | str]:
    yield type(value).__name__
    if value is None or isinstance(value, str | int | float | date | timedelta | Enum | np.generic):
        yield repr(value)
    elif isinstance(value, bytes):
        yield value
    elif isinstance(value, Path):
        yield from (value.name, file_digest(value))
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield f"{value.dtype}{value.shape}"
        flat = value.reshape(-1)
        yield from (flat[part].tobytes() for part in disk.slices(flat.size, _ITEMS_AT_ONCE))
    elif isinstance(value, pd.DataFrame | pd.Series):
        table = value.to_frame() if isinstance(value, pd.Series) else value
        for column in (table.index, *(column for _, column in table.items())):
            yield from (f"{column.name!r}:{column.dtype}", _cells(column))
    elif isinstance(value, FunctionType | type) and "<" not in value.__qualname__:
        yield f"{value.__module__}.{value.__qualname__}"
    else:
        parts = _parts(value)
        yield str(len(parts))
        for part in parts:
            yield from _pieces(part)


def _cells(column: pd.Series | pd.Index) -> bytes:
    if isinstance(column.dtype, np.dtype) and column.dtype != object:
        return column.to_numpy().tobytes()
    return pd.util.hash_pandas_object(column, index=False).to_numpy().tobytes()


def _parts(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | tuple | range | np.ndarray | pd.Index | BaseModel):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    raise TypeError(f"{value!r} has no fingerprint")

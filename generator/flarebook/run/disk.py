"""Arrays and tables that may be too large for memory.

Past `MEMORY_BYTES` they lie in a file without a name, which goes when they do, or when the process
is killed. They are ordinary arrays, mapped from that file. What has been read of them stays in
memory until `release`, so code that goes through a whole one does so in parts, and calls that.
"""

import ctypes
import mmap
import pickle
import sys
import tempfile
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import DTypeLike

from flarebook.run.arrays import Ints

T = TypeVar("T")

MEMORY_BYTES = 2**25
_ROWS_AT_ONCE = 2**15
_ITEMS_AT_ONCE = 2**12
# A release takes about a millisecond, and little can be read in this time.
_SECONDS_BETWEEN_RELEASES = 0.02
_SECONDS_BETWEEN_TRIMS = 1.0
# Reading one item may bring in a whole huge page, and that takes no time.
_PAGE_BYTES, _PAGES_BETWEEN_RELEASES = 2**21, 128

_folder: ContextVar[Path | None] = ContextVar("scratch", default=None)
_maps: list["weakref.ref[mmap.mmap]"] = []
_released_at = _trimmed_at = 0.0
_pages = 0


@contextmanager
def spilling_to(folder: Path | None) -> Iterator[None]:
    """Choose the files' folder. The default, that for temporary files, is often in memory."""
    token = _folder.set(folder)
    try:
        yield
    finally:
        _folder.reset(token)


def release(pages: int = 0) -> None:
    """Give back the memory of what has been read or written. Nothing is lost.

    It acts only now and then, and sooner if told of many scattered `pages`.
    """
    global _released_at, _trimmed_at, _pages
    _pages += pages
    is_due = time.monotonic() - _released_at > _SECONDS_BETWEEN_RELEASES
    if is_due or _pages > _PAGES_BETWEEN_RELEASES:
        for reference in _maps:
            if (mapped := reference()) is not None:
                mapped.madvise(mmap.MADV_DONTNEED)
        _released_at, _pages = time.monotonic(), 0
        if _released_at - _trimmed_at > _SECONDS_BETWEEN_TRIMS:
            _trimmed_at = _released_at
            _trim_heap()


def _trim_heap() -> None:
    """Arrow and glibc keep what batches have freed, which comes to most of a gigabyte."""
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)


class Growing:
    """A flat array that is filled at its end."""

    def __init__(self, dtype: DTypeLike = np.float64) -> None:
        self._dtype, self._file = np.dtype(dtype), _spool(self)

    def extend(self, values: np.ndarray) -> None:
        self._file.write(np.ascontiguousarray(values, self._dtype).view(np.uint8).data)

    def array(self) -> np.ndarray:
        """All that it holds so far."""
        self._file.flush()
        if self._file.tell() <= MEMORY_BYTES:
            self._file.seek(0)
            return np.frombuffer(bytearray(self._file.read()), self._dtype)
        mapped = mmap.mmap(self._file.fileno(), 0)
        if hasattr(mapped, "madvise"):  # Windows takes such memory back unasked
            _maps[:] = [*(each for each in _maps if each() is not None), weakref.ref(mapped)]
        return np.frombuffer(mapped, self._dtype)


def zeros(shape: tuple[int, int], dtype: DTypeLike = np.float64) -> np.ndarray:
    # They are written out, since a disk that fills under a mapped file would kill the process.
    growing, row = Growing(dtype), np.zeros(shape[1], dtype)
    for _ in range(shape[0]):
        growing.extend(row)
    return growing.array().reshape(shape)


class Filling:
    """A table of floats whose rows come in any order."""

    def __init__(self, names: Iterable[str], n_rows: int, dtype: DTypeLike = np.float64) -> None:
        self.names = list(names)
        self._columns = zeros((len(self.names), n_rows), dtype)

    def put(self, rows: Ints | slice, table: pd.DataFrame) -> None:
        for column, values in zip(self._columns, table[self.names].to_numpy().T, strict=True):
            column[rows] = values
            release()

    def table(self, index: pd.Index, rows: Ints | None = None) -> pd.DataFrame:
        """The finished table: whole, or of these rows alone."""
        for column in self._columns if rows is not None else ():
            column[: len(index)] = column[rows]
            release()
        return pd.DataFrame(self._columns[:, : len(index)].T, index, self.names, copy=False)


def stacked(tables: Sequence[pd.DataFrame], dtype: DTypeLike) -> pd.DataFrame:
    """Tables of the same floats, one below the other, in the precision of `dtype`."""
    columns = Growing(dtype)
    for name in tables[0]:
        for table in tables:
            columns.extend(table[name].to_numpy())
            release()
    values = columns.array().reshape(tables[0].shape[1], sum(map(len, tables)))
    return pd.DataFrame(values.T, columns=tables[0].columns, copy=False)


class Shelf(Generic[T]):
    """Objects that are put aside one by one, to be gone through later."""

    def __init__(self) -> None:
        self._file = _spool(self)
        self._ends = [0]

    def append(self, item: T) -> None:
        self._file.seek(self._ends[-1])
        pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
        self._ends.append(self._file.tell())

    def __iter__(self) -> Iterator[T]:
        for start in self._ends[:-1]:
            self._file.seek(start)
            yield pickle.load(self._file)


def items_at(array: np.ndarray, places: Ints) -> np.ndarray:
    """`array[places]` of a flat array. Each scattered item brings its neighbours into memory."""
    if array.nbytes <= MEMORY_BYTES:
        return array[places]
    items = np.empty(len(places), array.dtype)
    for start in range(0, len(places), _ITEMS_AT_ONCE):
        part = slice(start, start + _ITEMS_AT_ONCE)
        items[part] = array[places[part]]
        release(1 + int(np.count_nonzero(np.diff(places[part] // (_PAGE_BYTES // array.itemsize)))))
    return items


def rows_at(table: pd.DataFrame, labels: Any, names: Iterable[str] | None = None) -> pd.DataFrame:
    """`table.loc[labels, names]` of a table whose index rises, read a stretch at a time."""
    places = table.index.searchsorted(labels)
    order = np.argsort(places, kind="stable")
    cuts = np.flatnonzero(np.diff(places[order] // _ROWS_AT_ONCE)) + 1
    names, parts = list(table.columns if names is None else names), []
    for some in np.split(places[order], cuts):
        first = some[0] if len(some) else 0
        stretch = table.iloc[first : some.max(initial=0) + 1]
        parts.append(stretch.take(some - first)[names])
        release()
    return pd.concat(parts).take(np.argsort(order))


def slices(n_rows: int, size: int) -> list[slice]:
    """At least one, so that a table without rows is still written."""
    return [slice(start, min(start + size, n_rows)) for start in range(0, max(n_rows, 1), size)]


def _spool(owner: object) -> IO[bytes]:
    folder = _folder.get()
    file = tempfile.SpooledTemporaryFile(MEMORY_BYTES, dir=str(folder) if folder else None)  # noqa: SIM115
    weakref.finalize(owner, _close, file)
    return file


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # a full disk has been reported already
        file.close()

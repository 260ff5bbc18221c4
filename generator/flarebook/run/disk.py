"""Arrays, tables and lists that may be too large for memory.

Each is *spooled*: once it is larger than `BatchSizes.spill_bytes`, it is kept in a temporary file
without a name. The file disappears with the object, and also when the process is killed.

A finished array is an ordinary numpy array that is mapped from its file. The operating system
keeps the pages that have been read in the process's memory. While any such array exists, a
background thread gives those pages back. No data is lost: the next access reads the file again.
"""

import ctypes
import mmap
import pickle
import sys
import tempfile
import threading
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
from flarebook.run.batch_sizes import batch_sizes

T = TypeVar("T")

# A release takes about a millisecond, and little can be read in this time.
_SECONDS_BETWEEN_RELEASES = 0.02
_SECONDS_BETWEEN_TRIMS = 1.0
# Reading one item can map a whole huge page, which takes almost no time.
_HUGE_PAGE_BYTES, _PAGES_BETWEEN_RELEASES = 2**21, 128
_SCATTERED_ITEMS_AT_ONCE = 2**12

_folder: ContextVar[Path | None] = ContextVar("scratch", default=None)


@contextmanager
def spilling_to(folder: Path | None) -> Iterator[None]:
    """Choose the folder for the files. The system's temporary folder is often in memory itself."""
    token = _folder.set(folder)
    try:
        yield
    finally:
        _folder.reset(token)


class _MappedFiles:
    """The files that are mapped into memory, and the thread that releases their pages."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._maps: list[weakref.ref[mmap.mmap]] = []
        """The thread runs for as long as this is not empty."""

    def add(self, file: IO[bytes]) -> mmap.mmap:
        mapped = mmap.mmap(file.fileno(), 0)
        if hasattr(mapped, "madvise"):  # Windows releases such pages by itself.
            with self._lock:
                if not self._maps:
                    threading.Thread(target=self._run, name="flarebook-disk", daemon=True).start()
                self._maps.append(weakref.ref(mapped))
        return mapped

    def release(self) -> None:
        for reference in self._maps:
            if (mapped := reference()) is not None:
                mapped.madvise(mmap.MADV_DONTNEED)

    def _run(self) -> None:
        released_at = time.process_time()
        while True:
            time.sleep(_SECONDS_BETWEEN_RELEASES)
            with self._lock:
                self._maps = [reference for reference in self._maps if reference() is not None]
                if not self._maps:
                    return
            # A process that uses no CPU time, such as an idle notebook, has read nothing.
            if time.process_time() - released_at > _SECONDS_BETWEEN_RELEASES / 4:
                self.release()
                trim_heap()
                released_at = time.process_time()


_mapped_files = _MappedFiles()
_trimmed_at = 0.0


def trim_heap() -> None:
    """Return freed memory to the system, at most once a second.

    Arrow and glibc keep the memory of finished batches, which adds up to most of a gigabyte.
    """
    global _trimmed_at
    if time.monotonic() - _trimmed_at > _SECONDS_BETWEEN_TRIMS:
        _trimmed_at = time.monotonic()
        pa.default_memory_pool().release_unused()
        if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
            libc.malloc_trim(0)


class SpooledArray:
    """A flat array that grows at its end."""

    def __init__(self, dtype: DTypeLike = np.float64) -> None:
        self._dtype, self._file = np.dtype(dtype), _spooled_file(self)

    def extend(self, values: np.ndarray) -> None:
        self._file.write(np.ascontiguousarray(values, self._dtype).view(np.uint8).data)

    def array(self) -> np.ndarray:
        """All the values so far."""
        self._file.flush()
        if self._file.tell() > batch_sizes().spill_bytes:
            return np.frombuffer(_mapped_files.add(self._file), self._dtype)
        self._file.seek(0)
        return np.frombuffer(bytearray(self._file.read()), self._dtype)


def zeros(shape: tuple[int, int], dtype: DTypeLike = np.float64) -> np.ndarray:
    """A spooled array of zeros."""
    # The zeros are really written. If the disk filled up later, under a sparse mapped file, the
    # process would be killed without a message.
    spooled, row = SpooledArray(dtype), np.zeros(shape[1], dtype)
    for _ in range(shape[0]):
        spooled.extend(row)
    return spooled.array().reshape(shape)


class SpooledTable:
    """A table of floats, of known size, whose rows are filled in any order."""

    def __init__(self, names: Iterable[str], n_rows: int, dtype: DTypeLike = np.float64) -> None:
        self.names = list(names)
        self._columns = zeros((len(self.names), n_rows), dtype)

    def put(self, rows: Ints | slice, table: pd.DataFrame) -> None:
        for column, values in zip(self._columns, table[self.names].to_numpy().T, strict=True):
            column[rows] = values

    def table(self, index: pd.Index, rows: Ints | None = None) -> pd.DataFrame:
        """The finished table. With `rows`, only those are kept, and the others are overwritten."""
        if rows is not None:
            for column in self._columns:
                column[: len(index)] = column[rows]
        return pd.DataFrame(self._columns[:, : len(index)].T, index, self.names, copy=False)


def stacked(tables: Sequence[pd.DataFrame], dtype: DTypeLike) -> pd.DataFrame:
    """Tables with the same columns of floats, one below the other, as one spooled table."""
    columns = SpooledArray(dtype)
    for name in tables[0]:
        for table in tables:
            columns.extend(table[name].to_numpy())
    values = columns.array().reshape(tables[0].shape[1], sum(map(len, tables)))
    return pd.DataFrame(values.T, columns=tables[0].columns, copy=False)


class SpooledList(Generic[T]):
    """A list of objects that can be pickled. It can only be appended to and iterated over."""

    def __init__(self) -> None:
        self._file = _spooled_file(self)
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
    """`array[places]` of a flat array that may be spooled.

    Scattered items map pages faster than the background thread releases them. So they are read a
    few thousand at a time, and their pages are released here.
    """
    if array.nbytes <= batch_sizes().spill_bytes:
        return array[places]
    items, pages = np.empty(len(places), array.dtype), 0
    for part in slices(len(places), _SCATTERED_ITEMS_AT_ONCE):
        items[part] = array[places[part]]
        page_numbers = places[part] // (_HUGE_PAGE_BYTES // array.itemsize)
        pages += int(np.count_nonzero(np.diff(page_numbers)))
        if pages > _PAGES_BETWEEN_RELEASES:
            _mapped_files.release()
            pages = 0
    return items


def rows_at(table: pd.DataFrame, labels: Any, names: Iterable[str] | None = None) -> pd.DataFrame:
    """`table.loc[labels, names]` of a spooled table with a sorted index, read part by part."""
    places = table.index.searchsorted(labels)
    order = np.argsort(places, kind="stable")
    cuts = np.flatnonzero(np.diff(places[order] // batch_sizes().rows)) + 1
    names, parts = list(table.columns if names is None else names), []
    for some in np.split(places[order], cuts):
        first = some[0] if len(some) else 0
        part = table.iloc[first : some.max(initial=0) + 1]
        parts.append(part.take(some - first)[names])
    return pd.concat(parts).take(np.argsort(order))


def slices(n_rows: int, size: int) -> list[slice]:
    """Consecutive slices of `size` rows. No rows give one empty slice, so a header is written."""
    return [slice(start, min(start + size, n_rows)) for start in range(0, max(n_rows, 1), size)]


def _spooled_file(owner: object) -> IO[bytes]:
    """A temporary file that is closed when its owner is deleted."""
    folder, limit = _folder.get(), batch_sizes().spill_bytes
    file = tempfile.SpooledTemporaryFile(limit, dir=str(folder) if folder else None)  # noqa: SIM115
    weakref.finalize(owner, _close, file)
    return file


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # A full disk has raised its error already, at the write.
        file.close()

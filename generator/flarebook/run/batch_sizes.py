"""How much of a large archive is handled at a time.

These sizes trade memory for speed, and no result depends on them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class BatchSizes:
    spill_bytes: int = 2**25
    """A spooled array that is larger than this is kept on disk."""
    small_file_bytes: int = 2**17
    """A smaller file is always read whole, however well it is compressed."""
    text_bytes: int = 2**24
    """The part of a text table that is read at a time."""
    parquet_rows: int = 1_000_000
    """The part of a Parquet table that is read at a time."""
    files: int = 100
    """The small files that one task reads."""
    curves: int = 1000
    """A batch of curves that is being read ends at this many curves, or at `bins`."""
    bins: int = 2_000_000
    cached_curves: int = 500
    """The curves whose measurements, or drawings, share one entry of the cache."""
    listed_batches: int = 10
    """The batches of candidates whose flares are listed together."""
    rows: int = 2**15
    """The rows of a large table that are copied at a time."""
    cells: int = 1_000_000
    """The cells of a table that are written at a time."""


_USUAL = BatchSizes()
_sizes: ContextVar[BatchSizes] = ContextVar("batch_sizes", default=_USUAL)


def batch_sizes() -> BatchSizes:
    """The sizes that hold now."""
    return _sizes.get()


@contextmanager
def with_batch_sizes(**sizes: int) -> Iterator[None]:
    """Change some sizes for the `with` block. Worker threads and processes keep the usual ones."""
    token = _sizes.set(replace(_sizes.get(), **sizes))
    try:
        yield
    finally:
        _sizes.reset(token)

"""Results kept between builds, keyed by the content of their inputs, settings and code."""

import hashlib
import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pandas as pd

from flarebook.io.writing import write_whole
from flarebook.run import provenance
from flarebook.run.arrays import Ints
from flarebook.run.fingerprint import fingerprint, source_files
from flarebook.run.parallel import parallel_map

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

NUMERIC_LIBRARIES = ("astropy", "lightgbm", "numba", "numpy", "pandas", "scikit-learn", "scipy")
_PACKAGE = Path(__file__).parents[1]
_SUFFIX = ".entry"
_CHECKSUM_BYTES = 32
_BATCHES_REMEMBERED = 5000
_folder: ContextVar[Path | None] = ContextVar("cache", default=None)


@contextmanager
def caching(folder: Path | None, limit_bytes: int = 2 * 10**9) -> Iterator[None]:
    """Keep the results of the block in `folder`, then trim it to the limit, oldest first."""
    token = _folder.set(folder)
    try:
        yield
    finally:
        _folder.reset(token)
        if folder is not None:
            _trim(folder, limit_bytes)


def cached(function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Call a pure function, or take its result from the cache if one is open.

    The arguments must have a `fingerprint`, and the result must pickle.
    """
    folder = _folder.get()
    call = partial(function, *args, **kwargs)
    return call() if folder is None else _recall(_entry(folder, call), call)


def cached_map(
    function: Callable[[T], R], items: Iterable[T], description: str, *, threads: bool = False
) -> Iterator[R]:
    """`parallel_map` with each item's result cached, so that a killed build resumes."""
    folder = _folder.get()
    if folder is None:
        yield from parallel_map(function, items, description, threads=threads)
        return
    items = list(items)
    shared = _entry(folder, function).stem
    entries = [folder / (fingerprint((shared, item)) + _SUFFIX) for item in items]
    absent = [not entry.exists() for entry in entries]
    todo = [item for item, is_absent in zip(items, absent, strict=True) if is_absent]
    fresh = parallel_map(function, todo, description, threads=threads)
    for item, entry, is_absent in zip(items, entries, absent, strict=True):
        if is_absent:
            yield _store(entry, partial(next, fresh))
        else:
            yield _recall(entry, partial(function, item))
    next(fresh, None)  # lets the progress bar finish


def lasting_batches(ids: pd.Series, size: int) -> list[Ints]:
    """Divide the positions of distinct `ids` into batches, for `cached_map`.

    A batch of an earlier run is formed again if all its ids are still there. So ids that are added
    anywhere get batches of their own, and nothing else is computed again.
    """
    keys = pd.Index(pd.util.hash_pandas_object(ids, index=False))
    folder = _folder.get()
    entry = folder / f"batches{_SUFFIX}" if folder else None
    earlier: list[Ints] = _recall(entry, list) if entry else []
    batches, is_new = [], np.ones(len(keys), bool)
    for members in earlier:
        positions = keys.get_indexer(members)
        if positions.min() >= 0 and is_new[positions].all():
            batches.append(positions)
            is_new[positions] = False
    new = np.flatnonzero(is_new)
    fresh = [new[start : start + size] for start in range(0, len(new), size)]
    if entry and fresh:
        remembered = [*earlier, *(keys.to_numpy()[positions] for positions in fresh)]
        _store(entry, lambda: remembered[-_BATCHES_REMEMBERED:])
    return batches + fresh


def _entry(folder: Path, function: Callable[..., Any]) -> Path:
    module = (function.func if isinstance(function, partial) else function).__module__
    return folder / (fingerprint((_code_version(module), function)) + _SUFFIX)


@cache
def _code_version(module: str) -> str:
    """A digest of all that a module may call, or be handed to call."""
    subpackages = sorted({"io", "run", "learn", "solar", "stellar", *module.split(".")[1:2]})
    sources = source_files(*(_PACKAGE / name for name in subpackages))
    return fingerprint((sources, [version(name) for name in NUMERIC_LIBRARIES]))


def _recall(entry: Path, compute: Callable[[], R]) -> R:
    with suppress(FileNotFoundError):
        stored = memoryview(entry.read_bytes())
        checksum, body = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(body).digest() == checksum:
            os.utime(entry)
            result, omissions = pickle.loads(body)
            provenance.enter(omissions)
            return result
    return _store(entry, compute)


def _store(entry: Path, compute: Callable[[], R]) -> R:
    with provenance.recording() as entries:
        result = compute()
    provenance.enter(entries.omissions)
    body = pickle.dumps((result, entries.omissions), protocol=5)
    write_whole(entry, hashlib.sha256(body).digest() + body)
    return result


def _trim(folder: Path, limit_bytes: int) -> None:
    with suppress(FileNotFoundError):  # another build is trimming too
        stats = {entry: entry.stat() for entry in folder.glob("*" + _SUFFIX)}
        kept = 0
        for entry in sorted(stats, key=lambda entry: -stats[entry].st_mtime):
            kept += stats[entry].st_size
            if kept > limit_bytes:
                entry.unlink()

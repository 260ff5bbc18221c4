"""Results kept between builds, keyed by the content of their inputs, settings and code.

joblib stores and trims them. The keys are ours: joblib's differ between equal data frames, and
see neither a file's content nor the code that a function calls.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import joblib
import numpy as np
import pandas as pd
from joblib.memory import CacheWarning

from flarebook.run.arrays import Ints
from flarebook.run.fingerprint import fingerprint, source_files
from flarebook.run.parallel import parallel_map
from flarebook.run.progress import log

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

NUMERIC_LIBRARIES = (
    *("astropy", "imbalanced-learn", "lightgbm", "numba", "numpy", "pandas"),
    *("scikit-learn", "scipy", "statsmodels", "umap-learn"),
)
_PACKAGE = Path(__file__).parents[1]
_BATCHES_REMEMBERED = 5000


class _Store:
    """joblib's store, whose failures cost time and never the build."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.is_writable = folder, True
        self.memory = joblib.Memory(folder / "results", verbose=0)

    def holds(self, key: str) -> bool:
        return bool(self.memory.store_backend.contains_item([key]))

    def recall(self, key: str, compute: Callable[[], R]) -> R:
        with suppress(Exception):  # a damaged pickle can raise anything
            return self.memory.store_backend.load_item([key], verbose=0)
        return self.keep(key, compute)

    def keep(self, key: str, compute: Callable[[], R]) -> R:
        result = compute()
        if self.is_writable:
            try:
                with warnings.catch_warnings(action="error", category=CacheWarning):
                    self.memory.store_backend.dump_item([key], result)
            except CacheWarning as failure:
                self.is_writable = False
                self.memory.store_backend.clear_item([key])
                _say_unwritable(self.folder, failure.__context__)
        return result


_store: ContextVar[_Store | None] = ContextVar("cache", default=None)


@contextmanager
def caching(folder: Path | None, limit_bytes: int = 2 * 10**9) -> Iterator[None]:
    """Keep the results of the block in `folder`, then trim it to the limit, oldest first."""
    try:
        store = _Store(folder) if folder else None
    except OSError as error:
        store = None
        _say_unwritable(folder, error)
    token = _store.set(store)
    try:
        yield
    finally:
        _store.reset(token)
        if store:
            store.memory.reduce_size(limit_bytes)


def cached(function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Call a pure function, or take its result from the cache if one is open.

    The arguments must have a `fingerprint`, and the result must pickle.
    """
    store = _store.get()
    call = partial(function, *args, **kwargs)
    return call() if store is None else store.recall(_key(call), call)


def cached_map(
    function: Callable[[T], R], items: Iterable[T], description: str, *, threads: bool = False
) -> Iterator[R]:
    """`parallel_map` with each item's result cached, so that a killed build resumes."""
    store = _store.get()
    if store is None:
        yield from parallel_map(function, items, description, threads=threads)
        return
    items, shared = list(items), _key(function)
    keys = [fingerprint((shared, item)) for item in items]
    absent = [not store.holds(key) for key in keys]
    todo = [item for item, is_absent in zip(items, absent, strict=True) if is_absent]
    fresh = parallel_map(function, todo, description, threads=threads)
    for item, key, is_absent in zip(items, keys, absent, strict=True):
        if is_absent:
            yield store.keep(key, partial(next, fresh))
        else:
            yield store.recall(key, partial(function, item))
    next(fresh, None)  # lets the progress bar finish


def lasting_batches(ids: pd.Series, size: int) -> list[Ints]:
    """Divide the positions of distinct `ids` into batches, for `cached_map`.

    A batch of an earlier run is formed again if all its ids are still there. So ids that are added
    anywhere get batches of their own, and nothing else is computed again.
    """
    keys = pd.Index(pd.util.hash_pandas_object(ids, index=False))
    store, key = _store.get(), _key(lasting_batches)
    earlier: list[Ints] = store.recall(key, list) if store else []
    batches, is_new = [], np.ones(len(keys), bool)
    for members in earlier:
        positions = keys.get_indexer(members)
        if positions.min() >= 0 and is_new[positions].all():
            batches.append(positions)
            is_new[positions] = False
    new = np.flatnonzero(is_new)
    fresh = [new[start : start + size] for start in range(0, len(new), size)]
    if store and fresh:
        remembered = [*earlier, *(keys.to_numpy()[positions] for positions in fresh)]
        store.keep(key, lambda: remembered[-_BATCHES_REMEMBERED:])
    return batches + fresh


def _key(function: Callable[..., Any]) -> str:
    module = (function.func if isinstance(function, partial) else function).__module__
    return fingerprint((_code_version(module), function))


@cache
def _code_version(module: str) -> str:
    """A digest of all that a module may call, or be handed to call."""
    subpackages = sorted({"io", "run", "learn", "solar", "stellar", *module.split(".")[1:2]})
    sources = source_files(*(_PACKAGE / name for name in subpackages))
    return fingerprint((sources, [version(name) for name in NUMERIC_LIBRARIES]))


def _say_unwritable(folder: Path | None, error: BaseException | None) -> None:
    cause = getattr(error, "strerror", None) or error
    log.warning("The cache in %s cannot be written (%s). The build goes on.", folder, cause)

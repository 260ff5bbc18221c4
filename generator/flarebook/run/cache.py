"""The cache of results between builds, keyed by the content of their inputs, settings and code.

joblib's store keeps and trims the entries. The keys are made here, because joblib's own differ
between equal data frames, and cover neither a file's content nor the code that a function calls.
The store is not a public part of joblib, so `tests/run/test_cache.py` checks what is used of it.
"""

import pickle
import warnings
import zlib
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial, reduce
from importlib.metadata import version
from itertools import count, islice
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import joblib
import numpy as np
import pandas as pd
from joblib.memory import CacheWarning

from flarebook.run.arrays import Floats, Ints
from flarebook.run.fingerprint import fingerprint, remembering, source_files
from flarebook.run.parallel import parallel_map, streamed_map
from flarebook.run.progress import log

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")
Bytes = np.ndarray

NUMERIC_LIBRARIES = (
    *("astropy", "imbalanced-learn", "lightgbm", "numba", "numpy", "pandas"),
    *("scikit-learn", "scipy", "statsmodels", "umap-learn"),
)
_PACKAGE = Path(__file__).parents[1]
# This many are kept beside those of the last build, for other archives that share the cache.
_BATCHES_REMEMBERED, _DIGESTS_REMEMBERED = 5000, 100_000
_LARGE_BYTES = 2**18
_DIGESTS = fingerprint("the digests of files")


class _Store:
    """joblib's store. If it fails, a result is computed again and the build goes on."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.is_writable = folder, True
        self.memory = joblib.Memory(folder / "results", verbose=0)
        self.used: set[str] = set()

    def holds(self, key: str) -> bool:
        """Whether there is an entry, which may still be damaged."""
        return bool(self.memory.store_backend.contains_item([key]))

    def recall(self, key: str, compute: Callable[[], R]) -> R:
        """The stored result, or else a new one, which is stored."""
        found = self.find(key)
        return found[0] if found else self.keep(key, compute)

    def find(self, key: str) -> list[Any]:
        """A list that holds the stored result, or an empty list. A result may itself be None."""
        with suppress(Exception):  # a damaged pickle can raise anything
            found = [_unpacked(*self.memory.store_backend.load_item([key], verbose=0))]
            self.used.add(key)
            return found
        return []

    def keep(self, key: str, compute: Callable[[], R]) -> R:
        """Compute a result, store it if possible, and return it."""
        result = compute()
        if self.is_writable:
            try:
                with warnings.catch_warnings(action="error", category=CacheWarning):
                    self.memory.store_backend.dump_item([key], _packed(result))
                self.used.add(key)
            except CacheWarning as failure:
                self.is_writable = False
                self.memory.store_backend.clear_item([key])
                _say_unwritable(self.folder, failure.__context__)
        return result


def _packed(result: object) -> tuple[int, list[Bytes]]:
    """A checksum, then the pickle and its large arrays, which are not copied.

    joblib's own pickling takes ten times as long over a batch's many small arrays.
    """
    large: list[pickle.PickleBuffer] = []

    def is_small(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes < _LARGE_BYTES:
            return True
        large.append(buffer)
        return False

    stream = pickle.dumps(result, protocol=5, buffer_callback=is_small)
    views = [memoryview(stream), *(buffer.raw() for buffer in large)]
    pieces = [np.frombuffer(each, np.uint8) for each in views]
    return _checksum(pieces), pieces


def _unpacked(checksum: int, pieces: list[Bytes]) -> Any:
    if checksum != _checksum(pieces):
        raise ValueError("the entry is damaged")
    return pickle.loads(pieces[0].data, buffers=pieces[1:])


def _checksum(pieces: list[Bytes]) -> int:
    return reduce(lambda so_far, piece: zlib.crc32(piece.data, so_far), pieces, 0)


_store: ContextVar[_Store | None] = ContextVar("cache", default=None)


@contextmanager
def caching(folder: Path | None, limit_bytes: int = 2 * 10**9) -> Iterator[None]:
    """Keep the results of the block in `folder`, then trim it to the limit, oldest first."""
    try:
        store = _Store(folder) if folder else None
    except OSError as error:
        store = None
        _say_unwritable(folder, error)
    earlier: dict[bytes, bytes] = next(iter(store.find(_DIGESTS)), {}) if store else {}
    used: dict[bytes, bytes] = {}
    token = _store.set(store)
    try:
        with remembering(ChainMap(used, earlier)):
            yield
    finally:
        _store.reset(token)
        if store:
            if not used.keys() <= earlier.keys():
                others = (entry for entry in earlier.items() if entry[0] not in used)
                store.keep(_DIGESTS, lambda: used | dict(islice(others, _DIGESTS_REMEMBERED)))
            _trim(store, limit_bytes)


def _trim(store: _Store, limit_bytes: int) -> None:
    store.memory.reduce_size(limit_bytes)
    if not all(map(store.holds, store.used)):
        log.warning(
            "This build's results do not fit in `cache_gb` = %g, so the next will repeat some "
            "of its work. Raise it to keep them all.",
            limit_bytes / 1e9,
        )


def is_caching() -> bool:
    return _store.get() is not None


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
    missing_items = [item for item, is_absent in zip(items, absent, strict=True) if is_absent]
    fresh = parallel_map(function, missing_items, description, threads=threads)
    for item, key, is_absent in zip(items, keys, absent, strict=True):
        if is_absent:
            yield store.keep(key, partial(next, fresh))
        else:
            yield store.recall(key, partial(function, item))
    next(fresh, None)  # lets the progress bar finish


cached_stream = partial(streamed_map, mapping=cached_map)
"""`streamed_map` with each item's result cached."""


def cached_items(function: Callable[..., Iterator[R]], *args: Any) -> Iterator[R]:
    """What a pure generator yields, cached item by item. It is not started if all are there."""
    store = _store.get()
    if store is None:
        yield from function(*args)
        return
    shared = _key(partial(function, *args))
    fresh = None
    for number in count():
        key = fingerprint((shared, number))
        if fresh is None and (found := store.find(key)):
            following = found.pop()
        else:
            fresh = fresh or islice(function(*args), number, None)
            following = store.keep(key, partial(list, islice(fresh, 1)))
        if not following:  # an empty list marks the end
            return
        yield following.pop()


def lasting_batches(
    ids: pd.Series, size: float, purpose: str, weights: Floats | None = None
) -> list[Ints]:
    """Divide the positions of distinct `ids` into batches that stay the same from build to build.

    A batch of an earlier build is formed again if all its ids are still there, so its cached result
    is still valid. New ids get batches of their own. A batch holds `size` ids, or with `weights`,
    ids whose weights add up to `size`.
    """
    keys = pd.Index(pd.util.hash_pandas_object(ids, index=False, categorize=False))
    store, key = _store.get(), _key(partial(lasting_batches, purpose=purpose))
    earlier: list[Ints] = next(iter(store.find(key)), []) if store else []
    batches, is_new, in_use, others = [], np.ones(len(keys), bool), [], []
    for members in earlier:
        positions = keys.get_indexer(members)
        if positions.min() >= 0 and is_new[positions].all():
            batches.append(positions)
            is_new[positions] = False
            in_use.append(members)
        else:
            others.append(members)
    new = np.flatnonzero(is_new)
    if not len(new):
        return batches
    load = np.ones(len(new)) if weights is None else np.minimum(weights[new], size)
    fresh = np.split(new, np.flatnonzero(np.diff((np.cumsum(load) - load) // size)) + 1)
    if store:
        in_use += [keys.to_numpy()[positions] for positions in fresh]
        store.keep(key, lambda: in_use + others[:_BATCHES_REMEMBERED])
    return batches + fresh


def _key(function: Callable[..., Any]) -> str:
    module = (function.func if isinstance(function, partial) else function).__module__
    return fingerprint((_code_version(module), function))


@cache
def _code_version(module: str) -> str:
    """A digest of the source code, and the libraries' versions, that a result may depend on."""
    subpackages = sorted({"io", "run", "learn", "solar", "stellar", *module.split(".")[1:2]})
    sources = source_files(*(_PACKAGE / name for name in subpackages))
    return fingerprint((sources, [version(name) for name in NUMERIC_LIBRARIES]))


def _say_unwritable(folder: Path | None, error: BaseException | None) -> None:
    cause = getattr(error, "strerror", None) or error
    log.warning("The cache in %s cannot be written (%s). The build goes on.", folder, cause)

"""The one place where work is spread over cores or machines.

Every task runs on one thread, so its result does not depend on the number of workers.
"""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import joblib
import numpy as np
from joblib.externals import loky
from threadpoolctl import threadpool_limits

from flarebook.run import disk, progress
from flarebook.run.errors import ConfigError, wrong_type

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class _Pool:
    jobs: int = -1
    on_cluster: bool = False


_pool: ContextVar[_Pool | None] = ContextVar("pool", default=None)


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Choose where the work of a `with` block runs. Results do not depend on it.

    With neither argument, the enclosing choice holds, which at first is every core.

    Args:
        jobs: How many cores to use.
        scheduler: The address of a Dask cluster to use instead.

    >>> import flarebook, pandas as pd
    >>> curve = pd.DataFrame({"time": range(0, 5000, 500), "counts": 10})
    >>> with flarebook.workers(jobs=1):
    ...     flarebook.score(curve)["candidate"].tolist()
    [False]
    """
    if not isinstance(jobs, int | np.integer | None):
        raise wrong_type("jobs", jobs, "a whole number")
    if not isinstance(scheduler, str | None):
        raise wrong_type("scheduler", scheduler, 'an address, such as "tcp://host:8786"')
    if jobs is not None and jobs < 1:
        raise ConfigError("--jobs", f"{jobs} workers can do nothing", "Give 1 or more")
    if jobs is None and scheduler is None:
        yield
        return
    with ExitStack() as stack:
        if scheduler is not None:
            stack.enter_context(_connect(scheduler))
        stack.callback(_pool.reset, _pool.set(_Pool(jobs or -1, scheduler is not None)))
        yield


def parallel_map(
    function: Callable[[T], R], items: Iterable[T], description: str, *, threads: bool = False
) -> Iterator[R]:
    """Yield `function(item)` for each item, in order, reading only a few items ahead.

    `function` must pickle: a module's function, or a `functools.partial` of one. With `threads`
    it runs in this process, which saves starting workers and copying data, and is right for code
    that releases the GIL (numba's `nogil`, LightGBM, FFTs).
    """
    pool = _pool.get() or _Pool()
    total = len(items) if isinstance(items, Sized) else None
    if total == 0:
        return
    backend = "dask" if pool.on_cluster else "threading" if threads else "loky"
    options = {"inner_max_num_threads": 1} if backend == "loky" else {}
    with joblib.parallel_config(backend, **options):
        run = joblib.Parallel(n_jobs=1 if total == 1 else pool.jobs, return_as="generator")
    with threadpool_limits(1):
        outcomes = run(joblib.delayed(_run_task)(function, item) for item in items)
        yield from progress.track(outcomes, description, total)


def streamed_map(
    function: Callable[[T], R],
    items: Iterable[T],
    description: str,
    total: int | None = None,
    *,
    threads: bool = False,
    each: int = 8,
    mapping: Callable[..., Iterator[Any]] = parallel_map,
) -> Iterator[R]:
    """`parallel_map`, or another `mapping`, for more items and results than fit in memory.

    It works in rounds of `each` items for every worker. Otherwise the workers would keep running
    while their results pile up. If `each` is 0, the items are done one by one in this process. The
    items are always made in the caller's thread.
    """
    pool, waiting = _pool.get() or _Pool(), iter(items)
    with joblib.parallel_config("dask" if pool.on_cluster else "threading"):
        size = max(each * joblib.effective_n_jobs(pool.jobs), 1)

    def results() -> Iterator[R]:
        while some := list(islice(waiting, size)):
            with progress.shown_by(None), workers(None if each else 1):
                done = list(mapping(function, some, description, threads=threads))
            del some
            while done:
                disk.trim_heap()
                yield done.pop(0)

    return progress.track(results(), description, total)


def in_own_process(task: Callable[[], R], *, first: Callable[[], None]) -> R:
    """Do a task in a new process, after calling `first` there. The process then ends."""
    if multiprocessing.current_process().daemon:  # A daemon cannot start a process.
        return task()
    with loky.ProcessPoolExecutor(1, initializer=first) as process:
        result: R = process.submit(task).result()
    return result


def stop_workers() -> None:
    """Stop the idle workers, which hold some 400 MB each. Later work starts new ones."""
    if multiprocessing.active_children():
        loky.get_reusable_executor(reuse=True).shutdown()


def _run_task(function: Callable[[T], R], item: T) -> R:
    with workers(1), progress.shown_by(None):
        return function(item)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        cure = "Install Flarebook with its `cluster` extra"
        raise ConfigError("--scheduler", "Dask is not installed", cure) from error
    try:
        return Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        cure = "Give the address that `dask scheduler` printed"
        raise ConfigError(scheduler, "no Dask scheduler answers there", cure) from error

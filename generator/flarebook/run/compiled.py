"""Compiling a hot loop with numba, and keeping the machine code for the next run.

Three things here rely on details of numba: its setting for the cache folder, its compile event,
and the way in which libraries call `njit`. `tests/run/test_compiled.py` checks each of them.
"""

import hashlib
import inspect
import logging
import multiprocessing
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from (flarebook\.[\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)

_kernels: set[Any] = set()
"""The functions that `compiled` has returned."""


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """numba's `njit`, for a function that releases the GIL and is cached on disk.

    numba compiles a function again only if its own file changes. It would miss a change in a
    function or a constant that is imported from another file. So the name of the cache folder
    holds a digest of all the modules that the function's module imports.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        config: Any = numba.config
        users_folder = config.CACHE_DIR
        digest = _digest_of_imports(function.__module__)
        config.CACHE_DIR = str(Path(users_folder or _PACKAGE / "__pycache__", f"compiled-{digest}"))
        try:
            kernel = numba.njit(cache=True, nogil=True, **options)(function)
        finally:
            config.CACHE_DIR = users_folder  # Other libraries use the same setting.
        _kernels.add(kernel)
        return kernel

    return decorate


class _FirstRunNotice(event.Listener):
    """Says once why a run is slow. It ignores whatever else is compiled in the process."""

    has_spoken = False

    def on_start(self, started: event.Event) -> None:
        is_worker = multiprocessing.current_process().name != "MainProcess"
        if started.data["dispatcher"] in _kernels and not (self.has_spoken or is_worker):
            self.has_spoken = True
            logging.getLogger("flarebook.compiling").warning(
                "Flarebook is compiling its numerical code, which can take a minute. "
                "The result is saved, so later runs start quickly."
            )

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _FirstRunNotice())


def compile_on_first_use() -> None:
    """Make every library that is imported afterwards compile a function only when it is called.

    Importing umap-learn otherwise compiles for 30 s in every process, and nearly all of that code
    is never called. This replaces `numba.njit` for good, so call it only in a process of its own.
    """
    eager: Any = numba.njit

    def lazy(*function_or_signatures: Any, **options: Any) -> Any:
        return eager(*filter(inspect.isfunction, function_or_signatures), **options)

    numba.njit = lazy


@cache
def _digest_of_imports(module: str) -> str:
    """A digest of the module's source, and of all Flarebook's modules that it imports."""
    reached, waiting = set(), {module}
    while waiting:
        reached |= waiting
        waiting = {name for one in waiting for name in _imported_by(one)} - reached
    # Compiled code uses nothing from `io` or `run`, except the options in this module.
    numerical = [name for name in reached if not name.startswith(("flarebook.io", "flarebook.run"))]
    sources = map(_source, [__name__, *sorted(numerical)])
    return hashlib.sha256("".join(sources).encode()).hexdigest()[:16]


def _imported_by(module: str) -> Iterator[str]:
    """The names that the module imports. Some of them are functions, and have no source."""
    for package, names in _IMPORT.findall(_source(module)):
        yield package
        yield from (f"{package}.{name}" for name in re.findall(r"\w+", names))


@cache
def _source(module: str) -> str:
    file = _PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")
    return file.read_text(encoding="utf-8") if file.is_file() else ""

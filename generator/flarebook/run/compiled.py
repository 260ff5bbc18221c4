"""Compiling a hot loop, and keeping the machine code for the next run."""

import gc
import hashlib
import inspect
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from (flarebook\.[\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)

# Nothing calls a kernel from C, and none holds an array expression for numba to rewrite.
COMMON_OPTIONS: dict[str, Any] = {"nogil": True, "no_cfunc_wrapper": True, "no_rewrites": True}


class _PausedCollector(event.Listener):
    """Compiling makes millions of objects, and a tenth of its time would go to seeking garbage."""

    def __init__(self) -> None:
        self._were_enabled: list[bool] = []  # one thread compiles at a time, and calls nest

    def on_start(self, _: event.Event) -> None:
        self._were_enabled.append(gc.isenabled())
        gc.disable()

    def on_end(self, _: event.Event) -> None:
        if self._were_enabled and self._were_enabled.pop():
            gc.enable()


event.register("numba:compile", _PausedCollector())


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """numba's `njit`, releasing the GIL, with a cache that cannot go stale.

    numba watches only a kernel's own file, and not those of the kernels that it calls. So the
    cache lies in a folder named after the code of every module that its own imports.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        config: Any = numba.config
        chosen = config.CACHE_DIR
        digest = _digest_of_kernels(function.__module__)
        folder = Path(chosen or _PACKAGE / "__pycache__") / f"compiled-{digest}"
        config.CACHE_DIR = str(folder)  # only for now: other libraries share the setting
        try:
            return numba.njit(cache=True, **COMMON_OPTIONS, **options)(function)
        finally:
            config.CACHE_DIR = chosen

    return decorate


def compile_on_first_use() -> None:
    """Make numba ignore the signatures for which libraries compile all they have on import.

    That is not safe for all their functions, so it is for a process that ends with its task.
    """
    eager: Any = numba.njit

    def lazy(*function_or_signatures: Any, **options: Any) -> Any:
        return eager(*filter(inspect.isfunction, function_or_signatures), **options)

    numba.njit = lazy


@cache
def _digest_of_kernels(module: str) -> str:
    reached, waiting = set(), {module}
    while waiting:
        reached |= waiting
        waiting = {name for one in waiting for name in _imported_by(one)} - reached
    # Kernels also freeze the constants that they import, so a study's own files all count.
    own = [name for name in sorted(reached) if name.split(".")[1] not in ("io", "run")]
    return hashlib.sha256("".join(map(_source, own)).encode()).hexdigest()[:16]


def _imported_by(module: str) -> Iterator[str]:
    for package, names in _IMPORT.findall(_source(module)):
        yield package
        yield from (f"{package}.{name}" for name in re.findall(r"\w+", names))


@cache
def _source(module: str) -> str:
    file = _PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")
    return file.read_text(encoding="utf-8") if file.is_file() else ""

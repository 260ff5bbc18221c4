"""Progress of long work. The library reports it; only the command line draws it."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol, TypeVar

T = TypeVar("T")
log = logging.getLogger("flarebook")


class Display(Protocol):
    def __call__(self, items: Iterable[T], description: str, total: int | None) -> Iterator[T]: ...


_display: ContextVar[Display | None] = ContextVar("display", default=None)
_seconds: ContextVar[dict[str, float] | None] = ContextVar("seconds", default=None)


@contextmanager
def shown_by(display: Display | None) -> Iterator[None]:
    """Send the progress of the block to `display`, or nowhere."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, advancing a progress bar if one is shown."""
    display = _display.get()
    return iter(items) if display is None else display(items, description, total)


@contextmanager
def timing() -> Iterator[dict[str, float]]:
    """Collect the seconds that each `stage` of the block takes."""
    seconds: dict[str, float] = {}
    token = _seconds.set(seconds)
    try:
        yield seconds
    finally:
        _seconds.reset(token)


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Announce a step of the build, and time it for `build.json`."""
    seconds = _seconds.get()
    seconds = {} if seconds is None else seconds
    if name not in seconds:
        log.info("%s", name)
    started = time.perf_counter()
    yield
    seconds[name] = seconds.get(name, 0.0) + time.perf_counter() - started

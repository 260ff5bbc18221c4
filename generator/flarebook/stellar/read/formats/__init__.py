"""The formats of light curves. Each module here has a `FORMAT`, which recognises its files."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from flarebook.io.files import TableSource
from flarebook.io.tables.content import HEAD_BYTES, read_bytes, read_head
from flarebook.stellar.read.raw import Options, RawCurves


@dataclass(frozen=True)
class Given:
    """A file, or an object in memory."""

    source: TableSource

    @cached_property
    def head(self) -> bytes:
        """The file's first 256 kB, unpacked. It is empty for an object."""
        return read_head(self.source) if isinstance(self.source, Path) else b""

    @property
    def content(self) -> bytes:
        return self.head if len(self.head) < HEAD_BYTES else read_bytes(self.source)


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[Given], bool]
    """By the content, whatever the file's name."""
    read: Callable[[Given, Options], Iterable[RawCurves]]
    """It may raise `ValueError` for a damaged file."""
    generality: int = 0
    """Of the formats that recognise a file, the least general reads it."""


@cache
def formats() -> list[Format]:
    names = [f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__)]
    found = [importlib.import_module(name).FORMAT for name in names]
    return sorted(found, key=lambda format: (format.generality, format.name))


def format_of(given: Given) -> Format:
    return next(format for format in formats() if format.recognises(given))

"""What the commands show: progress and messages on standard error, tables on standard output."""

import logging
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from flarebook.run import progress

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
_SECONDS_BETWEEN_LINES = 15


def say(message: object) -> None:
    sys.stderr.write(f"{message}\n")


class _ToStandardError(logging.Handler):
    """Looks up `sys.stderr` for each message, because a progress bar replaces that stream."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's messages, and its progress as bars or, in a log, as occasional lines."""
    log, handler = logging.getLogger("flarebook"), _ToStandardError()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    console = Console(stderr=True)
    columns = (TextColumn("  {task.description}", markup=False), BarColumn())
    bars = Progress(
        *columns,
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )

    def as_bar(items: Iterable[T], description: str, total: int | None) -> Iterator[T]:
        task = bars.add_task(description, total=total)
        for item in items:
            bars.advance(task)
            yield item
        bars.remove_task(task)

    try:
        with bars, progress.shown_by(as_bar if console.is_terminal else _as_lines):
            yield
    finally:
        log.removeHandler(handler)


def _as_lines(items: Iterable[T], description: str, total: int | None) -> Iterator[T]:
    last_said = time.monotonic()
    for done, item in enumerate(items, 1):
        if time.monotonic() - last_said > _SECONDS_BETWEEN_LINES:
            last_said = time.monotonic()
            bar = f"[{'#' * (20 * done // total):<20}] {done}/{total}" if total else done
            say(f"  {description} {bar}")
        yield item


def show_table(table: "pd.DataFrame", columns: Sequence[str] = ()) -> None:
    """Print a summary for a person on a terminal, and the whole table as CSV in a pipe.

    `columns` are the ones to show on a terminal, the most important first. The default is all.
    """
    if sys.stdout.isatty():
        from flarebook.cli.screen_table import screen_table

        text, omitted = screen_table(table, columns, shutil.get_terminal_size().columns)
        sys.stdout.write(text)
        sys.stdout.flush()
        if omitted:
            say(omitted)
    else:
        from flarebook.io.export.formats import encode
        from flarebook.table_files import as_export

        sys.stdout.buffer.write(encode(as_export(table), ".csv"))
        sys.stdout.buffer.flush()

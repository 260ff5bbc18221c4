"""Making a command's table, and printing or writing it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import flarebook

if TYPE_CHECKING:
    import pandas as pd


def deliver(
    make: "partial[pd.DataFrame]",
    out: Path | None,
    jobs: int | None,
    strict: bool,
    on_screen: Sequence[str] = (),
) -> "pd.DataFrame":
    """Make the table, and write it to `out` or else print it.

    `make` is a public function with all the command's arguments except `strict`. `on_screen` names
    the columns that a terminal shows, the most important first.
    """
    from flarebook.cli.terminal import reporting, say, show_table
    from flarebook.table_files import file_format

    if out:  # A wrong name is refused before the work starts.
        file_format(out)
        _refuse_to_overwrite_inputs(out, [*make.args, *make.keywords.values()])
    with reporting(), flarebook.workers(jobs):
        table = make(strict=strict)
    if out is None:
        show_table(table, on_screen)
    else:
        flarebook.write_table(table, out)
        say(f"Wrote {len(table):,} rows to {out}")
    return table


def _refuse_to_overwrite_inputs(out: Path, arguments: list[object]) -> None:
    from flarebook.io.files import find_files

    for argument in arguments if out.exists() else ():
        for path in argument if isinstance(argument, list) else [argument]:
            with suppress(flarebook.InputError):  # The argument names no file.
                if (
                    path
                    and isinstance(path, str | Path)
                    and any(map(out.samefile, find_files(path)))
                ):
                    cause = "--out names one of the inputs"
                    raise flarebook.ConfigError(out, cause, "Choose another name")

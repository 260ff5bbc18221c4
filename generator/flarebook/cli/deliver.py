"""Making a command's table, and printing or writing it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import flarebook

if TYPE_CHECKING:
    import pandas as pd


def deliver(
    make: Callable[[], "pd.DataFrame"], out: Path | None, jobs: int | None, strict: bool
) -> None:
    from flarebook.cli.terminal import reporting, say, say_omissions, show_table
    from flarebook.io.export.formats import suffix_of
    from flarebook.run import provenance

    if out:
        suffix_of(out)  # a wrong name is refused before the work, not after
    with (
        reporting(),
        flarebook.workers(jobs),
        provenance.strictness(strict),
        provenance.recording() as entries,
    ):
        table = make()
    say_omissions(entries.omissions)
    if out is None:
        show_table(table)
    elif out.exists() and any(map(out.samefile, entries.inputs)):
        raise flarebook.ConfigError(out, "--out names one of the inputs", "Choose another name")
    else:
        flarebook.write_table(table, out)
        say(f"Wrote {len(table):,} rows to {out}")

"""What a stage left out, and why. Each stage returns this record beside its result."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from flarebook.run.errors import InputError, as_the_user_names_it
from flarebook.run.progress import log

if TYPE_CHECKING:
    import pandas as pd


class Omission(NamedTuple):
    """What was left out of an input, as listed in a result's `attrs["left_out"]`.

    `source` names the input, `reason` says why, and `rows` is the number of rows. It is None if
    the whole file was skipped.
    """

    source: str
    reason: str
    rows: int | None

    def __str__(self) -> str:
        what = "skipped" if self.rows is None else f"left out {self.rows:,} row(s)"
        return f"{self.source}: {what}: {self.reason}"


LeftOut = list[Omission]
"""What a stage returns beside its result."""


def rows_left_out(source: Path | str, reason: str, rows: int) -> LeftOut:
    """The record of rows that were left out, which is empty if there were none."""
    return [Omission(_public_name(source), reason, int(rows))] if rows else []


def file_skipped(source: Path | str, reason: str) -> LeftOut:
    """The record of a file that was left out whole."""
    return [Omission(_public_name(source), as_the_user_names_it(reason), None)]


class _Shared(tuple[Omission, ...]):
    """Omissions that are not copied. pandas copies `attrs` at every step, and they can be many.

    They are tuples because pandas writes `attrs` into a Parquet file as JSON.
    """

    def __deepcopy__(self, memo: object) -> "_Shared":
        return self


def reported(table: "pd.DataFrame", left_out: LeftOut, *, strict: bool = False) -> "pd.DataFrame":
    """Log what was left out, and keep it in the table's `attrs["left_out"]`."""
    announce(left_out, strict=strict)
    table.attrs["left_out"] = _Shared(left_out)
    return table


def announce(left_out: LeftOut, *, strict: bool = False) -> None:
    """Log a line for each reason that rows were left out, then one for each skipped file."""
    if strict:
        refuse_skipped(left_out)
    by_reason: dict[str, LeftOut] = defaultdict(list)
    for omission in left_out:
        if omission.rows is not None:
            by_reason[omission.reason].append(omission)
    for reason, alike in by_reason.items():
        sources = {omission.source for omission in alike}
        source = alike[0].source if len(sources) == 1 else f"{len(sources):,} files"
        log.warning("%s", Omission(source, reason, sum(one.rows or 0 for one in alike)))
    for omission in left_out:
        if omission.rows is None:
            log.warning("%s", omission)


def refuse_skipped(left_out: LeftOut) -> None:
    """Raise an error if a whole file was skipped. This is what `--strict` does."""
    for omission in left_out:
        if omission.rows is None:
            raise InputError(omission.source, omission.reason, "Without --strict, it is skipped")


def summed(left_out: LeftOut) -> LeftOut:
    """One entry for each source and reason, however many batches reported it."""
    rows: Counter[tuple[str, str]] = Counter()
    for omission in left_out:
        rows[omission.source, omission.reason] += omission.rows or 0
    return [Omission(source, reason, count or None) for (source, reason), count in rows.items()]


def _public_name(source: Path | str) -> str:
    # The record is published on the site, so it must not show the folders of the user's machine.
    return source.name if isinstance(source, Path) else source

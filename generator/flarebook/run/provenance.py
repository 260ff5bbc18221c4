"""The record of what a run read, what it left out and why, and of how long each stage took.

Readers call `dropped` and `skipped` without being handed a ledger. The cache and the workers
carry the entries along, so a warm or parallel build reports the same as a cold, serial one.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from flarebook.run.errors import InputError
from flarebook.run.progress import log

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Omission:
    """Rows that were left out of a source, or a whole file if `rows` is None."""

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
    return [Omission(_public_name(source), reason, None)]


class _Shared(tuple[Omission, ...]):
    """pandas copies `attrs` deeply at every step, and an archive may leave out much."""

    def __deepcopy__(self, memo: object) -> "_Shared":
        return self


def reported(table: "pd.DataFrame", left_out: LeftOut, *, strict: bool = False) -> "pd.DataFrame":
    """A public function's last step: log what was left out, and keep it in `attrs["left_out"]`."""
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
    """What `--strict` does."""
    for omission in left_out:
        if omission.rows is None:
            raise InputError(omission.source, omission.reason, "Without --strict it is skipped")


def summed(left_out: LeftOut) -> LeftOut:
    """One entry for each source and reason, however many batches reported it."""
    rows: Counter[tuple[str, str]] = Counter()
    for omission in left_out:
        rows[omission.source, omission.reason] += omission.rows or 0
    return [Omission(source, reason, count or None) for (source, reason), count in rows.items()]


@dataclass
class Ledger:
    omissions: list[Omission] = field(default_factory=list)
    inputs: set[Path] = field(default_factory=set)


_open_ledger: ContextVar[Ledger | None] = ContextVar("ledger", default=None)
_strict: ContextVar[bool] = ContextVar("strict", default=False)


@contextmanager
def strictness(strict: bool) -> Iterator[None]:
    """Within the block, make a skipped file an error, or not."""
    token = _strict.set(strict)
    try:
        yield
    finally:
        _strict.reset(token)


@contextmanager
def recording() -> Iterator[Ledger]:
    """Collect the entries made inside the block, instead of logging them."""
    ledger = Ledger()
    token = _open_ledger.set(ledger)
    try:
        yield ledger
    finally:
        _open_ledger.reset(token)


def enter(omissions: Iterable[Omission]) -> None:
    """Add omissions to the open ledger, or log them if none is open."""
    ledger = _open_ledger.get()
    for omission in omissions:
        if omission.rows is None and _strict.get():
            raise InputError(omission.source, omission.reason, "Without --strict it is skipped")
        if ledger is None:
            log.warning("%s", omission)
        else:
            ledger.omissions.append(omission)


def dropped(source: Path | str, reason: str, rows: int) -> None:
    """Count rows that were left out. A count of zero is not recorded."""
    if rows:
        enter([Omission(_public_name(source), reason, int(rows))])


def skipped(source: Path | str, reason: str) -> None:
    """Name a file that was left out whole."""
    enter([Omission(_public_name(source), reason, None)])


def used(files: Iterable[Path]) -> None:
    """Note input files, for the build's provenance."""
    if (ledger := _open_ledger.get()) is not None:
        ledger.inputs.update(files)


def _public_name(source: Path | str) -> str:
    # The ledger is published, and the folders of the builder's machine are nobody's business.
    return source.name if isinstance(source, Path) else source

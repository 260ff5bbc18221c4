"""The record of one fetch: which files arrived, which were already there, and which failed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from flarebook.io.download import AbsentError, DamagedError
from flarebook.io.writing import write_whole
from flarebook.run.errors import InputError
from flarebook.run.provenance import file_skipped, reported

# After this many damaged replies in a row, the service is at fault and not its files.
_DAMAGED_IN_A_ROW = 3


class DownloadLog:
    def __init__(self) -> None:
        self._statuses: dict[Path, str] = {}
        self._failures: list[InputError] = []
        self._damaged = 0

    def write(self, path: Path, content: bytes) -> None:
        if path.is_file() and path.read_bytes() == content:
            self.keep([path])
        else:
            self._statuses[write_whole(path, content)] = "fetched"

    def keep(self, files: Iterable[Path]) -> None:
        for file in files:
            self._statuses.setdefault(file, "kept")

    @contextmanager
    def skipping(self) -> Iterator[None]:
        """Record an item that cannot be downloaded and go on, unless the whole service fails."""
        try:
            yield
            self._damaged = 0
        except (AbsentError, DamagedError) as error:
            self._damaged += isinstance(error, DamagedError)
            if self._damaged == _DAMAGED_IN_A_ROW:
                raise
            self._failures.append(error)

    def table(self, source: str) -> pd.DataFrame:
        """`file` and `status` (`fetched` or `kept`). A fetch that has no file has failed."""
        skipped = [each for f in self._failures for each in file_skipped(f.source, f.cause)]
        if not self._statuses:
            empty = InputError(source, "it has no records for this request", "Try other dates")
            raise self._failures[-1] if self._failures else empty
        rows = sorted((str(file), status) for file, status in self._statuses.items())
        return reported(pd.DataFrame(rows, columns=["file", "status"]), skipped)

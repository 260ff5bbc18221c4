"""How the public functions were asked to read their light curves."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from flarebook.io.files import Tables, TableSource
from flarebook.run.provenance import LeftOut
from flarebook.stellar.curves import Curves
from flarebook.stellar.read.load import load_curves, stream_batches
from flarebook.stellar.read.raw import Band


class Reading(NamedTuple):
    """The keywords that `flarebook.features` describes."""

    bin_seconds: float
    band_kev: Band | None
    columns: Mapping[str, str] | None
    sources: Tables
    region: Path | str | None
    background: TableSource | None = None
    gti: TableSource | None = None
    edits: Tables = ()

    def whole(self, paths: Tables) -> tuple[Curves, LeftOut]:
        return load_curves(paths, **self._asdict())

    def batches(self, paths: Tables) -> Iterator[tuple[Curves, LeftOut]]:
        return stream_batches(paths, **self._asdict())

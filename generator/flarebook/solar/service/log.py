"""The record of issued forecasts: a folder with one small CSV file for each issue.

A file gets its name only when it is whole, and is never opened for writing again. So a killed run
loses nothing, runs at the same time cannot mix their rows, and git merges logs without conflict.
"""

import hashlib
import io
import os
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from flarebook.run.provenance import LeftOut, file_skipped
from flarebook.solar.forecast.issue import KEY
from flarebook.solar.service import clock

_LATEST_IN_TIME = pd.Timedelta(minutes=15)  # after its time of issue, to count as issued then
_TIME = "%Y-%m-%dT%H:%M:%S"
_PARSE_ERRORS = (ValueError, KeyError, TypeError)
_TEXT = ["scope", "rests_on", "flags", "just_set", "due_to_return", "model"]


def add_to_log(forecasts: pd.DataFrame, folder: Path) -> None:
    """Add each issue, unless the log holds the very same rows already."""
    written = clock.present()
    header, *lines = forecasts.to_csv(
        index=False, float_format="%.6g", date_format=_TIME, lineterminator="\n"
    ).splitlines()
    for issued, rows in forecasts.groupby("issued").indices.items():
        own = [lines[row] for row in rows]
        digest = hashlib.sha256("\n".join(own).encode()).hexdigest()[:8]
        ending = f",{written:{_TIME}},{written - issued > _LATEST_IN_TIME}\n"
        content = f"{header},logged,recomputed\n" + ending.join([*own, ""])
        _write_once(folder / f"{issued:%Y-%m/%Y%m%dT%H%M%S}Z-{digest}.csv", content.encode())


def read_log(
    folder: Path, first: pd.Timestamp, last: pd.Timestamp
) -> tuple[pd.DataFrame | None, LeftOut]:
    """The rows issued from `first` to `last`. Of several for one time, the first logged counts.

    A damaged file is named and skipped, so that it cannot stop the next forecast.
    """
    files = [
        file
        for month in pd.period_range(first, last, freq="M")
        for file in sorted(folder.glob(f"{month}/*Z-*.csv"))
        if f"{first:%Y%m%dT%H%M%S}" <= file.name[:15] <= f"{last:%Y%m%dT%H%M%S}"
    ]
    left_out: LeftOut = []
    try:
        tables = _read_files(files)
    except _PARSE_ERRORS:
        tables = []
        for file in files:
            try:
                tables += _read_files([file])
            except _PARSE_ERRORS:
                reason = "this file of the log is damaged. Restore it from version control"
                left_out += file_skipped(file, reason)
    if not tables:
        return None, left_out
    table = pd.concat(tables, ignore_index=True)
    earliest = table.groupby("issued")["logged"].transform("min")
    table = table[table["logged"] == earliest].drop_duplicates(KEY)
    return table.sort_values("issued", kind="stable", ignore_index=True), left_out


def _read_files(files: Sequence[Path]) -> list[pd.DataFrame]:
    """Files with the same header are parsed as one table, which is far faster."""
    bodies = defaultdict(list)
    for file in files:
        header, _, body = file.read_bytes().partition(b"\n")
        bodies[header].append(body)
    return [_parsed(b"\n".join([header, *parts])) for header, parts in bodies.items()]


def _parsed(content: bytes) -> pd.DataFrame:
    types = dict.fromkeys(_TEXT, "str") | {"recomputed": "bool", "p_m1": "float"}
    table = pd.read_csv(io.BytesIO(content), dtype=types).fillna(dict.fromkeys(_TEXT, ""))
    moments = {name: pd.to_datetime(table[name], format=_TIME) for name in ("issued", "logged")}
    return table.assign(**{name: each.dt.as_unit("us") for name, each in moments.items()})


def _write_once(path: Path, content: bytes) -> None:
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=path.parent) as drafts:
        (draft := Path(drafts) / "part").write_bytes(content)
        # Unlike a renaming, a link never replaces a file that another run has just written.
        with suppress(FileExistsError):
            os.link(draft, path)

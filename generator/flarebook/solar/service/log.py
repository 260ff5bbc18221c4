"""The record of issued forecasts: a folder with one small CSV file for each issue.

A file gets its name only when it is whole, and is never opened for writing again. So a killed run
loses nothing, runs at the same time cannot mix their rows, and git merges logs without conflict.
"""

import hashlib
import io
import os
import tempfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import pandas as pd

from flarebook.run.errors import InputError
from flarebook.solar.forecast.issue import KEY
from flarebook.solar.service import clock

_LATEST_IN_TIME = pd.Timedelta(minutes=15)  # after its time of issue, to count as issued then
_TIME = "%Y-%m-%dT%H:%M:%S"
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


def read_log(folder: Path, first: pd.Timestamp, last: pd.Timestamp) -> pd.DataFrame | None:
    """The rows issued from `first` to `last`. Of several for one time, the first logged counts."""
    bodies = defaultdict(list)
    for month in pd.period_range(first, last, freq="M"):
        for file in sorted(folder.glob(f"{month}/*Z-*.csv")):
            if f"{first:%Y%m%dT%H%M%S}" <= file.name[:15] <= f"{last:%Y%m%dT%H%M%S}":
                header, _, body = file.read_bytes().partition(b"\n")
                bodies[header].append(body)
    if not bodies:
        return None
    try:
        # Files with the same header are parsed together, which is far faster.
        table = pd.concat(_parsed(b"\n".join([name, *parts])) for name, parts in bodies.items())
        earliest = table.groupby("issued")["logged"].transform("min")
        table = table[table["logged"] == earliest].drop_duplicates(KEY)
    except (ValueError, KeyError, TypeError) as error:
        cure = "Restore the log's files from version control, or move the changed one away"
        raise InputError(folder, f"a file of the log is damaged ({error})", cure) from error
    return table.sort_values("issued", kind="stable", ignore_index=True)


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

"""The profiles of real flares, which the simulator stretches to other lengths and heights."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.run.arrays import Floats
from flarebook.run.errors import InputError

_COLUMNS = ("flare", "time", "xrsb")
_POINTS = 60
# A cut-out must show a flare of half its baseline, from near its start until a third has decayed.
_LEAST_HEIGHT, _LEAST_FALL = 0.5, 0.3
# A jump or a flat top is a change of the detector's gain, or its saturation.
_LARGEST_JUMP, _LONGEST_TOP = 0.35, 0.25
_TAIL_FOLDS = 7.0


@dataclass(frozen=True)
class Shape:
    """A flare of height 1, against time since its peak in units of its decay time."""

    time: Floats
    flux: Floats

    def at(self, since_peak: Floats, decay: float) -> Floats:
        return np.interp(since_peak / decay, self.time, self.flux, left=0.0, right=0.0)


def read_shapes(path: Path | str) -> list[Shape]:
    """The usable flares of a Parquet table of GOES cut-outs: `flare`, `time` and `xrsb`."""
    try:
        table = pd.read_parquet(path, columns=list(_COLUMNS))
    except (OSError, ValueError) as error:
        cure = f"Give a Parquet table with the columns {', '.join(_COLUMNS)}"
        raise InputError(path, "this is no table of flare cut-outs", cure) from error
    table = table[table["xrsb"] > 0].sort_values(["flare", "time"])
    shapes = [_shape(rows) for _, rows in table.groupby("flare") if len(rows) >= _POINTS]
    if not any(shapes):
        raise InputError(path, "no cut-out shows a flare's rise and decay", "Give longer ones")
    return [shape for shape in shapes if shape]


def _shape(rows: pd.DataFrame) -> Shape | None:
    seconds = (rows["time"] - rows["time"].iloc[0]) / pd.Timedelta(seconds=1)
    parts = rows.assign(time=seconds)[["time", "xrsb"]].groupby(
        np.arange(len(rows)) * _POINTS // len(rows)
    )
    time, flux = parts.median().to_numpy(float).T
    top = int(flux.argmax())
    start = int(flux[: top + 1].argmin())
    if flux[top] < (1 + _LEAST_HEIGHT) * flux[start]:
        return None
    time, flux = time[start:] - time[top], (flux[start:] - flux[start]) / (flux[top] - flux[start])
    is_sound = np.abs(np.diff(flux)).max() < _LARGEST_JUMP and np.mean(flux > 0.99) < _LONGEST_TOP
    if not is_sound or not 0 < flux[-1] < 1 - _LEAST_FALL:
        return None
    # A cut-out ends in mid-decay, so its tail goes on at the mean pace of the decay that it shows.
    decay, folds = time[-1] / -np.log(flux[-1]), np.linspace(0.1, _TAIL_FOLDS, 40)
    tail = flux[-1] * np.exp(-folds)
    return Shape(
        np.append(time / decay, time[-1] / decay + folds), np.append(np.maximum(flux, 0), tail)
    )

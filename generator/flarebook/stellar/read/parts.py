"""Curves as one file gives them. They are plain arrays, since pandas is slow for small files."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flarebook.run.arrays import Floats, Ints
from flarebook.run.provenance import LeftOut
from flarebook.stellar.curves import BIN_FIELDS, Curves, Events, offsets_of
from flarebook.stellar.read.rebin import finish


@dataclass
class Part:
    """One curve for each camera, in the file's own bins.

    A bin without counts may still have an error of zero. `rebin.finish` gives it the error of one
    count, from `info["one_count"]`: the rate × exposure that one count stands for.
    """

    source: Path | str
    info: dict[str, Any]
    """The columns of `Curves.info`: for each, one value for all the curves, or an array."""
    offsets: Ints
    bins: dict[str, Floats]
    events: Events | None = None
    left_out: LeftOut = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def column(self, name: str) -> np.ndarray:
        value = self.info.get(name, np.nan)
        if isinstance(value, np.ndarray):
            return value
        return np.full(len(self), value, dtype=object if isinstance(value, str) else None)


def unmeasured(source: Path | str, info: dict[str, Any], n_curves: int = 1) -> Part:
    """Curves without bins."""
    offsets = np.zeros(n_curves + 1, np.int64)
    bins: dict[str, Floats] = dict.fromkeys(BIN_FIELDS, np.empty(0))
    return Part(source, info | {"one_count": 1.0}, offsets, bins)


def gathered(parts: Sequence[Part], bin_seconds: float) -> Curves:
    """One batch, with bins joined and the cameras of each `curve_id` merged."""
    names = dict.fromkeys(["curve_id", *(name for part in parts for name in part.info)])
    info = pd.DataFrame({name: np.concatenate([p.column(name) for p in parts]) for name in names})
    offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
    bins = (np.concatenate([part.bins[name] for part in parts]) for name in BIN_FIELDS)
    with np.errstate(all="ignore"):
        curves = finish(Curves(info.infer_objects(), offsets, *bins), bin_seconds)
    if all(part.events is None for part in parts):
        return curves
    events = Events.concat([part.events or Events.empty(len(part)) for part in parts])
    return replace(curves, events=events.take(np.flatnonzero(~info["curve_id"].duplicated())))

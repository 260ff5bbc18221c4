"""The model of one curve: its quiescent level, and the fitted peaks of its listed flares."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from flarebook.io.flags import has_flag
from flarebook.run.arrays import Floats
from flarebook.run.cache import cached
from flarebook.stellar.curves import Curves
from flarebook.stellar.numerics.flare_profile import REACH, mean_rate
from flarebook.stellar.search.drawing import baselines

SHAPE_COLUMNS = ("t_peak", "amplitude", "rise", "decay")
_INSTANT = 1e-6  # seconds


@dataclass(frozen=True, eq=False)
class FittedCurve:
    nodes: Floats
    levels: Floats
    """The quiescent level at the times `nodes`, between which it is straight."""
    peaks: pd.DataFrame
    """`SHAPE_COLUMNS`."""

    @classmethod
    def of(cls, curve: Curves, peaks: pd.DataFrame) -> Self | None:
        """None if the curve cannot be searched. `peaks` are its rows of the table of peaks."""
        level = cached(baselines, curve)
        if level.empty:
            return None
        return cls(level["time"].to_numpy(), level["level"].to_numpy(), as_fitted(peaks))

    def baseline(self, time: Floats) -> Floats:
        return np.interp(time, self.nodes, self.levels)

    def model(self, time: Floats, seconds: Floats | float) -> Floats:
        """The mean rate in bins of these widths, at times that are in order."""
        rate, half = self.baseline(time), np.broadcast_to(seconds, time.shape) / 2
        widest = half.max(initial=0.0)
        for peak, amplitude, rise, decay in self.peaks.to_numpy():
            reach = [peak - REACH * rise - widest, peak + REACH * decay + widest]
            near = slice(*time.searchsorted(reach))
            rate[near] += mean_rate(time[near] - peak, half[near], amplitude, rise, decay)
        return rate


def as_fitted(peaks: pd.DataFrame) -> pd.DataFrame:
    """The `SHAPE_COLUMNS` to draw. A rise or a decay that was never seen is instantaneous.

    A rise that is published as an upper limit is longer than the fitted one, which follows from
    the fit's fluence: amplitude × (rise + decay).
    """
    shapes = peaks.reindex(columns=[*SHAPE_COLUMNS, "fluence"]).astype(float)
    if len(peaks) and "flags" in peaks:
        fitted = shapes["fluence"] / shapes["amplitude"] - shapes["decay"]
        is_shorter = has_flag(peaks, "rise_upper_limit") & (fitted < shapes["rise"])
        shapes["rise"] = shapes["rise"].mask(is_shorter, fitted)
    shapes[["rise", "decay"]] = np.fmax(shapes[["rise", "decay"]], _INSTANT)
    return shapes.drop(columns="fluence")


def bin_widths(curve: Curves) -> Floats:
    """Those of one curve. Where its cadence changes, a bin is no shorter than its exposure."""
    return np.maximum(curve.exposure, curve.info["bin_seconds"].iloc[0])

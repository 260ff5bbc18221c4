"""A region's past flares, as sums in which each flare fades from its peak on.

    S(t) = Σ (F_i / F_0)^power × exp(−(t − t_i) / τ),  over the flares with t_i ≤ t and F_i ≥ F_0

F_i is a flare's true peak flux and t_i the time of its peak. These generalise the decay values of
Jonas et al. (2018, Solar Physics 293, 48), which count the flares of each class.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.solar import goes

HOUR = pd.Timedelta(hours=1)
SMALLEST_FLARE = "c1"  # weaker ones go unlisted whenever the background is high
COUNTED_FLUX = goes.true_flux_of(SMALLEST_FLARE, goes.OPERATIONAL)
"""The true flux from which flares count as history: the least that lists of every era hold."""
_WORDS = {
    0: ("Flares", "once"),
    0.5: ("Flaring", "by the root of its flux"),
    1: ("Flare index", "by its flux"),
}
_ROUNDING = 1e-5  # a true flux is a reported one divided by 0.7, kept to six digits


@dataclass(frozen=True)
class FadingSum:
    hours: int
    """τ, the time in which a flare's term falls by a factor e."""
    power: float
    """Each flare counts as its flux to this power: 0 counts flares, and 1 adds their fluxes."""
    unit: float = COUNTED_FLUX
    """F_0, the true flux of the smallest flare that is counted."""

    @property
    def label(self) -> str:
        return f"{_WORDS[self.power][0]} in the last {self.hours} h or so"

    def __str__(self) -> str:
        return f"each counted {_WORDS[self.power][1]} and fading by a factor e in {self.hours} h"

    def weights(self, true_flux: Floats) -> Floats:
        return (true_flux / self.unit) ** self.power * is_counted(true_flux, self.unit)


HISTORY = {
    "flaring_6h": FadingSum(6, 0.5),
    "flaring_24h": FadingSum(24, 0.5),
    "flaring_96h": FadingSum(96, 0.5),
    "flare_index_24h": FadingSum(24, 1),
    "flare_count_96h": FadingSum(96, 0),
}
"""The root of the flux weighs many small flares against a large one better than either extreme."""
VERSION_1_HISTORY = {
    f"{prefix}flare_index_{hours}h": FadingSum(hours, 1, goes.true_flux_of(SMALLEST_FLARE, scale))
    for prefix, scale in (("", goes.OPERATIONAL), ("true_", goes.TRUE))
    for hours in (12, 96)
}
"""What models of format version 1 see, on the scale of the list that they learned from."""
HAS_FLARED = "has_flared"
# A region's first flare says more than its later ones. This many make `has_flared` 1 − 1/e.
_FIRST_FLARES = 1 / 3
HISTORY_INPUTS = (*HISTORY, HAS_FLARED)


def is_counted(true_flux: Floats, unit: float = COUNTED_FLUX) -> Bools:
    return true_flux >= unit * (1 - _ROUNDING)


def history_inputs(
    rows: pd.DataFrame, ties: pd.DataFrame, sums: Mapping[str, FadingSum]
) -> pd.DataFrame:
    """Each sum at each row's `time`, over the flares of its `harpnum` that were known by then."""
    ties = _with_known(ties).sort_values(
        ["harpnum", "known", "peak", "true_flux"], ignore_index=True
    )
    pauses = (ties.groupby("harpnum")["known"].diff() / HOUR).fillna(np.inf).to_numpy()
    delays = ((ties["known"] - ties["peak"]) / HOUR).to_numpy(float)
    last = latest(rows, ties[["harpnum", "known"]].assign(position=ties.index), "known")
    ages = ((rows["time"] - last["known"]) / HOUR).fillna(0).to_numpy()
    positions = last["position"].fillna(len(ties)).to_numpy(int)
    inputs = pd.DataFrame(index=rows.index)
    for name, fading in sums.items():
        weights = fading.weights(ties["true_flux"].to_numpy(float)) * np.exp(-delays / fading.hours)
        steps = zip(np.exp(-pauses / fading.hours).tolist(), weights.tolist(), strict=True)
        totals = list(accumulate(steps, lambda total, step: total * step[0] + step[1], initial=0.0))
        inputs[name] = np.array([*totals[1:], 0])[positions] * np.exp(-ages / fading.hours)
    if "flare_count_96h" in inputs:
        inputs[HAS_FLARED] = -np.expm1(-inputs["flare_count_96h"] / _FIRST_FLARES)
    return inputs


def flared_lately(rows: pd.DataFrame, ties: pd.DataFrame, target: str, hours: float) -> Bools:
    """Whether a flare of the class or above peaked in each row's HARP in (t − hours, t]."""
    large = _with_known(ties[ties["flux"] >= goes.class_flux(target)]).sort_values("peak")
    last = latest(rows, large[["harpnum", "known", "peak"]], "known")
    return (rows["time"] - last["peak"] < hours * HOUR).to_numpy()


def _with_known(ties: pd.DataFrame) -> pd.DataFrame:
    """A flare is known from its peak on, unless its HARP got the region's number only later."""
    return ties.assign(known=ties.get("tied_from", ties["peak"]))


def pairs_within(starts: pd.Series, ends: pd.Series, times: pd.Series) -> tuple[Ints, Ints]:
    """The positions of each period, and of each of the rising `times` that lie in it."""
    firsts = times.searchsorted(starts)
    counts = np.maximum(times.searchsorted(ends, "right") - firsts, 0)
    period = np.repeat(np.arange(len(starts)), counts)
    return period, firsts[period] + np.arange(len(period)) - (np.cumsum(counts) - counts)[period]


def latest(
    rows: pd.DataFrame, events: pd.DataFrame, when: str, within: pd.Timedelta | None = None
) -> pd.DataFrame:
    """For each row, the last of its HARP's events at or before its time."""
    left = rows[["harpnum", "time"]].sort_values("time")
    right = events.astype({"harpnum": left["harpnum"].dtype, when: left["time"].dtype})
    right = right.sort_values(when, kind="stable")
    found = pd.merge_asof(
        left, right, left_on="time", right_on=when, by="harpnum", tolerance=within
    )
    return found.set_axis(left.index).loc[rows.index]

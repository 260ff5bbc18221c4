"""What a subscriber should hear of: a chance that crosses its threshold, and a feed that fails."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from flarebook.solar.service.health import INPUTS, SOUND_STATES, STATES, is_degraded

# A chance must fall to this share of its threshold, so that one that hovers there alerts once.
_SHARE_TO_CLEAR = 0.8


class Alert(NamedTuple):
    issued: pd.Timestamp
    subject: str
    """A class, such as `m1`, or an input."""
    kind: str
    """`above` or `below` for a class; `failed` or `recovered` for an input."""
    title: str
    row: int
    """The position of the forecast that raised it."""


def alerts_of(history: pd.DataFrame, thresholds: Mapping[str, float]) -> list[Alert]:
    """The alerts that the disk's forecasts for 24 hours raise in turn, the newest first."""
    alerts = [alert for name in INPUTS for alert in _of_input(history, name)]
    for target, threshold in thresholds.items():
        alerts += _of_class(history, target, threshold)
    return sorted(alerts, key=lambda alert: alert.issued, reverse=True)


def _of_input(history: pd.DataFrame, name: str) -> Iterator[Alert]:
    states = history[f"{name}_health"]
    is_failing = ~states.isin(SOUND_STATES)
    for row in _changes(is_failing):
        kind = "failed" if is_failing.iloc[row] else "recovered"
        title = f"{INPUTS[name]}: {STATES[states.iloc[row]]}"
        yield Alert(history["issued"].iloc[row], name, kind, title, row)


def _of_class(history: pd.DataFrame, target: str, threshold: float) -> Iterator[Alert]:
    chances = history[f"p_{target}"]
    # A forecast that lacks data never gives the all-clear.
    is_clear = (chances < _SHARE_TO_CLEAR * threshold) & ~is_degraded(history)
    is_reached = chances >= threshold
    is_above = is_reached.astype(float).where(is_reached | is_clear).ffill() == 1
    for row in _changes(is_above):
        kind, words = ("above", "has reached") if is_above.iloc[row] else ("below", "is back below")
        title = f"The chance of {target.upper()}+ in 24 hours {words} {100 * threshold:g}%"
        yield Alert(history["issued"].iloc[row], target, kind, title, row)


def _changes(holds: pd.Series) -> list[int]:
    return (holds != holds.shift(fill_value=False)).to_numpy().nonzero()[0].tolist()

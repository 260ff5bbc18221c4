"""An excess and its verdict in words."""

import math
from typing import Any

import numpy as np
import pandas as pd

from flarebook.stellar.model.classifier import FlareModel
from flarebook.stellar.search.declarations import SIGNIFICANT_FALSE_ALARM_PROBABILITY

_STEADY = "No excess stands out of the noise."
_WANDERING = "The source wanders, and no excess stands out of that variation."
# The source wanders if that lowers the significance of its best excess by more than this factor.
_WANDERS = 1.5

# What a quantity says against an excess when it is below its median among flares, and when above.
_OBJECTIONS = {
    "log_false_alarms": ("chance could give it",) * 2,
    "red_noise_significance": ("the source's own noise explains it nearly as well",) * 2,
    "local_snr": ("the curve beside it scatters too much",) * 2,
    "peak_ratio": ("it is low for a flare", "it is unusually high for its shape"),
    "effective_duration": ("it is brief for a flare", "it is slow for a flare"),
    "duration_share": ("it is a tiny part of the curve", "it fills much of the observation"),
    "asymmetry": ("it lacks a clear fast rise and slow decay",) * 2,
    "shape_preference": ("a flat block fits it about as well as a flare",) * 2,
    "raggedness": ("it jumps up and down from bin to bin",) * 2,
    "edge_height": ("the curve is not at its quiet level on both sides",) * 2,
    "background_growth": ("the background rises at the same time",) * 2,
    "level_wander": (
        "it is no more than the curve's noise could give",
        "the quiet level wanders too much",
    ),
    "change_variance": ("its bins change no more than their noise", "the source flickers strongly"),
    "periodicity": ("it returns with a fixed period",) * 2,
    "other_flares": ("the source has few other clear flares",) * 2,
}
# A second objection is named if it lowers the log-odds by this share of what the first does.
_SECOND_SHARE = 0.4
# Rise and decay are called different if `asymmetry` is further than this from 0.
_ASYMMETRIC = 0.25
_DESCRIBED = [
    *("net_counts", "significance", "peak_ratio", "n_peaks", "asymmetry", "probability"),
    *("background_growth", "has_background", "cut_start", "cut_end"),
]


def summaries(
    excesses: pd.DataFrame, shap: pd.DataFrame, model: FlareModel, threshold: float
) -> pd.Series:
    """One or two sentences for each row of the search's `excesses`, which has its `probability`.

    `shap` holds the same rows' SHAP values under `model`, which judges flares. A row with a
    missing `peak_ratio` is described without its ratio to the quiescent level.
    """
    assert model.usual is not None
    names = list(model.names)
    words = np.where(excesses["level_wander"] > _WANDERS, _WANDERING, _STEADY).astype(object)
    is_significant = excesses["false_alarm_probability"] < SIGNIFICANT_FALSE_ALARM_PROBABILITY
    rows = np.flatnonzero(is_significant | (excesses["probability"] > threshold))
    pushes = shap[names].to_numpy()[rows]
    is_high = excesses[names].to_numpy(float)[rows] > model.usual["median"].to_numpy()
    described = excesses[_DESCRIBED].iloc[rows].itertuples(index=False)
    for k, excess in enumerate(described):
        if excess.probability > threshold:
            words[rows[k]] = f"{_size('A flare', excess)} {_course(excess)}".strip()
        else:
            words[rows[k]] = (
                f"{_size('An excess', excess)} {_why_not(names, pushes[k], is_high[k])}"
            )
    return pd.Series(words, excesses.index, dtype="str")


def _size(noun: str, excess: Any) -> str:
    if excess.net_counts >= 1:
        size = f"{_rounded(excess.net_counts):,.0f} net counts"
    else:
        size = f"{_rounded(max(excess.significance, 0.0)):,g} sigmas"
    ratio = excess.peak_ratio
    if math.isnan(ratio):
        return f"{noun} of {size} stands above the quiet level."
    if ratio < 2:
        return f"{noun} of {size} reaches {_rounded(100 * (ratio - 1)):g}% above the quiet level."
    return f"{noun} of {size} reaches {_rounded(ratio):,g} times the quiet level."


def _course(excess: Any) -> str:
    if excess.cut_start or excess.cut_end:
        missed = (
            "start" if not excess.cut_end else "end" if not excess.cut_start else "start and end"
        )
        shape = f"The observation misses its {missed}"
    elif excess.n_peaks > 1:
        shape = f"It has {excess.n_peaks} peaks"
    elif abs(excess.asymmetry) > _ASYMMETRIC:
        shape = f"It rises {'faster' if excess.asymmetry > 0 else 'more slowly'} than it decays"
    else:
        shape = "Its rise and decay times are not clearly different"
    if not excess.has_background:
        return f"{shape}."
    is_flat = excess.background_growth == 0
    return f"{shape}, and the background {'stays flat' if is_flat else 'rises with it'}."


def _why_not(names: list[str], pushes: np.ndarray, is_high: np.ndarray) -> str:
    first, second = np.argsort(pushes, kind="stable")[:2]
    if pushes[first] >= 0:
        return "Its probability is below the threshold, so it is not listed as a flare."
    named = [first, second] if pushes[second] < _SECOND_SHARE * pushes[first] else [first]
    objections = (_OBJECTIONS[names[k]][int(is_high[k])] for k in named)
    return f"It is not listed as a flare, mainly because {', and '.join(objections)}."


def _rounded(value: float) -> float:
    """To two significant digits."""
    return float(f"{value:.2g}")

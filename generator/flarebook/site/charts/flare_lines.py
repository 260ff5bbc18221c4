"""Where a light curve's plot draws its listed flares, for a notebook and the viewer alike."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats

Flares: TypeAlias = Mapping[str, Floats] | pd.DataFrame
"""One curve's flares, by the columns of the flare table."""

# In e-folding times from the peak, closest where the line bends most.
_STEPS = 3.0 * np.linspace(0, 1, 13) ** 1.5
# A flare shorter than this share of its curve is a few pixels wide, and so is opened close up.
_BRIEF_SHARE = 0.015
# A close-up reaches this many of the flare's lengths to either side, to show the quiet level.
_CLOSE_UP_LENGTHS = 3
_CLOSE_UP_BINS = 15
# However slow its flare, a curve is not joined into fewer points.
_FEWEST_POINTS = 30


def flare_line(
    flares: Flares, nodes: Floats, levels: Floats, span: tuple[float, float]
) -> tuple[Floats, Floats]:
    """Times and rates of the flares' sum on the baseline (`levels` at `nodes`), NaN between flares.

    The line stays within `span`. A rise or a decay that was never seen is drawn as instantaneous.
    """
    peak, amplitude = (np.asarray(flares[name], float) for name in ("t_peak", "amplitude"))
    rise, decay = (np.fmax(np.asarray(flares[name], float), 1e-6) for name in ("rise", "decay"))
    around = peak[:, None] + np.hstack([-rise[:, None] * _STEPS, decay[:, None] * _STEPS])

    def is_flaring(time: Floats) -> Bools:
        within = (time[:, None] >= around.min(axis=1)) & (time[:, None] <= around.max(axis=1))
        return np.asarray(within.any(axis=1))

    time = np.union1d(np.clip(around, *span), nodes[is_flaring(nodes)])
    lag = time[:, None] - peak
    foldings = np.abs(lag) / np.where(lag < 0, rise, decay)
    rate = np.interp(time, nodes, levels) + np.exp(-foldings) @ amplitude
    breaks = 1 + np.flatnonzero(~is_flaring((time[1:] + time[:-1]) / 2))
    return np.insert(time, breaks, np.nan), np.insert(rate, breaks, np.nan)


def flare_views(flares: pd.DataFrame, duration: Floats | float) -> pd.DataFrame:
    """For each flare of any curves, whose `duration` is given a flare, how a plot shows it.

    A plot opens on the flare that `is_leading` in its curve, at its `view_bin`; and from
    `view_start` to `view_end` if it `is_brief`, else whole.
    """
    start, end = (flares[name].fillna(flares["t_peak"]) for name in ("t_start", "t_end"))
    reach = np.fmax(_CLOSE_UP_LENGTHS * (end - start), _CLOSE_UP_BINS * flares["plot_bin"])
    ranked = flares.sort_values(["probability", "significance"], ascending=False, kind="stable")
    return pd.DataFrame(
        {
            "is_leading": ~ranked["curve_id"].duplicated().reindex(flares.index),
            "is_brief": end - start < _BRIEF_SHARE * duration,
            "view_bin": np.fmin(flares["plot_bin"], duration / _FEWEST_POINTS),
            "view_start": start - reach,
            "view_end": end + reach,
        }
    )

"""Where a light curve's plot draws its listed flares, for a notebook and the viewer alike."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats

Peaks: TypeAlias = Mapping[str, Floats] | pd.DataFrame
"""The fitted peaks of one curve's flares, by the columns of the table of peaks."""

FINEST_BINS = 25_000
"""The most bins that a curve is divided into for a close-up. A TESS sector at 2 minutes fits."""

# The points of a peak's line, in e-folding times from the peak. They are densest near the peak.
_STEPS = 3.0 * np.linspace(0, 1, 13) ** 1.5
# A flare shorter than this share of its curve is a few pixels wide, and so is opened close up.
_BRIEF_SHARE = 0.015
# A close-up reaches this many of the flare's lengths to either side, to show the quiet level.
_CLOSE_UP_LENGTHS = 3
_CLOSE_UP_BINS = 15
# A curve is drawn with at least this many points, even if its flare is slow.
_FEWEST_POINTS = 30
# On a plot of the whole curve, flares closer than this share of it would print over each other.
_APART_SHARE = 0.04
# The quiescent level is not drawn across a gap of this share of the curve, and this many bins.
_GAP_SHARE, _GAP_BINS = 0.02, 5


def flare_line(
    peaks: Peaks, nodes: Floats, levels: Floats, span: tuple[float, float]
) -> tuple[Floats, Floats]:
    """The times and rates of the line that shows the fitted flares. It has NaN between flares.

    The rate is the quiescent level, interpolated from `levels` at `nodes`, plus A exp(−|t − t_peak|
    / τ) for each peak. τ is the rise time before the peak and the decay time after it. One that is
    missing is drawn as instantaneous. The line stays within `span`.
    """
    peak, amplitude = (np.asarray(peaks[name], float) for name in ("t_peak", "amplitude"))
    rise, decay = (np.fmax(np.asarray(peaks[name], float), 1e-6) for name in ("rise", "decay"))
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


def quiescent_line(nodes: Floats, levels: Floats, time: Floats) -> tuple[Floats, Floats]:
    """The `levels` at `nodes`, with NaN in each long gap between the bins at `time`."""
    steps = np.diff(time)
    longest = max(_GAP_SHARE * np.ptp(time), _GAP_BINS * steps.min(initial=np.inf))
    before = np.flatnonzero(steps > longest)
    drawn = np.union1d(nodes, [time[before], time[before + 1]])
    breaks = drawn.searchsorted(time[before] + steps[before] / 2)
    level = np.interp(drawn, nodes, levels)
    return np.insert(drawn, breaks, np.nan), np.insert(level, breaks, np.nan)


def flare_views(flares: pd.DataFrame, duration: Floats | float) -> pd.DataFrame:
    """How a plot shows each flare. `duration` has the length of each flare's curve.

    A plot opens on the flare that `is_leading` in its curve, in bins of `view_bin`. If that flare
    `is_brief`, the plot runs from `view_start` to `view_end`. Otherwise it shows the whole curve,
    and prints the number of each flare that `is_apart` from the one before.
    """
    start, end = (flares[name].fillna(flares["t_peak"]) for name in ("t_start", "t_end"))
    reach = np.fmax(_CLOSE_UP_LENGTHS * (end - start), _CLOSE_UP_BINS * flares["plot_bin"])
    ranked = flares.sort_values(["probability", "significance"], ascending=False, kind="stable")
    since_last = flares["t_peak"].groupby(flares["curve_id"]).diff()
    return pd.DataFrame(
        {
            "is_leading": ~ranked["curve_id"].duplicated().reindex(flares.index),
            "is_brief": end - start < _BRIEF_SHARE * duration,
            "is_apart": ~(since_last < _APART_SHARE * duration),
            "view_bin": np.fmin(flares["plot_bin"], duration / _FEWEST_POINTS),
            "view_start": start - reach,
            "view_end": end + reach,
        }
    )

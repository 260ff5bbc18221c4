"""Flags for flares that coincide with a rise in the background, or in the other sources.

Soft protons light up the whole detector, and a poor subtraction leaves a flare in every curve.
"""

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.stellar.curves import DAY, Curves
from flarebook.stellar.features import models

_SIGMA = 4.0
# One source counts for no more than this, so that a single variable neighbour raises no flag.
_MOST_FROM_ONE = 3.5
# A bright flare leaks into its own background region; a rise this small cannot have caused it.
_LEAK = 0.1
_SAME_SOURCE_ARCSEC = 15.0
_MARGIN_BINS = 15


def flag_coincidences(curves: Curves, flares: pd.DataFrame) -> pd.DataFrame:
    """`flares` with `background_rise` and `field_rise` added to its `flags`, where they apply.

    The other sources are the curves with the same `obs_id`.
    """
    info = curves.info.reindex(columns=["obs_id", "ra", "dec", "mjd_zero", "t0"])
    places = info[["ra", "dec"]].to_numpy(float, na_value=np.nan)
    zeros = (info["mjd_zero"].astype(float) * DAY).fillna(info["t0"].astype(float)).to_numpy()
    observations = info.groupby("obs_id").indices
    owners = pd.Index(curves.info["curve_id"]).get_indexer(flares["curve_id"])
    flags = []
    for index, flare in zip(owners, flares.to_dict("records"), strict=True):
        own = curves.take([index])
        margin = max(_MARGIN_BINS * own.info["bin_seconds"][0], flare["t_end"] - flare["t_start"])
        raised = [flare["flags"]]
        height, sigma = _follows(own, own.time, own.background, flare, margin)
        if len(sigma) and sigma[0] > _SIGMA and height[0] > _LEAK * flare["amplitude"]:
            raised.append("background_rise")
        members = observations.get(info["obs_id"][index], np.array([index]))
        members = members[(members != index) & ~_are_near(places[members], places[index])]
        others = curves.take(members)
        time = others.time + np.nan_to_num(zeros[members] - zeros[index])[others.owner]
        _, sigma = _follows(others, time, others.rate, flare, margin)
        if np.clip(sigma, -_MOST_FROM_ONE, _MOST_FROM_ONE).sum() > _SIGMA * np.sqrt(len(sigma)):
            raised.append("field_rise")
        flags.append(",".join(filter(None, raised)))
    return flares.assign(flags=pd.Series(flags, flares.index, dtype="str"))


def _follows(
    curves: Curves, time: Floats, rate: Floats, flare: dict, margin: float
) -> tuple[Floats, Floats]:
    """Fit the flare's shape to the rates around it: the height in each curve that varies there at
    all, and that height over its error, which is judged from the curve's own scatter."""
    near = (time > flare["t_start"] - margin) & (time < flare["t_end"] + margin) & np.isfinite(rate)
    owner: Ints = curves.owner[near]
    weight, count = curves.exposure[near], np.bincount(owner, minlength=len(curves))

    def total(values: Floats | float) -> Floats:
        return np.bincount(owner, weight * values, len(curves)).astype(float)

    profile = models.flare(time[near], 0, 1, flare["t_peak"], flare["decay"], flare["rise"])
    x, y = (each - total(each)[owner] / total(1.0)[owner] for each in (profile, rate[near]))
    xx, xy, yy = total(x * x), total(x * y), total(y * y)
    usable = (count > 3) & (xx > 1e-6 * total(1.0)) & (yy > 1e-12 * total(rate[near] ** 2))
    xx, xy, yy = xx[usable], xy[usable], yy[usable]
    scatter = np.maximum(yy - xy * (xy / xx), 1e-12 * yy) / (count[usable] - 2)
    return xy / xx, xy / np.sqrt(xx * scatter)


def _are_near(places: Floats, place: Floats) -> Bools:
    """Whether two sources are so close that they share photons. Unknown places are not."""
    east = ((places[:, 0] - place[0] + 180) % 360 - 180) * np.cos(np.radians(place[1]))
    return np.hypot(east, places[:, 1] - place[1]) * 3600 < _SAME_SOURCE_ARCSEC

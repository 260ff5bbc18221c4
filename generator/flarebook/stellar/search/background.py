"""Whether a flare coincides with a rise in the background, or in the other sources of its field.

Soft protons light up the whole detector, and a poor subtraction leaves a flare in every curve.
"""

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.stellar.curves import DAY, Curves
from flarebook.stellar.features import models

_SIGMA = 4.0
# A bright flare leaks into its own background region; a rise this small cannot have caused it.
_LEAK = 0.1
_MARGIN_BINS = 15
# The sources of an observation are summed in this many groups, so that a flare is compared with
# the field in a fixed time, and an archive's fields take little memory.
_GROUPS = 16
# One group counts for no more than this, so that a single variable neighbour raises no flag.
_MOST_FROM_ONE = 3.5
# Sources this close share photons, so those in one square of this side share a group.
_SAME_SOURCE_ARCSEC = 30.0
_FIELD_SECONDS = 500.0
SHAPE_COLUMNS = ["t_start", "t_end", "t_peak", "decay", "rise"]
FIELD_KEYS = ["obs_id", "group", "tick"]


def background_rises(curves: Curves, owners: Ints, flares: pd.DataFrame) -> Bools:
    """For each flare, of the curve at `owners`, whether the curve's background follows it."""
    rises = np.zeros(len(flares), dtype=bool)
    is_known = np.bincount(curves.owner, np.isfinite(curves.background), len(curves)) > 0
    rows = np.flatnonzero(is_known[owners])
    widths, shapes = curves.info["bin_seconds"].to_numpy(float), _shapes(flares)
    for row, amplitude in zip(rows, flares["amplitude"].to_numpy()[rows], strict=True):
        bins, width = curves.bins(owners[row]), widths[owners[row]]
        rate, weight = curves.background[bins, None], curves.exposure[bins, None]
        height, sigma = _follows(curves.time[bins], rate, weight, shapes[row], width)
        rises[row] = len(sigma) and sigma[0] > _SIGMA and height[0] > _LEAK * amplitude
    return rises


def field_places(info: pd.DataFrame) -> pd.DataFrame:
    """For each curve, its `obs_id`, its `group`, and the `zero` of its time on a shared clock."""
    known = info.reindex(columns=["ra", "dec", "mjd_zero", "t0"]).astype(float)
    east = ((known["ra"] + 180) % 360 - 180) * np.cos(np.radians(known["dec"].round()))
    squares = (pd.concat([east, known["dec"]], axis=1) * 3600 / _SAME_SOURCE_ARCSEC).round() + 0.0
    by_place, by_name = (
        pd.util.hash_pandas_object(each, index=False) for each in (squares, info["curve_id"])
    )
    group = by_place.where(east.notna(), by_name) % _GROUPS
    zero = (known["mjd_zero"] * DAY).fillna(known["t0"]).fillna(0.0)
    obs_id = info.reindex(columns=["obs_id"])["obs_id"].astype("str")
    return pd.DataFrame({"obs_id": obs_id, "group": group.astype(np.int8), "zero": zero})


def field_sums(curves: Curves, places: pd.DataFrame) -> pd.DataFrame:
    """The sources' deviations from their means, in units of their own scatter, by `FIELD_KEYS`."""
    rows = np.flatnonzero(places["obs_id"].notna())
    curves, places = curves.bins_only().take(rows), places.iloc[rows]
    owner, weight = curves.owner, curves.exposure

    def mean(values: Floats) -> Floats:
        return np.bincount(owner, weight * values)[owner] / np.bincount(owner, weight)[owner]

    deviation = curves.rate - mean(curves.rate)
    scatter = np.sqrt(mean(deviation**2))
    is_varied = scatter > 1e-6 * np.abs(mean(curves.rate))
    codes, names = pd.factorize(places["obs_id"])
    bins = {
        "obs_id": pd.Categorical.from_codes(codes[owner], names),
        "group": places["group"].to_numpy()[owner],
        "tick": ((curves.time + places["zero"].to_numpy()[owner]) // _FIELD_SECONDS).astype(int),
        "signal": weight * deviation / np.where(is_varied, scatter, 1.0),
        "weight": weight,
    }
    return merged_fields([pd.DataFrame(bins)[is_varied]])


def merged_fields(parts: list[pd.DataFrame]) -> pd.DataFrame:
    sums = pd.concat(parts).groupby(FIELD_KEYS, observed=True, as_index=False).sum()
    return sums.astype({"obs_id": "category"})


def field_rises(field: pd.DataFrame, flares: pd.DataFrame) -> Bools:
    """For each flare, which has its curve's `field_places`, whether the other sources follow it."""
    rises, shapes = np.zeros(len(flares), dtype=bool), _shapes(flares)
    shapes[:, :3] += flares["zero"].to_numpy(float)[:, None]
    of_field, groups = field.groupby("obs_id", observed=True).indices, flares["group"].to_numpy()
    for obs_id, rows in flares.groupby("obs_id").indices.items():
        sums = field.iloc[of_field.get(obs_id, [])]
        if sums["group"].nunique() < 2:
            continue
        ticks, at = np.unique(sums["tick"], return_inverse=True)
        rate, weight = np.zeros((2, len(ticks), _GROUPS))
        rate[at, sums["group"]] = sums["signal"] / sums["weight"]
        weight[at, sums["group"]] = sums["weight"]
        time = (ticks + 0.5) * _FIELD_SECONDS
        for row in rows:
            others = weight * (np.arange(_GROUPS) != groups[row])
            _, sigma = _follows(time, rate, others, shapes[row], _FIELD_SECONDS)
            votes = np.clip(sigma, -_MOST_FROM_ONE, _MOST_FROM_ONE).sum()
            rises[row] = votes > _SIGMA * np.sqrt(len(sigma))
    return rises


def _shapes(flares: pd.DataFrame) -> Floats:
    return np.nan_to_num(flares[SHAPE_COLUMNS].to_numpy(float))


def _follows(
    time: Floats, rate: Floats, weight: Floats, shape: Floats, width: float
) -> tuple[Floats, Floats]:
    """Fit a flare's shape to each column of rates that varies around it: the heights, and those
    over their errors, which are judged from the column's own scatter."""
    start, end, peak, decay, rise = shape
    margin = max(_MARGIN_BINS * width, end - start)
    near = slice(*time.searchsorted([start - margin, end + margin]))
    weight = np.where(np.isfinite(rate[near]), weight[near], 0.0)
    rate = np.nan_to_num(rate[near])
    profile = models.flare(time[near], 0, 1, peak, max(decay, width / 3), max(rise, width / 3))
    total, count = weight.sum(axis=0), (weight > 0).sum(axis=0)
    x, y = (
        each - (weight * each).sum(axis=0) / (total + 1e-300) for each in (profile[:, None], rate)
    )
    xx, xy, yy, power = ((weight * each).sum(axis=0) for each in (x * x, x * y, y * y, rate * rate))
    usable = (count > 3) & (xx > 1e-6 * total) & (yy > 1e-12 * power)
    xx, xy, yy = xx[usable], xy[usable], yy[usable]
    scatter = np.maximum(yy - xy * (xy / xx), 1e-12 * yy) / (count[usable] - 2)
    return xy / xx, xy / np.sqrt(xx * scatter)

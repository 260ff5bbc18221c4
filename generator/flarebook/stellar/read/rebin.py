"""Joining whole bins: to wider bins, across cameras, and barely exposed bins to a neighbour.

Every join is a mean weighted by the exposures t, so counts and exposure are kept:

    rate = Σ t rate / Σ t,    error = √(Σ (t error)²) / Σ t.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.stellar.curves import BIN_FIELDS, FLUX, LUMINOSITY, Curves, offsets_of

# Bins at least this share of the wanted width stay as they are: 400 s for 500.
_WIDE_ENOUGH = 0.8 - 1e-6
# A bin with under this share of its neighbour's exposure would look like a dip or a spike.
_SHORT_EXPOSURE = 0.1
_LEAST_RESPONSE = 0.02


def finish(native: Curves, bin_seconds: float) -> Curves:
    """Rebin, merge the cameras of each `curve_id`, and give empty bins the error of one count."""
    coarse = _rebin(native, bin_seconds)
    scales = _camera_scales(coarse) if native.info["curve_id"].duplicated().any() else None
    curves = _merged_and_floored(coarse, scales)
    if (native.info["bin_seconds"] >= _WIDE_ENOUGH * bin_seconds).all():
        return curves
    return replace(curves, unjoined=_merged_and_floored(_rebin(native, 0.0), scales).bins_only())


def joined(curves: Curves, bin_seconds: float | Floats) -> Curves:
    """Finished curves in bins of about `bin_seconds`, which may differ from curve to curve."""
    size = np.full(len(curves), np.inf)
    counts = np.maximum(np.nan_to_num(curves.counts), 1)
    np.minimum.at(size, curves.owner, curves.error * curves.exposure / np.sqrt(counts))
    info = curves.info[["bin_seconds"]].assign(curve_id=np.arange(len(curves)), one_count=size)
    fine = replace(curves.bins_only(), info=info, error=_errors_without_floor(curves))
    coarse = _merged_and_floored(_rebin(fine, bin_seconds), None)
    is_joined = (coarse.info["bin_seconds"] != info["bin_seconds"]).any()
    return replace(
        coarse,
        info=curves.info.assign(bin_seconds=coarse.info["bin_seconds"].to_numpy()),
        unjoined=curves.native.bins_only() if is_joined else curves.unjoined,
        events=curves.events,
    )


def _errors_without_floor(curves: Curves) -> Floats:
    """The errors before bins without counts were given the error of one count.

    That floor must not be added up over several empty bins. The true error of such a bin is that of
    the background that was subtracted from it. The smallest subtracted background in the curve is
    taken to be one count of the background's region.
    """
    is_empty = (curves.counts == 0) | ((curves.rate == 0) & (curves.background == 0))
    subtracted = np.where(is_empty, np.abs(curves.rate) * curves.exposure, 0.0)
    one_count = np.full(len(curves), np.inf)
    np.minimum.at(one_count, curves.owner[subtracted > 0], subtracted[subtracted > 0])
    error = np.sqrt(subtracted * np.nan_to_num(one_count, posinf=0)[curves.owner]) / curves.exposure
    return np.where(is_empty, np.minimum(error, curves.error), curves.error)


def _merged_and_floored(curves: Curves, scales: tuple[Floats, Floats] | None) -> Curves:
    """Merge cameras, join barely exposed bins, and give no bin less than the error of one count."""
    curves = _join_short_exposures(curves if scales is None else _merge_cameras(curves, *scales))
    least_error = curves.info["one_count"].to_numpy()[curves.owner] / curves.exposure
    info = curves.info.drop(columns="one_count")
    return replace(curves, info=info, error=np.maximum(curves.error, least_error))


def _join(curves: Curves, begins: Bools, time: Floats) -> Curves:
    """Join each group of bins. `begins` marks the first bin of each group."""
    if begins.all():
        return replace(curves, time=time)
    starts = np.flatnonzero(begins)
    sizes = np.diff(starts, append=len(begins))
    # A bin that stays alone is copied, so that no rounding error changes it.
    bins = {name: getattr(curves, name)[starts] for name in BIN_FIELDS[1:]}
    groups = np.flatnonzero(sizes > 1)
    rows, firsts = np.flatnonzero(np.repeat(sizes > 1, sizes)), offsets_of(sizes[groups])[:-1]
    weight = curves.exposure[rows]
    exposure = bins["exposure"][groups] = np.add.reduceat(weight, firsts)
    bins["counts"][groups] = np.add.reduceat(curves.counts[rows], firsts)
    for name in ("rate", "background"):
        total = np.add.reduceat(getattr(curves, name)[rows] * weight, firsts)
        bins[name][groups] = total / exposure
    variance = np.add.reduceat((curves.error[rows] * weight) ** 2, firsts)
    bins["error"][groups] = np.sqrt(variance) / exposure
    return Curves(
        curves.info, np.searchsorted(starts, curves.offsets), time[starts], *bins.values()
    )


def _rebin(curves: Curves, bin_seconds: float | Floats) -> Curves:
    """Join bins to about `bin_seconds`. A curve's cameras share one grid, set by the coarsest."""
    info, owner = curves.info, curves.owner
    start = np.append(curves.time, np.nan)[np.where(curves.n_bins, curves.offsets[:-1], -1)]
    by_curve = info.assign(start=start - info["bin_seconds"] / 2).groupby("curve_id")
    width = by_curve["bin_seconds"].transform("max").to_numpy()
    is_fine = width < _WIDE_ENOUGH * bin_seconds
    step = width * np.where(is_fine, np.maximum(np.floor(bin_seconds / width + 0.5), 2), 1)
    curves = replace(curves, info=info.assign(bin_seconds=step))
    on_grid = (is_fine | info["curve_id"].duplicated(keep=False).to_numpy())[owner]
    if not on_grid.any():
        return curves
    origin, step = by_curve["start"].transform("min").to_numpy()[owner], step[owner]
    centre = origin + (np.floor((curves.time - origin) / step) + 0.5) * step
    time = np.where(on_grid, centre, curves.time)
    return _join(curves, _is_new(owner, time), time)


def _is_new(owner: Ints, time: Floats) -> Bools:
    return (np.diff(owner, prepend=-1) != 0) | (np.diff(time, prepend=np.nan) != 0)


def _by_time(cameras: Curves) -> tuple[Ints, Ints, dict[str, Floats], Bools]:
    """Sort the bins of all cameras by curve and time.

    Returns the curve of each camera, the camera of each bin, the columns, and whether each bin is
    the first at its time.
    """
    curve_of, _ = pd.factorize(cameras.info["curve_id"])
    order = np.lexsort((cameras.time, curve_of[cameras.owner]))
    bins = {name: getattr(cameras, name)[order] for name in BIN_FIELDS}
    camera = cameras.owner[order]
    return curve_of, camera, bins, _is_new(curve_of[camera], bins["time"])


def _camera_scales(cameras: Curves) -> tuple[Floats, Floats]:
    """Each camera's response, and its weight in the mean of its curve.

    Weights come from a camera's usual noise, not a bin's own error, which would favour the bins
    that fluctuated low.
    """
    curve_of, camera, bins, begins = _by_time(cameras)

    def total(weights: Floats | Bools) -> Floats:
        return np.bincount(camera, weights, len(cameras)).astype(float)

    # Two exposures of one camera share a response: a difference between them is the source's own.
    names = cameras.info["camera"].fillna("").str.lower()
    kind, kinds = pd.factorize(pd.MultiIndex.from_arrays([curve_of, names]))
    owners = kinds.get_level_values(0).to_numpy()
    response = _responses(bins, kind[camera], owners, np.cumsum(begins) - 1)[kind]
    response = np.where(cameras.info["unit"].isin([FLUX, LUMINOSITY]), 1.0, response)
    one_count = cameras.info["one_count"].to_numpy() / response
    has_counts = np.bincount(curve_of, total(np.isnan(bins["counts"]))) == 0
    spread = np.maximum(bins["error"] / response[camera] * bins["exposure"], one_count[camera])
    noise = np.where(has_counts[curve_of], one_count, total(spread**2) / total(bins["exposure"]))
    weight = np.where(cameras.n_bins > 0, 1 / noise, 0.0)
    return response, np.nan_to_num(weight / np.bincount(curve_of, weight)[curve_of], nan=1.0)


def _merge_cameras(cameras: Curves, response: Floats, weight: Floats) -> Curves:
    """Divide each camera's rates by its response, and take their weighted mean at each time."""
    curve_of, camera, bins, begins = _by_time(cameras)
    curve = curve_of[camera]
    for name in ("rate", "error", "background"):
        bins[name] = bins[name] / response[camera]
    has_counts = np.bincount(curve, np.isnan(bins["counts"])) == 0
    bins["counts"] = np.where(has_counts[curve], bins["counts"], np.nan)
    bins["exposure"] = bins["exposure"] * weight[camera]
    one_count = cameras.info["one_count"].to_numpy() / response * weight
    by_curve = cameras.info.assign(one_count=np.where(weight > 0, one_count, np.nan)).groupby(
        curve_of
    )
    info = by_curve.first().assign(one_count=by_curve["one_count"].min())
    for name, mark in (("camera", "+"), ("flags", ",")):
        words: list[set[str]] = [set() for _ in range(len(info))]
        for number, text in zip(curve_of, cameras.info[name].fillna("").tolist(), strict=True):
            words[number].update(filter(None, text.split(mark)))
        info[name] = info[name].mask(list(map(bool, words)), [mark.join(sorted(w)) for w in words])
    offsets = offsets_of(np.bincount(curve, minlength=len(info)))
    return _join(Curves(info, offsets, *bins.values()), begins, bins["time"])


def _responses(bins: dict[str, Floats], camera: Ints, curve_of: Ints, moment: Ints) -> Floats:
    """Each camera's sensitivity relative to the best camera of its curve.

    The counts of camera c at time t are fitted as response[c] × source[t] × exposure, by updating
    the two factors in turn. That is the Poisson maximum-likelihood fit.
    """
    is_shared = np.bincount(moment)[moment] > 1
    # Times with a single camera matter only if that camera never ran together with another.
    exposure = bins["exposure"] * np.where(is_shared, 1.0, 1e-9)
    signal = bins["rate"] * exposure
    observed = np.bincount(camera, signal, len(curve_of))
    source = np.ones(len(camera))
    for _ in range(20):
        response = np.nan_to_num(
            observed / np.bincount(camera, source * exposure, len(observed)), posinf=0
        )
        best = pd.Series(response).groupby(curve_of).transform("max").to_numpy()
        response = np.where(best > 0, np.maximum(response / best, _LEAST_RESPONSE), 1.0)
        sensitivity = np.bincount(moment, response[camera] * exposure)
        source = (np.bincount(moment, signal) / sensitivity)[moment]
    return response


def _join_short_exposures(curves: Curves) -> Curves:
    """Join each barely exposed bin to the neighbour that it touches."""
    owner, exposure, time = curves.owner, curves.exposure, curves.time
    if len(time) < 2:
        return curves
    reach = 1.5 * curves.info["bin_seconds"].to_numpy()[owner[1:]]
    touches = (np.diff(owner) == 0) & (np.diff(time) < reach)
    joins_previous = np.append(False, touches & (exposure[1:] < _SHORT_EXPOSURE * exposure[:-1]))
    joins_next = (
        np.append(touches & (exposure[:-1] < _SHORT_EXPOSURE * exposure[1:]), False)
        & ~joins_previous
    )
    time = np.where(joins_next, np.roll(time, -1), time)
    return _join(curves, ~joins_previous & ~np.roll(joins_next, 1), time)

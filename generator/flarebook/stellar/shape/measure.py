"""The further features of a batch of curves."""

import numpy as np
import pandas as pd

from flarebook.core.arrays import Floats
from flarebook.stellar.curves import Curves
from flarebook.stellar.features.declarations import MIN_BINS
from flarebook.stellar.shape import search
from flarebook.stellar.shape.photons import Photons, as_photons, bursts

_DISTINCT_FLARE = 14.0
"""The gain that noise alone gives in about one curve in twenty."""


def measure_shape(curves: Curves) -> pd.DataFrame:
    """The columns of `SHAPE_FEATURES`, one row a curve; NaN where a curve is too short."""
    usable = np.flatnonzero(curves.n_bins >= MIN_BINS)
    kept = curves.take(usable)
    photons = as_photons(kept)
    # Anscombe's square root: photon noise is then the same in a flare as outside it.
    roots = np.sqrt(photons.counts + 3 / 8) - np.sqrt(photons.expected + 3 / 8)
    y = 2 * roots * np.sqrt(photons.variance)
    columns = (
        _templates(kept, y, photons.variance) | _steps(kept, y, photons) | _bursts(kept, photons)
    )
    return pd.DataFrame(columns, index=usable).reindex(range(len(curves)))


def _search(curves: Curves, y: Floats, variance: Floats, first_family: int) -> dict[str, Floats]:
    widths = np.array(curves.info["bin_seconds"], dtype=float)
    found = search.search_all(curves.offsets, curves.time, y, variance, widths, first_family)
    return dict(zip(search.RESULTS, found.transpose(2, 1, 0), strict=True))


def _templates(curves: Curves, y: Floats, variance: Floats) -> dict[str, Floats]:
    found = _search(curves, y, variance, 0)
    flare = {name: values[search.FLARE] for name, values in found.items()}
    sigma, gains = np.sqrt(found["gain"]), found["gain"][search.FLARE :]
    own = sigma[search.FLARE]
    n_flares = (gains > _DISTINCT_FLARE).sum(axis=0)
    last = search.FLARE + np.maximum(n_flares - 1, 0), np.arange(len(curves))
    wander, scatter = found["wander"][last], np.sqrt(found["scatter"][last])
    error = np.sqrt(1 / _mean(curves, 1 / variance))
    on_log = _search(curves, *_logarithm(curves, y, variance, error), search.FLARE)["gain"]

    width = curves.info["bin_seconds"].to_numpy(float)
    first, peak = curves.offsets[:-1], curves.offsets[:-1] + flare["peak"].astype(int)
    before = curves.time[peak] - curves.time[first]
    after = curves.time[curves.offsets[1:] - 1] - curves.time[peak]
    quiet = np.maximum(1 + flare["level"] / 2, 0.05)
    power = curves.error**2 * curves.exposure
    peak_flux = np.maximum(1 + y[peak] / 2, 1.0) ** 2
    return {
        "flare_sigma": own,
        "flare_sigma_log": np.sqrt(on_log[search.FLARE]),
        "second_flare_sigma": sigma[search.FLARE + 1],
        "all_flares_sigma": _together(gains),
        "all_flares_sigma_log": _together(on_log[search.FLARE :]),
        "distinct_flares": n_flares.astype(float),
        "lead_over_mirror": own - sigma[search.MIRRORED],
        "lead_over_dip": own - sigma[search.DIP],
        "lead_over_spike": own - sigma[search.SPIKE],
        "lead_over_step": own - sigma[search.STEP],
        "peak_contrast": (1 + flare["height"] / (2 * quiet)) ** 2 - 1,
        "peak_over_wander": flare["height"] / np.hypot(wander, scatter),
        "peak_rise": flare["rise"],
        "peak_decay": flare["decay"],
        "peak_decay_bins": flare["decay"] / width,
        "peak_decay_share": flare["decay"] / (before + after + width),
        "rise_over_decay": flare["rise"] / flare["decay"],
        "seen_before_peak": before / (flare["rise"] + width),
        "seen_after_peak": after / flare["decay"],
        "peak_exposure": curves.exposure[peak] / _mean(curves, curves.exposure),
        "peak_error_growth": power[peak] / (_mean(curves, power) * peak_flux),
        "quiet_wander": wander / quiet,
        "quiet_flicker": np.sqrt(found["diffusion"][last] * 1e3) / quiet,
        "quiet_scatter": scatter / error,
        "bin_error": error,
    }


def _together(gains: Floats) -> Floats:
    """One significance for several flares, each further one paying for the search."""
    return np.sqrt(gains[0] + np.maximum(gains[1:] - _DISTINCT_FLARE / 2, 0).sum(axis=0))


def _logarithm(curves: Curves, y: Floats, variance: Floats, error: Floats) -> tuple[Floats, Floats]:
    """The curve on the scale where the noise of accretion is Gaussian, and its variance there."""
    # The pedestal keeps the scale nearly linear where photon noise would reach zero.
    pedestal = error[curves.owner]
    root = np.maximum(1 + y / 2, 0) + pedestal
    return 2 * np.log(root), variance / (
        (root + _shifted(curves, root, 1) + _shifted(curves, root, -1)) / 3
    ) ** 2


def _steps(curves: Curves, y: Floats, photons: Photons) -> dict[str, Floats]:
    """Statistics of the changes from bin to bin, which assume no shape."""
    changes = {lag: _changes(curves, y, photons.variance, lag) for lag in (1, 2, 4)}
    power = {lag: _mean(curves, change**2) + 1e-9 for lag, change in changes.items()}
    starts = curves.offsets[:-1]
    rise, fall = (np.maximum.reduceat(sign * changes[2], starts) for sign in (1, -1))
    is_high = y + _shifted(curves, y, 2) > 2 * _mean(curves, y)[curves.owner] + 1e-9
    high, low = (
        (_mean(curves, side * changes[2] ** 2) + 1e-9) / (_mean(curves, 1.0 * side) + 1e-9)
        for side in (is_high, ~is_high)
    )
    return {
        **{
            f"step_skew_{lag}": _mean(curves, changes[lag] ** 3) / power[lag] ** 1.5
            for lag in power
        },
        "step_kurtosis": _mean(curves, changes[2] ** 4) / power[2] ** 2,
        "rise_over_fall": (rise + 1) / (fall + 1),
        "roughness": power[1],
        "smoothness_2": power[2] / power[1],
        "smoothness_4": power[4] / power[2],
        "bright_roughness": (high + 0.1) / (low + 0.1),
    }


def _changes(curves: Curves, y: Floats, variance: Floats, lag: int) -> Floats:
    """The change over `lag` bins in units of its error; zero across a gap or past the end."""
    width = curves.info["bin_seconds"].to_numpy(float)[curves.owner]
    is_whole = np.abs((_shifted(curves, curves.time, lag) - curves.time) / width - lag) < 0.9
    error = np.sqrt(variance + _shifted(curves, variance, lag))
    return is_whole * (_shifted(curves, y, lag) - y) / error


def _bursts(curves: Curves, photons: Photons) -> dict[str, Floats]:
    whole, despiked = np.sqrt(bursts(curves.offsets, photons.counts, photons.expected)).T
    return {
        "burst_sigma": whole,
        "burst_sigma_despiked": despiked,
        "burst_share_despiked": (despiked + 1) / (whole + 1),
    }


def _shifted(curves: Curves, values: Floats, lag: int) -> Floats:
    """The value `lag` bins later, or that of the curve's first or last bin."""
    first, last = (
        np.repeat(ends, curves.n_bins) for ends in (curves.offsets[:-1], curves.offsets[1:] - 1)
    )
    return values[np.clip(np.arange(len(values)) + lag, first, last)]


def _mean(curves: Curves, values: Floats) -> Floats:
    return np.add.reduceat(values, curves.offsets[:-1]) / curves.n_bins

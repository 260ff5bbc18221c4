"""The further features of a batch of curves."""

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats
from flarebook.stellar.curves import Curves
from flarebook.stellar.numerics.measurable import why_unmeasured
from flarebook.stellar.numerics.scaled import Scaled, Segments, scale
from flarebook.stellar.stored_models.counts import EquivalentCounts, as_counts
from flarebook.stellar.stored_models.version_1 import templates
from flarebook.stellar.stored_models.version_1.bursts import bursts
from flarebook.stellar.stored_models.version_1.declarations import FURTHER_FEATURES

_DISTINCT_FLARE = 14.0
"""The gain that red noise alone passes in about one curve in eight."""


def measure_further(curves: Curves) -> pd.DataFrame:
    """The columns of `FURTHER_FEATURES`, one row a curve; NaN where `measure` gives NaN."""
    usable = np.flatnonzero(why_unmeasured(curves) == "")
    values = np.full((len(FURTHER_FEATURES), len(curves)), np.nan)
    if len(usable):
        scaled = scale(curves.bins_only().take(usable))
        photons = as_counts(scaled)
        # Anscombe's square root: photon noise is then the same in a flare as outside it.
        # The flux is about (1 + y / 2)².
        roots = np.sqrt(photons.counts + 3 / 8) - np.sqrt(photons.expected + 3 / 8)
        y, variance = 2 * roots * np.sqrt(photons.variance), photons.variance
        found = _templates(scaled, y, variance) | _steps(scaled, y, variance)
        found |= _bursts(scaled, photons)
        values[:, usable] = [found[name] for name in FURTHER_FEATURES]
    return pd.DataFrame(values.T, columns=list(FURTHER_FEATURES))


def _search(
    each: Segments, t: Floats, y: Floats, variance: Floats, first_family: int
) -> dict[str, Floats]:
    found = templates.search_all(each.offsets, t, y, variance, first_family)
    return dict(zip(templates.RESULTS, found.transpose(2, 1, 0), strict=True))


def _templates(curves: Scaled, y: Floats, variance: Floats) -> dict[str, Floats]:
    each = curves.each
    found = _search(each, curves.t, y, variance, 0)
    flare = {name: values[templates.FLARE] for name, values in found.items()}
    sigma, gains = np.sqrt(found["gain"]), found["gain"][templates.FLARE :]
    own = sigma[templates.FLARE]
    is_strong = gains > _DISTINCT_FLARE
    last = templates.FLARE + np.maximum(is_strong.sum(axis=0) - 1, 0), np.arange(len(own))
    wander, scatter = found["wander"][last], np.sqrt(found["scatter"][last])
    error = np.sqrt(1 / _mean(each, 1 / variance))
    log_y, log_variance = _logarithm(each, y, variance, error)
    on_log, backward, inverted = (
        _search(each, *view, templates.FLARE)["gain"][templates.FLARE :]
        for view in (
            (curves.t, log_y, log_variance),
            (-_reversed(each, curves.t), _reversed(each, log_y), _reversed(each, log_variance)),
            (curves.t, -log_y, log_variance),
        )
    )

    peak = each.offsets[:-1] + flare["peak"].astype(int)
    quiet = np.maximum(1 + flare["level"] / 2, 0.05)
    power = variance * curves.exposure
    return {
        "flare_sigma": own,
        "flare_sigma_log": np.sqrt(on_log[0]),
        "second_flare_sigma": sigma[templates.FLARE + 1],
        "all_flares_sigma": _together(gains),
        "all_flares_sigma_log": _together(on_log),
        "lead_over_backward": _together(on_log) - _together(backward),
        "lead_over_inverted": _together(on_log) - _together(inverted),
        "distinct_flares": (is_strong & _is_apart(curves, found)).sum(axis=0).astype(float),
        "lead_over_mirror": own - sigma[templates.MIRRORED],
        "lead_over_dip": own - sigma[templates.DIP],
        "lead_over_spike": own - sigma[templates.SPIKE],
        "lead_over_step": own - sigma[templates.STEP],
        "peak_contrast": (1 + flare["height"] / (2 * quiet)) ** 2 - 1,
        "peak_over_wander": flare["height"] / np.hypot(wander, scatter),
        "peak_rise": flare["rise"] * curves.bin_seconds,
        "peak_decay": flare["decay"] * curves.bin_seconds,
        "peak_decay_bins": flare["decay"],
        "peak_decay_share": flare["decay"] / (curves.span + 1),
        "rise_over_decay": flare["rise"] / flare["decay"],
        "seen_before_peak": curves.t[peak] / (flare["rise"] + 1),
        "seen_after_peak": (curves.span - curves.t[peak]) / flare["decay"],
        "peak_exposure": curves.exposure[peak] / _mean(each, curves.exposure),
        # Small ratios tell how the errors were worked out, and nothing about the background.
        "peak_error_growth": np.maximum(power[peak] / each.median(power), 1.2),
        "quiet_wander": wander / quiet,
        "quiet_flicker": np.sqrt(found["diffusion"][last] * 1e3 / curves.bin_seconds) / quiet,
        "quiet_scatter": scatter / error,
        "bin_error": error,
    }


def _is_apart(curves: Scaled, found: dict[str, Floats]) -> Bools:
    """Whether each flare peaks outside those found before it, or only mends their shape."""
    peak, rise, decay = (found[name][templates.FLARE :] for name in ("peak", "rise", "decay"))
    t = curves.t[curves.each.offsets[:-1] + peak.astype(int)]
    since = t[:, None] - t  # [flare, the other, curve]
    is_within = (since >= -2 * rise - 1) & (since <= decay + 1)
    return ~(is_within & np.tri(len(t), k=-1, dtype=bool)[..., None]).any(axis=1)


def _together(gains: Floats) -> Floats:
    """One significance for several flares, each further one paying for the search."""
    return np.sqrt(gains[0] + np.maximum(gains[1:] - _DISTINCT_FLARE / 2, 0).sum(axis=0))


def _logarithm(each: Segments, y: Floats, variance: Floats, error: Floats) -> tuple[Floats, Floats]:
    """The curve on the scale where the noise of accretion is Gaussian, and its variance there."""
    # The pedestal keeps the scale nearly linear where photon noise would reach zero.
    root = np.maximum(1 + y / 2, 0) + each.spread(error)
    around = (_shifted(each, root, -1) + root + _shifted(each, root, 1)) / 3
    return 2 * np.log(root), variance / around**2


def _steps(curves: Scaled, y: Floats, variance: Floats) -> dict[str, Floats]:
    """Statistics of the changes from bin to bin, which assume no shape."""
    each = curves.each
    changes = {lag: _changes(curves, y, variance, lag) for lag in (1, 2, 4)}
    squares = {lag: change**2 for lag, change in changes.items()}
    power = {lag: _mean(each, square) + 1e-9 for lag, square in squares.items()}
    is_high = y + _shifted(each, y, 2) > 2 * each.spread(_mean(each, y)) + 1e-9
    high, low = (each.mean(squares[2], side + 1e-9) for side in (is_high, ~is_high))
    return {
        **{
            f"step_skew_{lag}": _mean(each, squares[lag] * changes[lag]) / power[lag] ** 1.5
            for lag in changes
        },
        "step_kurtosis": _mean(each, squares[2] ** 2) / power[2] ** 2,
        "rise_over_fall": (each.max(changes[2]) + 1) / (each.max(-changes[2]) + 1),
        "roughness": power[1],
        "smoothness_2": power[2] / power[1],
        "smoothness_4": power[4] / power[2],
        "bright_roughness": (high + 0.1) / (low + 0.1),
    }


def _changes(curves: Scaled, y: Floats, variance: Floats, lag: int) -> Floats:
    """The change over `lag` bins in units of its error; zero across a gap or past the end."""
    each = curves.each
    is_whole = np.abs(_shifted(each, curves.t, lag) - curves.t - lag) < 0.9
    error = np.sqrt(variance + _shifted(each, variance, lag))
    return is_whole * (_shifted(each, y, lag) - y) / error


def _bursts(curves: Scaled, photons: EquivalentCounts) -> dict[str, Floats]:
    whole, despiked = np.sqrt(bursts(curves.each.offsets, photons.counts, photons.expected)).T
    return {
        "burst_sigma": whole,
        "burst_sigma_despiked": despiked,
        "burst_share_despiked": (despiked + 1) / (whole + 1),
    }


def _shifted(each: Segments, values: Floats, lag: int) -> Floats:
    """The value `lag` bins later, or that of the curve's first or last bin."""
    return values[np.clip(np.arange(len(values)) + lag, *each.ends)]


def _reversed(each: Segments, values: Floats) -> Floats:
    first, last = each.ends
    return values[first + last - np.arange(len(values))]


def _mean(each: Segments, values: Floats) -> Floats:
    return each.sum(values) / each.sizes

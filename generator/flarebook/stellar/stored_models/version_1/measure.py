"""The further features of a batch of curves."""

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.stellar.curves import Curves
from flarebook.stellar.numerics.compiled import kernel
from flarebook.stellar.numerics.measurable import why_unmeasured
from flarebook.stellar.numerics.scaled import Scaled, Segments, scale
from flarebook.stellar.numerics.scan import window_deviance
from flarebook.stellar.stored_models.counts import EquivalentCounts, as_counts
from flarebook.stellar.stored_models.version_1 import templates
from flarebook.stellar.stored_models.version_1.declarations import FURTHER_FEATURES

_DISTINCT_FLARE = 14.0
"""Red noise alone exceeds this Δχ² in about one curve of eight."""


def measure_further(curves: Curves) -> pd.DataFrame:
    """The columns of `FURTHER_FEATURES`, one row a curve; NaN where `measure` gives NaN."""
    usable = np.flatnonzero(why_unmeasured(curves) == "")
    values = np.full((len(FURTHER_FEATURES), len(curves)), np.nan)
    if len(usable):
        scaled = scale(curves.bins_only().take(usable))
        photons = as_counts(scaled)
        # The transform 2 √(counts + 3/8) of Anscombe (1948) makes photon noise the same in a flare
        # as outside it. The flux is about (1 + y / 2)² times its mean.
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
    """The features from matched filters.

    The best flare is compared with the best dip, spike and step, and with the best flare in the
    curve when it is reversed in time or turned upside down. Red noise looks the same in all of
    those.
    """
    each = curves.each
    found = _search(each, curves.t, y, variance, 0)
    flare = {name: values[templates.FLARE] for name, values in found.items()}
    sigma, delta_chi2 = np.sqrt(found["delta_chi2"]), found["delta_chi2"][templates.FLARE :]
    own = sigma[templates.FLARE]
    is_strong = delta_chi2 > _DISTINCT_FLARE
    last = templates.FLARE + np.maximum(is_strong.sum(axis=0) - 1, 0), np.arange(len(own))
    red_noise_rms, scatter = found["rms"][last], np.sqrt(found["scatter"][last])
    error = np.sqrt(1 / _mean(each, 1 / variance))
    log_y, log_variance = _logarithm(each, y, variance, error)
    on_log, backward, inverted = (
        _search(each, *view, templates.FLARE)["delta_chi2"][templates.FLARE :]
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
        "all_flares_sigma": _together(delta_chi2),
        "all_flares_sigma_log": _together(on_log),
        "lead_over_backward": _together(on_log) - _together(backward),
        "lead_over_inverted": _together(on_log) - _together(inverted),
        "distinct_flares": (is_strong & _is_apart(curves, found)).sum(axis=0).astype(float),
        "lead_over_mirror": own - sigma[templates.MIRRORED],
        "lead_over_dip": own - sigma[templates.DIP],
        "lead_over_spike": own - sigma[templates.SPIKE],
        "lead_over_step": own - sigma[templates.STEP],
        "peak_contrast": (1 + flare["height"] / (2 * quiet)) ** 2 - 1,
        "peak_over_wander": flare["height"] / np.hypot(red_noise_rms, scatter),
        "peak_rise": flare["rise"] * curves.bin_seconds,
        "peak_decay": flare["decay"] * curves.bin_seconds,
        "peak_decay_bins": flare["decay"],
        "peak_decay_share": flare["decay"] / (curves.span + 1),
        "rise_over_decay": flare["rise"] / flare["decay"],
        "seen_before_peak": curves.t[peak] / (flare["rise"] + 1),
        "seen_after_peak": (curves.span - curves.t[peak]) / flare["decay"],
        "peak_exposure": curves.exposure[peak] / _mean(each, curves.exposure),
        # A ratio under 1.2 only shows how the errors were computed, not a rise in the background.
        "peak_error_growth": np.maximum(power[peak] / each.median(power), 1.2),
        "quiet_wander": red_noise_rms / quiet,
        "quiet_flicker": np.sqrt(found["diffusion"][last] * 1e3 / curves.bin_seconds) / quiet,
        "quiet_scatter": scatter / error,
        "bin_error": error,
    }


def _is_apart(curves: Scaled, found: dict[str, Floats]) -> Bools:
    """Whether each flare peaks outside the earlier ones. If not, it only corrects their shape."""
    peak, rise, decay = (found[name][templates.FLARE :] for name in ("peak", "rise", "decay"))
    t = curves.t[curves.each.offsets[:-1] + peak.astype(int)]
    since = t[:, None] - t  # [flare, the other, curve]
    is_within = (since >= -2 * rise - 1) & (since <= decay + 1)
    return ~(is_within & np.tri(len(t), k=-1, dtype=bool)[..., None]).any(axis=1)


def _together(delta_chi2: Floats) -> Floats:
    """One significance for several flares. Each further flare adds its Δχ² less a penalty."""
    return np.sqrt(delta_chi2[0] + np.maximum(delta_chi2[1:] - _DISTINCT_FLARE / 2, 0).sum(axis=0))


def _logarithm(each: Segments, y: Floats, variance: Floats, error: Floats) -> tuple[Floats, Floats]:
    """The logarithm of the curve, and its variance.

    The flux of an accreting source is log-normal, so its noise is Gaussian on this scale.
    """
    # Adding the error keeps the scale nearly linear where noise takes the flux close to zero.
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
    whole, despiked = np.sqrt(
        _strongest_runs(curves.each.offsets, photons.counts, photons.expected)
    ).T
    return {
        "burst_sigma": whole,
        "burst_sigma_despiked": despiked,
        "burst_share_despiked": (despiked + 1) / (whole + 1),
    }


@kernel
def _strongest_runs(offsets: Ints, counts: Floats, expected: Floats) -> Floats:
    """For each curve, the Poisson deviance of its strongest run of high bins.

    The second column is the same with the single most deviant bin left out.
    """
    found = np.zeros((len(offsets) - 1, 2))
    for curve in range(len(found)):
        a, n = offsets[curve], offsets[curve + 1] - offsets[curve]
        observed_sum, expected_sum = np.zeros(n + 1), np.zeros(n + 1)
        worst, worst_deviance = -1, 0.0
        for column in range(2):
            for i in range(n):
                kept = 0.0 if i == worst else 1.0
                observed_sum[i + 1] = observed_sum[i] + kept * counts[a + i]
                expected_sum[i + 1] = expected_sum[i] + kept * expected[a + i]
            length, best = 1, 0.0
            while length <= n // 2:
                for start in range(0, n - length + 1, 1 + length // 6):
                    inside = observed_sum[start + length] - observed_sum[start]
                    share = (expected_sum[start + length] - expected_sum[start]) / expected_sum[n]
                    if inside > share * observed_sum[n]:
                        deviance = window_deviance(inside, observed_sum[n], share, best)
                        best = max(best, deviance)
                        if length == 1 and column == 0 and deviance > worst_deviance + 1e-6:
                            worst, worst_deviance = start, deviance
                length += 1 + length // 3
            found[curve, column] = best
    return found


def _shifted(each: Segments, values: Floats, lag: int) -> Floats:
    """The value `lag` bins later, or that of the curve's first or last bin."""
    return values[np.clip(np.arange(len(values)) + lag, *each.ends)]


def _reversed(each: Segments, values: Floats) -> Floats:
    first, last = each.ends
    return values[first + last - np.arange(len(values))]


def _mean(each: Segments, values: Floats) -> Floats:
    return each.sum(values) / each.sizes

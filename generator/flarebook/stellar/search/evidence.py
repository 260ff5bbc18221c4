"""What the search tells the classifier of each curve, and of each peak in its curve."""

import numpy as np

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.stellar.features.scaled import Segments
from flarebook.stellar.search import places
from flarebook.stellar.search.cells import PEDESTAL, RESPONSE, START, STOP
from flarebook.stellar.search.decompose import AS_NOISE, BASELINE, SCATTERED
from flarebook.stellar.search.find import Decomposed
from flarebook.stellar.search.peaks import EDGE, Peaks

# What fitting one more peak gains on red noise, in −2 ln L, as simulations show it.
_GAIN_BY_CHANCE = 11.0
_LAGS = {"quick": 1 / 50, "slow": 1 / 12}
_TINY = 1e-12


def curve_evidence(peaks: Peaks, of_peaks: dict[str, Floats]) -> dict[str, Floats]:
    """The columns of `EVIDENCE`, from the peaks and their own evidence."""
    best = _best(peaks)
    top = {f"top_{name}": values[best] for name, values in of_peaks.items()}
    of_curve = _noise(peaks.found) | _levels(peaks.found) | _changes(peaks.found)
    return top | _together(peaks, of_peaks, best) | of_curve | _sides(peaks, best)


def peak_context(
    peaks: Peaks, of_peaks: dict[str, Floats], of_curves: dict[str, Floats]
) -> dict[str, Floats]:
    """The columns of `PEAK_CONTEXT`: how a peak stands among the others of its curve."""
    each, rows = peaks.of_curve, peaks.rows
    underneath = np.zeros(len(rows))
    for step in (-1, 1):
        other = np.clip(np.arange(len(rows)) + step, *each.ends)
        since = peaks.time - peaks.time[other]
        folds = np.abs(since) / np.where(since < 0, peaks.rise[other], peaks.decay[other])
        underneath += (since != 0) * peaks.height[other] * np.exp(-folds)
    sigma = of_peaks["sigma_over_level"] + 1
    return {
        "sigma_share": sigma / each.spread(each.max(sigma)),
        "merit_behind": each.spread(each.max(rows[:, places.MERIT])) - rows[:, places.MERIT],
        "neighbours_share": underneath / peaks.height,
        **{
            name: each.spread(of_curves[name])
            for name in ("n_peaks", "peaks_sigma", "cell_error", "n_cells", "wander_left")
        },
    }


def _best(peaks: Peaks) -> Ints:
    each = peaks.of_curve
    owner = each.spread(np.arange(len(each.sizes)))
    return np.lexsort((-peaks.rows[:, places.MERIT], owner))[each.offsets[:-1]]


def _together(peaks: Peaks, of_peaks: dict[str, Floats], best: Ints) -> dict[str, Floats]:
    each, summaries = peaks.of_curve, peaks.found.summaries
    count = each.sizes.astype(float)
    gain = summaries[:, places.NOISE_COST] - summaries[:, places.FLARE_COST]
    asymmetry, weight = peaks.asymmetry
    lesser = of_peaks["sigma_over_noise"].copy()
    lesser[best] = 0.0
    strength, duration = of_peaks["sigma_over_level"] + _TINY, peaks.rise + peaks.decay
    has_next = np.arange(len(strength)) < each.ends[1]
    waits = np.diff(peaks.time, append=0.0)
    irregularity = _deviation(each, np.log(np.maximum(waits, _TINY)), has_next + _TINY**2)
    return {
        "n_peaks": count,
        "peaks_sigma": _signed_root(gain - _GAIN_BY_CHANCE * (count - 1)),
        "sigma_a_peak": _signed_root(gain / count),
        "second_sigma": each.max(lesser),
        "peaks_asymmetry": each.sum(asymmetry * weight) / (each.sum(weight) + 1),
        "peaks_asymmetry_sigma": each.sum(asymmetry * weight) / np.sqrt(each.sum(weight)),
        "time_in_peaks": each.sum(EDGE * duration / peaks.span),
        "largest_contrast": each.max(
            of_peaks["contrast"] * (strength > each.spread(each.max(strength)) / 2)
        ),
        "strength_spread": _deviation(each, np.log(strength + 1), np.ones(len(strength))),
        "wait_spread": np.where(count > 2, irregularity, np.nan),
    }


def _noise(found: Decomposed) -> dict[str, Floats]:
    each, table, summaries = found.cells.each, found.cells.table, found.summaries
    width = table[:, STOP] - table[:, START]
    source = table[:, RESPONSE] * np.exp(found.levels[AS_NOISE])
    error = np.sqrt(each.sizes / each.sum(source**2 / (source + table[:, PEDESTAL])))
    diffusion, scatter = summaries[:, places.NOISE : places.NOISE + 2].T
    quiet_diffusion, quiet_scatter = summaries[:, places.QUIET_NOISE : places.QUIET_NOISE + 2].T
    wander = _deviation(each, found.levels[AS_NOISE], width)
    quiet_wander = _deviation(each, found.levels[BASELINE], width)
    gain = summaries[:, places.STEADY_COST] - summaries[:, places.NOISE_COST]
    # Noise under a third of the errors cannot be measured, so its fitted value means nothing.
    least = error / 3
    return {
        "n_cells": each.sizes.astype(float),
        "cell_error": error,
        "noise_sigma": np.sqrt(np.maximum(gain, 0.0)),
        "noise_wander": wander,
        "noise_flicker": np.sqrt(diffusion * each.sum(width) / each.sizes) / error,
        "noise_scatter": np.hypot(np.sqrt(scatter), least) / error,
        "baseline_wander": quiet_wander,
        "baseline_scatter": np.hypot(np.sqrt(quiet_scatter), least) / error,
        "wander_left": quiet_wander / (wander + error / np.sqrt(each.sizes)),
        "flicker_left": np.sqrt(np.minimum(quiet_diffusion / diffusion, 1.0)),
    }


def _levels(found: Decomposed) -> dict[str, Floats]:
    """The shape of the curve as smoothed by its own noise, which assumes no form of flare."""
    each, table = found.cells.each, found.cells.table
    width, rate = table[:, STOP] - table[:, START], found.levels[SCATTERED]
    level = rate - each.spread(each.mean(rate, width))
    high, low = each.max(level) + _TINY, each.max(-level) + _TINY
    after = np.minimum(np.arange(len(level)) + 1, each.ends[1])
    time = (table[:, START] + table[:, STOP]) / 2
    smoothed, seconds = found.levels[AS_NOISE], time[after] - time + _TINY
    change = (smoothed[after] - smoothed) / np.sqrt(seconds)
    alike = np.ones(len(change))
    # The baseline's own changes show what the peaks did not explain, such as a step or a dip.
    left = np.diff(found.levels[BASELINE], append=0.0) * (after > np.arange(len(after)))
    left /= np.sqrt(seconds)
    power = each.sum(change**2) + _TINY**2
    return {
        "level_skew": _moment(each, level, width, 3),
        "level_kurtosis": _moment(each, level, width, 4),
        "level_range": high + low,
        "high_over_low": high / low,
        "time_high": each.mean(level > each.spread(high - low) / 2, width),
        "level_drift": (smoothed[each.offsets[1:] - 1] - smoothed[each.offsets[:-1]])
        / (high + low),
        "change_skew": _moment(each, change, alike, 3),
        "change_kurtosis": _moment(each, change, alike, 4),
        "change_memory": each.sum(change * change[after]) / power,
        "rise_beats_fall": (each.max(change) - each.max(-change)) / np.sqrt(power / each.sizes),
        "fall_left": each.max(-left) / np.sqrt(power / each.sizes),
        "scatter_skew": _moment(each, rate - smoothed, alike, 3),
    }


def _changes(found: Decomposed) -> dict[str, Floats]:
    """The changes of the smoothed curve over a shorter and a longer share of its cells."""
    each, level, columns = found.cells.each, found.levels[SCATTERED], {}
    for name, share in _LAGS.items():
        later = np.arange(len(level)) + each.spread(np.ceil(share * each.sizes).astype(int))
        is_seen = later <= each.ends[1]
        change = (level[np.minimum(later, each.ends[1])] - level) * is_seen
        size = np.sqrt(each.mean(change**2, is_seen)) + _TINY
        columns[f"{name}_skew"] = _moment(each, change, is_seen, 3)
        columns[f"{name}_rise"] = each.max(change) / size
        columns[f"{name}_fall"] = each.max(-change) / size
    return columns


def _sides(peaks: Peaks, best: Ints) -> dict[str, Floats]:
    """Whether the curve comes back down after its best peak, as it does not after a step."""
    each, level = peaks.found.cells.each, peaks.found.levels[SCATTERED]
    smoothed, at = peaks.found.levels[AS_NOISE], peaks.index[best]
    top, extent = level[at], each.max(level) + each.max(-smoothed) + _TINY
    since = np.arange(len(level)) - each.spread(at)
    depth = each.spread(top) - smoothed
    before, after = (each.max(depth * side) / extent for side in (since < 0, since > 0))
    return {"climb_to_top": before, "return_from_top": after}


def _moment(each: Segments, values: Floats, weights: Floats | Bools, order: int) -> Floats:
    square = values * values
    higher = square * (values if order == 3 else square)
    return each.mean(higher, weights) / (each.mean(square, weights) + _TINY**2) ** (order / 2)


def _deviation(each: Segments, values: Floats, weights: Floats) -> Floats:
    return np.sqrt(each.mean((values - each.spread(each.mean(values, weights))) ** 2, weights))


def _signed_root(values: Floats) -> Floats:
    return np.sign(values) * np.sqrt(np.abs(values))

"""What the search tells the classifier of each curve."""

import numpy as np

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.numerics.scaled import Segments
from flarebook.stellar.numerics.variability import deviance
from flarebook.stellar.stored_models.version_2 import places
from flarebook.stellar.stored_models.version_2.cells import COUNTS, PEDESTAL, RESPONSE, START, STOP
from flarebook.stellar.stored_models.version_2.decompose import (
    AS_NOISE,
    BASELINE,
    BLOCKS,
    SCATTERED,
)
from flarebook.stellar.stored_models.version_2.find import Decomposed
from flarebook.stellar.stored_models.version_2.outline import TINY, outline, steps_of
from flarebook.stellar.stored_models.version_2.peaks import EDGE, Peaks

# What fitting one more peak gains on red noise, in −2 ln L, as simulations show it.
_GAIN_BY_CHANCE = 11.0
_GAIN_OF_A_STEP = 8.0  # the same for a block
_HOUR = 3600.0


def curve_evidence(peaks: Peaks) -> dict[str, Floats]:
    """The columns of `EVIDENCE`."""
    of_peaks, best = peaks.evidence(), _best(peaks)
    top = {f"top_{name}": values[best] for name, values in of_peaks.items()}
    of_curve = _noise(peaks.found) | outline(peaks.found) | _against_rivals(peaks)
    return top | _together(peaks, of_peaks, best) | of_curve | _sides(peaks, best)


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
    strength, duration = of_peaks["sigma_over_level"] + TINY, of_peaks["duration"]
    has_next = np.arange(len(strength)) < each.ends[1]
    waits = np.diff(peaks.time, append=0.0)
    irregularity = _deviation(each, np.log(np.maximum(waits, TINY)), has_next + TINY**2)
    return {
        "span": peaks.span[best],
        "n_peaks": count,
        "peaks_sigma": _signed_root(gain - _GAIN_BY_CHANCE * (count - 1)),
        "sigma_a_peak": _signed_root(gain / count),
        "sharpest_sigma": each.max(of_peaks["sigma_over_all"]),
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


def _against_rivals(peaks: Peaks) -> dict[str, Floats]:
    """The peaks against a constant, against blocks, and against the luck of many trials."""
    found, count = peaks.found, peaks.found.peak_counts
    each, table, blocks = found.cells.each, found.cells.table, found.levels[BLOCKS]
    counts, response, pedestal = table[:, COUNTS], table[:, RESPONSE], table[:, PEDESTAL]
    mean = np.maximum(each.sum(counts - pedestal), 0.5) / each.sum(response)
    steady, stepped = (
        each.sum(deviance(counts, response * rate + pedestal))
        for rate in (each.spread(mean), np.exp(blocks))
    )
    of_blocks = steady - stepped - _GAIN_OF_A_STEP * each.sum(1.0 * (steps_of(each, blocks) != 0))
    gain = found.summaries[:, places.STEADY_COST] - found.summaries[:, places.FLARE_COST]
    trials = peaks.span / (peaks.rise + peaks.decay + peaks.width) + 1
    beyond = peaks.rows[:, places.NOISE_GAIN] - 2 * np.log(trials) - _GAIN_BY_CHANCE / 2
    return {
        "sigma_over_constant": _signed_root(gain - count * (2 * np.log(each.sizes) + 3)),
        "sigma_over_blocks": _signed_root(gain - count * _GAIN_BY_CHANCE - of_blocks),
        "sigma_over_trials": np.sqrt(peaks.of_curve.sum(np.maximum(beyond, 0.0))),
        "misfit": (found.summaries[:, places.DEVIANCE] - each.sizes) / np.sqrt(2 * each.sizes),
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
        "hourly_flicker": np.sqrt(diffusion * _HOUR),
        "noise_scatter": np.hypot(np.sqrt(scatter), least) / error,
        "baseline_wander": quiet_wander,
        "baseline_scatter": np.hypot(np.sqrt(quiet_scatter), least) / error,
        "wander_left": quiet_wander / (wander + error / np.sqrt(each.sizes)),
        "flicker_left": np.sqrt(np.minimum(quiet_diffusion / diffusion, 1.0)),
    }


def _sides(peaks: Peaks, best: Ints) -> dict[str, Floats]:
    """Whether the curve comes back down after its best peak, as it does not after a step."""
    each, level = peaks.found.cells.each, peaks.found.levels[SCATTERED]
    smoothed, at = peaks.found.levels[AS_NOISE], peaks.index[best]
    top, extent = level[at], each.max(level) + each.max(-smoothed) + TINY
    since = np.arange(len(level)) - each.spread(at)
    depth = each.spread(top) - smoothed
    before, after = (each.max(depth * side) / extent for side in (since < 0, since > 0))
    return {"climb_to_top": before, "return_from_top": after}


def _deviation(each: Segments, values: Floats, weights: Floats) -> Floats:
    return np.sqrt(each.mean((values - each.spread(each.mean(values, weights))) ** 2, weights))


def _signed_root(values: Floats) -> Floats:
    return np.sign(values) * np.sqrt(np.abs(values))

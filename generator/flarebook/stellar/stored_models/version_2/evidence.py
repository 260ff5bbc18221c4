"""The inputs of a version 2 model, from the fitted peaks of each curve."""

import numpy as np

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.numerics.scaled import Segments
from flarebook.stellar.numerics.variability import deviance
from flarebook.stellar.stored_models.version_2 import layout
from flarebook.stellar.stored_models.version_2.cells import (
    BACKGROUND,
    COUNTS,
    EXPOSURE,
    START,
    STOP,
)
from flarebook.stellar.stored_models.version_2.decompose import (
    AS_NOISE,
    BASELINE,
    BLOCKS,
    SCATTERED,
    Decomposed,
)
from flarebook.stellar.stored_models.version_2.peaks import EDGE, Peaks
from flarebook.stellar.stored_models.version_2.shape_statistics import (
    TINY,
    shape_statistics,
    steps_of,
)

# In simulated red noise, fitting one more peak lowers −2 ln L by about this much.
_PEAK_PENALTY = 11.0
_STEP_PENALTY = 8.0  # the same for a block
_HOUR = 3600.0


def curve_evidence(peaks: Peaks) -> dict[str, Floats]:
    """The columns of `EVIDENCE`."""
    of_peaks, best = peaks.evidence(), _best(peaks)
    top = {f"top_{name}": values[best] for name, values in of_peaks.items()}
    of_curve = _noise(peaks.found) | shape_statistics(peaks.found) | _against_other_models(peaks)
    return top | _together(peaks, of_peaks, best) | of_curve | _sides(peaks, best)


def _best(peaks: Peaks) -> Ints:
    """The row of each curve's peak with the highest score."""
    each = peaks.of_curve
    owner = each.spread(np.arange(len(each.sizes)))
    return np.lexsort((-peaks.rows[:, layout.SCORE], owner))[each.offsets[:-1]]


def _together(peaks: Peaks, of_peaks: dict[str, Floats], best: Ints) -> dict[str, Floats]:
    """Statistics of all of a curve's peaks together."""
    each, summaries = peaks.of_curve, peaks.found.summaries
    count = each.sizes.astype(float)
    delta_cstat = summaries[:, layout.CSTAT_NOISE] - summaries[:, layout.CSTAT_FLARES]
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
        "peaks_sigma": _signed_root(delta_cstat - _PEAK_PENALTY * (count - 1)),
        "sigma_a_peak": _signed_root(delta_cstat / count),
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


def _against_other_models(peaks: Peaks) -> dict[str, Floats]:
    """The significance of the peaks against a constant, against blocks, and after trials."""
    found, count = peaks.found, peaks.found.peak_counts
    each, table, blocks = found.cells.each, found.cells.table, found.levels[BLOCKS]
    counts, effective_exposure, pedestal = (
        table[:, COUNTS],
        table[:, EXPOSURE],
        table[:, BACKGROUND],
    )
    mean = np.maximum(each.sum(counts - pedestal), 0.5) / each.sum(effective_exposure)
    steady, stepped = (
        each.sum(deviance(counts, effective_exposure * rate + pedestal))
        for rate in (each.spread(mean), np.exp(blocks))
    )
    of_blocks = steady - stepped - _STEP_PENALTY * each.sum(1.0 * (steps_of(each, blocks) != 0))
    delta_cstat = (
        found.summaries[:, layout.CSTAT_CONSTANT] - found.summaries[:, layout.CSTAT_FLARES]
    )
    trials = peaks.span / (peaks.rise + peaks.decay + peaks.width) + 1
    beyond = peaks.rows[:, layout.DELTA_CSTAT_FREE_NOISE] - 2 * np.log(trials) - _PEAK_PENALTY / 2
    return {
        "sigma_over_constant": _signed_root(delta_cstat - count * (2 * np.log(each.sizes) + 3)),
        "sigma_over_blocks": _signed_root(delta_cstat - count * _PEAK_PENALTY - of_blocks),
        "sigma_over_trials": np.sqrt(peaks.of_curve.sum(np.maximum(beyond, 0.0))),
        "misfit": (found.summaries[:, layout.DEVIANCE] - each.sizes) / np.sqrt(2 * each.sizes),
    }


def _noise(found: Decomposed) -> dict[str, Floats]:
    """The size of the red noise, with the peaks counted as noise and without them."""
    each, table, summaries = found.cells.each, found.cells.table, found.summaries
    width = table[:, STOP] - table[:, START]
    source = table[:, EXPOSURE] * np.exp(found.levels[AS_NOISE])
    error = np.sqrt(each.sizes / each.sum(source**2 / (source + table[:, BACKGROUND])))
    diffusion, scatter = summaries[:, layout.NOISE : layout.NOISE + 2].T
    quiet_diffusion, quiet_scatter = summaries[:, layout.QUIET_NOISE : layout.QUIET_NOISE + 2].T
    red_noise_rms = _deviation(each, found.levels[AS_NOISE], width)
    baseline_rms = _deviation(each, found.levels[BASELINE], width)
    delta_cstat = summaries[:, layout.CSTAT_CONSTANT] - summaries[:, layout.CSTAT_NOISE]
    # Noise under a third of the errors cannot be measured, so its fitted value means nothing.
    least = error / 3
    return {
        "n_cells": each.sizes.astype(float),
        "cell_error": error,
        "noise_sigma": np.sqrt(np.maximum(delta_cstat, 0.0)),
        "noise_wander": red_noise_rms,
        "noise_flicker": np.sqrt(diffusion * each.sum(width) / each.sizes) / error,
        "hourly_flicker": np.sqrt(diffusion * _HOUR),
        "noise_scatter": np.hypot(np.sqrt(scatter), least) / error,
        "baseline_wander": baseline_rms,
        "baseline_scatter": np.hypot(np.sqrt(quiet_scatter), least) / error,
        "wander_left": baseline_rms / (red_noise_rms + error / np.sqrt(each.sizes)),
        "flicker_left": np.sqrt(np.minimum(quiet_diffusion / diffusion, 1.0)),
    }


def _sides(peaks: Peaks, best: Ints) -> dict[str, Floats]:
    """How far the curve rises to its best peak, and falls after it. After a step it stays up."""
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

"""The significance of a fitted peak, and the errors of its parameters."""

import math

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import inner
from flarebook.stellar.stored_models.version_2 import layout
from flarebook.stellar.stored_models.version_2.baseline import STEP, deviance, fit_baseline
from flarebook.stellar.stored_models.version_2.cells import (
    BACKGROUND,
    COUNTS,
    EXPOSURE,
    START,
    STOP,
)
from flarebook.stellar.stored_models.version_2.layout import LOG_DECAY, LOG_HEIGHT, LOG_RISE, PEAK
from flarebook.stellar.stored_models.version_2.noise import WALK_MEAN, WEIGHT, smooth
from flarebook.stellar.stored_models.version_2.profile import (
    add_flare,
    cell_at,
    duration,
    prior_precision,
    profile,
)

_NEGLIGIBLE = 0.02  # of the baseline


@inner
def baseline_factor(peak: Floats, other: Floats) -> float:
    """The factor by which the baseline under `other` rises if `peak` becomes part of it.

    It is 1 + h exp(−|Δt| / τ), for a `peak` of the relative height h that is Δt away, with the rise
    or decay time τ. Only a peak that lasts longer than `other` can be its baseline.
    """
    if duration(other) >= duration(peak):
        return 1.0
    since = other[PEAK] - peak[PEAK]
    folds = abs(since) / math.exp(peak[LOG_RISE if since < 0 else LOG_DECAY])
    return 1 + math.exp(peak[LOG_HEIGHT] - folds)


@inner
def measure_significance(
    cells: Floats,
    flaring: Floats,
    log_rate: Floats,
    noises: Floats,
    peaks: Floats,
    peak: Floats,
    rows: Floats,
    work: Floats,
) -> None:
    """Fill in three ΔC fields of a peak, by fitting the cells around it with and without it.

    The rows of `noises` are the baseline's noise, that of the curve as noise alone, and the floor
    of both.
    """
    n = len(cells)
    others, trial, noise, held = np.zeros(n), np.zeros(n), np.zeros(2), np.zeros(2)
    for i in range(n):
        others[i], trial[i] = flaring[i], log_rate[i]
    add_flare(cells, peak, -1.0, others, rows)
    for k in range(len(peaks)):
        factor = baseline_factor(peak, peaks[k])
        if factor > 1 + _NEGLIGIBLE:
            add_flare(cells, peaks[k], 1 / factor - 1, others, rows)
    peak[layout.DELTA_CSTAT] = peak[layout.DELTA_CSTAT_FREE_NOISE] = peak[
        layout.DELTA_CSTAT_TOTAL_NOISE
    ] = 0.0
    for is_without in range(2):
        kept, sign = (others, 1.0) if is_without else (flaring, -1.0)
        for a in range(2):
            noise[a] = noises[0, a] + is_without * noises[1, a] / len(peaks)
        neg2_log_l = fit_baseline(cells, kept, trial, noise, noises[2], work)
        peak[layout.DELTA_CSTAT_FREE_NOISE] += sign * neg2_log_l
        peak[layout.DELTA_CSTAT] += sign * fit_baseline(cells, kept, trial, noises[0], held, work)
        peak[layout.DELTA_CSTAT_TOTAL_NOISE] += sign * fit_baseline(
            cells, kept, trial, noises[1], held, work
        )


@inner
def measure_errors(
    cells: Floats,
    flaring: Floats,
    log_rate: Floats,
    baseline: Floats,
    noise: Floats,
    peak: Floats,
    rows: Floats,
    work: Floats,
) -> None:
    """Fill in a peak's fields from `DELTA_CSTAT_FIXED_LEVEL` to `CURVATURE`."""
    n, at = len(cells), cell_at(cells, peak[PEAK])
    dt, slope, variance = work[STEP][:n], np.zeros(n), np.zeros(n)
    profile(cells, peak, rows)
    raw, top = 0.0, 0.0
    for i in range(n):
        after = min(i + 1, n - 1)
        dt[i] = (cells[after, START] + cells[after, STOP] - cells[i, START] - cells[i, STOP]) / 2
        own, rate = rows[LOG_HEIGHT, i], math.exp(log_rate[i])
        source, quiet = cells[i, EXPOSURE] * rate, cells[i, EXPOSURE] * math.exp(baseline[i])
        variance[i] = (source + cells[i, BACKGROUND]) / source**2
        without = quiet * (1 + max(flaring[i] - own, 0.0)) + cells[i, BACKGROUND]
        delta_cstat = deviance(cells[i, COUNTS], without) - deviance(
            cells[i, COUNTS], without + quiet * own
        )
        raw, top = raw + delta_cstat, max(top, delta_cstat)
    peak[layout.DELTA_CSTAT_FIXED_LEVEL], peak[layout.DELTA_CSTAT_BEST_CELL] = raw, top
    peak[layout.CELL], peak[layout.LEVEL] = at, math.exp(baseline[at])

    # The Fisher matrix is JᵀC⁻¹J. The smoother applies C⁻¹, which removes the part of each
    # derivative that the baseline could absorb.
    weight, walk = work[WEIGHT], work[WALK_MEAN]
    for a in range(4):
        for i in range(n):
            slope[i] = rows[a, i] / (1 + flaring[i])
        smooth(dt, slope, variance, noise, work)
        for i in range(n):
            slope[i] = weight[i] * (slope[i] - walk[i]) / (1 + flaring[i])
        for b in range(4):
            curvature = prior_precision(peak, a) if a == b else 0.0
            for i in range(n):
                curvature += slope[i] * rows[b, i]
            peak[layout.CURVATURE + 4 * a + b] = curvature

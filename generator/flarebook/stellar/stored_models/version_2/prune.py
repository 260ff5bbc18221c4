"""Dropping the peaks that red noise explains: weak ones, and groups of broad ones."""

import math

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import inner
from flarebook.stellar.stored_models.version_2 import layout
from flarebook.stellar.stored_models.version_2.baseline import fit_baseline
from flarebook.stellar.stored_models.version_2.cells import START, STOP
from flarebook.stellar.stored_models.version_2.layout import LOG_HEIGHT, PEAK, SCORE
from flarebook.stellar.stored_models.version_2.profile import add_flare, cell_at, duration
from flarebook.stellar.stored_models.version_2.significance import baseline_factor

SURE_SCORE = 16.0
"""A peak with this score is always kept, and so is a curve's best peak. Any other needs
2 ln(cells / sure peaks), the prior odds against a flare in one cell, and at least `LEAST_SCORE`."""
LEAST_SCORE = 7.5
BREADTH_PENALTY = 20.0
"""The penalty for a peak as long as the curve, because the baseline can vary just as slowly."""

_OUTSTANDING_DELTA_CSTAT = 80.0
_BROAD_PEAK_PENALTY = 9.0  # the ΔC that each peak of a broad group must bring
_STEEPER = 3.0  # the factor in steepness from one group to the next


@inner
def peak_score(peak: Floats, breadth: float) -> float:
    """ΔC less a penalty for `breadth`, the peak's duration as a share of the curve.

    A bright flare whose shape differs from the model has a small ΔC, because the fitted noise grows
    to imitate it. So a brief peak gets a bonus if it is far larger than the baseline's other
    changes.
    """
    outstanding = (
        min(max(peak[layout.DELTA_CSTAT] / _OUTSTANDING_DELTA_CSTAT - 1, 0.0), 4.0) * SURE_SCORE / 4
    )
    return (
        peak[layout.DELTA_CSTAT_FREE_NOISE]
        + outstanding * max(1 - 5 * breadth, 0.0)
        - BREADTH_PENALTY * breadth
    )


@inner
def prune_broad_peaks(
    cells: Floats,
    peaks: Floats,
    log_rate: Floats,
    noises: Floats,
    neg2_log_l: float,
    rows: Floats,
    work: Floats,
) -> None:
    """Give the broadest peaks a negative score, if red noise explains them all together.

    Several broad peaks can lie side by side on a baseline that is fitted too low. Each then seems
    significant, because removing it alone would leave a hole. So they are removed in groups, from
    the least steep on. `neg2_log_l` is that of the fit with all the peaks.
    """
    n, count = len(cells), len(peaks)
    steepness, flaring, trial, noise = np.zeros(count), np.zeros(n), np.zeros(n), np.zeros(2)
    for k in range(count):
        at = cell_at(cells, peaks[k, PEAK])
        length = duration(peaks[k]) + cells[at, STOP] - cells[at, START]
        # The diffusion of a walk that would make such a peak.
        steepness[k] = math.log1p(math.exp(peaks[k, LOG_HEIGHT])) ** 2 / length
    limit, best_limit, best, kept = 0.0, 0.0, 0.0, count
    while kept > 0:
        gentlest, kept = np.inf, 0
        for k in range(count):
            gentlest = min(gentlest, steepness[k] if steepness[k] > limit else np.inf)
        limit = _STEEPER * gentlest
        for i in range(n):
            flaring[i], trial[i] = 0.0, log_rate[i]
        for k in range(count):
            if steepness[k] > limit:
                level, kept = 1.0, kept + 1
                for j in range(count):
                    level += (
                        baseline_factor(peaks[j], peaks[k]) - 1 if steepness[j] <= limit else 0.0
                    )
                add_flare(cells, peaks[k], 1 / level, flaring, rows)
        for a in range(2):
            noise[a] = noises[0, a] + noises[1, a] * (1 - kept / count)
        delta_cstat = neg2_log_l - fit_baseline(cells, flaring, trial, noise, noises[2], work)
        delta_cstat += _BROAD_PEAK_PENALTY * (count - kept)
        if delta_cstat > best:
            best, best_limit = delta_cstat, limit
    for k in range(count):
        # The new score keeps the order, so the best peak is known even if all are marked.
        if steepness[k] <= best_limit:
            peaks[k, SCORE] = -1 / (1 + max(peaks[k, SCORE], 0.0))


@inner
def prune(peaks: Floats, n_cells: int) -> int:
    """Remove the weak peaks in place, and return how many are left.

    Of two weak neighbours only the weaker is removed, since the other may then become significant.
    """
    last, best, sure, before = len(peaks) - 1, 0, 0, np.inf
    for k in range(last + 1):
        best = k if peaks[k, SCORE] > peaks[best, SCORE] else best
        sure += peaks[k, SCORE] > SURE_SCORE
    needed = min(max(2 * math.log(n_cells / (sure + 0.5)), LEAST_SCORE), SURE_SCORE)
    is_kept, kept = np.zeros(last + 1), 0
    for k in range(last + 1):
        own, after = peaks[k, SCORE], peaks[k + 1, SCORE] if k < last else np.inf
        is_spared = own > needed / 2 and (own > before or own > after)
        is_kept[k], before = own >= needed or k == best or is_spared, own
        if not is_kept[k]:
            for j in range(last + 1):
                peaks[j, LOG_HEIGHT] -= math.log(baseline_factor(peaks[k], peaks[j]))
    for k in range(last + 1):
        if is_kept[k]:
            for field in range(peaks.shape[1]):
                peaks[kept, field] = peaks[k, field]
            kept += 1
    return kept

"""Which peaks are given to the noise: the weak ones, and gentle ones that only prop each other."""

import math

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import inner
from flarebook.stellar.stored_models.version_2 import places
from flarebook.stellar.stored_models.version_2.baseline import fit_baseline
from flarebook.stellar.stored_models.version_2.cells import START, STOP
from flarebook.stellar.stored_models.version_2.places import LOG_HEIGHT, MERIT, PEAK
from flarebook.stellar.stored_models.version_2.profile import add_flare, cell_at, duration
from flarebook.stellar.stored_models.version_2.weigh import raised_by

SURE_MERIT = 16.0
"""A peak that gains this much in −2 ln L is kept. A weaker one must beat the odds against a flare
in any one cell, which the number of sure ones tells. A curve's best peak is always kept."""
LEAST_MERIT = 7.5
BREADTH_PRICE = 20.0
"""What a peak as long as the curve must gain besides, for a baseline can wander as slowly."""

_OUTSTANDING_GAIN = 80.0
_GENTLE_PRICE = 9.0  # what each of a set of gentle peaks must gain
_STEEPER = 3.0  # the factor from one such set to the next


@inner
def merit(peak: Floats, breadth: float) -> float:
    """A bright flare of another shape than the model's gains little over a noise that mimics it.
    It is kept all the same if it is brief, and far beyond what the baseline does elsewhere."""
    outstanding = min(max(peak[places.GAIN] / _OUTSTANDING_GAIN - 1, 0.0), 4.0) * SURE_MERIT / 4
    return (
        peak[places.NOISE_GAIN] + outstanding * max(1 - 5 * breadth, 0.0) - BREADTH_PRICE * breadth
    )


@inner
def doubt_the_gentle(
    cells: Floats,
    peaks: Floats,
    log_rate: Floats,
    noises: Floats,
    cost: float,
    rows: Floats,
    work: Floats,
) -> None:
    """Take away the merit of the gentlest peaks, if the noise explains them all together.

    Broad peaks can stand side by side on a baseline that is too low. Each then seems needed, since
    it would leave a hole. `cost` is −2 ln L with all peaks.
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
                    level += raised_by(peaks[j], peaks[k]) - 1 if steepness[j] <= limit else 0.0
                add_flare(cells, peaks[k], 1 / level, flaring, rows)
        for a in range(2):
            noise[a] = noises[0, a] + noises[1, a] * (1 - kept / count)
        gain = cost - fit_baseline(cells, flaring, trial, noise, noises[2], work)
        gain += _GENTLE_PRICE * (count - kept)
        if gain > best:
            best, best_limit = gain, limit
    for k in range(count):
        if steepness[k] <= best_limit:  # should that be all of them, the best remains the best
            peaks[k, MERIT] = -1 / (1 + max(peaks[k, MERIT], 0.0))


@inner
def prune(peaks: Floats, n_cells: int) -> int:
    """Drop the weak peaks; but of two neighbours only the weaker, which may weaken the other."""
    last, best, sure, before = len(peaks) - 1, 0, 0, np.inf
    for k in range(last + 1):
        best = k if peaks[k, MERIT] > peaks[best, MERIT] else best
        sure += peaks[k, MERIT] > SURE_MERIT
    needed = min(max(2 * math.log(n_cells / (sure + 0.5)), LEAST_MERIT), SURE_MERIT)
    is_kept, kept = np.zeros(last + 1), 0
    for k in range(last + 1):
        own, after = peaks[k, MERIT], peaks[k + 1, MERIT] if k < last else np.inf
        is_spared = own > needed / 2 and (own > before or own > after)
        is_kept[k], before = own >= needed or k == best or is_spared, own
        if not is_kept[k]:
            for j in range(last + 1):
                peaks[j, LOG_HEIGHT] -= math.log(raised_by(peaks[k], peaks[j]))
    for k in range(last + 1):
        if is_kept[k]:
            for place in range(peaks.shape[1]):
                peaks[kept, place] = peaks[k, place]
            kept += 1
    return kept

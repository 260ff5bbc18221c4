"""Grid searches for a flare and for a smooth dip, which give the fits their starting points.

Times are in bins, `w` is 1/σ², and `y` has a weighted mean of zero. With its best amplitude and
level, a shape `s` lowers χ² by

    Δχ² = (Σ w y s)² / (Σ w s² − (Σ w s)² / Σ w).

In the code, Σ w y s is `overlap`, Σ w s is `area` and Σ w s² is `norm`.
"""

import math

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import fade, kernel, strongest

MIN_FLARE_SCALE = 0.2
MIN_DIP_WIDTH = 1 / 3
_SCALES = 12
_STARTS = 4
_RUNNER_UP_SHARE = 0.5
_DIP_REACH = 3.5  # widths


@kernel
def search_flare(t: Floats, y: Floats, w: Floats, longest: float) -> Floats:
    """Try a peak at every bin, with 12 rise times and 12 decay times.

    For an exponential, the three sums at one bin follow from those at the bin before, so the time
    is linear in the number of bins. Returns rows of peak time, ln(decay) and ln(rise), best first.
    """
    n = len(t)
    log_shortest = math.log(MIN_FLARE_SCALE * 1.5)
    log_step = (math.log(longest) - log_shortest) / (_SCALES - 1)
    rising, falling = np.empty((_SCALES, 3, n)), np.empty((_SCALES, 3, n))
    factors = np.zeros(n + 1)
    total = 0.0
    for i in range(n):
        total += w[i]
    for scale in range(_SCALES):
        rate = math.exp(-log_shortest - scale * log_step)
        for i in range(n - 1):
            factors[i + 1] = fade((t[i + 1] - t[i]) * rate)
        overlap, area, norm = 0.0, 0.0, 0.0
        for i in range(n):
            rising[scale, 0, i], rising[scale, 1, i], rising[scale, 2, i] = overlap, area, norm
            factor = factors[i + 1]
            overlap = (overlap + w[i] * y[i]) * factor
            area = (area + w[i]) * factor
            norm = (norm + w[i]) * factor * factor
        for i in range(n - 1, -1, -1):
            factor = factors[i + 1]
            overlap = overlap * factor + w[i] * y[i]
            area = area * factor + w[i]
            norm = norm * factor * factor + w[i]
            falling[scale, 0, i], falling[scale, 1, i], falling[scale, 2, i] = overlap, area, norm

    delta_chi2s, pairs = np.zeros(n), np.zeros(n)
    for decay in range(_SCALES):
        for rise in range(_SCALES):
            for i in range(n):
                overlap = rising[rise, 0, i] + falling[decay, 0, i]
                area = rising[rise, 1, i] + falling[decay, 1, i]
                norm = rising[rise, 2, i] + falling[decay, 2, i] - area * area / total
                delta_chi2 = overlap * abs(overlap) / (norm + 1e-12 * total)
                better = delta_chi2 > delta_chi2s[i]
                pairs[i] = decay * _SCALES + rise if better else pairs[i]
                delta_chi2s[i] = delta_chi2 if better else delta_chi2s[i]
    trials = np.empty((n, 3))
    for i in range(n):
        trials[i, 0] = t[i]
        trials[i, 1] = log_shortest + int(pairs[i]) // _SCALES * log_step
        trials[i, 2] = log_shortest + int(pairs[i]) % _SCALES * log_step
    return strongest(delta_chi2s, trials, _STARTS, _RUNNER_UP_SHARE)


@kernel
def search_dip(t: Floats, y: Floats, w: Floats, widest: float) -> Floats:
    """Try Gaussian dips on a grid of widths and centres.

    Returns rows of centre, ln(width) and an unused period, best first.
    """
    n = len(t)
    total = 0.0
    delta_chi2s, trials = np.zeros(n), np.zeros((n, 3))
    for i in range(n):
        total += w[i]
        trials[i, 0] = t[i]
    width = MIN_DIP_WIDTH
    while True:
        first, last, nearest, centre = 0, 0, 0, 0.0
        step, reach = max(0.5, 0.7 * width), _DIP_REACH * width
        while centre < t[n - 1] + step:
            centre = min(centre, t[n - 1])
            while t[first] < centre - reach:
                first += 1
            while last < n and t[last] <= centre + reach:
                last += 1
            while nearest < n - 1 and t[nearest + 1] - centre < centre - t[nearest]:
                nearest += 1
            overlap, area, norm = 0.0, 0.0, 0.0
            for j in range(np.uint64(first), np.uint64(last)):
                shape = fade(0.5 * ((t[j] - centre) / width) ** 2)
                overlap += w[j] * y[j] * shape
                area += w[j] * shape
                norm += w[j] * shape * shape
            # If the data cover only the far wings of a dip, it could have any depth.
            is_covered = abs(t[nearest] - centre) < 1.6 * width
            delta_chi2 = -overlap * abs(overlap) / (norm - area * area / total + 1e-12 * total)
            if is_covered and delta_chi2 > delta_chi2s[nearest]:
                delta_chi2s[nearest] = delta_chi2
                trials[nearest, 0], trials[nearest, 1] = centre, math.log(width)
            if centre >= t[n - 1]:
                break
            centre = max(centre + step, t[first] - reach)
        if width >= widest:
            return strongest(delta_chi2s, trials, _STARTS, _RUNNER_UP_SHARE)
        width = min(width * 1.6, widest)

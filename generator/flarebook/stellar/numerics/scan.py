"""Testing whether the rate in a window differs from the rate around it."""

import math

import numpy as np

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.numerics.compiled import inner, kernel


@inner
def window_deviance(inside: float, total: float, share: float, to_beat: float) -> float:
    """Twice the binomial log-likelihood ratio of `inside` counts out of `total`.

    For k of n counts, of which m = `share` n are expected, D = 2 k ln(k / m) + 2 (n − k) ln((n − k)
    / (n − m)). This is the square of the significance in Li & Ma (1983), equation 17.

    D is at most twice Pearson's χ². If that bound does not exceed `to_beat`, the result is 0, which
    saves the logarithms.
    """
    expected, outside = share * total, total - inside
    if not 0 < expected < total or 2 * (inside - expected) ** 2 <= to_beat * expected * (1 - share):
        return 0.0
    within = inside * math.log(inside / expected) if inside > 0 else 0.0
    beyond = outside * math.log(outside / (total - expected)) if outside > 1e-9 else 0.0
    return 2 * (within + beyond)


@kernel
def scan_windows(
    offsets: Ints, are_counts: bool, values: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """For each curve, the highest significance of any window, and the number of windows tried.

    Windows have 1, 2, 4, ... bins, and each is compared with the rest of the curve. If
    `are_counts`, `values` are counts and `weights` are proportional to the counts expected of a
    constant. Otherwise `weights` are 1 / σ², and `values` are the residuals from the weighted mean
    times those weights.
    """
    sigmas, trials = np.zeros(len(offsets) - 1), np.zeros(len(offsets) - 1)
    sums = np.zeros((2, len(values) + 1))
    for curve in range(len(offsets) - 1):
        first, last = offsets[curve], offsets[curve + 1]
        sums[0, first] = sums[1, first] = 0.0
        for i in range(first, last):
            sums[0, i + 1], sums[1, i + 1] = sums[0, i] + values[i], sums[1, i] + weights[i]
        total, weight = sums[0, last], sums[1, last]
        length, best = 1, 0.0
        while 3 * length <= 2 * (last - first):
            stride = max(1, length // 4)
            for start in range(first, last - length + stride, stride):
                low = min(start, last - length)
                inside = sums[0, low + length] - sums[0, low]
                share = min(max((sums[1, low + length] - sums[1, low]) / weight, 1e-12), 1 - 1e-12)
                trials[curve] += 1
                if not are_counts:
                    best = max(best, inside * inside / (weight * share * (1 - share)))
                elif abs(inside - share * total) > 0.5:
                    # Yates's correction for continuity moves the counts by half a count towards the
                    # expected number.
                    inside += 0.5 if inside < share * total else -0.5
                    best = max(best, window_deviance(inside, total, share, best))
            length *= 2
        sigmas[curve] = math.sqrt(best)
    return sigmas, trials

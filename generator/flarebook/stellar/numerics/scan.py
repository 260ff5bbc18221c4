"""The Poisson test of a window against the stretch that it lies in."""

import math

import numpy as np

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.numerics.compiled import inner, kernel


@inner
def window_deviance(inside: float, total: float, share: float, to_beat: float) -> float:
    """Twice the binomial log-likelihood ratio of `inside` counts out of `total`, where `share` of
    them were expected. It is zero if a bound shows, without logarithms, that it is below `to_beat`.
    """
    due, outside = share * total, total - inside
    if not 0 < due < total or 2 * (inside - due) ** 2 <= to_beat * due * (1 - share):
        return 0.0
    within = inside * math.log(inside / due) if inside > 0 else 0.0
    return 2 * (within + (outside * math.log(outside / (total - due)) if outside > 1e-9 else 0.0))


@kernel
def scan_windows(
    offsets: Ints, are_counts: bool, values: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """By how many sigmas some window of each curve differs from the rest, and how many were tried.

    It takes counts and what a constant would give, or weighted residuals and weights.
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
                    # Half a count is allowed for continuity.
                    inside += 0.5 if inside < share * total else -0.5
                    best = max(best, window_deviance(inside, total, share, best))
            length *= 2
        sigmas[curve] = math.sqrt(best)
    return sigmas, trials

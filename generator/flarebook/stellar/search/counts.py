"""Any curve as photon counts, and the strongest burst among them."""

import math
from dataclasses import dataclass

import numpy as np

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.features.compiled import inner, kernel
from flarebook.stellar.features.scaled import Scaled

# Errors that do not grow with the rate are those of very many counts, most of them background.
_LEAST_SOURCE_SHARE = 1e-3


@dataclass(frozen=True)
class EquivalentCounts:
    """For each bin: counts, real or equivalent, and what a constant source would give."""

    counts: Floats
    expected: Floats
    variance: Floats
    """Of the rate of a constant source, in units of its mean."""
    response: Floats
    """The counts that the source gives for each unit of its mean rate."""
    pedestal: Floats
    """The expected counts that are not the source's: background, and noise that acts like it."""


def as_counts(curves: Scaled) -> EquivalentCounts:
    """Use the counts where they are known, else infer them from the errors.

    The part of the squared error that follows the rate is the source's photon noise, and its
    slope is the worth of one count. The rest is the background's.
    """
    each, exposure = curves.each, curves.exposure
    excess = curves.y - each.spread(each.mean(curves.y, exposure))
    power = curves.error**2 * exposure
    slope = each.mean(power * excess, exposure) / (each.mean(excess**2, exposure) + 1e-20)
    most = each.mean(power, exposure)
    inferred = each.spread(np.clip(slope, _LEAST_SOURCE_SHARE * most, most))

    is_known = each.spread(curves.is_poisson)
    worth = np.where(is_known, curves.one_count * exposure, inferred)
    known_power = worth * (1 + curves.background) + curves.background_variance * exposure
    steady_power = np.maximum(np.where(is_known, known_power, power - worth * excess), worth)
    expected = steady_power * exposure / worth**2
    counts = np.maximum(expected + excess * exposure / worth, 0.0)
    counts = np.where(each.spread(curves.is_plain), curves.counts, counts)
    response = exposure / worth
    pedestal = np.maximum(expected - response * (curves.y - excess), 0.0)
    pedestal = np.where(each.spread(curves.is_plain), 0.0, pedestal)
    return EquivalentCounts(counts, expected, steady_power / exposure, response, pedestal)


@kernel
def bursts(offsets: Ints, counts: Floats, expected: Floats) -> Floats:
    """For each curve, the Poisson deviance of its strongest run of bins over all the others:
    as it is, and with the most deviant single bin left out."""
    found = np.zeros((len(offsets) - 1, 2))
    for curve in range(len(found)):
        a, b = offsets[curve], offsets[curve + 1]
        seen, due = np.zeros(b - a + 1), np.zeros(b - a + 1)
        worst, loudest = -1, 0.0
        for column in range(2):
            for i in range(b - a):
                kept = 0.0 if i == worst else 1.0
                seen[i + 1] = seen[i] + kept * counts[a + i]
                due[i + 1] = due[i] + kept * expected[a + i]
            length = 1
            while length <= (b - a) // 2:
                for start in range(0, b - a - length + 1, 1 + length // 6):
                    deviance = _deviance(seen, due, start, start + length)
                    found[curve, column] = max(found[curve, column], deviance)
                    if length == 1 and column == 0 and deviance > loudest + 1e-6:
                        worst, loudest = start, deviance
                length += 1 + length // 3
    return found


@inner
def _deviance(seen: Floats, due: Floats, start: int, stop: int) -> float:
    total, inside = seen[-1], seen[stop] - seen[start]
    share = total * (due[stop] - due[start]) / due[-1]
    if inside <= share or share <= 0:
        return 0.0
    outside = total - inside
    rest = outside * math.log(outside / (total - share)) if outside > 1e-9 else 0.0
    return 2 * (inside * math.log(inside / share) + rest)

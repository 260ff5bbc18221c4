"""Any curve as photon counts, in the way that models of format versions 1 and 2 learned from."""

from dataclasses import dataclass

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.counts import PoissonCounts, real_counts
from flarebook.stellar.numerics.scaled import Scaled

# If the errors do not grow with the rate, the source is taken to give this share of the counts.
_LEAST_SOURCE_SHARE = 1e-3


@dataclass(frozen=True)
class EquivalentCounts:
    """For each bin: counts, real or equivalent, and what a constant source would give."""

    counts: Floats
    expected: Floats
    variance: Floats
    """Of the rate of a constant source, in units of its mean."""
    effective_exposure: Floats
    """The counts that the source gives for each unit of its mean rate."""


def poisson_counts(curves: Scaled) -> PoissonCounts:
    """Real counts where they are known, whatever errors came with them; else equivalent ones."""
    each, is_known = curves.each, curves.each.spread(curves.is_poisson)
    mean = each.spread(each.mean(curves.y, curves.exposure))
    counts, effective_exposure, pedestal = real_counts(curves)
    if not curves.is_poisson.all():
        equivalent = as_counts(curves)
        counts = np.where(is_known, counts, equivalent.counts)
        effective_exposure = np.where(is_known, effective_exposure, equivalent.effective_exposure)
        pedestal = np.where(
            is_known, pedestal, np.maximum(equivalent.expected - effective_exposure * mean, 0)
        )
    least = 1 / each.spread(each.sum(effective_exposure))
    return PoissonCounts(
        counts,
        effective_exposure,
        pedestal,
        pedestal + effective_exposure * np.maximum(mean, least),
    )


def as_counts(curves: Scaled) -> EquivalentCounts:
    """Use the counts where they are known, and else infer them from the errors.

    Photon noise makes σ² × exposure rise linearly with the rate. The slope of that line is the rate
    × exposure that one count stands for. What does not rise with the rate is noise of the
    background.
    """
    each, exposure = curves.each, curves.exposure
    excess = curves.y - each.spread(each.mean(curves.y, exposure))
    power = curves.error**2 * exposure
    slope = each.mean(power * excess, exposure) / (each.mean(excess**2, exposure) + 1e-20)
    most = each.mean(power, exposure)
    inferred = each.spread(np.clip(slope, _LEAST_SOURCE_SHARE * most, most))

    is_known = each.spread(curves.is_poisson)
    count_size = np.where(is_known, curves.one_count * exposure, inferred)
    known_power = count_size * (1 + curves.background) + curves.background_variance * exposure
    steady_power = np.maximum(
        np.where(is_known, known_power, power - count_size * excess), count_size
    )
    expected = steady_power * exposure / count_size**2
    counts = np.maximum(expected + excess * exposure / count_size, 0.0)
    counts = np.where(each.spread(curves.is_plain), curves.counts, counts)
    return EquivalentCounts(counts, expected, steady_power / exposure, exposure / count_size)

"""The photon counts of each bin, in the form that a Poisson likelihood needs."""

from dataclasses import dataclass

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.scaled import Scaled


@dataclass(frozen=True)
class PoissonCounts:
    """A bin's `counts` are Poisson, with the mean `effective_exposure * rate + pedestal`.

    The noise of a measured background is included by a shifted Poisson law: its variance, in
    counts, is added to both the counts and their mean.
    """

    counts: Floats
    effective_exposure: Floats
    """The counts that a rate of 1 gives in the bin. It is proportional to the exposure."""
    pedestal: Floats
    """The expected counts of the background, plus the shift for its noise."""
    steady: Floats
    """The mean counts if the source is constant."""


def real_counts(bins: Scaled) -> list[Floats]:
    """The first three fields of `PoissonCounts`, for curves whose counts are known."""
    effective_exposure = 1 / bins.one_count
    background = np.maximum(bins.background * effective_exposure, 0.0)
    # A background region is at least as large as the source's, so the variance of the scaled
    # background is at most its counts. Larger stated errors, such as those of Gehrels (1986),
    # are not Poisson errors, and would hide a flare of a few photons.
    noise = np.minimum(bins.background_variance * effective_exposure**2, background)
    return [bins.counts + noise, effective_exposure, background + noise]

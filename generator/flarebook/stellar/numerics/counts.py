"""The photon counts behind a curve's bins."""

from dataclasses import dataclass

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.scaled import Scaled


@dataclass(frozen=True)
class PoissonCounts:
    """For each bin, `counts` are Poisson with the mean `response * rate + pedestal`."""

    counts: Floats
    response: Floats
    pedestal: Floats
    """The background, and as many counts again as would give any further noise."""
    steady: Floats
    """That mean, for a constant source."""


def real_counts(bins: Scaled) -> list[Floats]:
    """The counts, response and pedestal of `PoissonCounts`, for curves whose counts are known."""
    response = 1 / bins.one_count
    background = np.maximum(bins.background * response, 0.0)
    # A background is measured in a region no smaller than the source's. Errors that claim more
    # noise are not Poisson's (Gehrels's, say), and would hide a flare of a few photons.
    noise = np.minimum(bins.background_variance * response**2, background)
    return [bins.counts + noise, response, background + noise]

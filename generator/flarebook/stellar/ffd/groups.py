"""Groups of curves that show flares of like size.

A near star and a far one differ both in the flares that they show and in how often they have them.
One response for both would credit the far star's small flares to the near star's time.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.ffd.response import Response

# Within this factor in noise, completeness rises over much the same sizes.
_WIDEST = 4.0
_MOST_GROUPS = 6


@dataclass(frozen=True)
class Group:
    sizes: Floats
    """Of the flares found in it."""
    response: Response
    cut: float
    """The size from which its flares are fitted; infinite if that is not known."""
    probabilities: Floats | float = 1.0
    """Of its flares."""
    log_noise: Floats | float = 0.0
    """Of its flares' curves, as in `Response`."""
    stretches: Floats | float = 0.0
    """Of its flares, as in `Response`."""
    weights: Floats | float = 1.0
    """Of its injections."""
    other_weights: Floats | None = None
    """[draw, injection]: for other distributions of durations that the flares allow."""

    def resampled(self, draw: int, blending: float, rng: np.random.Generator) -> Self:
        """As if other flares had been injected, with the durations of another draw, and blends
        were more common by a factor."""
        is_outshone = self.response.true < self.response.rival
        weights = rng.exponential(size=len(is_outshone)) * np.where(is_outshone, blending, 1.0)
        weights *= 1.0 if self.other_weights is None else self.other_weights[draw]
        return replace(self, weights=weights)

    def counted(self, size: float = 0.0) -> Floats:
        """The probabilities of its flares at or above the cut and this measured size."""
        return np.broadcast_to(self.probabilities, len(self.sizes))[
            self.sizes >= max(size, self.cut)
        ]

    def count(self, size: float = 0.0) -> float:
        return float(self.counted(size).sum())

    def summed_log_noise(self) -> float:
        return float(np.sum((self.sizes >= self.cut) * self.probabilities * self.log_noise))

    def expected(self, size: float, indices: Floats, trend: float = 0.0) -> Floats:
        """For each index, the mean of `count()` at one flare a day above that true size."""
        return self.response.expected(np.array([self.cut]), size, indices, trend=trend)[:, 0]


def dispersion(probabilities: Floats) -> float:
    """The variance of a sum of flares' probabilities, over its mean. Divided by this, the sum
    scatters nearly as a Poisson count does (Bohm & Zech 2014, NIM A 748, 1)."""
    return float(probabilities @ probabilities / probabilities.sum()) if len(probabilities) else 1.0


def group_numbers(noise: Floats) -> Ints:
    """For each curve its group, from 0: even steps in the logarithm of the noise."""
    steps = np.log(noise / noise.min()) / np.log(_WIDEST)
    count = int(np.clip(np.ceil(steps.max()), 1, _MOST_GROUPS))
    return np.minimum(steps * count / max(steps.max(), 1), count - 1).astype(int)


def injection_shares(covered: Floats, group: Ints, flaring: Ints) -> Floats:
    """Each curve's share of the injections, given the rows of the curves that are `flaring`.

    Half go by the time covered, and half evenly to the groups with flares, however brief.
    """
    if not len(flaring):
        return covered / covered.sum()
    evenly = np.isin(group, group[flaring]) * covered / np.bincount(group, covered)[group]
    return (covered / covered.sum() + evenly / evenly.sum()) / 2

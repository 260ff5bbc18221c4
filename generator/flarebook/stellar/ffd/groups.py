"""Groups of curves with like noise, in which flares of the same size can be found.

A near star and a far one differ in the smallest flare that can be found, and often in their rate of
flares. One response for both would mix these two effects, and bias the index.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.ffd.response import Response

# The noise within a group spans at most this factor, unless that needs too many groups.
_WIDEST = 4.0
_MOST_GROUPS = 6


@dataclass(frozen=True)
class Group:
    """The real and the injected flares of one group of curves."""

    sizes: Floats
    """The measured size of each real flare."""
    response: Response
    cut: float
    """The completeness limit: only flares above this size are fitted. Infinite if it is unknown."""
    probabilities: Floats | float = 1.0
    """The probability of each real flare."""
    log_noise: Floats | float = 0.0
    """For each real flare, the noise of its curve, as in `Response.log_noise`."""
    duration_z: Floats | float = 0.0
    """The duration of each real flare, as defined in `durations.py`."""
    weights: Floats | float = 1.0
    """A further weight of each injected flare, which `resampled` sets."""
    other_weights: Floats | None = None
    """[draw, injected flare]: weights for other durations that also fit the real flares."""

    def resampled(self, draw: int, blending: float, rng: np.random.Generator) -> Self:
        """A copy with random weights, from which the error of the response is estimated.

        The weights are those of a Bayesian bootstrap (Rubin 1981, Ann. Stat. 9, 130). They also
        take the durations of one `draw`, and make blends more common by the factor `blending`.
        """
        is_minor_part = self.response.true < self.response.blended_with
        weights = rng.exponential(size=len(is_minor_part)) * np.where(is_minor_part, blending, 1.0)
        weights *= 1.0 if self.other_weights is None else self.other_weights[draw]
        return replace(self, weights=weights)

    def counted(self, size: float = 0.0) -> Floats:
        """The probabilities of the real flares that are measured at or above the cut and `size`."""
        return np.broadcast_to(self.probabilities, len(self.sizes))[
            self.sizes >= max(size, self.cut)
        ]

    def count(self, size: float = 0.0) -> float:
        return float(self.counted(size).sum())

    def summed_log_noise(self) -> float:
        return float(np.sum((self.sizes >= self.cut) * self.probabilities * self.log_noise))

    def expected(self, size: float, indices: Floats, trend: float = 0.0) -> Floats:
        """The expected `count()` for each index, if one flare a day is above the true `size`."""
        return self.response.expected(np.array([self.cut]), size, indices, trend=trend)[:, 0]


def dispersion(probabilities: Floats) -> float:
    """Σp² / Σp, the variance of a sum of probabilities divided by its mean.

    A sum that is divided by this scatters nearly as a Poisson count does. This is the scaled
    Poisson distribution of Bohm & Zech (2014, NIM A 748, 1).
    """
    return float(probabilities @ probabilities / probabilities.sum()) if len(probabilities) else 1.0


def group_numbers(noise: Floats) -> Ints:
    """The group of each curve, counted from 0. The groups are equally wide in log(noise)."""
    steps = np.log(noise / noise.min()) / np.log(_WIDEST)
    count = int(np.clip(np.ceil(steps.max()), 1, _MOST_GROUPS))
    return np.minimum(steps * count / max(steps.max(), 1), count - 1).astype(int)


def injection_shares(covered: Floats, group: Ints, flaring: Ints) -> Floats:
    """Each curve's share of the injected flares.

    Half of the flares are shared out in proportion to the exposure `covered`. The other half go
    equally to the groups that have real flares, so that a short curve with large flares gets
    enough. `flaring` has the curve of each real flare.
    """
    if not len(flaring):
        return covered / covered.sum()
    evenly = np.isin(group, group[flaring]) * covered / np.bincount(group, covered)[group]
    return (covered / covered.sum() + evenly / evenly.sum()) / 2

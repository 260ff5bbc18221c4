"""How the variance of a bin would follow its expected flux.

A bin's own error belongs to the flux that it shows. Whether a flare is real depends on the error
that it would have had without the flare.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.features.scaled import Scaled
from flarebook.stellar.features.variability import deviance

_FAINTEST = 0.02  # of the mean counts
_LEAST_GUESSED = 0.5  # of the median variance


@dataclass(frozen=True)
class Scatter:
    """variance = max(offset + slope * flux, floor), bin by bin."""

    offset: Floats
    slope: Floats
    floor: Floats

    @classmethod
    def of(cls, curves: Scaled, index: int) -> Self:
        bins = curves.each.bins(index)
        y, exposure = curves.y[bins], curves.exposure[bins]
        if curves.is_poisson[index]:
            slope, background = curves.one_count[bins], curves.background[bins]
            floor = _FAINTEST * np.average(y + background, weights=exposure) * slope
            return cls(background * slope + curves.background_variance[bins], slope, floor)
        # Without counts, the slope is that of the given variances against the flux.
        variance, spread = curves.error[bins] ** 2, y - np.average(y, weights=exposure)
        rise = np.average(spread * variance * exposure, weights=exposure)
        slope = max(rise, 0.0) / (np.average(spread**2, weights=exposure) + 1e-30) / exposure
        floor = np.minimum(variance, _LEAST_GUESSED * np.median(variance * exposure) / exposure)
        return cls(variance - slope * y, slope, floor)

    def variance(self, bins: slice, flux: Floats) -> Floats:
        return np.maximum(self.offset[bins] + self.slope[bins] * flux, self.floor[bins])

    def between(self, bins: slice, null: Floats, full: Floats) -> Floats:
        """The variances by which χ² differs between two models as the Poisson deviance does."""
        variance = self.variance(bins, null)
        ratio = self.variance(bins, full) / variance
        ratio[np.abs(ratio - 1) < 1e-4] = 1 + 1e-4
        return variance * (ratio - 1) ** 2 / deviance(ratio, np.ones(1))

"""One fitted flare. Times are in bins, and fluxes in units of the curve's mean."""

import math
from dataclasses import dataclass, field

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.features import models
from flarebook.stellar.features.least_squares import AMPLITUDE, SHAPE

EDGE = math.log(10)
"""The e-folding times from a flare's peak to its start or its end."""


@dataclass(eq=False)
class Flare:
    longest: float
    """The limit of its rise and decay times: the span of the stretch that it was found in."""
    fit: Floats = field(default_factory=lambda: np.zeros(6))
    gram: Floats = field(default_factory=lambda: np.zeros((6, 6)))
    bins: slice = field(default_factory=lambda: slice(0))
    """Those that it was fitted to."""
    flux: Floats = field(default_factory=lambda: np.zeros(0))
    """In those bins."""
    gain: float = 0.0
    """The drop in χ² that it brings."""

    @property
    def amplitude(self) -> float:
        return float(self.fit[AMPLITUDE])

    @property
    def peak(self) -> float:
        return float(self.fit[SHAPE])

    @property
    def decay(self) -> float:
        return math.exp(self.fit[SHAPE + 1])

    @property
    def rise(self) -> float:
        return math.exp(self.fit[SHAPE + 2])

    @property
    def start(self) -> float:
        return self.peak - EDGE * self.rise

    @property
    def end(self) -> float:
        return self.peak + EDGE * self.decay

    def at(self, t: Floats) -> Floats:
        return models.flare(t, 0.0, self.amplitude, self.peak, self.decay, self.rise)

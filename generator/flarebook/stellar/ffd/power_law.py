"""A power law of true sizes, fitted to measured sizes through the response of the search.

Flares come at the rate `R (size / cut)^(1 - index)` above each true size. Each injected flare,
weighted by how common its true size is under that law, says where such flares are measured, if at
all. That gives the expected count in each bin of measured size, and so a Poisson likelihood that
allows for missed flares, for biased sizes, and for the many small flares that scatter upward.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtrc, gammaincinv, xlogy

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.ffd.groups import Group

FEWEST_FITTED = 5

_MOST_BINS, _INJECTIONS_A_BIN = 12, 10
_INDICES = np.arange(101, 500) / 100
_LOG_RATE_OFFSETS = np.linspace(-4, 3, 701)
_DROP_95 = 1.92  # in log-likelihood: half the 95% point of χ² with one degree of freedom
_SIGMAS_95 = 1.96
_RESAMPLES = 100
# What a blend is made of is inferred, not seen: its part of the correction may be off by half.
_BLENDING_ERROR = 0.5
_BY_CHANCE = 0.05


@dataclass(frozen=True)
class PowerLaw:
    cut: float
    """The smallest size at which the sample's rate is known."""
    rates_differ: bool
    """Whether each group needed a rate of its own. They share the index in any case."""
    flares: int
    """Those that gave the index."""
    counted: int
    """Those of them at or above the cut, which gave the rate."""
    profile: Floats
    """For each of `_INDICES`: the log-likelihood at its best rate, less the highest."""
    log_rate: Floats
    """For each of `_INDICES`: the logarithm of that rate, a day, above the cut."""
    resampled: Floats
    """[resample, (index, log rate)]: the best fit, had the response come out otherwise."""

    @classmethod
    def fit(cls, groups: Sequence[Group], rng: np.random.Generator) -> Self:
        totals = np.array([group.count() for group in groups])
        within, between = _likelihoods(groups, _INDICES)
        gain = within.max() + xlogy(totals, totals / totals.sum()).sum() - (within + between).max()
        differ = len(groups) > 1 and bool(chdtrc(len(groups) - 1, 2 * gain) < _BY_CHANCE)
        # A mean of unlike rates is known only at sizes that every flaring group shows.
        cuts = np.array([group.cut for group in groups])
        cut = float(cuts[totals > 0].max() if differ else cuts.min())
        counted = sum(group.count(cut) for group in groups)

        def fitted(groups: Sequence[Group], indices: Floats) -> tuple[Floats, Floats]:
            within, between = _likelihoods(groups, indices)
            expected = np.sum([group.expected(cut, indices) for group in groups], axis=0)
            return within if differ else within + between, np.log(counted / expected)

        profile, log_rate = fitted(groups, _INDICES)
        near = _INDICES[np.abs(_INDICES - _INDICES[profile.argmax()]) < 0.5]
        resampled = []
        for blending in rng.lognormal(0, _BLENDING_ERROR, _RESAMPLES):
            again, rates = fitted([group.resampled(blending, rng) for group in groups], near)
            resampled.append((near[again.argmax()], rates[again.argmax()]))
        profile -= profile.max()
        return cls(cut, differ, int(totals.sum()), counted, profile, log_rate, np.array(resampled))

    @property
    def index(self) -> float:
        return float(_INDICES[self.profile.argmax()])

    @property
    def is_measured(self) -> bool:
        """An index at the end of its range only says that no power law fits."""
        return bool(_INDICES[0] < self.index < _INDICES[-1])

    def index_interval(self) -> tuple[float, float]:
        """The 95% interval. An end that the data do not bound is NaN."""
        allowed = _INDICES[self.profile >= -_DROP_95]
        low, high = _widened(self.index, allowed[0], allowed[-1], self.resampled[:, 0].std())
        is_open = allowed[[0, -1]] == _INDICES[[0, -1]]
        return (np.nan if is_open[0] else low), (np.nan if is_open[1] else high)

    def rate_above(self, size: float) -> tuple[float, float, float]:
        """Flares a day above a true size, and the 95% interval of that."""
        lever = np.log(size / self.cut)
        best = self.log_rate - (_INDICES - 1) * lever
        drop = self.counted * (np.expm1(_LOG_RATE_OFFSETS) - _LOG_RATE_OFFSETS)
        allowed = (best[:, None] + _LOG_RATE_OFFSETS)[self.profile[:, None] - drop >= -_DROP_95]
        scatter = np.std(self.resampled[:, 1] - (self.resampled[:, 0] - 1) * lever)
        centre = best[self.profile.argmax()]
        low, high = _widened(centre, allowed.min(), allowed.max(), scatter)
        return float(np.exp(centre)), float(np.exp(low)), float(np.exp(high))


def poisson_interval(counts: Ints) -> tuple[Floats, Floats]:
    """The exact 95% interval of a Poisson mean (Garwood 1936)."""
    return np.nan_to_num(gammaincinv(counts, 0.025)), gammaincinv(counts + 1, 0.975)


def _likelihoods(groups: Sequence[Group], indices: Floats) -> tuple[Floats, Floats]:
    """For each index, the log-likelihood of the sizes within the groups; and that of the flares'
    division between the groups, if all have one rate."""
    within, expected = np.zeros(len(indices)), []
    for group in groups:
        recovered = group.response.recovered(group.cut)
        bins = min(_MOST_BINS, len(recovered) // _INJECTIONS_A_BIN)
        edges = np.unique(np.append(group.cut, np.quantile(recovered, np.arange(1, bins) / bins)))
        above = group.response.expected(edges, groups[0].cut, indices, group.weights)
        shares = np.maximum(-np.diff(above, append=0) / above[:, :1], 1e-300)
        within += xlogy(np.histogram(group.sizes, np.append(edges, np.inf))[0], shares).sum(axis=1)
        expected.append(above[:, 0])
    totals = np.array([[group.count()] for group in groups])
    return within, xlogy(totals, expected / np.sum(expected, axis=0)).sum(axis=0)


def _widened(best: float, low: float, high: float, scatter: float) -> tuple[float, float]:
    """An interval, with the scatter that comes of the response's own errors."""
    extra = _SIGMAS_95 * scatter
    return best - np.hypot(best - low, extra), best + np.hypot(high - best, extra)

"""A power law of true sizes, fitted to measured sizes through the response of the search.

Flares come at the rate `R (size / cut)^(1 - index)` above each true size. Each injected flare,
weighted by how common its true size is under that law, says where such flares are measured, if at
all. That gives the expected count in each bin of measured size, and so a Poisson likelihood that
allows for missed flares, for biased sizes, and for the many small flares that scatter upward.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import gammaincinv, xlogy

from flarebook.run.arrays import Floats, Ints

FEWEST_FITTED = 5
ASSUMED_INDEX = 2.0
"""Corrects the rates where too few flares are left to fit one: about that of the Sun and stars."""

# Below half its best, completeness depends on the shapes of flares that were never seen.
_LEAST_COMPLETENESS = 0.5
_FEWEST_RECOVERED = 30
_BINS = 12
_INDICES = np.arange(1.01, 5.0, 0.01)
_LOG_RATE_OFFSETS = np.linspace(-4, 3, 701)
_DROP_95 = 1.92  # in log-likelihood: half the 95% point of χ² with one degree of freedom
_SIGMAS_95 = 1.96
_RESAMPLES = 100


@dataclass(frozen=True)
class Response:
    """Injected flares. They cover the true sizes from `smallest` to `largest`."""

    true: Floats
    measured: Floats
    """NaN for a flare that was not found."""
    credit: Floats
    """Its share of the flare that was found, which may be a blend; 0 if none was."""
    days: Floats
    """The watching that each stands for, for each unit of the logarithm of true size."""
    smallest: float
    largest: float
    lowest_cut: float
    """Flares measured below this may be smaller than any that was injected."""

    def completeness(self, sizes: Floats) -> Floats:
        """The share found at each true size, which is taken never to fall."""
        order = np.argsort(self.true)
        found = self.credit[order]
        # Averaged in groups first, or the ends would be the 0 and 1 of single flares.
        groups = np.array_split(np.arange(len(order)), min(2 * _BINS, len(order)))
        shares = [np.average(found[rows], weights=self.days[order][rows]) for rows in groups]
        centres = [np.log(self.true[order][rows]).mean() for rows in groups]
        return np.interp(np.log(sizes), centres, isotonic_regression(shares).x)

    def cut(self) -> float | None:
        """The measured size above which flares are fitted; None if too few injected pass it."""
        sizes = np.geomspace(self.lowest_cut, self.largest, 200)
        shares = self.completeness(sizes)
        cut = float(f"{sizes[np.argmax(shares >= _LEAST_COMPLETENESS * shares[-1])]:.2g}")
        return cut if np.sum(self.measured >= cut) >= _FEWEST_RECOVERED else None

    def expected(self, edges: Floats, cut: float, indices: Floats, weights: Floats) -> Floats:
        """[index, edge]: flares measured above each edge, at one a day above the true `cut`."""
        slope = indices[:, None] - 1
        density = slope * (self.true / cut) ** -slope * self.days * self.credit * weights
        # Flares beyond the injected range are found as often as the largest tenth within it.
        is_top = self.true >= np.quantile(self.true, 0.9)
        watched = self.credit[is_top].mean() * self.total_days
        beyond = watched * (np.maximum(self.largest, edges) / cut) ** -slope
        return density @ (self.measured[:, None] >= edges) + beyond

    @property
    def total_days(self) -> float:
        return float(self.days.sum() / np.log(self.largest / self.smallest))


@dataclass(frozen=True)
class PowerLaw:
    cut: float
    flares: int
    """Those measured at or above the cut."""
    profile: Floats
    """For each of `_INDICES`: the log-likelihood at its best rate, less the highest."""
    log_rate: Floats
    """For each of `_INDICES`: the logarithm of that rate, a day, above the cut."""
    resampled: Floats
    """[resample, (index, log rate)]: the best fit, had other flares been injected."""

    @classmethod
    def fit(cls, sizes: Floats, response: Response, cut: float, rng: np.random.Generator) -> Self:
        recovered = response.measured[response.measured >= cut]
        edges = np.unique(np.append(cut, np.quantile(recovered, np.arange(1, _BINS) / _BINS)))
        counts = np.histogram(sizes, np.append(edges, np.inf))[0]

        def likelihood(indices: Floats, weights: Floats) -> tuple[Floats, Floats]:
            above = response.expected(edges, cut, indices, weights)
            shares = np.maximum(-np.diff(above, append=0) / above[:, :1], 1e-300)
            return xlogy(counts, shares).sum(axis=1), np.log(counts.sum() / above[:, 0])

        profile, log_rate = likelihood(_INDICES, np.ones(len(response.true)))
        near = _INDICES[np.abs(_INDICES - _INDICES[profile.argmax()]) < 0.5]
        resampled = []
        for _ in range(_RESAMPLES):
            again, rates = likelihood(near, rng.exponential(size=len(response.true)))
            resampled.append((near[again.argmax()], rates[again.argmax()]))
        return cls(cut, int(counts.sum()), profile - profile.max(), log_rate, np.array(resampled))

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
        drop = self.flares * (np.expm1(_LOG_RATE_OFFSETS) - _LOG_RATE_OFFSETS)
        allowed = (best[:, None] + _LOG_RATE_OFFSETS)[self.profile[:, None] - drop >= -_DROP_95]
        scatter = np.std(self.resampled[:, 1] - (self.resampled[:, 0] - 1) * lever)
        centre = best[self.profile.argmax()]
        low, high = _widened(centre, allowed.min(), allowed.max(), scatter)
        return float(np.exp(centre)), float(np.exp(low)), float(np.exp(high))


def poisson_interval(counts: Ints) -> tuple[Floats, Floats]:
    """The exact 95% interval of a Poisson mean (Garwood 1936)."""
    return np.nan_to_num(gammaincinv(counts, 0.025)), gammaincinv(counts + 1, 0.975)


def _widened(best: float, low: float, high: float, scatter: float) -> tuple[float, float]:
    """An interval, with the scatter that comes of injecting only so many flares."""
    extra = _SIGMAS_95 * scatter
    return best - np.hypot(best - low, extra), best + np.hypot(high - best, extra)

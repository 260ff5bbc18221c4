"""The fit of a power law of true sizes to the measured sizes, by forward folding.

The rate of flares above the true size E is

    N(>E) = R (E / cut)^(1 - index)

Each injected flare is weighted by how common its true size is under that law. The weighted flares
that were recovered give the expected count m in each bin of measured size. The observed counts n
then have the Poisson log-likelihood Σ (n ln m - m) (Cash 1979, ApJ 228, 939). This allows for
missed flares, for biased sizes, and for the many small flares that noise scatters upward (Eddington
bias).

The likelihood has two factors. The sizes within each group depend only on the index. The division
of the flares between the groups also depends on their rates (`unlike_rates.py`).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import chdtrc, gammaincinv, softmax, xlogy

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.ffd.groups import Group, dispersion
from flarebook.stellar.ffd.response import ASSUMED_INDEX
from flarebook.stellar.ffd.unlike_rates import TRENDS, UnlikeRates

FEWEST_FITTED = 5

_MOST_BINS, _INJECTIONS_A_BIN = 12, 10
_INDICES = np.arange(101, 500) / 100
_COARSE_INDICES = np.append(_INDICES[::5], _INDICES[-1])
_USUAL_INDICES = np.arange(15, 28) / 10
_DROP_95 = 1.92  # in log-likelihood: half the 95% point of χ² with one degree of freedom
_SIGMAS_95 = 1.96
RESAMPLES, _DRAWS = 100, 4000
# The flares within a blend are inferred and not seen, so the correction for blends has this error
# in its logarithm. The value was set on simulated surveys.
_BLENDING_ERROR = 0.5
_SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True)
class PowerLaw:
    cut: float
    """The smallest size at which the sample's rate is known."""
    rates_differ: bool
    """Whether the groups' rates differ significantly. They share the index in any case."""
    flares: int
    """The number of flares that were fitted."""
    profile: Floats
    """The log-likelihood of each of `_INDICES`, minus its maximum."""
    rate: float
    """Flares a day above the cut, at the best index. It is the mean over the time watched."""
    draws: Floats
    """[draw, (index, log rate)]: samples from the posterior."""
    resampled: Floats
    """[resample, (index, log rate)]: the best fit for each bootstrap copy of the response."""

    @classmethod
    def fit(cls, groups: Sequence[Group], rng: np.random.Generator) -> Self:
        """A group without a cut adds no flares to the fit, but its time counts in the mean rate."""
        fitted = [group for group in groups if np.isfinite(group.cut)]
        probabilities = np.concatenate([group.counted() for group in fitted])
        totals, scale = np.array([group.count() for group in fitted]), dispersion(probabilities)
        within, expected = _likelihoods(fitted, _INDICES)
        # A likelihood-ratio test of one rate for all groups against a rate for each.
        alike = within + _division(totals, expected)
        improvement = (within.max() + _division(totals, totals[None]).item() - alike.max()) / scale
        differ = len(fitted) > 1 and bool(
            chdtrc(len(fitted) - 1, 2 * improvement) < _SIGNIFICANCE_LEVEL
        )
        # If the rates differ, their mean is known only above the highest cut of a group with
        # flares.
        cuts = np.array([group.cut for group in fitted])
        cut = float(cuts[totals > 0].max() if differ else cuts.min())
        rates = UnlikeRates.of(groups, cut, _COARSE_INDICES)
        profile = within / scale + np.interp(_INDICES, _COARSE_INDICES, rates.log_likelihood)
        profile -= profile.max()
        [sampler] = rng.spawn(1)

        def log_rates(indices: Floats) -> Floats:
            """Draw a rate for each index. The nearer point of the coarse grid is the likelier."""
            place = np.interp(indices, _COARSE_INDICES, np.arange(len(_COARSE_INDICES)))
            return np.log(rates.draw((place + sampler.random(_DRAWS)).astype(int), sampler)[0])

        index, drawn = (
            _INDICES[profile.argmax()],
            sampler.choice(_INDICES, _DRAWS, p=softmax(profile)),
        )
        draws = np.column_stack([drawn, log_rates(drawn)])
        rate = float(np.exp(np.median(log_rates(np.full(_DRAWS, index)))))
        near = _INDICES[np.abs(_INDICES - index) < 0.5]
        resampled = [
            _best(
                [group.resampled(draw, blending, rng) for group in fitted],
                near,
                cut,
                differ=differ,
            )
            for draw, blending in enumerate(rng.lognormal(0, _BLENDING_ERROR, RESAMPLES))
        ]
        return cls(cut, differ, len(probabilities), profile, rate, draws, np.array(resampled))

    @property
    def index(self) -> float:
        return float(_INDICES[self.profile.argmax()])

    @property
    def is_measured(self) -> bool:
        """False if the best index is at an end of its range, which means that no power law fits."""
        return bool(_INDICES[0] < self.index < _INDICES[-1])

    def index_interval(self) -> tuple[float, float]:
        """The 95% likelihood-ratio interval. An end that the data do not bound is NaN."""
        allowed = _INDICES[self.profile >= -_DROP_95]
        low, high = _widened(self.index, allowed[0], allowed[-1], self.resampled[:, 0].std())
        is_open = allowed[[0, -1]] == _INDICES[[0, -1]]
        return (np.nan if is_open[0] else low), (np.nan if is_open[1] else high)

    def response_error(self, size: float) -> float:
        """The standard error of ln N(>size) that is due to the error of the response."""
        index, log_rate = self.resampled.T
        return float(np.std(log_rate - (index - 1) * np.log(size / self.cut)))

    def rate_above(self, size: float) -> tuple[float, float, float]:
        """Flares a day above a true size, and the 95% interval of that."""
        log_ratio = np.log(size / self.cut)
        drawn = self.draws[:, 1] - (self.draws[:, 0] - 1) * log_ratio
        centre = np.log(self.rate) - (self.index - 1) * log_ratio
        low, high = np.quantile(drawn, [0.025, 0.975])
        # For a Poisson count n, the posterior gives the lower end of Garwood's exact interval, but
        # the exact upper end is that of n + 1. So the upper end is raised by that ratio. Here n is
        # the count whose scatter equals that of the posterior.
        count = max(1 / drawn.var(), 1)
        high += np.log(gammaincinv(count + 1, 0.975) / gammaincinv(count, 0.975))
        low, high = _widened(centre, low, high, self.response_error(size))
        return float(np.exp(centre)), float(np.exp(low)), float(np.exp(high))


def corrected_rates(
    groups: Sequence[Group], sizes: Floats, index: float, errors: Floats, rng: np.random.Generator
) -> Floats:
    """[size, (rate, low, high)]: the count of flares measured above each size, divided by the
    effective time watched.

    The effective time is the count that is expected at one flare a day above that true size.
    `errors` has the `response_error` at each size.
    """
    indices, relative = np.array([index]), np.ones(len(groups))
    trend: Ints = np.flatnonzero(TRENDS == 0)
    if any(group.count() for group in groups):
        rates = UnlikeRates.of(groups, sizes[0], indices)
        mean, trend, own = rates.draw(np.zeros(_DRAWS, int), rng)
        relative = own / mean[:, None]
    table = np.full((len(sizes), 3), np.nan)
    for row, size in enumerate(sizes):
        above = [replace(group, cut=size) for group in groups]
        expected = [[each.expected(size, indices, one).item() for each in above] for one in TRENDS]
        days = np.sum(np.array(expected)[trend] * relative, axis=1)
        probabilities = np.concatenate([group.counted() for group in above])
        count, scale = probabilities.sum(), dispersion(probabilities)
        if count and days.all():
            ends = np.log(poisson_interval(np.array(count / scale))) + np.log(scale)
            scatter = np.hypot(np.log(days).std(), errors[row])
            interval = np.exp(_widened(np.log(count), ends[0], ends[1], scatter))
            table[row] = np.append(count, interval) / np.median(days)
    return table


def rough_index(groups: Sequence[Group]) -> float:
    """A first estimate of the index, limited to the range that is seen in stars."""
    fitted = [group for group in groups if np.isfinite(group.cut)]
    if sum(len(group.counted()) for group in fitted) < FEWEST_FITTED:
        return ASSUMED_INDEX
    return float(_USUAL_INDICES[_likelihoods(fitted, _USUAL_INDICES)[0].argmax()])


def poisson_interval(counts: Floats) -> tuple[Floats, Floats]:
    """The exact 95% interval of a Poisson mean (Garwood 1936)."""
    return np.nan_to_num(gammaincinv(counts, 0.025)), gammaincinv(counts + 1, 0.975)


def _likelihoods(groups: Sequence[Group], indices: Floats) -> tuple[Floats, Floats]:
    """For each index: the multinomial log-likelihood of the sizes within the groups, and the
    count expected in each group at one flare a day above the first group's cut."""
    within, expected = np.zeros(len(indices)), []
    for group in groups:
        recovered = group.response.recovered(group.cut)
        bins = min(_MOST_BINS, len(recovered) // _INJECTIONS_A_BIN)
        edges = np.unique(np.append(group.cut, np.quantile(recovered, np.arange(1, bins) / bins)))
        above = group.response.expected(edges, groups[0].cut, indices, group.weights)
        shares = np.maximum(-np.diff(above, append=0) / above[:, :1], 1e-300)
        counts = -np.diff([group.count(edge) for edge in edges], append=0)
        within += xlogy(counts, shares).sum(axis=1)
        expected.append(above[:, 0])
    return within, np.transpose(expected)


def _division(totals: Floats, expected: Floats) -> Floats:
    """The multinomial log-likelihood of the groups' counts, if all groups have the same rate."""
    return xlogy(totals, expected / expected.sum(axis=1, keepdims=True)).sum(axis=1)


def _best(
    groups: Sequence[Group], indices: Floats, cut: float, *, differ: bool
) -> tuple[float, float]:
    """A quick fit of the index, and of the logarithm of the rate above `cut`."""
    totals = np.array([group.count() for group in groups])
    within, expected = _likelihoods(groups, indices)
    best = (within if differ else within + _division(totals, expected)).argmax()
    log_ratio = (indices[best] - 1) * np.log(cut / groups[0].cut)
    return indices[best], np.log(totals.sum() / expected[best].sum()) - log_ratio


def _widened(best: float, low: float, high: float, scatter: float) -> tuple[float, float]:
    """The interval, with a normal error of this standard deviation added in quadrature."""
    extra = _SIGMAS_95 * scatter
    return best - np.hypot(best - low, extra), best + np.hypot(high - best, extra)

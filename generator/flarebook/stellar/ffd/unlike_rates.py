"""A hierarchical model for groups of curves whose rates of flares may differ.

A few flares cannot show whether the rates differ. To assume one rate until a test rejects it gives
intervals that are too narrow. So the model allows for two kinds of difference:

    rate of a curve = r × noise^trend        (a noisier curve is often a more active star's)
    r of a group ~ Gamma(mean R, shape k)

A group's count is then negative binomial (a Poisson-gamma mixture). The trend, R and k are
integrated out on a grid.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import gammaln, logsumexp, softmax, xlogy

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.ffd.groups import Group, dispersion

TRENDS = np.arange(-8, 9) / 4
_TREND_SPREAD = 1.5  # the deviation of its normal prior
# The values of k, with equal priors. Rates then scatter by 20%, by 50%, or by orders of magnitude.
_SHAPES = np.array([30.0, 4.0, 0.7])
# The values of R, divided by the `_pooled` rate. The prior is flat in ln R.
_MEANS = np.exp(np.arange(-25, 26) / 5)


@dataclass(frozen=True)
class UnlikeRates:
    counts: Floats
    """The weighted count of flares in each group, divided by their `dispersion`."""
    expected: Floats
    """[index, trend, group]: the expected value of that count, if r = 1."""
    time_shares: Floats
    """[trend, group]: the weight of the group's r in the mean rate of the sample."""
    grid: Floats
    """[index, trend, k, R]: the log-posterior, less a constant."""

    @classmethod
    def of(cls, groups: Sequence[Group], size: float, indices: Floats) -> Self:
        """Rates are those above the true `size`, for each of these indices of the power law."""
        scale = dispersion(np.concatenate([group.counted() for group in groups]))
        counts = np.array([group.count() for group in groups]) / scale
        by_group = [[group.expected(size, indices, trend) for trend in TRENDS] for group in groups]
        expected = np.transpose(by_group) / scale
        days = np.array([[each.response.total_days(trend) for each in groups] for trend in TRENDS])
        # The likelihood of which curves within each group have the flares. It depends on the trend.
        noisiness = sum(group.summed_log_noise() for group in groups) / scale
        level = expected[:, TRENDS == 0]
        of_hosts = TRENDS * noisiness + (xlogy(counts, level) - xlogy(counts, expected)).sum(axis=2)
        prior = -0.5 * (TRENDS / _TREND_SPREAD) ** 2
        # The negative binomial likelihood of the groups' counts.
        shape = _SHAPES[:, None, None]
        mean = (_pooled(counts, expected)[..., None] * expected)[:, :, None, None] * _MEANS[:, None]
        of_counts = gammaln(shape + counts) - gammaln(shape) + shape * np.log(shape)
        of_counts = of_counts + xlogy(counts, mean) - (shape + counts) * np.log(shape + mean)
        grid = of_counts.sum(axis=-1) + (of_hosts + prior)[..., None, None]
        return cls(counts, expected, days / days[TRENDS == 0].sum(), grid)

    @property
    def log_likelihood(self) -> Floats:
        """For each index, the log-likelihood of the division of the flares between the curves."""
        return np.asarray(logsumexp(self.grid, axis=(1, 2, 3)))

    def draw(self, rows: Ints, rng: np.random.Generator) -> tuple[Floats, Ints, Floats]:
        """One sample from the posterior for each of `rows`, which are places among the indices.

        Returns the sample's mean rate, the place of the trend in `TRENDS`, and [draw, group] each
        group's r.
        """
        cells = np.empty(len(rows), int)
        for row in np.unique(rows):
            posterior = softmax(self.grid[row].ravel())
            cells[rows == row] = rng.choice(len(posterior), np.sum(rows == row), p=posterior)
        trend, of_shape, of_mean = np.unravel_index(cells, self.grid.shape[1:])
        expected, shape = self.expected[rows, trend], _SHAPES[of_shape, None]
        mean = (_pooled(self.counts, expected) * _MEANS[of_mean])[:, None]
        rates = rng.gamma(shape + self.counts) / (shape / mean + expected)
        return np.sum(rates * self.time_shares[trend], axis=1), trend, rates


def _pooled(counts: Floats, expected: Floats) -> Floats:
    """The rate that fits best if all groups have the same."""
    return np.asarray(counts.sum() / expected.sum(axis=-1))

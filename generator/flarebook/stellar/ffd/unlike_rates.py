"""The rates of unlike curves. A few flares cannot show whether they differ.

The rate follows a power of a curve's noise, since a noisier curve is often that of a more luminous
and more active star. Around that trend, each group's rate is drawn from a gamma distribution with
the mean R and the shape k, so its count is negative binomial (Poisson-gamma mixture). The trend, R
and k are integrated out. To assume one rate until a test rejects it gives narrow intervals
that too often miss the truth.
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
# Equally likely beforehand: rates that scatter by a fifth, up to orders of magnitude.
_SHAPES = np.array([30.0, 4.0, 0.7])
# The values of R, over the rate that the groups would have without any scatter.
_MEANS = np.exp(np.arange(-25, 26) / 5)


@dataclass(frozen=True)
class UnlikeRates:
    counts: Floats
    """The flares of each group, over their `dispersion`."""
    expected: Floats
    """[index, trend, group]: the mean of that count at a rate of 1."""
    time_shares: Floats
    """[trend, group]: what a rate of 1 adds to the mean rate of the sample."""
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
        # Within a group, the flares fall to the curves as the trend says.
        noisiness = sum(group.summed_log_noise() for group in groups) / scale
        level = expected[:, TRENDS == 0]
        of_hosts = TRENDS * noisiness + (xlogy(counts, level) - xlogy(counts, expected)).sum(axis=2)
        prior = -0.5 * (TRENDS / _TREND_SPREAD) ** 2
        shape = _SHAPES[:, None, None]
        mean = (_pooled(counts, expected)[..., None] * expected)[:, :, None, None] * _MEANS[:, None]
        of_counts = gammaln(shape + counts) - gammaln(shape) + shape * np.log(shape)
        of_counts = of_counts + xlogy(counts, mean) - (shape + counts) * np.log(shape + mean)
        grid = of_counts.sum(axis=-1) + (of_hosts + prior)[..., None, None]
        return cls(counts, expected, days / days[TRENDS == 0].sum(), grid)

    @property
    def log_likelihood(self) -> Floats:
        """For each index, that of the flares' division between the curves."""
        return np.asarray(logsumexp(self.grid, axis=(1, 2, 3)))

    def draw(self, rows: Ints, rng: np.random.Generator) -> tuple[Floats, Ints, Floats]:
        """From the posterior, at each of these places among the indices: the sample's mean rate,
        the place among `TRENDS`, and [draw, group] the groups' rates at the usual noise."""
        cells = np.empty(len(rows), int)
        for row in np.unique(rows):
            chances = softmax(self.grid[row].ravel())
            cells[rows == row] = rng.choice(len(chances), np.sum(rows == row), p=chances)
        trend, of_shape, of_mean = np.unravel_index(cells, self.grid.shape[1:])
        expected, shape = self.expected[rows, trend], _SHAPES[of_shape, None]
        mean = (_pooled(self.counts, expected) * _MEANS[of_mean])[:, None]
        rates = rng.gamma(shape + self.counts) / (shape / mean + expected)
        return np.sum(rates * self.time_shares[trend], axis=1), trend, rates


def _pooled(counts: Floats, expected: Floats) -> Floats:
    return np.asarray(counts.sum() / expected.sum(axis=-1))

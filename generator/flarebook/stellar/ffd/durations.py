"""How long the injected flares last. A slow flare is missed more often than a fast one of its size.

The flares that were found are therefore faster than those that happened. So flares are injected
with a wide log-normal spread of durations, and are then weighted until those that are found again
last as long as the real ones. That is importance sampling, over a grid of narrower distributions.

A flare's *stretch* is the logarithm of its duration, in deviations from the middle of that spread.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import softmax

from flarebook.run.arrays import Floats
from flarebook.stellar.ffd.groups import Group
from flarebook.stellar.simulate.inject import RISE_PER_DECAY

# Larger flares last longer, but no more steeply than as the root of their size.
_STEEPEST_TREND = 0.5
# In the logarithm: what is added to the mean and to the deviation of the durations that were found.
_SLOWER, _WIDER = 0.2, 0.6
# The means and deviations of the stretch that the true flares may have.
_MEANS, _DEVIATIONS = np.arange(-5, 6) / 4, np.array([0.45, 0.6, 0.8, 1.0])
_FEWEST_RECOVERED = 10


@dataclass(frozen=True)
class Durations:
    """A log-normal distribution of the rise plus the decay, whose middle follows the size."""

    log_seconds: float
    """At the size 1."""
    trend: float
    spread: float
    rise_shares: Floats
    """The rise over the whole duration, of each flare that serves as a pattern."""

    @classmethod
    def like(cls, flares: pd.DataFrame) -> Self:
        """Wider than those of the larger half of the flares, which selection distorts least."""
        from scipy.stats import theilslopes  # slow to import

        flares = flares[flares["size"] >= flares["size"].median()]
        rise, decay = time_scales(flares)
        log_size, log_seconds, trend = np.log(flares["size"].to_numpy()), np.log(rise + decay), 0.0
        if flares["size"].nunique() > 2:
            fit = theilslopes(log_seconds[:1000], log_size[:1000])
            trend = min(fit.slope, _STEEPEST_TREND) if fit.low_slope > 0 else 0.0
        rest = log_seconds - trend * log_size
        return cls(
            rest.mean() + _SLOWER, trend, np.hypot(rest.std(), _WIDER), rise / (rise + decay)
        )

    def draw(self, sizes: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """A rise and a decay for each size."""
        seconds = sizes**self.trend * rng.lognormal(self.log_seconds, self.spread, len(sizes))
        share = rng.choice(self.rise_shares, len(sizes))
        return share * seconds, (1 - share) * seconds

    def stretch(self, sizes: Floats, seconds: Floats) -> Floats:
        return np.asarray((np.log(seconds / sizes**self.trend) - self.log_seconds) / self.spread)


def time_scales(flares: pd.DataFrame) -> tuple[Floats, Floats]:
    """Each flare's rise and decay. One that was not seen is taken from the other."""
    decay = flares["decay"].fillna(flares["rise"] / RISE_PER_DECAY)
    decay = decay.fillna(flares["t_end"] - flares["t_start"])
    return flares["rise"].fillna(RISE_PER_DECAY * decay).to_numpy(), decay.to_numpy()


def with_fitted_durations(
    groups: Sequence[Group], index: float, draws: int, rng: np.random.Generator
) -> list[Group]:
    """The groups with their injections weighted by the posterior mean, and with `draws` other
    weightings from the posterior. `index` is that of the power law, about."""
    mean, deviation = (grid.reshape(-1, 1) for grid in np.meshgrid(_MEANS, _DEVIATIONS))
    log_posterior, weightings = np.zeros(len(mean)), []
    for group in groups:
        stretch = group.response.stretch
        weights = np.exp((stretch**2 - ((stretch - mean) / deviation) ** 2) / 2)
        # Each group keeps its time watched.
        weights /= np.average(weights, axis=1, weights=group.response.days)[:, None]
        log_posterior += _log_likelihood(group, weights, index)
        weightings.append(weights)
    chances = softmax(log_posterior)
    drawn, fitted = rng.choice(len(chances), draws, p=chances), []
    for group, weights in zip(groups, weightings, strict=True):
        best = chances @ weights
        response = replace(group.response, days=group.response.days * best)
        others = weights[drawn] / best
        fitted.append(replace(group, response=response, cut=response.cut(), other_weights=others))
    return fitted


def _log_likelihood(group: Group, weights: Floats, index: float) -> Floats | float:
    """For each row of `weights`, that of the stretches of the group's real flares. They are taken
    as normal, with the mean and variance of the injected flares that were found again."""
    response = group.response
    is_found = response.measured >= response.lowest_cut
    is_counted = group.sizes >= response.lowest_cut
    if np.sum(is_found) < _FEWEST_RECOVERED or not is_counted.any():
        return 0.0
    common = (response.true / response.smallest) ** (1 - index) * response.days
    shares = (weights * common * response.credit * response.probability)[:, is_found]
    shares /= shares.sum(axis=1, keepdims=True)
    measured = np.asarray(response.measured_stretch)[is_found]
    mean = shares @ measured
    variance = shares @ measured**2 - mean**2 + 0.1
    deviations = (np.asarray(group.stretches)[:, None] - mean) ** 2 / variance + np.log(variance)
    return np.asarray(-0.5 * (is_counted * group.probabilities) @ deviations)

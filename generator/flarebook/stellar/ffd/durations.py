"""The durations of the injected flares.

A slow flare is missed more often than a fast one of the same size, so the flares that were found
are faster than those that happened. Flares are therefore injected with a wide log-normal
distribution of durations. They are then weighted, so that the recovered ones last as long as the
real ones. This is importance sampling, over a grid of narrower distributions.

A duration T at the size E is given by its z-score in the injected distribution:

    duration_z = (ln T - trend × ln E - log_seconds) / spread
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

# Larger flares last longer. The trend is limited to T ∝ E^0.5.
_STEEPEST_TREND = 0.5
# The injected distribution of ln T has its mean raised by the first value. The second is added in
# quadrature to its standard deviation.
_SLOWER, _WIDER = 0.2, 0.6
# The grid of μ and σ for the `duration_z` of the true flares.
_MEANS, _DEVIATIONS = np.arange(-5, 6) / 4, np.array([0.45, 0.6, 0.8, 1.0])
_FEWEST_RECOVERED = 10


@dataclass(frozen=True)
class Durations:
    """A log-normal distribution of the duration (rise plus decay). Its median grows as the size
    to the power of `trend`."""

    log_seconds: float
    """The mean of ln T at the size 1."""
    trend: float
    spread: float
    """The standard deviation of ln T."""
    rise_shares: Floats
    """Rise ÷ duration of the real flares. Each injected flare takes one of these values."""

    @classmethod
    def like(cls, flares: pd.DataFrame) -> Self:
        """A distribution that is wider and slower than that of these flares.

        Only the larger half of the flares is used, because those are least affected by selection.
        The trend is their Theil-Sen slope, if that is significantly above 0.
        """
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

    def z_score(self, sizes: Floats, seconds: Floats) -> Floats:
        return np.asarray((np.log(seconds / sizes**self.trend) - self.log_seconds) / self.spread)


def time_scales(flares: pd.DataFrame) -> tuple[Floats, Floats]:
    """Each flare's rise and decay time. If only one was measured, the other is estimated from
    it."""
    decay = flares["decay"].fillna(flares["rise"] / RISE_PER_DECAY)
    decay = decay.fillna(flares["t_end"] - flares["t_start"])
    return flares["rise"].fillna(RISE_PER_DECAY * decay).to_numpy(), decay.to_numpy()


def with_fitted_durations(
    groups: Sequence[Group], index: float, draws: int, rng: np.random.Generator
) -> list[Group]:
    """Weight the injected flares, so that their durations fit those of the real flares.

    Each point of the grid is a normal distribution N(μ, σ) of `duration_z`. It gives an injected
    flare the weight N(z; μ, σ) / N(z; 0, 1). The groups get the posterior mean of these weights,
    and `draws` samples from the posterior for the error. `index` is a rough index of the power law.
    """
    mean, deviation = (grid.reshape(-1, 1) for grid in np.meshgrid(_MEANS, _DEVIATIONS))
    log_posterior, weightings = np.zeros(len(mean)), []
    for group in groups:
        duration_z = group.response.duration_z
        weights = np.exp((duration_z**2 - ((duration_z - mean) / deviation) ** 2) / 2)
        # Normalised, so that the weights do not change the group's time watched.
        weights /= np.average(weights, axis=1, weights=group.response.days)[:, None]
        log_posterior += _log_likelihood(group, weights, index)
        weightings.append(weights)
    posterior = softmax(log_posterior)
    drawn, fitted = rng.choice(len(posterior), draws, p=posterior), []
    for group, weights in zip(groups, weightings, strict=True):
        best = posterior @ weights
        response = replace(group.response, days=group.response.days * best)
        others = weights[drawn] / best
        fitted.append(replace(group, response=response, cut=response.cut(), other_weights=others))
    return fitted


def _log_likelihood(group: Group, weights: Floats, index: float) -> Floats | float:
    """The log-likelihood of the real flares' durations, for each row of `weights`.

    The measured `duration_z` is taken as normal, with the weighted mean and variance of the
    injected flares that were recovered.
    """
    response = group.response
    is_found = response.measured >= response.lowest_cut
    is_counted = group.sizes >= response.lowest_cut
    if np.sum(is_found) < _FEWEST_RECOVERED or not is_counted.any():
        return 0.0
    common = (response.true / response.smallest) ** (1 - index) * response.days
    shares = (weights * common * response.detection * response.probability)[:, is_found]
    shares /= shares.sum(axis=1, keepdims=True)
    measured = np.asarray(response.measured_duration_z)[is_found]
    mean = shares @ measured
    # The constant keeps the variance above 0 when a few flares have nearly all the weight.
    variance = shares @ measured**2 - mean**2 + 0.1
    deviations = (np.asarray(group.duration_z)[:, None] - mean) ** 2 / variance + np.log(variance)
    return np.asarray(-0.5 * (is_counted * group.probabilities) @ deviations)

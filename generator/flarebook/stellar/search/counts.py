"""Every bin as Poisson counts, so that one search serves photons, rates and optical fluxes."""

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.counts import PoissonCounts, real_counts
from flarebook.stellar.numerics.scaled import Scaled

# At this signal-to-noise ratio in a bin, the Poisson distribution is Gaussian for all purposes.
_GAUSSIAN_SNR = 1e4
# Bins further from the median than this many median errors do not set the detector's gain.
_ORDINARY_ERRORS = 6.0


def search_counts(bins: Scaled) -> PoissonCounts:
    """Real counts where they are known. Elsewhere, the counts that would give the stated errors."""
    each, columns = bins.each, real_counts(bins)
    if not bins.is_poisson.all():
        pairs = zip(columns, _equivalent_counts(bins), strict=True)
        columns = [np.where(each.spread(bins.is_poisson), *pair) for pair in pairs]
    counts, effective_exposure, pedestal = columns
    mean = np.maximum(each.sum(counts - pedestal), 1 - each.sum(pedestal)) / each.sum(
        effective_exposure
    )
    # Equivalent counts can be far above their mean's, where an error is stated much too small.
    least = np.where(each.spread(bins.is_poisson), 0.0, 0.1 * counts)
    steady = np.maximum(pedestal + effective_exposure * each.spread(mean), least + 1e-9)
    return PoissonCounts(counts, effective_exposure, pedestal, steady)


def _equivalent_counts(bins: Scaled) -> tuple[Floats, Floats, Floats]:
    """Counts, effective exposure and pedestal with the signal-to-noise ratio of the rates.

    The variance of a rate y is taken as v + gain (y − m) / exposure, where m is the median rate.
    The gain is the slope of the stated variances against the rates, and is 0 for errors that do
    not depend on the rate. Counts (y − m + c) c / v, with c = v exposure / gain, have that
    variance.
    """
    each, exposure = bins.each, bins.exposure
    median = each.spread(each.median(bins.y))
    offset, power = bins.y - median, bins.error**2 * exposure
    usual_power = each.median(power)
    is_ordinary = offset**2 * exposure <= _ORDINARY_ERRORS**2 * each.spread(usual_power)
    is_ordinary &= power <= _ORDINARY_ERRORS**2 * each.spread(usual_power)
    weight = exposure * (is_ordinary + 1e-100)
    centred = offset - each.spread(each.mean(offset, weight))
    gain = each.mean(power * centred, weight) / (each.mean(centred**2, weight) + 1e-20)
    usual_error = np.sqrt(usual_power / each.mean(exposure, exposure))
    least_gain = usual_power / (_GAUSSIAN_SNR * usual_error)
    # A bin's variance cannot be less than that of one count, which is gain² / exposure².
    gain = np.clip(gain, least_gain, np.sqrt(usual_power * each.mean(exposure, exposure)))
    zero_point = each.spread(usual_power / gain)
    # An error that came from the counts is too small in a bin that happens to be low.
    steady_power = np.maximum(power - each.spread(gain) * offset, each.spread(usual_power) / 2)
    effective_exposure = zero_point * exposure / steady_power
    counts = np.maximum(effective_exposure * (offset + zero_point), 0.0)
    return counts, effective_exposure, effective_exposure * (zero_point - median)

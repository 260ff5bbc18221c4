"""Curves in the units that the fits work in, with the errors that they weigh by."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.stellar.curves import GAUSSIAN, POISSON, Curves
from flarebook.stellar.numerics.compiled import kernel

POOLED_COUNTS = 20
"""A bin with fewer counts takes its error from as many neighbours as hold this many."""
_OUTLIER_ALLOWANCE = 6.0  # in χ²
_TICKS_PER_BIN = 2**16


@dataclass(frozen=True)
class Segments:
    """Sums and the like over each curve's bins. No curve may be empty."""

    offsets: Ints

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def ends(self) -> tuple[Ints, Ints]:
        """For each bin, the first and the last bin of its curve."""
        return self.offsets[:-1].repeat(self.sizes), self.offsets[1:].repeat(self.sizes) - 1

    def __iter__(self) -> Iterator[slice]:
        return (slice(first, last) for first, last in pairwise(self.offsets.tolist()))

    def bins(self, index: int) -> slice:
        return slice(self.offsets[index], self.offsets[index + 1])

    def sum(self, values: Floats | Bools) -> Floats:
        return np.add.reduceat(values, self.offsets[:-1], dtype=np.float64)

    def max(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self.offsets[:-1])

    def mean(self, values: Floats | Bools, weights: Floats | Bools) -> Floats:
        return self.sum(values * weights) / self.sum(weights)

    def median(self, values: Floats) -> Floats:
        ordered = values.copy()
        for bins in self:
            ordered[bins].sort()
        starts = self.offsets[:-1]
        return (ordered[starts + (self.sizes - 1) // 2] + ordered[starts + self.sizes // 2]) / 2

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """One value a curve, repeated for each of its bins."""
        return np.repeat(values, self.sizes)


@dataclass(frozen=True)
class Scaled:
    """A batch of curves, with times in bins and rates in units of about each curve's mean.

    The values are rounded slightly. A rescaled or shifted curve then gives exactly the same
    numbers, so rounding errors cannot decide between equally good fits.
    """

    each: Segments
    t_first: Floats
    bin_seconds: Floats
    flux_unit: Floats
    span: Floats
    """The time from the first bin to the last, in bins."""
    is_poisson: Bools
    """For each curve, whether `y + background` is `counts * one_count`."""
    is_plain: Bools
    """Whether that holds with no background subtracted."""
    t: Floats
    """The time of each bin, in bins since the curve's first."""
    y: Floats
    """The rate in each bin, in `flux_unit`."""
    error: Floats
    exposure: Floats
    counts: Floats
    one_count: Floats
    """The value of `y` that one count gives in each bin."""
    background: Floats
    """The background that was subtracted. It and its variance are valid only if `is_poisson`."""
    background_variance: Floats

    @cached_property
    def cautious_variance(self) -> Floats:
        """The variance for tests of significance.

        An error that was computed from the counts is too small in a bin that is low by chance. So
        the variance for a second of exposure is raised to the curve's median, and to the lower of
        the bin's two neighbours.
        """
        per_second = self.error**2 * self.exposure
        around = np.minimum(np.roll(per_second, 1), np.roll(per_second, -1))
        around[self.each.offsets[:-1]] = around[self.each.offsets[1:] - 1] = 0.0
        typical = np.maximum(around, self.each.spread(self.each.median(per_second)))
        return np.maximum(per_second, typical) / self.exposure

    @cached_property
    def w(self) -> Floats:
        return self.error**-2

    @cached_property
    def level(self) -> Floats:
        """The weighted mean of each curve."""
        return self.each.mean(self.y, self.w)

    @cached_property
    def centred(self) -> Floats:
        return self.y - self.each.spread(self.level)

    @cached_property
    def chi2(self) -> Floats:
        """The χ² of each curve about its weighted mean."""
        return self.each.sum(self.w * self.centred**2)


def scale(curves: Curves) -> Scaled:
    each = Segments(curves.offsets)
    exposure = curves.exposure
    total = each.sum(exposure)
    mean = each.mean(curves.rate, exposure)
    # After a background is subtracted, the mean can be near zero. The unit is then the error of the
    # mean.
    largest = each.max(curves.error)
    relative = curves.error / each.spread(largest) * exposure
    unit = np.maximum(np.abs(mean), np.sqrt(each.sum(relative**2)) / total * largest)
    y, error = curves.rate / each.spread(unit), curves.error / each.spread(unit)

    counts = np.nan_to_num(curves.counts)
    is_plain, is_poisson = curves.noise_model == POISSON, curves.noise_model != GAUSSIAN
    background = np.nan_to_num(curves.background) / each.spread(unit) * each.spread(~is_plain)
    size = each.sum((y + background) * exposure) / np.maximum(each.sum(counts), 1.0)
    one_count = each.spread(np.where(is_poisson, size, 1.0)) / exposure
    background_variance = np.maximum(error**2 - np.maximum(counts, 1) * one_count**2, 0.0)
    background_variance *= each.spread(~is_plain)
    pooled = _pooled_variance(curves.offsets.astype(np.int64), counts, exposure.copy())
    variance = np.maximum(pooled * one_count, background) * one_count + background_variance
    error = np.where(each.spread(is_poisson), np.sqrt(variance), error)

    t_first = curves.time[curves.offsets[:-1]]
    step = _rounded(curves.info["bin_seconds"].to_numpy(float))
    t = (curves.time - each.spread(t_first)) / each.spread(step)
    t = np.round(t * _TICKS_PER_BIN) / _TICKS_PER_BIN
    return Scaled(
        each=each,
        t_first=t_first,
        bin_seconds=step,
        flux_unit=unit,
        span=np.maximum(each.max(t), 1.0),
        is_poisson=is_poisson,
        is_plain=is_plain,
        t=t,
        y=_rounded(y),
        error=_rounded(error),
        exposure=exposure,
        counts=counts,
        one_count=one_count,
        background=background,
        background_variance=background_variance,
    )


def _rounded(values: Floats) -> Floats:
    """The values rounded to 28 bits, which is about 8 digits."""
    fraction, exponent = np.frexp(values)
    return np.ldexp(np.round(fraction * 2**28), exponent - 28)


@kernel
def _pooled_variance(offsets: Ints, counts: Floats, exposure: Floats) -> Floats:
    """The variance of each bin's counts.

    With few counts, errors of √n give too much weight to low bins, and bias every fit. So the
    variance is the counts expected from the mean rate around the bin (Churazov et al. 1996).
    """
    variance = np.empty(len(counts))
    sums = np.zeros((2, len(counts) + 1))
    for curve in range(len(offsets) - 1):
        first, last = offsets[curve], offsets[curve + 1]
        sums[0, first] = sums[1, first] = 0.0
        for i in range(first, last):
            sums[0, i + 1], sums[1, i + 1] = sums[0, i] + counts[i], sums[1, i] + exposure[i]
        for i in range(first, last):
            low, high, reach = i, i + 1, 0
            while sums[0, high] - sums[0, low] < POOLED_COUNTS and high - low < last - first:
                reach += 1 + reach // 4
                low, high = max(i - reach, first), min(i + reach + 1, last)
            rate = (sums[0, high] - sums[0, low]) / (sums[1, high] - sums[1, low])
            variance[i] = expected = rate * exposure[i]
            excess = counts[i] - expected
            if excess > 0 and expected > 0:
                # The variance of a high bin is raised, so that its χ² is not much larger than its
                # Poisson deviance.
                deviance = 2 * (counts[i] * math.log(counts[i] / expected) - excess)
                variance[i] = max(expected, excess * excess / (deviance + _OUTLIER_ALLOWANCE))
    return variance

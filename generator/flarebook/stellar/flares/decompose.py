"""One curve as a baseline plus flares.

Candidates are added while they explain anything at all, so that no flare hides in the noise that
the others seem to make. Then the weakest are taken away until every one left is significant.
Times are in bins, and fluxes in units of the mean.
"""

import math
from itertools import pairwise

import numpy as np

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.features.least_squares import FLARE, SHAPE, polish
from flarebook.stellar.features.scaled import Scaled
from flarebook.stellar.features.search import MIN_FLARE_SCALE, search_flare
from flarebook.stellar.flares.baseline import Noise, likeliest_noise
from flarebook.stellar.flares.flare import Flare
from flarebook.stellar.flares.scatter import Scatter

_MIN_DECAY = 0.5
_MAX_HEIGHT = 2.5  # times the curve's range
_MISFIT = 0.12  # the share of its flux by which a real flare departs from the model
_WORTH_TRYING = 8.0  # in -2 log likelihood
_SURVIVES_REFIT = 0.6  # the share of the threshold left when the noise may explain the flare
_VALLEY_SIGMA = 3.0
_SKEWED = 0.5
_ROUNDS = 12
_STRETCH = 256  # bins searched at a time, and twice the margin that a fit keeps around its flare


def threshold(n_bins: Ints | int) -> Floats:
    """The drop in χ² that about one simulated constant curve in a thousand reaches by chance."""
    return 15.0 + 2 * np.log(n_bins)


def decompose(curves: Scaled, index: int) -> "Decomposition":
    """A curve crowded with flares looks like noise to a search that adds one at a time. So one that
    is left noisy, and skewed as flares would make it, is tried again from a constant baseline."""
    first = Decomposition(curves, index, starts_steady=False)
    rest = first.y - first.flaring - np.mean(first.y - first.flaring)
    if first.noise == Noise() or np.mean(rest**3) < _SKEWED * np.std(rest) ** 3:
        return first
    second = Decomposition(curves, index, starts_steady=True)
    is_better = len(second.flares) > len(first.flares) and second.cost() < first.cost()
    return second if is_better else first


class Decomposition:
    def __init__(self, curves: Scaled, index: int, *, starts_steady: bool) -> None:
        bins = curves.each.bins(index)
        self.t, self.y = curves.t[bins], curves.y[bins]
        self.span = float(curves.span[index])
        self.flares: list[Flare] = []
        self.flaring = np.zeros(len(self.t))
        """The sum of the flares."""
        self.baseline = np.full(len(self.t), curves.level[index])
        self.noise = Noise()
        self._measured_variance = curves.cautious_variance[bins]
        self._scatter = Scatter.of(curves, index)
        self._tallest = _MAX_HEIGHT * np.ptp(self.y)
        self._everything = slice(0, len(self.t))

        self._is_steady = starts_steady
        self._fit_baseline()
        self._grow()
        self._is_steady = False
        self._prune()

    def cost(self) -> float:
        """-2 log likelihood, and a price for each flare."""
        variance = self._measured_variance + (_MISFIT * self.flaring) ** 2
        _, cost = likeliest_noise(self.t, self.y - self.flaring, variance, len(self.t) - 1)
        return cost + len(self.flares) * float(threshold(len(self.t)))

    def _grow(self) -> None:
        n = len(self.t)
        stretches: list[slice] = []
        length = _STRETCH
        while length < n:
            firsts = range(0, n - length // 2, length // 2)
            stretches = [slice(first, first + length) for first in firsts] + stretches
            length *= 8
        stretches.insert(0, self._everything)
        for _ in range(min(_ROUNDS, n // 5)):
            stretches = [bins for bins in stretches if self._try_adding(bins)]
            if not stretches:
                return
            self._settle()

    def _try_adding(self, bins: slice) -> bool:
        t, rest = self.t[bins], (self.y[bins] - self.flaring[bins])
        variance = self._measured_variance[bins] + (_MISFIT * self.flaring[bins]) ** 2
        w, longest, starts = 1 / variance, max(t[-1] - t[0], 4.0), []
        # The baseline has swallowed part of any flare, so look both above it and above a constant.
        for residual in (rest - self.baseline[bins], rest):
            starts.append(search_flare(t, residual - residual @ w / w.sum(), w, longest / 4)[:2])
        flare = Flare(longest)
        self._fit(flare, bins, variance, np.concatenate(starts))
        # One that outgrows its stretch is left to a longer stretch, which keeps the time linear.
        outgrows = bins != self._everything and flare.rise + flare.decay > longest / 4
        if outgrows or not self._is_useful(flare):
            self.flaring[flare.bins] -= flare.flux
            return False
        self.flares.append(flare)
        return True

    def _is_useful(self, flare: Flare) -> bool:
        self._refit(flare)
        if self._is_steady:
            return bool(self._gain(flare) > threshold(len(self.t)))
        return self._gain_over_noise(flare) > max(_WORTH_TRYING, 2 * math.log(len(self.t)))

    def _prune(self) -> None:
        needed = threshold(len(self.t))
        while self.flares:
            self._settle()
            for flare in self.flares:
                flare.gain = self._gain(flare)
            doubtful = {flare for flare in self.flares if flare.gain < needed} or self._shoulders()
            doubtful = doubtful or {
                flare
                for flare in self.flares
                if self._gain_over_noise(flare) < _SURVIVES_REFIT * needed
            }
            if not doubtful:
                return
            ranked = sorted((f for f in self.flares if f in doubtful), key=lambda f: f.gain)
            for flare in ranked[: 1 + len(ranked) // 3]:
                self.flaring[flare.bins] -= flare.flux
                self.flares.remove(flare)
        self._fit_baseline()

    def _shoulders(self) -> set[Flare]:
        """The lesser of each two neighbours with no valley between: they are one uneven flare."""
        shoulders = set()
        excess = self.y - self.baseline
        for first, second in pairwise(self.flares):
            if first.end < second.start:
                continue
            left, right = (self.nearest(flare.peak) for flare in (first, second))
            bins = slice(left, right + 1)
            if right - left >= 2:
                # Noise fakes valleys in the data, and cusps fake them in the model: ask both.
                valley = 1 + self.flaring[bins][1:-1].argmin()
                top = 0 if self.flaring[left] < self.flaring[right] else -1
                variance = self._variance(bins, self.flaring[bins]) * self.noise.excess
                drop = excess[bins][top] - excess[bins][valley]
                if drop > _VALLEY_SIGMA * math.sqrt(variance[top] + variance[valley]):
                    continue
            shoulders.add(min(first, second, key=lambda flare: flare.gain))
        return shoulders

    def nearest(self, time: float) -> int:
        after = min(max(int(self.t.searchsorted(time)), 1), len(self.t) - 1)
        return after - int(time - self.t[after - 1] < self.t[after] - time)

    def _settle(self) -> None:
        self._fit_baseline()
        for flare in self.flares:
            self._refit(flare)
        self.flares.sort(key=lambda flare: flare.peak)
        self._fit_baseline()

    def _fit_baseline(self) -> None:
        rest, variance = self.y - self.flaring, self._variance(self._everything, self.flaring)
        dof = len(rest) - 1 - 4 * len(self.flares)
        if not self._is_steady:
            self.noise, _ = likeliest_noise(self.t, rest, variance, dof)
        self.baseline = self.noise.smooth(self.t, rest, variance)

    def _refit(self, flare: Flare) -> None:
        first, last = self.t.searchsorted(
            [flare.peak - 10 * flare.rise, flare.peak + 10 * flare.decay]
        )
        bins = slice(max(first - _STRETCH // 2, 0), last + _STRETCH // 2)
        variance = self._variance(bins, self.flaring[bins] - flare.at(self.t[bins]))
        # A flare that has lost a neighbour may have to take its place, so also start symmetric.
        width = math.log(flare.rise + flare.decay)
        starts = np.array(
            [flare.fit[SHAPE:], (flare.peak + flare.decay - flare.rise, width, width)]
        )
        self._fit(flare, bins, variance, starts)

    def _fit(self, flare: Flare, bins: slice, variance: Floats, starts: Floats) -> None:
        self.flaring[flare.bins] -= flare.flux
        t, rest, longest = self.t[bins], self.y[bins] - self.flaring[bins], math.log(flare.longest)
        least = (0.0, t[0], math.log(_MIN_DECAY), math.log(MIN_FLARE_SCALE))
        bounds = np.array([least, (self._tallest, t[-1], longest, longest)])
        polish(FLARE, t, rest, self.noise.gains(t, variance), starts, bounds, flare.fit, flare.gram)
        flare.bins, flare.flux = bins, flare.at(t)
        self.flaring[bins] += flare.flux

    def _variance(self, bins: slice, misfitted: Floats) -> Floats:
        """Of the bins about the present model, allowing for the misfit of some of its flares."""
        flux = self.baseline[bins] + self.flaring[bins]
        return self._scatter.variance(bins, flux) + (_MISFIT * misfitted) ** 2

    def _contrast(self, flare: Flare) -> tuple[Floats, Floats, Floats, Floats]:
        """Times, residuals with the flare and without it, and the variances to compare them by."""
        bins = flare.bins
        t, others = self.t[bins], self.flaring[bins] - flare.flux
        without, misfit = self.y[bins] - others, (_MISFIT * others) ** 2
        quiet = self._scatter.variance(bins, self.baseline[bins] + others) + misfit
        null = self.noise.smooth(t, without, quiet) + others
        full = self.baseline[bins] + self.flaring[bins]
        variance = self._scatter.between(bins, null, full) + misfit
        return t, without - flare.flux, without, variance

    def _gain(self, flare: Flare) -> float:
        t, within, without, variance = self._contrast(flare)
        drop = self.noise.chi2(t, without, variance) - self.noise.chi2(t, within, variance)
        return drop / self.noise.excess

    def _gain_over_noise(self, flare: Flare) -> float:
        """The same when each side chooses its own noise, which may then explain the flare away."""
        t, within, without, variance = self._contrast(flare)
        costs = [likeliest_noise(t, y, variance, len(t) - 1)[1] for y in (without, within)]
        return costs[0] - costs[1]

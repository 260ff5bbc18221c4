"""The response of the search: how often flares of each true size are found, and at what measured
size."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import isotonic_regression

from flarebook.run.arrays import Bools, Floats, Ints

ASSUMED_INDEX = 2.0
"""The index that is used if too few flares remain for a fit. The Sun and stars have about this."""

# The cut is where completeness reaches this share of its maximum. Below that, completeness depends
# on the shapes of flares that were never seen.
_LEAST_COMPLETENESS = 0.25
# Completeness at the cut must also be at least this, so no rate is multiplied by more than 10.
_LEAST_SHARE_FOUND = 0.1
# If more of the found flares than this share blend with real ones, real flares fill the curve. The
# sizes of its flares would then follow from the assumed power law, and not from the data.
_MOST_BLENDED = 0.9
_FEWEST_RECOVERED = 30
_COMPLETENESS_STEPS = 24
# In ln(size): the width of a cell of the grid, and the scale on which the grid is smoothed.
_CELL, _SMOOTHING = 0.05, 0.35
_SIZE_CELLS, _RATIO_CELLS = 300, 200
_ROUNDS = 10
# `_detection` is computed at these indices, and interpolated between them.
_BLEND_INDICES = (1.5, ASSUMED_INDEX, 2.35, 2.7)


@dataclass(frozen=True)
class Response:
    """Each array has one value for each injected flare. Their true sizes are spread evenly in
    the logarithm, from `smallest` to `largest`."""

    true: Floats
    measured: Floats
    """NaN for a flare that was not found."""
    blended_with: Floats
    """The measured size of the real flare that it blended with; 0 if there was none."""
    days: Floats
    """The weight of the flare: the days watched × the range of ln(size) that it represents."""
    smallest: float
    largest: float
    lowest_cut: float
    """A flare that is measured below this size may be smaller than any injected flare."""
    probability: Floats | float = 1.0
    """The probability that the model gave it. Real flares are weighted by this too."""
    log_noise: Floats | float = 0.0
    """ln(the noise of its curve ÷ the typical noise of the sample)."""
    duration_z: Floats | float = 0.0
    measured_duration_z: Floats | float = 0.0
    """Its true and its measured duration, as defined in `durations.py`."""

    @property
    def detection(self) -> Floats:
        """The `_detection` of each flare at the assumed index."""
        return self._detections[_BLEND_INDICES.index(ASSUMED_INDEX)]

    @cached_property
    def _detections(self) -> Floats:
        return np.array([self._detection(index) for index in _BLEND_INDICES])

    def _detection(self, index: float) -> Floats:
        """The probability that each flare was found, and is the largest true flare in its blend.

        So each found flare is assigned to only one true flare. If every small flare in a blend
        counted as found, a steep law would predict the real flares themselves, and fit any data.

        The real flare in a blend may itself be a blend. The true size of its largest part is
        estimated from the injected flares that were measured at its size. That estimate depends on
        the index and on this function's own result, so it is iterated.
        """
        is_found = np.isfinite(self.measured)
        detection = is_found * (self.true > self.blended_with) * 1.0
        is_blended = is_found & (self.blended_with > 0)
        true, measured = self.true[is_found], self.measured[is_found]
        own_cells = self._cells(true, measured)
        blend_cells = self._cells(self.true[is_blended], self.blended_with[is_blended])
        weights = (true / self.smallest) ** (1 - index) * self.days[is_found]
        for _ in range(_ROUNDS if is_blended.any() else 0):
            grid = np.zeros((_SIZE_CELLS, _RATIO_CELLS))
            np.add.at(grid, own_cells, weights * detection[is_found])
            grid = gaussian_filter1d(grid, _SMOOTHING / _CELL, axis=0)
            smaller = (grid.cumsum(axis=1) - grid / 2)[blend_cells]
            total = grid.sum(axis=1)[blend_cells[0]]
            detection[is_blended] = np.divide(
                smaller, total, out=detection[is_blended], where=total > 0
            )
        return detection

    def _cells(self, true: Floats, measured: Floats) -> tuple[Ints, Ints]:
        """The cell of each flare on a grid of ln(measured) and ln(true ÷ measured)."""
        size = np.log(np.maximum(measured / self.smallest, 1)) / _CELL
        ratio = np.log(true / measured) / _CELL + _RATIO_CELLS / 2
        return (
            np.minimum(size, _SIZE_CELLS - 1).astype(int),
            np.clip(ratio, 0, _RATIO_CELLS - 1).astype(int),
        )

    def recovered(self, size: float) -> Floats:
        """The measured sizes, at or above `size`, of the flares that lead their blend or have
        none."""
        return self.measured[(self.measured >= size) & (self.detection > 0.5)]

    def of(self, is_kept: Bools) -> Self:
        names = ("true", "measured", "blended_with", "days", "probability", "log_noise")
        more = ("duration_z", "measured_duration_z")
        return replace(self, **{name: getattr(self, name)[is_kept] for name in names + more})

    def unweighted(self) -> Self:
        return replace(self, probability=1.0)

    def completeness(self, sizes: Floats) -> Floats:
        """The share of flares that is found at each true size. Isotonic regression makes it
        rise."""
        order = np.argsort(self.true)
        found = self.detection[order]
        # Averaged in groups first, or the ends would be the 0 and 1 of single flares.
        groups = np.array_split(np.arange(len(order)), min(_COMPLETENESS_STEPS, len(order)))
        shares = [np.average(found[rows], weights=self.days[order][rows]) for rows in groups]
        centres = [np.log(self.true[order][rows]).mean() for rows in groups]
        return np.interp(np.log(sizes), centres, isotonic_regression(shares).x)

    def cut(self) -> float:
        """The completeness limit, above which flares are fitted. It is infinite if too few
        injected flares are recovered above it, or if nearly all of those are blends."""
        if len(self.true) < _FEWEST_RECOVERED:
            return np.inf
        sizes = np.geomspace(self.lowest_cut, self.largest, 200)
        shares = self.completeness(sizes)
        is_enough = shares >= max(_LEAST_COMPLETENESS * shares[-1], _LEAST_SHARE_FOUND)
        cut = float(f"{sizes[np.argmax(is_enough)]:.2g}")
        if not is_enough.any() or len(self.recovered(cut)) < _FEWEST_RECOVERED:
            return np.inf
        is_blended = self.blended_with[self.measured >= cut] > 0
        return cut if is_blended.mean() <= _MOST_BLENDED else np.inf

    def expected(
        self,
        edges: Floats,
        cut: float,
        indices: Floats,
        weights: Floats | float = 1.0,
        trend: float = 0.0,
    ) -> Floats:
        """[index, edge]: the expected number of flares that are measured above each edge, if one
        flare a day is above the true size `cut`.

        With s = index - 1, that is the sum over the injected flares measured above the edge of

            s (true / cut)^-s × days × detection × probability

        The rate is that of a curve with the typical noise. It grows as noise^`trend`.
        """
        weights = weights * np.exp(trend * self.log_noise)
        slope = indices[:, None] - 1
        mixes = [np.interp(indices, _BLEND_INDICES, one) for one in np.eye(len(_BLEND_INDICES))]
        detection = np.transpose(mixes) @ self._detections * self.probability
        density = slope * (self.true / cut) ** -slope * self.days * detection * weights
        # Flares beyond the injected range are found as often as the largest tenth within it.
        is_top = self.true >= np.quantile(self.true, 0.9)
        watched = (self.detection * self.probability)[is_top].mean() * self.total_days(trend)
        beyond = watched * (np.maximum(self.largest, edges) / cut) ** -slope
        return density @ (self.measured[:, None] >= edges) + beyond

    def total_days(self, trend: float = 0.0) -> float:
        days = self.days * np.exp(trend * self.log_noise)
        return float(days.sum() / np.log(self.largest / self.smallest))

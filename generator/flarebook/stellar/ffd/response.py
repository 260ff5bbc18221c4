"""The response of the search: where flares of each true size are measured, if at all."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import isotonic_regression

from flarebook.run.arrays import Bools, Floats, Ints

ASSUMED_INDEX = 2.0
"""Serves where too few flares are left to fit one: about that of the Sun and stars."""

# Below this share of its best, completeness depends on the shapes of flares that were never seen.
_LEAST_COMPLETENESS = 0.25
# Nor is any rate corrected by more than the inverse of this.
_LEAST_SHARE_FOUND = 0.1
_FEWEST_RECOVERED = 30
_COMPLETENESS_STEPS = 24
# In the logarithm of size: the cells of a grid, and how far apart sizes still blend alike.
_CELL, _ALIKE = 0.05, 0.35
_SIZE_CELLS, _RATIO_CELLS = 300, 200
_ROUNDS = 10
# What blends are made of is worked out for these indices, which span those seen in stars.
_BLEND_INDICES = (1.5, ASSUMED_INDEX, 2.35, 2.7)


@dataclass(frozen=True)
class Response:
    """Injected flares. They cover the true sizes from `smallest` to `largest`."""

    true: Floats
    measured: Floats
    """NaN for a flare that was not found."""
    rival: Floats
    """The measured size of the flare that it blended with; 0 if there was none."""
    days: Floats
    """The watching that each stands for, for each unit of the logarithm of true size."""
    smallest: float
    largest: float
    lowest_cut: float
    """Flares measured below this may be smaller than any that was injected."""
    probability: Floats | float = 1.0
    """That of the row that it was found as. Found flares count by this, so injected ones must."""
    log_noise: Floats | float = 0.0
    """That of its curve, over the sample's usual noise."""
    stretch: Floats | float = 0.0
    measured_stretch: Floats | float = 0.0
    """Its true and its fitted duration, as `durations.py` defines the stretch."""

    @property
    def credit(self) -> Floats:
        return self._credits[_BLEND_INDICES.index(ASSUMED_INDEX)]

    @cached_property
    def _credits(self) -> Floats:
        return np.array([self._credit(index) for index in _BLEND_INDICES])

    def _credit(self, index: float) -> Floats:
        """The chance that it was found, and is the largest true flare in what was found.

        Each found flare so belongs to just one true flare. A share for every small flare beside it
        would let a steep law predict the very flares that the curves hold, and fit any data.

        A rival may be a blend itself. How large its leading flare is follows from the injected
        ones that were measured at its size, which depends on the index and on their own credit.
        """
        is_found = np.isfinite(self.measured)
        credit = is_found * (self.true > self.rival) * 1.0
        contested = is_found & (self.rival > 0)
        true, measured = self.true[is_found], self.measured[is_found]
        own_cells = self._cells(true, measured)
        rival_cells = self._cells(self.true[contested], self.rival[contested])
        weights = (true / self.smallest) ** (1 - index) * self.days[is_found]
        for _ in range(_ROUNDS if contested.any() else 0):
            grid = np.zeros((_SIZE_CELLS, _RATIO_CELLS))
            np.add.at(grid, own_cells, weights * credit[is_found])
            grid = gaussian_filter1d(grid, _ALIKE / _CELL, axis=0)
            smaller = (grid.cumsum(axis=1) - grid / 2)[rival_cells]
            total = grid.sum(axis=1)[rival_cells[0]]
            credit[contested] = np.divide(smaller, total, out=credit[contested], where=total > 0)
        return credit

    def _cells(self, true: Floats, measured: Floats) -> tuple[Ints, Ints]:
        """Places on a grid of the measured size, and of the true size over it."""
        size = np.log(np.maximum(measured / self.smallest, 1)) / _CELL
        ratio = np.log(true / measured) / _CELL + _RATIO_CELLS / 2
        return (
            np.minimum(size, _SIZE_CELLS - 1).astype(int),
            np.clip(ratio, 0, _RATIO_CELLS - 1).astype(int),
        )

    def recovered(self, size: float) -> Floats:
        """The measured sizes, from this one up, of those that were found in their own right."""
        return self.measured[(self.measured >= size) & (self.credit > 0.5)]

    def of(self, is_kept: Bools) -> Self:
        names = ("true", "measured", "rival", "days", "probability", "log_noise")
        more = ("stretch", "measured_stretch")
        return replace(self, **{name: getattr(self, name)[is_kept] for name in names + more})

    def unweighted(self) -> Self:
        return replace(self, probability=1.0)

    def completeness(self, sizes: Floats) -> Floats:
        """The share found at each true size, which is taken never to fall."""
        order = np.argsort(self.true)
        found = self.credit[order]
        # Averaged in groups first, or the ends would be the 0 and 1 of single flares.
        groups = np.array_split(np.arange(len(order)), min(_COMPLETENESS_STEPS, len(order)))
        shares = [np.average(found[rows], weights=self.days[order][rows]) for rows in groups]
        centres = [np.log(self.true[order][rows]).mean() for rows in groups]
        return np.interp(np.log(sizes), centres, isotonic_regression(shares).x)

    def cut(self) -> float:
        """The measured size above which flares are fitted; infinite if too few injected pass it."""
        if len(self.true) < _FEWEST_RECOVERED:
            return np.inf
        sizes = np.geomspace(self.lowest_cut, self.largest, 200)
        shares = self.completeness(sizes)
        is_enough = shares >= max(_LEAST_COMPLETENESS * shares[-1], _LEAST_SHARE_FOUND)
        cut = float(f"{sizes[np.argmax(is_enough)]:.2g}")
        return cut if is_enough.any() and len(self.recovered(cut)) >= _FEWEST_RECOVERED else np.inf

    def expected(
        self,
        edges: Floats,
        cut: float,
        indices: Floats,
        weights: Floats | float = 1.0,
        trend: float = 0.0,
    ) -> Floats:
        """[index, edge]: flares measured above each edge, at one a day above the true `cut`.

        That is the rate at the usual noise. It grows as the noise to the power of `trend`.
        """
        weights = weights * np.exp(trend * self.log_noise)
        slope = indices[:, None] - 1
        mixes = [np.interp(indices, _BLEND_INDICES, one) for one in np.eye(len(_BLEND_INDICES))]
        credit = np.transpose(mixes) @ self._credits * self.probability
        density = slope * (self.true / cut) ** -slope * self.days * credit * weights
        # Flares beyond the injected range are found as often as the largest tenth within it.
        is_top = self.true >= np.quantile(self.true, 0.9)
        watched = (self.credit * self.probability)[is_top].mean() * self.total_days(trend)
        beyond = watched * (np.maximum(self.largest, edges) / cut) ** -slope
        return density @ (self.measured[:, None] >= edges) + beyond

    def total_days(self, trend: float = 0.0) -> float:
        days = self.days * np.exp(trend * self.log_noise)
        return float(days.sum() / np.log(self.largest / self.smallest))

"""Which of a curve's fine bins are gathered into one cell."""

import numpy as np
from numpy.typing import NDArray

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.numerics.compiled import kernel
from flarebook.stellar.numerics.counts import PoissonCounts
from flarebook.stellar.numerics.resolution import BASE_SECONDS
from flarebook.stellar.numerics.scaled import Scaled
from flarebook.stellar.numerics.scan import window_deviance

_FEWEST_CELLS = 32  # before any is split
# A window is split off if it differs from this many of its own lengths on either side ...
_SURROUNDINGS = 8
# ... by this deviance above what the number of trials explains: once in some 100 steady curves.
_SPLIT_DEVIANCE = 8.0


def first_bins(bins: Scaled, counts: PoissonCounts, most_cells: int, most_split: int) -> Ints:
    """The first bin of each cell. A curve has up to `most_cells` cells before those around a change
    are split, and up to `most_split` afterwards."""
    each = bins.each
    places = np.round(bins.t).astype(np.int64)
    joined = _bins_in_a_cell(bins, most_cells)
    begins = np.zeros(len(places), dtype=bool)
    for index in np.flatnonzero(joined > 1).tolist():
        own = each.bins(index)
        observed, expected = counts.counts[own], counts.steady[own]
        _split(places[own], observed, expected, joined[index], most_split, begins[own])
    return np.flatnonzero(begins | each.spread(joined == 1))


def _bins_in_a_cell(bins: Scaled, most_cells: int) -> Ints:
    span = (bins.span + 1) * bins.bin_seconds
    halvings = np.minimum(np.floor(np.log2(span / _FEWEST_CELLS / BASE_SECONDS)), 0)
    doublings = np.maximum(
        np.ceil(np.log2(bins.each.sum(bins.exposure) / BASE_SECONDS / most_cells)), 0
    )
    width = BASE_SECONDS * 2 ** (halvings + doublings)
    return np.maximum(width / bins.bin_seconds + 1e-6, 1).astype(np.int64)


def bin_edges(bins: Scaled) -> tuple[Floats, Floats]:
    """Bins may differ in width: none is shorter than its exposure, or overlaps its neighbour."""
    step = bins.each.spread(bins.bin_seconds)
    centre, half = bins.t * step, np.maximum(step, bins.exposure) / 2
    start, stop = centre - half, centre + half
    overlaps = np.flatnonzero((stop[:-1] > start[1:]) & (bins.t[1:] > 0))
    share = half[overlaps] / (half[overlaps] + half[overlaps + 1])
    between = centre[overlaps] + share * np.diff(centre)[overlaps]
    stop[overlaps] = start[overlaps + 1] = between
    return start, np.maximum(stop, start + 1e-3 * step)


@kernel
def _split(
    places: Ints, counts: Floats, expected: Floats, joined: int, most: int, begins: NDArray
) -> None:
    """Mark the bins of one curve that begin a cell. `places` counts bins, those in gaps too."""
    n = len(places)
    observed, quiet, size = np.zeros(n + 1), np.zeros(n + 1), np.zeros(n)
    for i in range(n):
        observed[i + 1], quiet[i + 1] = observed[i] + counts[i], quiet[i] + expected[i]
    needed, cells = _SPLIT_DEVIANCE + 2 * np.log(n), np.inf
    while cells > most and needed < 1e12:
        for i in range(n):
            size[i] = joined
        length = 1
        while length < 2 * joined:
            half, marked = max(length // 2, 1), 0
            for first in range(0, n - length + 1, half):
                last = first + length
                low = max(first - _SURROUNDINGS * length, 0)
                high = min(last + _SURROUNDINGS * length, n)
                inside, total = observed[last] - observed[first], observed[high] - observed[low]
                share = (quiet[last] - quiet[first]) / (quiet[high] - quiet[low])
                if window_deviance(inside, total, share, needed) > needed:
                    # More is marked after the window than before it, for a flare's decay.
                    reach = min(last + 4 * length, n)
                    for i in range(max(first - 2 * length, marked), reach):
                        size[i] = min(size[i], half)
                    marked = reach
            length *= 2
        begins[0], cells = True, 1
        for i in range(1, n):
            step = int(size[i])
            begins[i] = size[i] != size[i - 1] or places[i] // step != places[i - 1] // step
            cells += begins[i]
        needed *= 2

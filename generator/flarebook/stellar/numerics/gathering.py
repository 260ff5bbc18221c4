"""Joining a curve's fine bins into cells, which are the bins that the search works in.

Cells are wide where the curve is constant, and are split where its rate changes.
"""

import numpy as np
from numpy.typing import NDArray

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.numerics.compiled import kernel
from flarebook.stellar.numerics.counts import PoissonCounts
from flarebook.stellar.numerics.resolution import BASE_SECONDS
from flarebook.stellar.numerics.scaled import Scaled
from flarebook.stellar.numerics.scan import window_deviance

_FEWEST_CELLS = 32  # This is the number before any cell is split.
# Each window is compared with its surroundings, which reach this many window lengths to each side.
_SURROUNDINGS = 8
# Cells are split around a window whose deviance exceeds this plus 2 ln(n), for n bins. That happens
# by chance in about one constant curve in 100.
_SPLIT_DEVIANCE = 8.0


def first_bins(bins: Scaled, counts: PoissonCounts, most_cells: int, most_split: int) -> Ints:
    """The index of each cell's first bin.

    A curve is first divided into at most `most_cells` equal cells. The cells around each change of
    rate are then split, until there are at most `most_split`.
    """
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
    """For each curve, the number of bins in a cell that has not been split."""
    span = (bins.span + 1) * bins.bin_seconds
    halvings = np.minimum(np.floor(np.log2(span / _FEWEST_CELLS / BASE_SECONDS)), 0)
    doublings = np.maximum(
        np.ceil(np.log2(bins.each.sum(bins.exposure) / BASE_SECONDS / most_cells)), 0
    )
    width = BASE_SECONDS * 2 ** (halvings + doublings)
    return np.maximum(width / bins.bin_seconds + 1e-6, 1).astype(np.int64)


def bin_edges(bins: Scaled) -> tuple[Floats, Floats]:
    """The start and stop of each bin, in seconds since the centre of the curve's first bin.

    Bins may differ in width. A bin is as long as its exposure or the usual step, whichever is
    longer, and is shortened where it would overlap its neighbour.
    """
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
    """Set `begins` for each bin of one curve that begins a cell.

    `places` is the time of each bin in units of the bin width, and `joined` the number of bins in
    an unsplit cell. If there are more than `most` cells, the threshold is doubled and all is
    repeated.
    """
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
                    # The fine cells reach further after the window than before it, to cover a
                    # flare's decay.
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

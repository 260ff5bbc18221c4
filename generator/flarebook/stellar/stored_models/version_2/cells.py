"""From bins to cells: as wide as `BASE_SECONDS` where nothing happens, and fine where it does.

The search then costs the same for a million photons as for their bins, and gives the same answer.
In a cell, counts are Poisson with the mean `response * rate + pedestal`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.numerics.compiled import kernel
from flarebook.stellar.numerics.counts import PoissonCounts
from flarebook.stellar.numerics.resolution import BASE_SECONDS
from flarebook.stellar.numerics.scaled import Scaled, Segments
from flarebook.stellar.numerics.scan import window_deviance

START, STOP, COUNTS, RESPONSE, PEDESTAL = range(5)
"""The columns of `Cells.table`. Times are seconds since the centre of the curve's first bin."""

_FEWEST_CELLS, _MOST_CELLS = 32, 4096  # before any is split
_MOST_SPLIT_CELLS = 16384
# A window is split off if it differs from this many of its own lengths on either side ...
_SURROUNDINGS = 8
# ... by this deviance above what the number of trials explains: once in some 100 steady curves.
_SPLIT_DEVIANCE = 8.0
# Jeffreys's prior, in counts for the whole curve: a quiet level of zero counts stays finite.
_PRIOR_COUNTS = 0.5


@dataclass(frozen=True)
class Cells:
    """Rates are in each curve's `flux_unit`."""

    each: Segments
    table: Floats
    lift: Floats
    """For each curve, what was added to its rates, and taken from its pedestal, so that none is
    negative. A subtracted background can leave a rate below zero, which has no logarithm."""
    t_first: Floats
    flux_unit: Floats
    bin_seconds: Floats


def as_cells(bins: Scaled, counts: PoissonCounts) -> Cells:
    each = bins.each
    places = np.round(bins.t).astype(np.int64)
    joined = _bins_in_a_cell(bins)
    begins = np.zeros(len(places), dtype=bool)
    for index in np.flatnonzero(joined > 1).tolist():
        own = each.bins(index)
        _split(places[own], counts.counts[own], counts.steady[own], joined[index], begins[own])
    first = np.flatnonzero(begins | each.spread(joined == 1))
    start, stop = _edges(bins)
    summed = (np.add.reduceat(v, first) for v in (counts.counts, counts.response, counts.pedestal))
    seen, response, pedestal = summed
    each = Segments(np.searchsorted(first, each.offsets))

    below_zero = each.max((pedestal - seen) / response)
    lift = np.clip(below_zero, 0.0, -each.max(-pedestal / response))
    pedestal = np.maximum(pedestal - each.spread(lift) * response, 0.0)
    seen += _PRIOR_COUNTS * response / each.spread(each.sum(response))
    edges = start[first], stop[np.append(first[1:], len(stop)) - 1]
    table = np.column_stack([*edges, seen, response, pedestal])
    return Cells(each, table, lift, bins.t_first, bins.flux_unit, bins.bin_seconds)


def _bins_in_a_cell(bins: Scaled) -> Ints:
    span = (bins.span + 1) * bins.bin_seconds
    halvings = np.minimum(np.floor(np.log2(span / _FEWEST_CELLS / BASE_SECONDS)), 0)
    doublings = np.maximum(
        np.ceil(np.log2(bins.each.sum(bins.exposure) / BASE_SECONDS / _MOST_CELLS)), 0
    )
    width = BASE_SECONDS * 2 ** (halvings + doublings)
    return np.maximum(width / bins.bin_seconds + 1e-6, 1).astype(np.int64)


def _edges(bins: Scaled) -> tuple[Floats, Floats]:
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
def _split(places: Ints, counts: Floats, expected: Floats, joined: int, begins: NDArray) -> None:
    """Mark the bins of one curve that begin a cell. `places` counts bins, those in gaps too."""
    n = len(places)
    seen, due, size = np.zeros(n + 1), np.zeros(n + 1), np.zeros(n)
    for i in range(n):
        seen[i + 1], due[i + 1] = seen[i] + counts[i], due[i] + expected[i]
    needed, cells = _SPLIT_DEVIANCE + 2 * np.log(n), np.inf
    while cells > _MOST_SPLIT_CELLS and needed < 1e12:
        for i in range(n):
            size[i] = joined
        length = 1
        while length < 2 * joined:
            half, marked = max(length // 2, 1), 0
            for first in range(0, n - length + 1, half):
                last = first + length
                low = max(first - _SURROUNDINGS * length, 0)
                high = min(last + _SURROUNDINGS * length, n)
                inside, total = seen[last] - seen[first], seen[high] - seen[low]
                share = (due[last] - due[first]) / (due[high] - due[low])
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

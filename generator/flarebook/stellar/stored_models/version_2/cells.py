"""From bins to cells: as wide as `BASE_SECONDS` where nothing happens, and fine where it does.

The search then costs the same for a million photons as for their bins, and gives the same answer.
In a cell, counts are Poisson with the mean `response * rate + pedestal`.
"""

from dataclasses import dataclass

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.counts import PoissonCounts
from flarebook.stellar.numerics.gathering import bin_edges, first_bins
from flarebook.stellar.numerics.scaled import Scaled, Segments

START, STOP, COUNTS, RESPONSE, PEDESTAL = range(5)
"""The columns of `Cells.table`. Times are seconds since the centre of the curve's first bin."""

_MOST_CELLS, _MOST_SPLIT_CELLS = 4096, 16384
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


def as_cells(bins: Scaled, counts: PoissonCounts) -> Cells:
    each, first = bins.each, first_bins(bins, counts, _MOST_CELLS, _MOST_SPLIT_CELLS)
    start, stop = bin_edges(bins)
    summed = (np.add.reduceat(v, first) for v in (counts.counts, counts.response, counts.pedestal))
    seen, response, pedestal = summed
    each = Segments(np.searchsorted(first, each.offsets))

    below_zero = each.max((pedestal - seen) / response)
    lift = np.clip(below_zero, 0.0, -each.max(-pedestal / response))
    pedestal = np.maximum(pedestal - each.spread(lift) * response, 0.0)
    seen += _PRIOR_COUNTS * response / each.spread(each.sum(response))
    edges = start[first], stop[np.append(first[1:], len(stop)) - 1]
    table = np.column_stack([*edges, seen, response, pedestal])
    return Cells(each, table, lift)

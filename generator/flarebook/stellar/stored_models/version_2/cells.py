"""Joining bins into cells, which are wide where the rate is steady and fine where it changes.

The search then takes the same time for a million photons as for their bins, and gives the same
answer. The counts in a cell are Poisson with the mean `exposure * rate + background`.
"""

from dataclasses import dataclass

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.counts import PoissonCounts
from flarebook.stellar.numerics.gathering import bin_edges, first_bins
from flarebook.stellar.numerics.scaled import Scaled, Segments

START, STOP, COUNTS, EXPOSURE, BACKGROUND = range(5)
"""The columns of `Cells.table`. Times are seconds since the centre of the curve's first bin."""

_MOST_CELLS, _MOST_SPLIT_CELLS = 4096, 16384
# Jeffreys's prior, in counts for the whole curve. It keeps ln(rate) finite without any counts.
_PRIOR_COUNTS = 0.5


@dataclass(frozen=True)
class Cells:
    """Rates are in each curve's `flux_unit`."""

    each: Segments
    table: Floats
    offset_rate: Floats
    """For each curve, what was added to its rates and taken from its background, so that no rate
    is negative. A subtracted background can leave a rate below zero, which has no logarithm."""


def as_cells(bins: Scaled, counts: PoissonCounts) -> Cells:
    each, first = bins.each, first_bins(bins, counts, _MOST_CELLS, _MOST_SPLIT_CELLS)
    start, stop = bin_edges(bins)
    summed = (
        np.add.reduceat(v, first)
        for v in (counts.counts, counts.effective_exposure, counts.pedestal)
    )
    observed, effective_exposure, pedestal = summed
    each = Segments(np.searchsorted(first, each.offsets))

    below_zero = each.max((pedestal - observed) / effective_exposure)
    offset_rate = np.clip(below_zero, 0.0, -each.max(-pedestal / effective_exposure))
    pedestal = np.maximum(pedestal - each.spread(offset_rate) * effective_exposure, 0.0)
    observed += _PRIOR_COUNTS * effective_exposure / each.spread(each.sum(effective_exposure))
    edges = start[first], stop[np.append(first[1:], len(stop)) - 1]
    table = np.column_stack([*edges, observed, effective_exposure, pedestal])
    return Cells(each, table, offset_rate)

"""From bins to cells: as wide as `BASE_SECONDS` where nothing happens, and fine where it does.

The search then costs the same for a million photons as for their bins, and gives the same answer.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.stellar.numerics.compiled import Record, Records, inner
from flarebook.stellar.numerics.counts import PoissonCounts
from flarebook.stellar.numerics.gathering import bin_edges, first_bins
from flarebook.stellar.numerics.scaled import Scaled, Segments

CELL = np.dtype(
    [
        # Seconds since the centre of the curve's first bin.
        ("start", float),
        ("stop", float),
        # The seconds that were observed, corrected for the curve's usual dead time.
        ("seconds", float),
        # The counts are Poisson with the mean exposure × rate + pedestal. Rates are in the
        # curve's `flux_unit`, and the pedestal stands for a subtracted background and its noise.
        ("counts", float),
        ("exposure", float),
        ("pedestal", float),
        # The rate of the background, or NaN; and the rate that the search itself has subtracted.
        ("background", float),
        ("subtracted", float),
        # The search fills in the rest: the quiescent rate and the variance of that estimate,
        ("level", float),
        ("level_variance", float),
        # the rate of all fitted flares,
        ("flaring", float),
        # whether the cell is left out of the quiescent level,
        ("is_excess", bool),
        # whether it is far off that level, and whether it lies among many such cells,
        ("is_outlier", bool),
        ("is_bad", bool),
        # and whether that level may jump between the previous cell and this one.
        ("is_step", bool),
    ],
    align=True,
)

MEDIAN_CHI2 = 0.455
"""The median of χ² with one degree of freedom."""

_MOST_CELLS, _MOST_SPLIT_CELLS = 2**18, 2**19
# The logarithm of a measured dispersion has a standard error of about 3 / √cells. It is moved
# toward 1 by two such errors, so that chance does not change the errors of a sound curve.
_DISPERSION_MARGIN = 6.0
_FEWEST_COUNTS_FOR_DISPERSION = 10.0


@dataclass(frozen=True)
class Cells:
    """The cells of a batch of curves."""

    each: Segments
    rows: Records
    dispersion: Floats
    """For each curve, its variance from cell to cell over the stated one. Counts, exposure and
    pedestal have been divided by it, as in a quasi-Poisson fit (Wedderburn 1974)."""
    bin_seconds: Floats

    @cached_property
    def begin(self) -> Floats:
        """The start of each curve."""
        return self.rows["start"][self.each.offsets[:-1]]

    @cached_property
    def end(self) -> Floats:
        return self.rows["stop"][self.each.offsets[1:] - 1]

    @cached_property
    def follows_gap(self) -> Bools:
        """For each cell, whether more than half a cell is missing before it."""
        start, stop = self.rows["start"], self.rows["stop"]
        widths = stop - start
        return np.append(False, start[1:] - stop[:-1] > np.maximum(widths[1:], widths[:-1]) / 2)

    def at(self, curve: Ints, time: Floats) -> Ints:
        """For each time, the first cell of its curve that ends after it, or the curve's last."""
        found = np.searchsorted(self._ends, curve + 1j * time, "right")
        return np.minimum(found, self.each.offsets[curve + 1] - 1)

    @cached_property
    def _ends(self) -> np.ndarray:
        """Each cell's curve and end as a complex number, for those sort as pairs do."""
        return self.each.spread(np.arange(len(self.dispersion))) + 1j * self.rows["stop"]


def as_cells(
    bins: Scaled, counts: PoissonCounts, background: Floats, breaks: Ints | None = None
) -> Cells:
    """`background` is each bin's, in its curve's `flux_unit`. The bins `breaks` begin a cell."""
    first = first_bins(bins, counts, _MOST_CELLS, _MOST_SPLIT_CELLS)
    first = first if breaks is None else np.union1d(first, breaks)
    each, rows = Segments(np.searchsorted(first, bins.each.offsets)), np.zeros(len(first), CELL)
    start, stop = bin_edges(bins)
    rows["start"], rows["stop"] = start[first], stop[np.append(first[1:], len(stop)) - 1]

    def total(values: Floats) -> Floats:
        return np.add.reduceat(values, first)

    live = bins.each.spread(bins.each.median(bins.exposure / (stop - start)))
    rows["seconds"] = total(np.minimum(bins.exposure / live, stop - start))
    rows["background"] = total(background * bins.exposure) / total(bins.exposure)
    summed = total(counts.counts), total(counts.effective_exposure), total(counts.pedestal)
    dispersion = _dispersion(each, *summed, bins.is_poisson)
    for name, values in zip(("counts", "exposure", "pedestal"), summed, strict=True):
        rows[name] = values / each.spread(dispersion)
    return Cells(each, rows, dispersion, bins.bin_seconds)


def _dispersion(
    each: Segments, counts: Floats, exposure: Floats, pedestal: Floats, is_poisson: Bools
) -> Floats:
    """The median of the squared second differences over their expected value.

    Second differences ignore slopes, and the median ignores flares. Real counts cannot scatter
    less than Poisson's law says, but stated errors can be too large.
    """
    rates, variances = (counts - pedestal) / exposure, (counts + 1) / exposure**2
    first, last = each.ends
    middle = np.clip(np.arange(len(rates)), first + 1, last - 1).clip(0, len(rates) - 1)
    before, after = np.maximum(middle - 1, first), np.minimum(middle + 1, last)
    bend = rates[middle] - (rates[before] + rates[after]) / 2
    expected = variances[middle] + (variances[before] + variances[after]) / 4
    measured = each.median(bend**2 / expected) / MEDIAN_CHI2
    margin = np.exp(_DISPERSION_MARGIN / np.sqrt(each.sizes))
    # A curve without noise is a model. Its stated errors are all that there is to go by.
    is_overstated = ~is_poisson & (measured > 1e-3)
    # A rate near zero may be single photons, whose empty cells hardly scatter.
    is_overstated &= each.median(rates) ** 2 > each.median(variances) * np.minimum(measured, 1.0)
    least = np.where(is_overstated, np.minimum(measured * margin, 1.0), 1.0)
    dispersion = np.where(measured > margin, measured / margin, least)
    return np.where(each.median(counts) >= _FEWEST_COUNTS_FOR_DISPERSION, dispersion, 1.0)


@inner
def rate_of(cell: Record) -> float:
    return (cell.counts - cell.pedestal) / cell.exposure


@inner
def centre_of(cell: Record) -> float:
    return (cell.start + cell.stop) / 2


@inner
def quiescent_counts(cell: Record) -> float:
    """The counts that the quiescent level gives. They are never taken to be below their own error,
    for a level of zero would make a single photon infinitely significant."""
    expected = cell.level * cell.exposure + cell.pedestal
    return max(expected, np.sqrt(cell.level_variance) * cell.exposure)


@inner
def cell_at(cells: Records, time: float) -> int:
    """The first cell that ends after `time`, or the last cell."""
    low, high = 0, len(cells) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if cells[middle].stop > time else (middle + 1, high)
    return low

"""The compiled search of a batch of curves: every excess and every peak, as records."""

import math

import numpy as np

from flarebook.run.arrays import Ints
from flarebook.stellar.numerics.compiled import Record, Records, inner, kernel
from flarebook.stellar.search.blends import add_shapes
from flarebook.stellar.search.cells import quiescent_counts, rate_of
from flarebook.stellar.search.fitting import fit_excesses
from flarebook.stellar.search.intervals import blocks_within
from flarebook.stellar.search.peaks import fit_peaks
from flarebook.stellar.search.recurrence import periodicity
from flarebook.stellar.search.red_noise import change_variance, red_noise_gains
from flarebook.stellar.search.shapes import fill_rates
from flarebook.stellar.search.statistics import cstat
from flarebook.stellar.search.surroundings import measure_surroundings
from flarebook.stellar.search.windows import running_sums

EXCESS = np.dtype(
    [
        # Its curve, and its cells first:last among those of the batch.
        ("curve", np.int64),
        ("first", np.int64),
        ("last", np.int64),
        ("n_peaks", np.int64),
        ("significance", float),
        # The data less the level, summed over the observed time; its variance from the counts;
        # and its error from that of the level.
        ("fluence", float),
        ("fluence_variance", float),
        ("fluence_level_error", float),
        ("net_counts", float),
        # The rate of its highest block above the level.
        ("height", float),
        # The drop in C-stat that one flat block brings.
        ("plateau_delta_cstat", float),
        # Over its blocks, the largest factor by which the shape misses the data significantly.
        ("worst_miss", float),
        # The results of `red_noise_gains`, `change_variance` and `periodicity`.
        ("red_noise_gain", float),
        ("change_variance", float),
        ("periodicity", float),
    ]
)

# A shape misses a block if it is off by this many errors, and by this share of the flare's height.
_MISS_SIGMA, _MISS_SHARE = 5.0, 0.05


@kernel
def measure_curves(
    offsets: Ints,
    cells: Records,
    excesses: Records,
    shapes: Records,
    surroundings: Records,
    peaks: Records,
) -> tuple[int, int]:
    """Search each curve, and fill the first rows of the four tables, which need as many rows as
    there are cells. Returns the numbers of excesses and of peaks."""
    n_excesses = n_peaks = 0
    for curve in range(len(offsets) - 1):
        own = cells[offsets[curve] : offsets[curve + 1]]
        sums = running_sums(own)
        extents, fitted, blocks = fit_excesses(own, sums)
        rows = slice(n_excesses, n_excesses + len(extents))
        n_peaks += measure_excesses(
            own, sums, extents, fitted, blocks, excesses[rows], surroundings[rows], peaks[n_peaks:]
        )
        for k in range(len(extents)):
            excess = excesses[n_excesses + k]
            shapes[n_excesses + k], excess.curve = fitted[k], curve
            excess.first, excess.last = excess.first + offsets[curve], excess.last + offsets[curve]
        n_excesses += len(extents)
    return n_excesses, n_peaks


@kernel
def measure_excesses(
    own: Records,
    sums: Records,
    extents: Records,
    fitted: Records,
    blocks: Records,
    excesses: Records,
    surroundings: Records,
    peaks: Records,
) -> int:
    """Fill a row of `excesses` and `surroundings` for each of one curve's `extents`, and the first
    rows of `peaks`. Returns the number of peaks."""
    n_peaks = 0
    for k in range(len(extents)):
        extent, excess, around = extents[k], excesses[k], surroundings[k]
        excess.first, excess.last = extent.first, extent.last
        measure_surroundings(own, sums, extent, around)
        _sum_up(own, extent, excess)
        _compare_with_shape(own, blocks_within(blocks, extent), fitted[k], excess)
        excess.height = max(excess.height, around.core_height)
        own_peaks = fit_peaks(own, extents, k, blocks, fitted[k])
        excess.n_peaks = len(own_peaks)
        for peak in own_peaks:
            peaks[n_peaks] = peak
            n_peaks += 1
    add_shapes(own, peaks[:n_peaks])
    heights = surroundings.core_height.copy()
    for k, gain in enumerate(red_noise_gains(own, extents, fitted)[0]):
        excess = excesses[k]
        excess.red_noise_gain, excess.change_variance = gain, change_variance(own, extents[k])
        excess.periodicity = periodicity(own, sums, extents, fitted, heights, k)
    return n_peaks


@inner
def _sum_up(cells: Records, extent: Record, excess: Record) -> None:
    excess.significance = extent.significance
    excess.fluence = excess.fluence_variance = excess.fluence_level_error = excess.net_counts = 0.0
    for cell in cells[extent.first : extent.last]:
        excess.fluence += (rate_of(cell) - cell.level) * cell.seconds
        excess.net_counts += (rate_of(cell) - cell.level) * cell.exposure
        excess.fluence_variance += cell.counts * (cell.seconds / cell.exposure) ** 2
        excess.fluence_level_error += math.sqrt(cell.level_variance) * cell.seconds
    excess.plateau_delta_cstat = _plateau_delta_cstat(cells, extent)


@inner
def _plateau_delta_cstat(cells: Records, extent: Record) -> float:
    """The drop in C-stat of the best flat block. Its edges start at the core's, which come from
    a coarse grid, and move one cell at a time while that helps."""
    own = cells[extent.first : extent.last]
    observed, expected = np.zeros(len(own) + 1), np.zeros(len(own) + 1)
    for i in range(len(own)):
        observed[i + 1] = observed[i] + own[i].counts
        expected[i + 1] = expected[i] + quiescent_counts(own[i])
    first, last = extent.core_first - extent.first, extent.core_last - extent.first
    best = cstat(observed[last] - observed[first], expected[last] - expected[first])
    for earlier, later in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        while 0 <= first - earlier < last + later <= len(own):
            a, b = first - earlier, last + later
            counts, quiet = observed[b] - observed[a], expected[b] - expected[a]
            if counts < quiet or not cstat(counts, quiet) > best:
                break
            first, last, best = a, b, cstat(counts, quiet)
    return best


@inner
def _compare_with_shape(cells: Records, blocks: Records, shape: Record, excess: Record) -> None:
    """Set the excess's `height` and `worst_miss` from the mean rates in its blocks."""
    excess.height, excess.worst_miss = 0.0, 1.0
    observed, fitted = np.zeros(len(blocks)), np.zeros(len(blocks))
    for k in range(len(blocks)):
        own = cells[blocks[k].first : blocks[k].last]
        rates, exposure = np.zeros(len(own)), own.exposure.sum()
        fill_rates(own, shape.parameters, rates)
        for i in range(len(own)):
            observed[k] += (rate_of(own[i]) - own[i].level) * own[i].exposure / exposure
            fitted[k] += rates[i] * own[i].exposure / exposure
        # The highest of several noisy blocks is too high by about one error.
        excess.height = max(excess.height, observed[k] - blocks[k].error)
    for k in range(len(blocks)):
        least = max(_MISS_SIGMA * blocks[k].error, _MISS_SHARE * excess.height)
        if abs(observed[k] - fitted[k]) > least:
            higher, lower = max(observed[k], fitted[k]), min(observed[k], fitted[k])
            excess.worst_miss = max(excess.worst_miss, higher / max(lower, least / 2))

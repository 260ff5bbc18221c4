"""The compiled search of a batch of curves: every excess and every peak, as records."""

import math

import math
import numpy as np

from flarebook.run.arrays import Ints
from flarebook.stellar.numerics.compiled import Record, Records, inner, kernel
from flarebook.stellar.search.cells import quiescent_counts, rate_of
from flarebook.stellar.search.fitting import fit_excesses, fit_peaks
from flarebook.stellar.search.intervals import blocks_within
from flarebook.stellar.search.red_noise import changes, gains_over_red_noise
from flarebook.stellar.search.shapes import add_shape, cell_mean
from flarebook.stellar.search.statistics import cstat
from flarebook.stellar.search.surroundings import survey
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
        # The drop in C-stat if its core is given one constant rate.
        ("plateau_delta_cstat", float),
        # Over its blocks, the largest factor by which the shape misses the data significantly.
        ("worst_miss", float),
        # The share of the fluence that the shape misses, beyond what noise explains.
        ("misfit", float),
        ("red_noise_gain", float),
        ("white_gain", float),
        ("multi_gain", float),
        ("memory", float),
        ("jitter", float),
        ("power", float),
        ("best_gain", float),
        ("multi_white", float),
        ("near_gain", float),
    ]
)

# A shape misses a block if it is off by this many errors, and by this share of the flare's height.
_MISS_SIGMA, _MISS_SHARE = 5.0, 0.05


@inner
def measure_curve(
    cells: Records, excesses: Records, shapes: Records, surroundings: Records, peaks: Records
) -> tuple[int, int]:
    """Search one curve, and fill the first rows of the tables. Returns the numbers of excesses and
    of peaks. Each table needs as many rows as the curve has cells."""
    sums, n_peaks = running_sums(cells), 0
    extents, fitted, blocks = fit_excesses(cells, sums)
    for k in range(len(extents)):
        shapes[k] = fitted[k]
        survey(cells, sums, extents, k, surroundings[k])
        own = blocks_within(blocks, extents[k])
        _sum_up(cells, extents[k], excesses[k])
        _compare_with_shape(cells, own, fitted[k], excesses[k])
        excesses[k].height = max(excesses[k].height, surroundings[k].core_height)
        own_peaks = fit_peaks(cells, extents, k, blocks, fitted[k])
        excesses[k].n_peaks = len(own_peaks)
        for peak in own_peaks:
            peaks[n_peaks] = peak
            n_peaks += 1
    for peak in peaks[:n_peaks]:
        add_shape(cells, peak, 1.0)
    gains = gains_over_red_noise(cells, extents, fitted)
    for k in range(len(extents)):
        excesses[k].red_noise_gain = gains[k]
        margin = max(50, 2 * (extents[k].last - extents[k].first))
        a, b = max(extents[k].first - margin, 0), min(extents[k].last + margin, len(cells))
        excesses[k].memory, excesses[k].jitter, excesses[k].power = changes(cells[a:b])
    return len(extents), n_peaks


@inner
def _sum_up(cells: Records, extent: Record, excess: Record) -> None:
    excess.first, excess.last, excess.significance = extent.first, extent.last, extent.significance
    excess.fluence = excess.fluence_variance = excess.fluence_level_error = excess.net_counts = 0.0
    for cell in cells[extent.first : extent.last]:
        excess.fluence += (rate_of(cell) - cell.level) * cell.seconds
        excess.net_counts += (rate_of(cell) - cell.level) * cell.exposure
        excess.fluence_variance += cell.counts * (cell.seconds / cell.exposure) ** 2
        excess.fluence_level_error += math.sqrt(cell.level_variance) * cell.seconds
    observed = expected = 0.0
    for cell in cells[extent.core_first : extent.core_last]:
        observed, expected = observed + cell.counts, expected + quiescent_counts(cell)
    excess.plateau_delta_cstat = cstat(observed, expected)


@inner
def _compare_with_shape(cells: Records, blocks: Records, shape: Record, excess: Record) -> None:
    gradient = np.zeros(4)
    excess.height, excess.worst_miss, excess.misfit = 0.0, 1.0, 0.0
    observed, fitted, errors = np.zeros((3, len(blocks)))
    for k in range(len(blocks)):
        exposure = seconds = 0.0
        for cell in cells[blocks[k].first : blocks[k].last]:
            observed[k] += (rate_of(cell) - cell.level) * cell.exposure
            fitted[k] += cell_mean(cell, shape.parameters, gradient) * cell.exposure
            exposure, seconds = exposure + cell.exposure, seconds + cell.seconds
        observed[k], fitted[k], errors[k] = (
            observed[k] / exposure,
            fitted[k] / exposure,
            blocks[k].error,
        )
        excess.height = max(excess.height, observed[k] - errors[k])
        excess.misfit += max(abs(observed[k] - fitted[k]) - 2 * errors[k], 0.0) * seconds
    for k in range(len(blocks)):
        least = max(_MISS_SIGMA * errors[k], _MISS_SHARE * excess.height)
        if abs(observed[k] - fitted[k]) > least:
            higher, lower = max(observed[k], fitted[k]), min(observed[k], fitted[k])
            excess.worst_miss = max(excess.worst_miss, higher / max(lower, least / 2))


@kernel
def measure_curves(
    offsets: Ints,
    cells: Records,
    excesses: Records,
    shapes: Records,
    surroundings: Records,
    peaks: Records,
) -> tuple[int, int]:
    """`measure_curve` for each curve of a batch in turn."""
    n = n_peaks = 0
    for curve in range(len(offsets) - 1):
        own = cells[offsets[curve] : offsets[curve + 1]]
        count, peak_count = measure_curve(
            own, excesses[n:], shapes[n:], surroundings[n:], peaks[n_peaks:]
        )
        for excess in excesses[n : n + count]:
            excess.curve = curve
            excess.first, excess.last = excess.first + offsets[curve], excess.last + offsets[curve]
        n, n_peaks = n + count, n_peaks + peak_count
    return n, n_peaks

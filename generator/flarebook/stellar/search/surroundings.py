"""What the curve does around an excess and away from it, on the excess's own time scale.

The curve is averaged in windows as long as the excess's core. All results are rates, or plain
numbers, and take no part of the fitted level: they hold even where that level is wrong.
"""

import math

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import Record, Records, inner
from flarebook.stellar.search.cells import cell_at

SURROUNDINGS = np.dtype(
    [
        (name, float)
        for name in (
            *("core_seconds", "core_rate", "core_height", "core_error"),
            *("local_scatter", "local_rms", "far_scatter", "median", "upper", "spread"),
            *("before", "after", "lowest_nearby", "seen_before", "seen_after"),
            *("background_rise", "repetition", "skewness", "rival"),
        )
    ]
)

_NEARBY_WINDOWS, _FAR_WINDOWS = 12, 64
NET, EXPOSURE, SECONDS, EXPECTED, BACKGROUND, LEVEL = range(6)


@inner
def running_sums(cells: Records) -> Floats:
    """For each edge of a cell, the sums over the cells before it."""
    sums = np.zeros((len(cells) + 1, 6))
    for i in range(len(cells)):
        cell = cells[i]
        sums[i + 1, NET] = sums[i, NET] + cell.counts - cell.pedestal
        sums[i + 1, EXPOSURE] = sums[i, EXPOSURE] + cell.exposure
        sums[i + 1, SECONDS] = sums[i, SECONDS] + cell.seconds
        sums[i + 1, EXPECTED] = sums[i, EXPECTED] + cell.counts
        sums[i + 1, BACKGROUND] = sums[i, BACKGROUND] + cell.background * cell.seconds
        sums[i + 1, LEVEL] = sums[i, LEVEL] + cell.level * cell.exposure
    return sums


@inner
def _between(cells: Records, sums: Floats, start: float, stop: float, totals: Floats) -> None:
    """Fill `totals` with the sums from `start` to `stop`. A cell counts by its share inside."""
    totals[:] = 0.0
    for time, sign in ((stop, 1.0), (start, -1.0)):
        i = cell_at(cells, time)
        share = min(max((time - cells[i].start) / (cells[i].stop - cells[i].start), 0.0), 1.0)
        for column in range(6):
            totals[column] += sign * (
                sums[i, column] + share * (sums[i + 1, column] - sums[i, column])
            )


@inner
def _mean_rate(cells: Records, sums: Floats, start: float, stop: float, totals: Floats) -> float:
    """The mean rate, or NaN if under half of the time was observed."""
    _between(cells, sums, start, stop, totals)
    is_observed = totals[SECONDS] >= 0.45 * (stop - start) and totals[EXPOSURE] > 0
    return totals[NET] / totals[EXPOSURE] if is_observed else np.nan


@inner
def _quantile(values: Floats, share: float) -> float:
    """Of the finite values, or NaN if there are none."""
    ordered = np.sort(values[np.isfinite(values)])
    if not len(ordered):
        return np.nan
    place = share * (len(ordered) - 1)
    low = int(place)
    return ordered[low] + (place - low) * (ordered[min(low + 1, len(ordered) - 1)] - ordered[low])


@inner
def survey(cells: Records, sums: Floats, extents: Records, k: int, found: Record) -> None:
    extent, totals = extents[k], np.zeros(6)
    start, stop = cells[extent.first].start, cells[extent.last - 1].stop
    core_start, core_stop = cells[extent.core_first].start, cells[extent.core_last - 1].stop
    begin, end = cells[0].start, cells[len(cells) - 1].stop
    _between(cells, sums, core_start, core_stop, totals)
    found.core_seconds, found.core_rate = totals[SECONDS], totals[NET] / totals[EXPOSURE]
    level = totals[LEVEL] / totals[EXPOSURE]
    found.core_height = found.core_rate - level
    quiet = max(totals[EXPECTED] - totals[NET] + totals[LEVEL], 1.0)
    found.core_error = math.sqrt(quiet) / totals[EXPOSURE]
    core_background = totals[BACKGROUND] / totals[SECONDS]

    usual = cells[extent.first - 1 if extent.first else min(extent.last, len(cells) - 1)]
    outside = sums[len(cells), SECONDS] - sums[extent.last, SECONDS] + sums[extent.first, SECONDS]
    width = max(min(found.core_seconds, outside / 6), min(usual.seconds, found.core_seconds))
    n = _NEARBY_WINDOWS
    rates, backgrounds = np.zeros(2 * n), np.full(2 * n, np.nan)
    for j in range(2 * n):
        a = start - (n - j) * width if j < n else stop + (j - n) * width
        rates[j] = _mean_rate(cells, sums, a, a + width, totals)
        if np.isfinite(rates[j]):
            backgrounds[j] = totals[BACKGROUND] / totals[SECONDS]
    bends = np.full(2 * n, np.nan)
    for j in range(1, 2 * n - 1):
        bends[j] = abs(rates[j] - (rates[j - 1] + rates[j + 1]) / 2) / math.sqrt(1.5)
    found.local_scatter = _quantile(bends, 0.68)
    found.local_rms = (_quantile(rates, 0.84) - _quantile(rates, 0.16)) / 2
    found.lowest_nearby = _quantile(rates[n - 4 : n + 4], 0.0) - level
    found.before = _quantile(rates[n - 2 : n], 0.5) - level
    found.after = _quantile(rates[n : n + 2], 0.5) - level
    found.background_rise = core_background - _quantile(backgrounds, 0.25)

    length = core_stop - core_start
    _between(cells, sums, core_start - 2 * length, core_start, totals)
    found.seen_before = totals[SECONDS] / (2 * length)
    _between(cells, sums, core_stop, core_stop + 2 * length, totals)
    found.seen_after = totals[SECONDS] / (2 * length)

    # Windows all over the curve, spread evenly in observed time.
    count = int(min(sums[len(cells), SECONDS] / width, _FAR_WINDOWS))
    far, far_bends = np.full(count, np.nan), np.full(count, np.nan)
    for j in range(count):
        observed = j * sums[len(cells), SECONDS] / count
        i = max(np.searchsorted(sums[:, SECONDS], observed * (1 + 1e-9) + 1e-9) - 1, 0)
        a = cells[i].start + (observed - sums[i, SECONDS])
        if a + width <= start or a >= stop:
            far[j] = _mean_rate(cells, sums, a, a + width, totals)
            if a + 2 * width <= start or a - width >= stop:
                sides = _mean_rate(cells, sums, a - width, a, totals)
                sides += _mean_rate(cells, sums, a + width, a + 2 * width, totals)
                far_bends[j] = abs(far[j] - sides / 2) / math.sqrt(1.5)
    found.far_scatter = _quantile(far_bends, 0.6) / 0.84
    found.median, found.upper = _quantile(far, 0.5), _quantile(far, 0.9)
    found.spread = (_quantile(far, 0.7) - _quantile(far, 0.3)) / 1.05
    lower = _quantile(far, 0.1)
    found.skewness = (found.upper + lower - 2 * found.median) / (
        found.upper - lower + 3 * found.core_error
    )

    found.repetition = 0.0
    for other in range(max(k - 2, 0), min(k + 3, len(extents))):
        period = (
            abs(
                cells[extents[other].core_first].start
                + cells[extents[other].core_last - 1].stop
                - core_start
                - core_stop
            )
            / 2
        )
        if other == k or period < 1.2 * length:
            continue
        echoes = np.full(9, np.nan)
        for j in range(-4, 5):
            a = core_start + j * period
            if j != 0 and a >= begin and a + length <= end:
                b = a - math.copysign(period / 2, j)
                short = min(length, period / 2) / 2
                echoes[j + 4] = _mean_rate(cells, sums, a, a + length, totals)
                echoes[j + 4] -= _mean_rate(
                    cells, sums, b + length / 2 - short, b + length / 2 + short, totals
                )
        if np.isfinite(echoes).sum() >= 2:
            found.repetition = max(found.repetition, _quantile(echoes, 0.2))

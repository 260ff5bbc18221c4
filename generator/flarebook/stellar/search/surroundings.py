"""What the curve does around an excess and away from it, on the excess's own time scale.

The curve is averaged in windows as long as the excess's core. The results do not use the fitted
level away from the excess, so they hold even where that level follows bad data.
"""

import math

import numpy as np

from flarebook.stellar.numerics.compiled import Record, Records, inner
from flarebook.stellar.search.cells import quiescent_counts, rate_of
from flarebook.stellar.search.windows import quantile, scatter, spread_starts, window

SURROUNDINGS = np.dtype(
    [
        (name, float)
        for name in (
            *("core_seconds", "core_rate", "core_height", "core_error"),
            *("local_scatter", "local_rms", "close_rms", "far_scatter", "median", "upper", "spread"),
            *("before", "after", "lowest_nearby", "seen_before", "seen_after"),
            *("background_rise", "repetition", "skewness", "rise_skew", "quiet_rms", "roughness"),
        )
    ]
)

_NEARBY_WINDOWS = 12


@inner
def survey(cells: Records, sums: Records, extents: Records, k: int, found: Record) -> None:
    extent = extents[k]
    start, stop = cells[extent.first].start, cells[extent.last - 1].stop
    core_start, core_stop = cells[extent.core_first].start, cells[extent.core_last - 1].stop
    begin, end = cells[0].start, cells[len(cells) - 1].stop
    level = quiet = exposure = net = seconds = core_background = 0.0
    for cell in cells[extent.core_first : extent.core_last]:
        level, quiet = level + cell.level * cell.exposure, quiet + quiescent_counts(cell)
        exposure, net = exposure + cell.exposure, net + cell.counts - cell.pedestal
        seconds, core_background = seconds + cell.seconds, core_background + cell.background * cell.seconds
    level, core_background = level / exposure, core_background / seconds
    found.core_seconds, found.core_rate = seconds, net / exposure
    found.core_height = found.core_rate - level
    found.core_error = math.sqrt(max(quiet, 1.0)) / exposure

    usual = cells[extent.first - 1 if extent.first else min(extent.last, len(cells) - 1)]
    outside = sums[len(cells)].seconds - sums[extent.last].seconds + sums[extent.first].seconds
    width = max(min(found.core_seconds, outside / 6), min(usual.seconds, found.core_seconds))
    n = _NEARBY_WINDOWS
    rates, backgrounds = np.zeros(2 * n), np.full(2 * n, np.nan)
    for j in range(2 * n):
        a = start - (n - j) * width if j < n else stop + (j - n) * width
        own = window(sums, a, a + width)
        rates[j], backgrounds[j] = own.rate, own.background
    bends = np.full(2 * n, np.nan)
    for j in range(1, 2 * n - 1):
        bends[j] = abs(rates[j] - (rates[j - 1] + rates[j + 1]) / 2) / math.sqrt(1.5)
    found.local_scatter = quantile(bends, 0.68)
    found.local_rms = (quantile(rates, 0.84) - quantile(rates, 0.16)) / 2
    found.close_rms = (quantile(rates[n - 4 : n + 4], 0.9) - quantile(rates[n - 4 : n + 4], 0.1)) / 2.2
    found.lowest_nearby = quantile(rates[n - 4 : n + 4], 0.0) - max(level, quantile(rates, 0.5))
    found.before = quantile(rates[n - 2 : n], 0.5) - level
    found.after = quantile(rates[n : n + 2], 0.5) - level
    if math.isnan(found.after):
        found.after = window(sums, stop - width / 2, stop).rate - level
    if math.isnan(found.before):
        found.before = window(sums, start, start + width / 2).rate - level
    found.background_rise = core_background - quantile(backgrounds, 0.25)

    # The zigzag from cell to cell around the peak, beyond its noise.
    rough = count = 0.0
    reach = max(extent.core_last - extent.core_first, 4)
    for i in range(max(extent.core_first - reach, 1), min(extent.core_last + reach, len(cells) - 1)):
        here, left, right = rate_of(cells[i]), rate_of(cells[i - 1]), rate_of(cells[i + 1])
        noise = math.sqrt(cells[i].counts + 1) / cells[i].exposure
        rough += max(min(left, right) - here - 2 * noise, 0.0)
        count += 1
    found.roughness = rough / max(count, 1.0)

    length = core_stop - core_start
    found.seen_before = window(sums, core_start - 2 * length, core_start).seconds / (2 * length)
    found.seen_after = window(sums, core_stop, core_stop + 2 * length).seconds / (2 * length)

    starts = spread_starts(sums, width)
    far = np.full(len(starts), np.nan)
    for j in range(len(starts)):
        if starts[j] + 0.9 * width <= start or starts[j] + 0.1 * width >= stop:
            far[j] = window(sums, starts[j], starts[j] + width).rate
    found.far_scatter = scatter(sums, width, start, stop)
    found.median, found.upper = quantile(far, 0.5), quantile(far, 0.9)
    found.spread = (quantile(far, 0.7) - quantile(far, 0.3)) / 1.05
    lower = quantile(far, 0.1)
    found.quiet_rms = found.median - lower
    found.skewness = (found.upper + lower - 2 * found.median) / (found.upper - lower + 3 * found.core_error)

    found.repetition = 0.0
    for other in range(max(k - 2, 0), min(k + 3, len(extents))):
        period = abs(
            cells[extents[other].core_first].start + cells[extents[other].core_last - 1].stop
            - core_start - core_stop
        ) / 2
        if other == k or period < 1.2 * length:
            continue
        echoes = np.full(9, np.nan)
        for j in range(-4, 5):
            a = core_start + j * period
            if j != 0 and a >= begin and a + length <= end:
                b = a - math.copysign(period / 2, j) + length / 2
                short = min(length, period / 2) / 2
                echoes[j + 4] = window(sums, a, a + length).rate - window(sums, b - short, b + short).rate
        if np.isfinite(echoes).sum() >= 2:
            found.repetition = max(found.repetition, quantile(echoes, 0.2))

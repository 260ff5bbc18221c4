"""Whether an excess repeats with a strict period, as pulsations do and flares do not."""

import math

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import Record, Records, inner
from flarebook.stellar.search.cells import cell_at
from flarebook.stellar.search.shapes import T_PEAK
from flarebook.stellar.search.windows import quantile, window

# The trial periods come from the similar ones among this many excesses on each side.
_NEAREST_EXCESSES = 50
# Two excesses are similar if their heights differ by less than this factor.
_SIMILAR_HEIGHT = 2.0
# The curve is inspected at this many periods on each side, and must be observed at so many.
_CYCLES, _FEWEST_CYCLES = 4, 3


@inner
def periodicity(
    cells: Records, sums: Records, extents: Records, shapes: Records, heights: Floats, k: int
) -> float:
    """How fully excess `k` returns at multiples of one period: 1 if always, and 0 if never.

    `heights` are the mean rates of the excesses' cores above the level. The core's height h is
    compared with the height h′ of the same window n periods away. The result is the lower quartile
    over n of min(h, h′) / max(h, h′), for the best of the trial periods.
    """
    best = 0.0
    for side in (-1, 1):
        rank = 0
        for j in range(k + side, k + side * _NEAREST_EXCESSES, side):
            if not 0 <= j < len(extents) or rank == _CYCLES:
                break
            if heights[k] / _SIMILAR_HEIGHT < heights[j] < heights[k] * _SIMILAR_HEIGHT:
                rank += 1
                distance = shapes[j].parameters[T_PEAK] - shapes[k].parameters[T_PEAK]
                # A distance of several cycles gives the period more exactly. The cycles may have
                # an excess that the search missed, or two excesses each.
                for cycles in range(max(rank // 2, 1), rank + 2):
                    best = max(
                        best,
                        _likeness_of_cycles(cells, sums, extents[k], heights[k], distance / cycles),
                    )
    return best


@inner
def _likeness_of_cycles(
    cells: Records, sums: Records, extent: Record, height: float, period: float
) -> float:
    start, stop = cells[extent.core_first].start, cells[extent.core_last - 1].stop
    likeness, observed = np.zeros(2 * _CYCLES), 0
    for n in range(2 * _CYCLES):
        shift = period * (n - _CYCLES + (n >= _CYCLES))
        level = cells[cell_at(cells, (start + stop) / 2 + shift)].level
        ratio = (window(sums, start + shift, stop + shift).rate - level) / height
        likeness[n] = 1 / ratio if ratio > 1 else 0.0 if ratio < 0 else ratio
        observed += math.isfinite(ratio)
    return quantile(likeness, 0.25) if observed >= _FEWEST_CYCLES else 0.0

"""Statistics that assume no flare shape, from the smoothed curve and from its blocks."""

import numpy as np

from flarebook.run.arrays import Bools, Floats
from flarebook.stellar.numerics.scaled import Segments
from flarebook.stellar.stored_models.version_2.cells import START, STOP
from flarebook.stellar.stored_models.version_2.decompose import (
    AS_NOISE,
    BASELINE,
    BLOCKS,
    SCATTERED,
    Decomposed,
)

TINY = 1e-12
_LAGS = {"quick": 1 / 50, "slow": 1 / 12}


def shape_statistics(found: Decomposed) -> dict[str, Floats]:
    return _levels(found) | _changes(found) | _about_the_median(found) | _steps(found)


def steps_of(each: Segments, level: Floats) -> Floats:
    """The change from each cell to the next; zero after a curve's last."""
    return np.diff(level, append=0.0) * (np.arange(len(level)) < each.ends[1])


def _levels(found: Decomposed) -> dict[str, Floats]:
    """Moments of the smoothed curve, and of its changes from cell to cell."""
    each, table = found.cells.each, found.cells.table
    width, rate = table[:, STOP] - table[:, START], found.levels[SCATTERED]
    level = rate - each.spread(each.mean(rate, width))
    high, low = each.max(level) + TINY, each.max(-level) + TINY
    after = np.minimum(np.arange(len(level)) + 1, each.ends[1])
    time = (table[:, START] + table[:, STOP]) / 2
    smoothed, seconds = found.levels[AS_NOISE], steps_of(each, time) + TINY
    change = steps_of(each, smoothed) / np.sqrt(seconds)
    alike = np.ones(len(change))
    # The baseline's own changes show what the peaks did not explain, such as a step or a dip.
    left = steps_of(each, found.levels[BASELINE]) / np.sqrt(seconds)
    power = each.sum(change**2) + TINY**2
    return {
        "level_skew": _moment(each, level, width, 3),
        "level_kurtosis": _moment(each, level, width, 4),
        "level_range": high + low,
        "high_over_low": high / low,
        "time_high": each.mean(level > each.spread(high - low) / 2, width),
        "level_drift": (smoothed[each.offsets[1:] - 1] - smoothed[each.offsets[:-1]])
        / (high + low),
        "change_skew": _moment(each, change, alike, 3),
        "change_kurtosis": _moment(each, change, alike, 4),
        "change_memory": each.sum(change * change[after]) / power,
        "rise_beats_fall": (each.max(change) - each.max(-change)) / np.sqrt(power / each.sizes),
        "fall_left": each.max(-left) / np.sqrt(power / each.sizes),
        "scatter_skew": _moment(each, rate - smoothed, alike, 3),
    }


def _changes(found: Decomposed) -> dict[str, Floats]:
    """The changes of the smoothed curve over a shorter and a longer share of its cells."""
    each, level, columns = found.cells.each, found.levels[SCATTERED], {}
    variance = each.mean(level**2, np.ones(len(level))) - (each.sum(level) / each.sizes) ** 2
    for name, share in _LAGS.items():
        later = np.arange(len(level)) + each.spread(np.ceil(share * each.sizes).astype(int))
        is_seen = later <= each.ends[1]
        change = (level[np.minimum(later, each.ends[1])] - level) * is_seen
        size = np.sqrt(each.mean(change**2, is_seen)) + TINY
        columns[f"{name}_skew"] = _moment(each, change, is_seen, 3)
        columns[f"{name}_share"] = size / np.sqrt(np.maximum(variance, TINY))
        columns[f"{name}_rise"] = each.max(change) / size
        columns[f"{name}_fall"] = each.max(-change) / size
    return columns


def _about_the_median(found: Decomposed) -> dict[str, Floats]:
    """Excesses over the median. A flaring star is mostly quiet, so that is its quiescent level."""
    each, level = found.cells.each, found.levels[SCATTERED]
    excess, power = level - each.spread(each.median(level)), steps_of(each, level) ** 2
    usual = each.median(np.abs(excess)) + TINY
    high, low = (each.mean(power, side + TINY) for side in (excess > 0, excess <= 0))
    return {
        "excess_above": each.sum(np.maximum(excess, 0)) / (each.sum(np.abs(excess)) + TINY),
        "highest_excess": each.max(excess) / usual,
        "deepest_dip": each.max(-excess) / usual,
        "rough_when_high": high / (low + TINY**2),
    }


def _steps(found: Decomposed) -> dict[str, Floats]:
    """Steps between blocks. A flare decays in several, and an eclipse or a new state takes one."""
    each, level = found.cells.each, found.levels[BLOCKS]
    steps, extent = steps_of(each, level), each.max(level) + each.max(-level) + TINY
    rises, falls = (each.sum(side.astype(float)) for side in (steps > 0, steps < 0))
    return {
        "blocks_a_peak": (rises + falls + 1) / found.peak_counts,
        "falls_a_rise": (falls + 0.5) / (rises + 0.5),
        "largest_step_up": each.max(steps) / extent,
        "largest_step_down": each.max(-steps) / extent,
    }


def _moment(each: Segments, values: Floats, weights: Floats | Bools, order: int) -> Floats:
    square = values * values
    higher = square * (values if order == 3 else square)
    return each.mean(higher, weights) / (each.mean(square, weights) + TINY**2) ** (order / 2)

"""From Bayesian blocks to intervals, each from leaving the quiescent level to returning to it."""

import numpy as np

from flarebook.run.arrays import Bools
from flarebook.stellar.numerics.compiled import Record, Records, inner, kernel
from flarebook.stellar.search.blocks import error_at

INTERVAL = np.dtype(
    [
        # Its cells are first:last, and the most significant run of them is core_first:core_last.
        ("first", np.int64),
        ("last", np.int64),
        ("core_first", np.int64),
        ("core_last", np.int64),
        ("significance", float),
    ]
)

# Two peaks are separate flares if the curve between them falls below this share of the lower one.
_RETURNED_SHARE = 0.1
# Noise can fake such a fall. Close neighbours are joined again unless the fall is surely below this
# share, or one of them is under that share of the other.
_SURELY_RETURNED_SHARE, _LEAST_JOINED_SHARE = 0.15, 0.05
# A block belongs to an excess only if it is this many errors above what the excess stands on.
_ABOVE_SIGMA = 2.0

# A block is a plateau that the excess stands on, and no part of it, if it lasts this many times as
# long as the excess so far. The limit after the peak is wider, because flares decay slowly.
_PLATEAU_BEFORE, _PLATEAU_AFTER = 3.0, 8.0
# The limits are this many times wider for a block that is this many times as bright as the level,
_BRIGHT_FACTOR, _BRIGHT_RATIO = 4.0, 2.5
# and this many times narrower for a block under this share of the peak; more so if it is marginal.
_LOW_FACTOR, _MARGINAL_FACTOR, _LOW_SHARE = 4.0, 16.0, 0.2
# Nor does an excess reach further from its peak than this many of its widths at half maximum.
_REACH_BEFORE, _REACH_AFTER = 6.0, 40.0
# A peak that is not this many errors above a block is only the noise on that block.
_DISTINCT_SIGMA = 4.5
# A gap in the data adds this share of its length to the block beyond it.
_GAP_SHARE = 0.05


@kernel
def intervals_of(cells: Records, blocks: Records) -> Records:
    """An interval around each peak of the blocks, in order of time. They do not overlap."""
    n = len(blocks)
    is_taken, ends_interval = np.zeros(n, np.bool_), np.zeros(n, np.bool_)
    for top in np.argsort(-blocks.height):
        height = blocks[top].height
        is_peak = blocks[max(top - 1, 0)].height <= height >= blocks[min(top + 1, n - 1)].height
        if n == 1 or is_taken[top] or not is_peak:
            continue
        base = _base(cells, blocks, top)
        if _is_above(blocks[top], base):
            low, high, base = _grown(cells, blocks, is_taken, top, base)
            is_taken[low : high + 1], ends_interval[high] = True, True
            for k in range(low + 1, high):
                if k > low and _has_returned(blocks[low : high + 1], k - low, base):
                    ends_interval[k], low = True, k + 1
    intervals, count, first = np.zeros(n, INTERVAL), 0, 0
    for k in range(n):
        if ends_interval[k]:
            intervals[count].first, intervals[count].last = blocks[first].first, blocks[k].last
            count += 1
        first = k + 1 if ends_interval[k] or not is_taken[k] else first
    return _joined(cells, blocks, intervals[:count])


@inner
def _base(cells: Records, blocks: Records, top: int) -> float:
    """The height that a peak stands on: 0, which is the level, unless it lies in a low state."""
    base, is_brief, length = -np.inf, True, _length(cells, blocks[top])
    for step in (-1, 1):
        k = top
        while 0 <= k + step < len(blocks) and blocks[k + step].height < blocks[k].height:
            k += step
            if _length(cells, blocks[k]) > _PLATEAU_BEFORE * length:
                break
        if k != top:
            base = max(base, blocks[k].height)
            is_brief &= _length(cells, blocks[k]) > length
    # The quiet stretch between two dips is no peak, and it is longer than they are.
    return min(base, 0.0) if is_brief else 0.0


@inner
def _grown(
    cells: Records, blocks: Records, is_taken: Bools, top: int, base: float
) -> tuple[int, int, float]:
    """The first and last block of the excess around `top`, and the height that it stands on."""
    n, low, high, peak = len(blocks), top, top, blocks[top]
    before, after = 0.0, _length(cells, peak)  # the seconds on each side of the peak's start
    half_width, is_open_before, is_open_after = after, True, True
    while True:
        is_open_before &= low > 0 and not is_taken[low - 1] and _is_above(blocks[low - 1], base)
        is_open_after &= high < n - 1 and not is_taken[high + 1]
        is_open_after = is_open_after and _is_above(blocks[high + 1], base)
        # One block is always left for the quiescent level.
        if not (is_open_before or is_open_after) or high - low == n - 2:
            return low, high, base
        # The higher neighbour goes first, so that the excess grows downward from its peak.
        is_after = is_open_after and (
            not is_open_before or blocks[high + 1].height > blocks[low - 1].height
        )
        block = blocks[high + 1 if is_after else low - 1]
        edge = block.first if is_after else block.last
        seconds = _length(cells, block) + _GAP_SHARE * (cells[edge].start - cells[edge - 1].stop)
        share = (block.height - base) / (peak.height - base)
        half_width += seconds if share > 0.5 else 0.0

        longest = (before + after) * (_PLATEAU_AFTER if is_after else _PLATEAU_BEFORE)
        if share < _LOW_SHARE:
            is_marginal = block.height - base < 2 * _ABOVE_SIGMA * block.error
            longest /= _MARGINAL_FACTOR if is_marginal else _LOW_FACTOR
        if block.ratio > _BRIGHT_RATIO:
            longest *= _BRIGHT_FACTOR
        elif is_after:
            longest = min(longest, _REACH_AFTER * half_width - after)
        else:
            longest = min(longest, _REACH_BEFORE * half_width - before)
        is_distinct = peak.height - block.height > _DISTINCT_SIGMA * peak.error
        if seconds > longest and (is_distinct or share < _LOW_SHARE):
            base = block.height
            is_open_before &= is_after
            is_open_after &= not is_after
        elif is_after:
            high, after = high + 1, after + seconds
        else:
            low, before = low - 1, before + seconds


@inner
def _has_returned(blocks: Records, k: int, base: float) -> bool:
    """Whether block `k` is a valley that separates two flares."""
    valley = blocks[k]
    if not blocks[k - 1].height > valley.height < blocks[k + 1].height:
        return False
    lower_peak = min(_highest(blocks[:k]), _highest(blocks[k + 1 :]))
    return valley.height - base < _RETURNED_SHARE * (lower_peak - base)


@inner
def _joined(cells: Records, blocks: Records, intervals: Records) -> Records:
    """Join close neighbours between which the curve is not seen to return to its level."""
    count = min(len(intervals), 1)
    for later in intervals[1:]:
        if _are_one_flare(cells, blocks, intervals[count - 1], later):
            intervals[count - 1].last = later.last
        else:
            intervals[count] = later
            count += 1
    return intervals[:count]


@inner
def _are_one_flare(cells: Records, blocks: Records, earlier: Record, later: Record) -> bool:
    first_length, second_length = _length(cells, earlier), _length(cells, later)
    gap = cells[later.first].start - cells[earlier.last - 1].stop
    if gap >= min(max(first_length, second_length) / 2, 2 * min(first_length, second_length)):
        return False
    first_peak = _highest(blocks_within(blocks, earlier))
    second_peak = _highest(blocks_within(blocks, later))
    lower_peak = min(first_peak, second_peak)
    between = blocks[block_at(blocks, earlier.last) - 1 : block_at(blocks, later.first) + 1]
    valley = between[np.argmin(between.height)]
    is_plateau = (
        first_length > _PLATEAU_BEFORE * second_length
        and second_peak > _PLATEAU_BEFORE * first_peak
        and valley.ratio < _BRIGHT_RATIO
    )
    returned = _SURELY_RETURNED_SHARE * lower_peak
    # Noise can cut the tail of a flare. The later interval is then low, and the valley is shallow.
    is_shallow = lower_peak - valley.height < _DISTINCT_SIGMA * error_at(valley, lower_peak)
    is_cut_tail = is_shallow and second_peak < _LOW_SHARE * first_peak
    if lower_peak <= _LEAST_JOINED_SHARE * max(first_peak, second_peak, 0.0):
        return is_cut_tail and gap <= 2 * _length(cells, valley)
    if is_cut_tail and gap <= second_length / 4:
        return True
    return not is_plateau and valley.height + _ABOVE_SIGMA * error_at(valley, returned) >= returned


@inner
def block_at(blocks: Records, cell: int) -> int:
    """The first block that starts at or after this cell, or the number of blocks."""
    low, high = 0, len(blocks)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if blocks[middle].first < cell else (low, middle)
    return low


@inner
def blocks_within(blocks: Records, interval: Record) -> Records:
    """The blocks that lie wholly in the interval. There may be none."""
    first, last = block_at(blocks, interval.first), block_at(blocks, interval.last)
    return blocks[first : last - (last > first and blocks[last - 1].last > interval.last)]


@inner
def _highest(blocks: Records) -> float:
    height = -np.inf
    for block in blocks:
        height = max(height, block.height)
    return height


@inner
def _is_above(block: Record, base: float) -> bool:
    return block.height - base > _ABOVE_SIGMA * block.error


@inner
def _length(cells: Records, run: Record) -> float:
    """The seconds from the start to the end of a block or an interval."""
    return cells[run.last - 1].stop - cells[run.first].start

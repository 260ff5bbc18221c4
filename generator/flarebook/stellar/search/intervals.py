"""From Bayesian blocks to intervals, each from leaving the quiescent level to returning to it."""

import numpy as np

from flarebook.run.arrays import Bools
from flarebook.stellar.numerics.compiled import Record, Records, inner, kernel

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

_JOINED = 0.15
RETURNED = 0.1
"""Two peaks are separate flares if the curve between them falls below this share of the lower."""

# A block is a plateau that the excess stands on, and no part of it, if it lasts this many times as
# long as the excess so far. A flare's decay is slower than its rise.
_PLATEAU_BEFORE, _PLATEAU_AFTER = 3.0, 8.0
# A block that is this many times as bright as the level must be this much longer again.
_BRIGHT_RATIO, _BRIGHT_PLATEAU = 2.5, 4.0
# A block under this share of the peak is a plateau already if it is this many times shorter.
_LOW_SHARE, _LOW_PLATEAU = 0.2, 4.0
# A block belongs to an excess only if it is this many errors above what that stands on.
_ABOVE_SIGMA = 2.0
_DISTINCT_SIGMA = 4.5
_REACH_BEFORE, _REACH_AFTER = 6.0, 40.0


@kernel
def intervals_of(cells: Records, blocks: Records) -> Records:
    """An interval around each peak of the blocks, in order of time. They do not overlap."""
    n = len(blocks)
    is_taken, intervals, count = np.zeros(n, np.bool_), np.zeros(n, INTERVAL), 0
    for top in np.argsort(-blocks.height) if n > 1 else np.zeros(0, np.int64):
        height = blocks[top].height
        is_peak = blocks[max(top - 1, 0)].height <= height >= blocks[min(top + 1, n - 1)].height
        if is_taken[top] or not is_peak:
            continue
        base = _base(cells, blocks, top)
        if not _is_above(blocks[top], base):
            continue
        low, high, base = _grown(cells, blocks, is_taken, top, base)
        is_taken[low : high + 1] = True
        first = low
        for k in range(low, high + 1):
            if k == high or (
                k > first and _has_returned(blocks[first : high + 1], k - first, base)
            ):
                intervals[count].first, intervals[count].last = blocks[first].first, blocks[k].last
                first, count = k + 1, count + 1
    intervals = intervals[:count]
    return _joined(cells, blocks, intervals[np.argsort(intervals.first.astype(np.float64))])


@inner
def _joined(cells: Records, blocks: Records, intervals: Records) -> Records:
    """Join neighbours between which the curve is not seen to return to its level, unless one is a
    plateau that the other stands on."""
    count = min(len(intervals), 1)
    for later in intervals[1:]:
        earlier = intervals[count - 1]
        a, b = _block_at(blocks, earlier.first), _block_at(blocks, earlier.last)
        c, d = _block_at(blocks, later.first), _block_at(blocks, later.last)
        first, second = _length(cells, earlier), _length(cells, later)
        gap = cells[later.first].start - cells[earlier.last - 1].stop
        valley = blocks[b - 1 + np.argmin(blocks.height[b - 1 : c + 1])]
        lower_peak = min(blocks.height[a:b].max(), blocks.height[c:d].max())
        is_close = gap < min(max(first, second) / 2, 2 * min(first, second))
        has_returned = valley.height + _ABOVE_SIGMA * valley.error < _JOINED * lower_peak
        is_plateau = first > _PLATEAU_BEFORE * second and valley.ratio < _BRIGHT_RATIO and blocks.height[c:d].max() > 3 * lower_peak
        if is_close and not has_returned and not is_plateau and lower_peak > 0.05 * max(blocks.height[a:d].max(), 0):
            earlier.last = later.last
        else:
            intervals[count] = later
            count += 1
    return intervals[:count]


@inner
def _block_at(blocks: Records, cell: int) -> int:
    """The block that starts at this cell, or the number of blocks at the curve's end."""
    return np.searchsorted(blocks.first, cell)


@inner
def _base(cells: Records, blocks: Records, top: int) -> float:
    """The height that a peak stands on: 0, which is the level, unless it lies in a low state."""
    base, is_brief = -np.inf, True
    for step in (-1, 1):
        k = top
        while 0 <= k + step < len(blocks) and blocks[k + step].height < blocks[k].height:
            k += step
            if _length(cells, blocks[k]) > _PLATEAU_BEFORE * _length(cells, blocks[top]):
                break
        if k != top:
            base = max(base, blocks[k].height)
            is_brief &= _length(cells, blocks[k]) > _length(cells, blocks[top])
    # The quiet stretch between two dips is no peak, and it is longer than they are.
    return min(base, 0.0) if is_brief else 0.0


@inner
def _grown(
    cells: Records, blocks: Records, is_taken: Bools, top: int, base: float
) -> tuple[int, int, float]:
    """The first and last block of the excess around `top`, and the height that it stands on."""
    n, low, high = len(blocks), top, top
    is_open_before = is_open_after = True
    half_width = _length(cells, blocks[top])
    while True:
        is_open_before &= low > 0 and not is_taken[low - 1] and _is_above(blocks[low - 1], base)
        is_open_after &= high < n - 1 and not is_taken[high + 1]
        is_open_after = is_open_after and _is_above(blocks[high + 1], base)
        if not (is_open_before or is_open_after) or high - low == n - 2:
            return low, high, base
        # The higher neighbour goes first, so that the excess grows downward from its peak.
        is_after = not is_open_before or (
            is_open_after and blocks[high + 1].height > blocks[low - 1].height
        )
        start, stop = cells[blocks[low].first].start, cells[blocks[high].last - 1].stop
        if is_after:
            block = blocks[high + 1]
            seconds, longest = cells[block.last - 1].stop - stop, _PLATEAU_AFTER * (stop - start)
        else:
            block = blocks[low - 1]
            seconds, longest = start - cells[block.first].start, _PLATEAU_BEFORE * (stop - start)
        if block.ratio > _BRIGHT_RATIO:
            longest *= _BRIGHT_PLATEAU
        if block.height - base < _LOW_SHARE * (blocks[top].height - base):
            longest /= _LOW_PLATEAU if block.height - base > 2 * _ABOVE_SIGMA * block.error else 16
        # A peak that hardly stands out of the block is only the noise on it.
        is_distinct = blocks[top].height - block.height > _DISTINCT_SIGMA * blocks[top].error
        if block.height - base > (blocks[top].height - base) / 2:
            half_width += seconds
        reach = seconds + (stop - _start(cells, blocks[top]) if is_after else _start(cells, blocks[top]) - start)
        is_far = reach > half_width * (_REACH_AFTER if is_after else _REACH_BEFORE) and block.ratio < _BRIGHT_RATIO
        is_low = block.height - base < _LOW_SHARE * (blocks[top].height - base)
        if (seconds > longest or is_far) and (is_distinct or is_low):
            base = block.height
            is_open_before, is_open_after = (
                is_open_before and is_after,
                is_open_after and not is_after,
            )
        else:
            low, high = (low, high + 1) if is_after else (low - 1, high)


@inner
def _start(cells: Records, block: Record) -> float:
    return cells[block.first].start


@inner
def _is_above(block: Record, base: float) -> bool:
    return block.height - base > _ABOVE_SIGMA * block.error


@inner
def _length(cells: Records, block: Record) -> float:
    return cells[block.last - 1].stop - cells[block.first].start


@inner
def _has_returned(blocks: Records, k: int, base: float) -> bool:
    """Whether block `k` is a valley that separates two flares."""
    valley = blocks[k]
    if not blocks[k - 1].height > valley.height < blocks[k + 1].height:
        return False
    lower_peak = min(blocks.height[:k].max(), blocks.height[k + 1 :].max())
    return valley.height - base < RETURNED * (lower_peak - base)

"""Breiman's random forest, grown and applied in one pass.

No tree is stored: the test rows go down each tree while it grows. Features are replaced by their
quantile bins beforehand, so that a split is found from a histogram and nothing is sorted.
"""

import math

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.compiled import compiled

_BINS = 512
# A row's weight in the bootstrap sample fills the low half of one integer, and its weight as an
# event the high half, so that one addition counts both.
_HALF = 32
_LOW = 2**_HALF - 1


def forest(
    train: Floats,
    labels: Bools,
    test: Floats,
    rng: np.random.Generator,
    *,
    trees: int = 500,
    split_features: int | None = None,
) -> Floats:
    """The share of trees that vote for an event, for each test row."""
    return grow_forest(train, labels, test, rng, trees, split_features)[0]


def grow_forest(
    train: Floats,
    labels: Bools,
    test: Floats,
    rng: np.random.Generator,
    trees: int = 500,
    split_features: int | None = None,
) -> tuple[Floats, Floats]:
    """The test rows' shares of votes, and each feature's mean decrease in Gini impurity."""
    rows, features = train.shape
    edges = np.quantile(train, np.arange(1, _BINS) / _BINS, axis=0).T
    train_bins, test_bins = (
        np.array(list(map(np.searchsorted, edges, side.T)), np.uint16) for side in (train, test)
    )
    unit = 1 + (labels.astype(np.int64) << _HALF)
    tries = split_features or math.isqrt(features)
    votes, importance = np.zeros(len(test)), np.zeros(features)
    for _ in range(trees):
        weights = np.bincount(rng.integers(rows, size=rows), minlength=rows) * unit
        drawn = np.flatnonzero(weights != 0).astype(np.uint32)
        asked = np.arange(len(test), dtype=np.uint32)
        state = int(rng.integers(2**63))
        _grow(train_bins, weights, drawn, test_bins, asked, tries, state, votes, importance)
    return votes / trees, importance / trees


@compiled(error_model="numpy")
def _grow(
    train: Ints,
    weights: Ints,
    drawn: Ints,
    test: Ints,
    asked: Ints,
    tries: int,
    state: int,
    votes: Floats,
    importance: Floats,
) -> None:
    """Grow one tree on the `drawn` rows until its leaves are pure, adding to the last two."""
    histogram = np.zeros(_BINS, np.int64)
    occupied = np.zeros(_BINS // 64, np.int64)
    order = np.arange(len(train))
    total = 0
    for row in drawn:
        total += weights[row]
    pending = [(0, len(drawn), 0, len(asked), total)]
    while pending:
        start, stop, first, last, total = pending.pop()
        size, events = total & _LOW, total >> _HALF
        best, feature, cut, left = -1.0, 0, 0, 0
        for tried in range(len(order) if 0 < events < size else 0):
            if tried >= tries and best >= 0:
                break
            state = state * 6364136223846793005 + 1442695040888963407  # Knuth's MMIX generator
            pick = tried + (((state >> _HALF) & _LOW) * (len(order) - tried) >> _HALF)
            order[tried], order[pick] = order[pick], order[tried]
            found = _best_cut(
                train[order[tried]], weights, drawn[start:stop], total, histogram, occupied
            )
            if found[0] > best:
                best, cut, left = found
                feature = order[tried]
        if best >= 0:
            importance[feature] += 2 * best / size
            middle = start + _partition(train[feature], drawn[start:stop], cut)
            between = first + _partition(test[feature], asked[first:last], cut)
            pending.append((middle, stop, between, last, total - left))
            pending.append((start, middle, first, between, left))
        elif events:
            for row in asked[first:last]:
                votes[row] += events / size


@compiled(error_model="numpy")
def _best_cut(
    bins: Ints, weights: Ints, rows: Ints, total: int, histogram: Ints, occupied: Ints
) -> tuple[float, int, int]:
    """The greatest gain (-1 if none), its cut, and the weight that goes left.

    `occupied` has a bit for each bin in use, so that a small node visits few bins. Both scratch
    arrays are left as they were found: zero.
    """
    for row in rows:
        at = bins[row]
        histogram[at] += weights[row]
        occupied[at >> 6] |= 1 << (at & 63)
    size, events = total & _LOW, total >> _HALF
    best, cut, best_left, left, previous = -1.0, 0, 0, 0, 0
    for word in range(len(occupied)):
        bits, occupied[word] = occupied[word], 0
        while bits:
            here = 64 * word + trailing_zeros(bits)  # type: ignore[call-arg]
            bits &= bits - 1
            left_size = left & _LOW
            excess = float((left >> _HALF) * size - events * left_size)
            gain = excess * excess / (left_size * (size - left_size))  # NaN at the first bin
            if gain > best:
                best, cut, best_left = gain, (previous + here) // 2, left
            left += histogram[here]
            histogram[here], previous = 0, here
    return best, cut, best_left


@compiled()
def _partition(bins: Ints, rows: Ints, cut: int) -> int:
    """Move the rows at or below the cut to the front, without branching, and count them."""
    count = np.uint64(0)
    for index in range(len(rows)):
        row = rows[index]
        rows[index] = rows[count]
        rows[count] = row
        count += np.uint64(bins[row] <= cut)
    return int(np.int64(count))

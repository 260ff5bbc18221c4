"""Breiman's random forest, several times quicker than scikit-learn's.

Features are replaced by their quantile bins beforehand, so that a split is found from a histogram
and nothing is sorted.
"""

import math

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros
from sklearn.utils import check_random_state

from flarebook.learn.estimator import BinaryClassifier
from flarebook.learn.method import Method
from flarebook.learn.scores import ratio
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.compiled import compiled

_BINS = 512
# A row's weight in the bootstrap sample fills the low half of one integer, and its weight as an
# event the high half, so that one addition counts both.
_HALF = 32
_LOW = 2**_HALF - 1
_LEAF = -1


class Forest(BinaryClassifier):
    """The mean vote of `trees` trees, each grown on a bootstrap sample of the rows.

    A split tries `split_features` features, by default the square root of their number. A node is
    split until it is pure, or holds less than `node_share` of the rows.
    """

    def __init__(
        self,
        trees: int = 500,
        split_features: int | None = None,
        node_share: float = 0.0,
        random_state: int | None = None,
    ) -> None:
        self.trees = trees
        self.split_features = split_features
        self.node_share = node_share
        self.random_state = random_state

    def _learn(self, features: Floats, labels: Bools) -> None:
        self.edges_ = [_bin_edges(values) for values in features.T]
        bins, unit = self._binned(features), 1 + (labels.astype(np.int64) << _HALF)
        tries = self.split_features or math.isqrt(len(bins))
        smallest = math.ceil(self.node_share * len(labels))
        seeds = check_random_state(self.random_state).randint(
            2**62, size=self.trees, dtype=np.int64
        )
        decrease = np.zeros(len(bins))
        self.trees_ = [_grow(bins, unit, tries, smallest, seed, decrease) for seed in seeds]
        self.feature_importances_ = ratio(decrease, decrease.sum())

    def _probability(self, features: Floats) -> Floats:
        bins, votes = self._binned(features), np.zeros(len(features))
        for tree in self.trees_:
            _vote(bins, *tree, votes)
        return votes / len(self.trees_)

    def _binned(self, features: Floats) -> Ints:
        return np.array(list(map(np.searchsorted, self.edges_, features.T)), np.uint16)


DECLARED = [
    Method(
        "rf",
        "Random forest",
        "ml",
        "The share of 500 fully grown trees that vote for an event.",
        Forest,
        grid=tuple({"trees": 100, "node_share": share} for share in (0.01, 0.04, 0.1)),
    )
]


def _bin_edges(values: Floats) -> Floats:
    """Halfway between neighbouring values: between all, if few enough, or else at quantiles."""
    distinct, counts = np.unique(values, return_counts=True)
    below = np.arange(len(distinct) - 1)
    if len(distinct) > _BINS:
        quantile = np.cumsum(counts) * _BINS // (len(values) + 1)
        below = np.flatnonzero(np.diff(quantile))
    return distinct[below] / 2 + distinct[below + 1] / 2


@njit(inline="always")
def _draw(state: int, count: int) -> tuple[int, int]:
    """The next state of Knuth's MMIX generator, and a number below `count`."""
    state = state * 6364136223846793005 + 1442695040888963407
    return state, ((state >> _HALF) & _LOW) * count >> _HALF


@compiled(error_model="numpy")
def _grow(
    bins: Ints, unit: Ints, tries: int, smallest: int, state: int, decrease: Floats
) -> tuple[Ints, Floats]:
    """One tree's nodes, each before its left and then its right branch; adds to `decrease`.

    A node is its feature and its cut, or `_LEAF` and its share of events.
    """
    rows = len(unit)
    weights, drawn = np.zeros(rows, np.int64), np.empty(rows, np.uint32)
    for _ in range(rows):
        state, row = _draw(state, rows)
        weights[row] += unit[row]
    total = count = 0
    for row in range(rows):
        drawn[count] = row
        count += weights[row] != 0
        total += weights[row]
    features, values = np.empty(2 * rows, np.int32), np.empty(2 * rows, np.float32)
    histogram, occupied = np.zeros(_BINS, np.int64), np.zeros(_BINS // 64, np.int64)
    order = np.arange(len(bins))
    nodes, pending = 0, [(0, count, total)]
    while pending:
        start, stop, total = pending.pop()
        size, events = total & _LOW, total >> _HALF
        best, feature, cut, left = -1.0, _LEAF, 0, 0
        for tried in range(len(order) if 0 < events < size and size >= smallest else 0):
            if tried >= tries and best >= 0:
                break
            state, pick = _draw(state, len(order) - tried)
            order[tried], order[tried + pick] = order[tried + pick], order[tried]
            found = _best_cut(
                bins[order[tried]], weights, drawn[start:stop], total, histogram, occupied
            )
            if found[0] > best:
                best, cut, left = found
                feature = order[tried]
        features[nodes], values[nodes] = feature, events / size if feature == _LEAF else cut
        nodes += 1
        if feature != _LEAF:
            decrease[feature] += 2 * best / size
            middle = start + _partition(bins[feature], drawn[start:stop], cut)
            pending.append((middle, stop, total - left))
            pending.append((start, middle, left))
    return features[:nodes].copy(), values[:nodes].copy()


@compiled()
def _vote(bins: Ints, features: Ints, values: Floats, votes: Floats) -> None:
    """Send all rows down one tree together, and add each one's leaf to its `votes`."""
    rows = np.empty(len(votes), np.uint32)
    for row in range(len(rows)):
        rows[row] = row
    pending = [(0, len(rows))]
    for node in range(len(features)):
        start, stop = pending.pop()
        if features[node] != _LEAF:
            middle = start + _partition(bins[features[node]], rows[start:stop], int(values[node]))
            pending.append((middle, stop))
            pending.append((start, middle))
        elif values[node]:
            for row in rows[start:stop]:
                votes[row] += values[node]


@compiled(error_model="numpy")
def _best_cut(
    bins: Ints, weights: Ints, rows: Ints, total: int, histogram: Ints, occupied: Ints
) -> tuple[float, int, int]:
    """The greatest gain (-1 if none), its cut, and the weight that goes left.

    For n rows with e events, of which n_L with e_L go left, the gain is
    (e_L n − e n_L)² / [n_L (n − n_L)]. That is n / 2 times the decrease of n × the Gini impurity.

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

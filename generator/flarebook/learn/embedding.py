"""UMAP (McInnes, Healy and Melville 2018) onto a plane, for a few dimensions.

It follows the reference's defaults, but finds exact neighbours and starts from the principal
components. Being small, it compiles in a second where `umap-learn` takes half a minute.
"""

import numpy as np
from numba import njit
from scipy import sparse
from scipy.optimize import curve_fit
from scipy.spatial import KDTree

from flarebook.run.arrays import Floats, Ints
from flarebook.run.compiled import compiled

_NEGATIVE_SAMPLES = 5
_LONGEST_STEP = 4.0
# The forces are tabulated by the leading bits of a squared distance in single precision.
_DROPPED_BITS = 18


def umap(points: Floats, *, neighbours: int, min_dist: float, rng: np.random.Generator) -> Floats:
    """Two coordinates for each of three or more points."""
    graph = _fuzzy_graph(points, min(neighbours, len(points)))
    epochs = 500 if len(points) <= 10_000 else 200
    head, tail = (index.astype(np.uint32) for index in (graph.row, graph.col))
    place = _principal_plane(points) + rng.normal(0, 1e-4, (len(points), 2))
    period = graph.data.max() / graph.data
    _settle(place, head, tail, period, *_forces(min_dist), epochs, int(rng.integers(2**62)))
    return place - place.mean(axis=0)


def _fuzzy_graph(points: Floats, neighbours: int) -> sparse.coo_array:
    """Each point's bonds: 1 to the nearest, and falling so that they sum to log₂(neighbours)."""
    distance, index = (found[:, 1:] for found in KDTree(points).query(points, neighbours))
    nearest = np.where(distance > 0, distance, np.inf).min(axis=1, keepdims=True)
    beyond = np.maximum(distance - nearest, 0)
    scale = np.maximum(beyond[:, -1:], 1e-12)
    low, high = np.log(1e-3 * scale), np.log(1e3 * scale)
    for _ in range(20):
        middle = (low + high) / 2
        weight = np.exp(-beyond / np.exp(middle))
        too_wide = weight.sum(axis=1, keepdims=True) > np.log2(neighbours)
        low, high = np.where(too_wide, low, middle), np.where(too_wide, middle, high)
    rows = np.repeat(np.arange(len(points)), neighbours - 1)
    bonds = sparse.csr_array((weight.ravel(), (rows, index.ravel())), shape=(len(points),) * 2)
    graph = bonds + bonds.T - bonds * bonds.T
    graph.data[graph.data < 1e-3] = 0  # too weak ever to be sampled
    graph.eliminate_zeros()
    return graph.tocoo()


def _principal_plane(points: Floats) -> Floats:
    centred = np.pad(points - points.mean(axis=0), ((0, 0), (0, 1)))
    plane = centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    return 10 * plane / np.maximum(np.ptp(plane, axis=0), 1e-12)


def _forces(min_dist: float) -> tuple[Floats, Floats]:
    """The pull along a bond and the push between strangers, for each unit of their offset."""
    distance = np.linspace(0.01, 3, 300)
    wanted = np.exp(-np.maximum(distance - min_dist, 0))
    (a, b), _ = curve_fit(lambda d, a, b: 1 / (1 + a * d ** (2 * b)), distance, wanted)
    bits = (np.arange(2 ** (31 - _DROPPED_BITS)) + 0.5) * 2**_DROPPED_BITS
    square = np.minimum(bits, 0x7E00_0000).astype(np.uint32).view(np.float32).astype(float)
    closeness = 1 / (1 + a * square**b)
    return -2 * a * b * square ** (b - 1) * closeness, 2 * b * closeness / (0.001 + square)


@compiled()
def _settle(
    place: Floats,
    head: Ints,
    tail: Ints,
    period: Floats,
    pull: Floats,
    push: Floats,
    epochs: int,
    seed: int,
) -> None:
    """Stochastic gradient descent, in which each bond is due once in its `period` of epochs."""
    state, count = np.uint64(seed), np.uint64(len(place))
    due, chosen = period.copy(), np.zeros(len(head) + 1, np.uint32)
    for epoch in range(1, epochs + 1):
        rate = 1 - (epoch - 1) / epochs
        total = 0
        for bond in range(len(head)):
            is_due = due[bond] <= epoch
            chosen[total] = bond
            total += is_due
            due[bond] += is_due * period[bond]
        for bond in chosen[:total]:
            this, that = head[bond], tail[bond]
            x, y = place[this, 0], place[this, 1]
            step_x, step_y = _step(x - place[that, 0], y - place[that, 1], pull, rate)
            place[that, 0] -= step_x
            place[that, 1] -= step_y
            # The pushes are all taken from one spot, so that the processor can overlap them.
            for _ in range(_NEGATIVE_SAMPLES):
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                other = ((state >> np.uint64(32)) * count) >> np.uint64(32)
                away_x, away_y = _step(x - place[other, 0], y - place[other, 1], push, rate)
                step_x += away_x
                step_y += away_y
            place[this, 0] = x + step_x
            place[this, 1] = y + step_y


@njit(inline="always")
def _step(dx: float, dy: float, force: Floats, rate: float) -> tuple[float, float]:
    strength = force[np.float32(dx * dx + dy * dy).view(np.uint32) >> _DROPPED_BITS]
    return (
        rate * min(max(strength * dx, -_LONGEST_STEP), _LONGEST_STEP),
        rate * min(max(strength * dy, -_LONGEST_STEP), _LONGEST_STEP),
    )

"""LIBSVM's C-SVC with a Gaussian kernel and Platt's probabilities, solved in working sets.

Each round takes the rows that most violate the optimality conditions, solves for them alone by
sequential minimal optimisation, and updates every row's residual with one matrix product. Memory
grows only with the number of rows. The calibration folds start from the full solution.
"""

import numpy as np
from numba import njit
from scipy.special import expit

from flarebook.learn.regression import fit_binary, with_intercept
from flarebook.learn.splits import stratified_folds
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.compiled import compiled

CALIBRATION_FOLDS = 5
_TOLERANCE = 1e-3
_SMALLEST_SET, _LARGEST_SET = 512, 2**12
_INDEX_BITS = _LARGEST_SET - 1
_BLOCK_CELLS = 2**17  # a block of the kernel that stays in the processor's cache
_MAX_ROUNDS = 10_000


def svm(
    train: Floats,
    labels: Bools,
    test: Floats,
    rng: np.random.Generator,
    *,
    gamma: float | None = None,
    cost: float = 10.0,
    class_weight: float = 1.0,
) -> Floats:
    """Probabilities for the test rows. An error on an event costs `class_weight` times more."""
    gamma = gamma or 1 / train.shape[1]
    kernel = _Kernel(train, gamma)
    signs = np.where(labels, 1.0, -1.0)
    limits = np.where(labels, cost * class_weight, -cost)
    weights, residuals = np.zeros(len(train)), signs.copy()
    offset = _solve(kernel, limits, weights, residuals)

    folds = stratified_folds(labels, CALIBRATION_FOLDS, rng)
    held_out_scores = np.empty(len(train))
    for held in (folds == fold for fold in range(CALIBRATION_FOLDS)):
        start = _balanced(np.where(held, 0, weights))
        remaining = residuals - kernel.times(start - weights)
        fold_offset = _solve(kernel, np.where(held, 0, limits), start, remaining)
        held_out_scores[held] = (signs - remaining + fold_offset)[held]
    scores = kernel.times(weights, _Kernel(test, gamma)) + offset
    return expit(with_intercept(scores) @ _platt(held_out_scores, labels))


class _Kernel:
    """exp(−γ|a − b|²), with its exponent as a single product of lengthened vectors."""

    def __init__(self, rows: Floats, gamma: float) -> None:
        squares, ones = -gamma * np.sum(rows**2, axis=1), np.ones(len(rows))
        self.left = np.column_stack([2 * gamma * rows, squares, ones]).astype(np.float32)
        self.right = np.column_stack([rows, ones, squares]).astype(np.float32)

    def among(self, rows: Ints) -> Floats:
        return _exp(self.left[rows] @ self.right[rows].T)

    def times(self, weights: Floats, other: "_Kernel | None" = None) -> Floats:
        """For each row of `other`, or of this, the weighted sum of its kernel with these rows."""
        used = np.flatnonzero(weights)
        sources, factors = self.right[used].T.copy(), weights[used].astype(np.float32)
        targets = (other or self).left
        step = 1 + _BLOCK_CELLS // max(len(used), 1)
        blocks = (targets[at : at + step] for at in range(0, len(targets), step))
        return np.concatenate([_exp(block @ sources) @ factors for block in blocks])


def _exp(exponents: Floats) -> Floats:
    return np.exp(exponents, out=exponents)


def _balanced(weights: Floats) -> Floats:
    """Take weight off as few rows of the heavier class as will make the sum zero again."""
    excess = weights.sum()
    spare = np.maximum(weights * np.sign(excess), 0)
    taken = np.diff(np.minimum(np.cumsum(spare), abs(excess)), prepend=0)
    return weights - np.sign(excess) * np.minimum(taken, spare)


def _solve(kernel: _Kernel, limits: Floats, weights: Floats, residuals: Floats) -> float:
    """Optimise the signed `weights`, each between 0 and its limit, in place; return the offset."""
    lower, upper = np.minimum(limits, 0), np.maximum(limits, 0)
    rows = np.flatnonzero(weights)
    for _ in range(_MAX_ROUNDS):
        rising = np.where(weights < upper, residuals, -np.inf)
        falling = np.where(weights > lower, residuals, np.inf)
        gap = rising.max() - falling.min()
        if gap < _TOLERANCE:
            break
        # Rows that are still between their bounds stay, or the rounds would undo each other.
        kept = rows[(lower[rows] < weights[rows]) & (weights[rows] < upper[rows])][
            : _LARGEST_SET * 3 // 4
        ]
        size = max(_SMALLEST_SET, len(kept) * 4 // 3)
        fresh = min((size - len(kept)) // 2, len(weights) - 1)
        worst = (np.argpartition(side, fresh)[:fresh] for side in (-rising, falling))
        rows = np.unique(np.concatenate([kept, *worst]))
        solved = weights[rows]
        goal = max(gap / 20, _TOLERANCE / 2)
        scratch = residuals[rows].astype(np.float32)
        _optimise_pairs(kernel.among(rows), lower[rows], upper[rows], solved, scratch, goal)
        change = np.zeros(len(weights))
        change[rows] = solved - weights[rows]
        weights[rows] = solved
        residuals -= kernel.times(change)
    return (rising.max() + falling.min()) / 2


@compiled(error_model="numpy")
def _optimise_pairs(
    kernel: Floats, lower: Floats, upper: Floats, weights: Floats, residuals: Floats, goal: float
) -> None:
    """Move weight between pairs chosen as by Fan, Chen and Lin (2005), until within `goal`."""
    size = len(weights)
    zero, barred = np.float32(0), np.float32(1e30)
    no_rise, no_fall = np.empty(size, np.float32), np.empty(size, np.float32)
    for row in range(size):
        no_rise[row] = zero if weights[row] < upper[row] else barred
        no_fall[row] = zero if weights[row] > lower[row] else barred
    floor = residuals.min()
    for _ in range(100 * size):
        key = np.int32(0)
        for row in range(size):
            key = max(key, _keyed(residuals[row] - no_rise[row] - floor, row))
        up = int(key & _INDEX_BITS)
        top, near = residuals[up], kernel[up]
        key = widest = np.int32(0)
        for row in range(size):
            gap = max(top - residuals[row] - no_fall[row], zero)
            widest = max(widest, _keyed(gap, row))
            distance = max(np.float32(1) - near[row], np.float32(1e-7))
            key = max(key, _keyed(gap * gap / distance, row))
        floor = residuals[widest & _INDEX_BITS]
        if top - floor - no_fall[widest & _INDEX_BITS] < goal:
            return
        down = int(key & _INDEX_BITS)
        room_up, room_down = upper[up] - weights[up], weights[down] - lower[down]
        step = min((top - residuals[down]) / max(2 - 2 * near[down], 1e-7), room_up, room_down)
        weights[up] = upper[up] if step == room_up else weights[up] + step
        weights[down] = lower[down] if step == room_down else weights[down] - step
        for row in (up, down):
            no_rise[row] = zero if weights[row] < upper[row] else barred
            no_fall[row] = zero if weights[row] > lower[row] else barred
        far, short = kernel[down], np.float32(step)
        for row in range(size):
            residuals[row] -= short * (near[row] - far[row])


@njit(inline="always")
def _keyed(value: np.floating, row: int) -> np.int32:
    """A positive float's bits, ending in its row: the largest is found with vector instructions."""
    return np.int32(np.float32(value).view(np.int32) & ~_INDEX_BITS | row)


def _platt(scores: Floats, labels: Bools) -> Floats:
    """Platt's sigmoid, with his softened outcomes."""
    events, others = labels.sum(), (~labels).sum()
    softened = np.where(labels, (events + 1) / (events + 2), 1 / (others + 2))
    return fit_binary(with_intercept(scores), softened)

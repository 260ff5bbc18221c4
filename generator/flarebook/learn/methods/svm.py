"""LIBSVM's C-SVC with a Gaussian kernel and Platt's probabilities, solved in working sets.

Each round takes the rows that most violate the optimality conditions, solves for them alone by
sequential minimal optimisation, and updates every row's residual with one matrix product. Memory
grows only with the number of rows. The calibration folds start from the full solution.

The decision function is f(x) = Σ wᵢ exp(−γ |x − xᵢ|²) + b (Chang and Lin 2011). Here `weights` are
the signed dual coefficients wᵢ = yᵢ αᵢ, `limits` their bounds yᵢ Cᵢ, and `residuals` are
yᵢ − Σⱼ wⱼ K(xᵢ, xⱼ), for labels y of ±1.
"""

import warnings
from copy import copy

import numpy as np
from numba import njit
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

from flarebook.learn.estimator import BinaryClassifier
from flarebook.learn.method import Method
from flarebook.learn.regression import fit_binary, with_intercept
from flarebook.learn.splits import stratified_folds
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.compiled import compiled

CALIBRATION_FOLDS = 5  # as in LIBSVM
_TOLERANCE = 1e-3  # as in LIBSVM
# The folds' scores only set a sigmoid's two numbers. So they need less precision.
_FOLD_TOLERANCE = 0.03
_SMALLEST_SET, _LARGEST_SET = 512, 2**12
_THINNING = 8  # the first guess comes from one row in so many
_INDEX_BITS = _LARGEST_SET - 1
_BLOCK_CELLS = 2**17  # a block of the kernel that stays in the processor's cache
# Up to this value of γ|x|², single precision gives the kernel to a few parts in 100,000.
_FARTHEST_IN_SINGLE = 200


class GaussianSVM(BinaryClassifier):
    """A support vector machine whose errors `cost` so much, and `event_weight` times on events.

    `gamma` defaults to 1 over the number of features. The probabilities are in single precision.
    """

    def __init__(
        self,
        gamma: float | None = None,
        cost: float = 10.0,
        event_weight: float = 1.0,
        max_rounds: int = 10_000,
        random_state: int | None = None,
    ) -> None:
        self.gamma = gamma
        self.cost = cost
        self.event_weight = event_weight
        self.max_rounds = max_rounds
        self.random_state = random_state

    def _learn(self, features: Floats, labels: Bools) -> None:
        self.kernel_ = kernel = _Kernel(features, self.gamma or 1 / features.shape[1])
        signs = np.where(labels, 1.0, -1.0)
        limits = self.cost * np.where(labels, self.event_weight, -1.0)
        weights = _first_guess(kernel, limits, self.max_rounds)
        residuals = signs - kernel.times(weights)
        self.intercept_ = _solve(kernel, limits, weights, residuals, _TOLERANCE, self.max_rounds)
        self.dual_coef_ = weights

        folds = stratified_folds(
            labels, CALIBRATION_FOLDS, np.random.default_rng(self.random_state)
        )
        held_out = signs - residuals + self.intercept_
        for held in (folds == fold for fold in np.unique(folds)):
            if labels[~held].all() or not labels[~held].any():
                continue  # an outcome's only row cannot be held out
            start = _balanced(np.where(held, 0, weights))
            remaining = residuals - kernel.times(start - weights)
            offset = _solve(
                kernel,
                np.where(held, 0, limits),
                start,
                remaining,
                _FOLD_TOLERANCE,
                self.max_rounds,
            )
            held_out[held] = (signs - remaining + offset)[held]
        self.sigmoid_ = _platt(held_out, labels)

    def _probability(self, features: Floats) -> Floats:
        scores = self.kernel_.times(self.dual_coef_, features) + self.intercept_
        return expit(with_intercept(scores) @ self.sigmoid_).astype(np.float32)


DECLARED = [
    Method(
        "svm",
        "SVM",
        "ml",
        "A support vector machine with a Gaussian kernel, and Platt scaling from five folds.",
        GaussianSVM,
        grid=tuple(
            {"gamma": gamma, "cost": cost, "event_weight": 5}
            for gamma, cost in ((0.0003, 10), (0.001, 10), (0.01, 1))
        ),
    ),
    Method(
        "svm_weighted",
        "Weighted SVM",
        "ml",
        "The same machine, with each error on an event costing several times more.",
        GaussianSVM,
        {"event_weight": 20},  # as Florios et al. (2018) weighted their rarer events
    ),
]


class _Kernel:
    """The kernel exp(−γ|a − b|²). Its exponent is one dot product: (2a, −a², 1) · (b, 1, −b²).

    In single precision that product loses its digits for rows far from the centre. If there are
    such rows, the distances are computed directly, which is slower.
    """

    def __init__(self, rows: Floats, gamma: float) -> None:
        self.centre, self.scale = np.median(rows, axis=0), np.sqrt(gamma)
        scaled = (rows - self.centre) * self.scale
        squares = np.sum(scaled**2, axis=1)
        self.is_exact = squares.max() > _FARTHEST_IN_SINGLE
        self.left = self.right = self._as_left(rows)
        if not self.is_exact:
            self.right = np.column_stack([scaled, np.ones(len(rows)), -squares]).astype(np.float32)

    def thinned(self, step: int) -> "_Kernel":
        kernel = copy(self)
        kernel.left, kernel.right = self.left[::step], self.right[::step]
        return kernel

    def among(self, rows: Ints) -> Floats:
        return self._between(self.left[rows], self.right[rows].T).astype(np.float32, copy=False)

    def times(self, weights: Floats, others: Floats | None = None) -> Floats:
        """For each of `others`, or of these rows, the weighted sum of its kernel with these."""
        used = np.flatnonzero(weights)
        sources, factors = self.right[used].T.copy(), weights[used].astype(self.right.dtype)
        targets = self.left if others is None else self._as_left(others)
        step = 1 + _BLOCK_CELLS // max(len(used), 1)
        blocks = (targets[at : at + step] for at in range(0, len(targets), step))
        return np.concatenate([self._between(block, sources) @ factors for block in blocks])

    def _as_left(self, rows: Floats) -> Floats:
        scaled = (rows - self.centre) * self.scale
        if self.is_exact:
            return scaled
        scaled = scaled.clip(-_FARTHEST_IN_SINGLE, _FARTHEST_IN_SINGLE)  # the kernel is 0 by then
        lengthened = [2 * scaled, -np.sum(scaled**2, axis=1), np.ones(len(rows))]
        return np.column_stack(lengthened).astype(np.float32)

    def _between(self, left: Floats, columns: Floats) -> Floats:
        exponents = -cdist(left, columns.T, "sqeuclidean") if self.is_exact else left @ columns
        return np.exp(exponents, out=exponents)


def _first_guess(kernel: _Kernel, limits: Floats, max_rounds: int) -> Floats:
    """Full weight on the rows that lie inside the margin of a machine trained on a few."""
    few, weights = limits[::_THINNING] * _THINNING, np.zeros(len(limits))
    if len(few) < _SMALLEST_SET or not few.min() < 0 < few.max():
        return weights
    thinned = kernel.thinned(_THINNING)
    offset = _solve(thinned, few, weights[::_THINNING], np.sign(few), _FOLD_TOLERANCE, max_rounds)
    margins = np.sign(limits) * (kernel.times(weights) + offset)
    nearest_first = np.argsort(-margins)
    weights[nearest_first] = _balanced(np.where(margins < 1, limits, 0)[nearest_first])
    return weights


def _balanced(weights: Floats) -> Floats:
    """Take weight off as few rows of the heavier class as will make the sum zero again."""
    excess = weights.sum()
    spare = np.maximum(weights * np.sign(excess), 0)
    taken = np.diff(np.minimum(np.cumsum(spare), abs(excess)), prepend=0)
    return weights - np.sign(excess) * np.minimum(taken, spare)


def _solve(
    kernel: _Kernel,
    limits: Floats,
    weights: Floats,
    residuals: Floats,
    tolerance: float,
    max_rounds: int,
) -> float:
    """Optimise the signed `weights`, each between 0 and its limit, in place; return the offset."""
    lower, upper = np.minimum(limits, 0), np.maximum(limits, 0)
    rows = np.flatnonzero(weights)
    for _ in range(max_rounds):
        rising = np.where(weights < upper, residuals, -np.inf)
        falling = np.where(weights > lower, residuals, np.inf)
        gap = rising.max() - falling.min()
        if gap < tolerance:
            break
        # Rows that are still between their bounds stay, or the rounds would undo each other.
        kept = rows[(lower[rows] < weights[rows]) & (weights[rows] < upper[rows])][
            : _LARGEST_SET * 3 // 4
        ]
        size = max(_SMALLEST_SET, len(kept) * 4 // 3)
        fresh = min((size - len(kept)) // 2, len(weights) - 1)
        worst = (np.argpartition(side, fresh)[:fresh] for side in (-rising, falling))
        rows = np.flatnonzero(np.bincount(np.concatenate([kept, *worst])))
        solved = weights[rows]
        # A set that holds most rows is solved to the end at once.
        goal = max(gap / 20 * (2 * size < len(weights)), tolerance / 2)
        scratch = residuals[rows].astype(np.float32)
        _optimise_pairs(kernel.among(rows), lower[rows], upper[rows], solved, scratch, goal)
        change = np.zeros(len(weights))
        change[rows] = solved - weights[rows]
        weights[rows] = solved
        residuals -= kernel.times(change)
    else:
        message = f"The SVM was still {gap:.2g} from its optimum after {max_rounds:,} rounds"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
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
    """Pack a positive float and its row into one integer, so that `max` also finds the row."""
    return np.int32(np.float32(value).view(np.int32) & ~_INDEX_BITS | row)


def _platt(scores: Floats, labels: Bools) -> Floats:
    """Fit p = expit(a + b · score) (Platt 1999).

    The targets are (N₁ + 1) / (N₁ + 2) for the N₁ events, and 1 / (N₀ + 2) for the N₀ others.
    """
    events, others = labels.sum(), (~labels).sum()
    softened = np.where(labels, (events + 1) / (events + 2), 1 / (others + 2))
    return fit_binary(with_intercept(scores), softened)

"""Sums and exact SHAP values of many shallow trees.

Every tree is complete and laid out as a heap: node `i` has children `2i + 1` (left) and
`2i + 2`. Arrays have one row a tree.
"""

import numpy as np

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.compiled import compiled

# Rows pass through all trees a block at a time, so that they stay in the processor's cache.
_BLOCK = 128


@compiled()
def sum_trees(
    rows: Floats, feature: Ints, threshold: Floats, missing_right: Bools, value: Floats, depth: int
) -> Floats:
    """For each row, the sum of the leaves that it reaches."""
    total = np.zeros(len(rows))
    at = np.zeros(_BLOCK, np.uint64)
    splits = np.uint64(feature.shape[1])
    for first in range(0, len(rows), _BLOCK):
        block = rows[first : first + _BLOCK]
        for tree in range(len(value)):
            at[:] = 0
            for _ in range(depth):
                for row in range(len(block)):
                    node = at[row]
                    x = block[row, np.uint64(feature[tree, node])]
                    right = (x > threshold[tree, node]) | (np.isnan(x) & missing_right[tree, node])
                    at[row] = node + node + np.uint64(1) + np.uint64(right)
            for row in range(len(block)):
                total[first + row] += value[tree, at[row] - splits]
    return total


def shap_table(feature: Ints, value: Floats, cover: Floats, depth: int) -> tuple[Ints, Floats]:
    """Every contribution that a leaf can make, worked out once for all rows.

    A leaf adds `value × Π factor` to a prediction made from a subset of features. A feature's
    factor is whether the row meets the path's conditions on it (`met`) if it is in the subset,
    and otherwise the share of training rows that did (`share`). The Shapley value of such a
    product is `(met − share) × ∫₀¹ Π_others (t met + (1 − t) share) dt` (Owen 1972), and equals
    path-dependent TreeSHAP (Lundberg et al. 2020). A row enters only through which of the
    path's turns it would take: one of 2^depth patterns.

    Returns the features on each path [tree, leaf, level], and their contributions
    [tree, leaf, pattern, level].
    """
    leaves, levels = np.arange(2**depth), np.arange(depth)
    on_path = feature[:, 2**levels - 1 + (leaves[:, None] >> (depth - levels))]
    under = np.stack([_cover_above(cover, 2 ** (depth - k)) for k in range(depth + 1)], axis=-1)
    turn_share = under[..., 1:] / np.maximum(under[..., :-1], 1e-300)

    # A feature that occurs twice on a path counts once, at its first level.
    same = on_path[..., :, None] == on_path[..., None, :]
    same &= (same.argmax(axis=-1) == levels)[..., None]
    share = np.where(same, turn_share[..., None, :], 1.0).prod(axis=-1)[:, :, None, :]
    needed = (same * 2 ** (depth - 1 - levels)).sum(axis=-1)[:, :, None, :]
    gain = ((leaves[:, None] & needed) == needed) - share

    integral = np.zeros(gain.shape)
    points, weights = np.polynomial.legendre.leggauss((depth + 1) // 2)
    for point, weight in zip((points + 1) / 2, weights / 2, strict=True):
        factor = np.maximum(share + point * gain, 1e-300)
        integral += weight * factor.prod(axis=-1, keepdims=True) / factor
    return np.ascontiguousarray(on_path), value[:, :, None, None] * gain * integral


def _cover_above(cover: Floats, width: int) -> Floats:
    """For each leaf, the cover of its ancestor that has `width` leaves."""
    groups = cover.reshape(len(cover), cover.shape[1] // width, width)
    return groups.sum(axis=-1).repeat(width, axis=1)


@compiled()
def sum_shap(
    rows: Floats,
    feature: Ints,
    threshold: Floats,
    missing_right: Bools,
    cover: Floats,
    on_path: Ints,
    table: Floats,
) -> Floats:
    """SHAP values [row, feature], looked up in a `shap_table`."""
    splits = feature.shape[1]
    shap = np.zeros(rows.shape)
    x = np.zeros((rows.shape[1], _BLOCK))
    sums = np.zeros((rows.shape[1], _BLOCK))
    pattern = np.zeros((2 * splits + 1, _BLOCK), np.uint64)
    for first in range(0, len(rows), _BLOCK):
        size = min(_BLOCK, len(rows) - first)
        for row in range(size):
            for column in range(rows.shape[1]):
                x[column, row] = rows[first + row, column]
                sums[column, row] = 0.0
        for tree in range(len(feature)):
            for node in range(splits):
                values, cut = x[feature[tree, node]], threshold[tree, node]
                default = missing_right[tree, node]
                above, left, right = pattern[node], pattern[2 * node + 1], pattern[2 * node + 2]
                for row in range(size):
                    turn = np.uint64((values[row] > cut) | (np.isnan(values[row]) & default))
                    right[row] = above[row] + above[row] + turn
                    left[row] = right[row] ^ np.uint64(1)
            for leaf in range(splits + 1):
                if cover[tree, leaf] > 0:
                    taken, entries = pattern[splits + leaf], table[tree, leaf]
                    for level in range(on_path.shape[2]):
                        into = sums[on_path[tree, leaf, level]]
                        for row in range(size):
                            into[row] += entries[taken[row], level]
        for row in range(size):
            for column in range(rows.shape[1]):
                shap[first + row, column] = sums[column, row]
    return shap

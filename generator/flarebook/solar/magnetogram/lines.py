"""Polarity inversion lines, and the three predictors that are measured along them.

A line is held as the points where it crosses from one pixel to the next. With unit normal n, it
makes |nx| crossings along x and |ny| along y for each pixel of its length. Weighting each crossing
by that component of n sums to nx² + ny² = 1, so lengths are right in every direction.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from flarebook.run.arrays import Floats, Ints
from flarebook.solar.magnetogram.declarations import HMI_PIXEL_MM
from flarebook.solar.magnetogram.potential import Surface, horizontal_field


class Pass(NamedTuple):
    """The thresholds of one search for strong inversion lines."""

    smoothing_mm: float
    horizontal_gauss: float
    gauss_per_mm: float
    min_length_mm: float
    max_gap_mm: float


# FLARECAST's defaults, with which Florios et al. (2018) measured; the manual lists them.
COARSE = Pass(6 * HMI_PIXEL_MM, 120, 40 / HMI_PIXEL_MM, 5.5, 2)
FINE = Pass(3 * HMI_PIXEL_MM, 100, 16 / HMI_PIXEL_MM, 2, 1)
WLSG_SMOOTHING_MM = 10 * HMI_PIXEL_MM
WLSG_GAUSS = {"blos": 150, "br": 250}
CRITICAL_DECAY_INDEX = 1.5

_HEIGHTS_MM = np.geomspace(10, 50, 12)
_HALF_STEP = np.sqrt(_HEIGHTS_MM[1] / _HEIGHTS_MM[0])
_LEVELS_MM = np.append(_HEIGHTS_MM / _HALF_STEP, _HEIGHTS_MM[-1] * _HALF_STEP)
# The field 10 Mm up changes little over a few Mm of line, so one point stands for each stretch.
_STRETCH_MM = 5
_POINTS_AT_ONCE = 256


@dataclass(frozen=True)
class Lines:
    points: Floats
    """[point, (y, x)] in Mm from the first pixel's centre."""
    length: Floats
    """The Mm of line that each point stands for."""
    line: Ints
    """Which line each point is on, counted from 0."""


def strong_lines(coarse: Surface, fine: Surface) -> Lines:
    """The strict, coarse pass finds the lines; the fine pass traces them within its gap."""
    found = _trace(coarse, COARSE)
    return _trace(fine, FINE, near=found) if len(found.line) else found


def gradient_weighted_length(surface: Surface, horizontal_gauss: float) -> float:
    """WL_SG = ∫ |∇Bz| dl in gauss (Falconer, Moore and Gary 2008).

    The integral is along the inversion lines where the potential horizontal field is strong.
    """
    _, length, gradient = _crossings(surface, horizontal_gauss)
    return float(np.sum(length * gradient))


def decay_index_ratio(binned: Floats, pixel_mm: float, lines: Lines, offset_mm: float) -> float:
    """The largest ratio of a line's length to its critical height, or 0 if no line has one.

    `offset_mm` is where the centre of the first binned pixel lies on the lines' axes.
    """
    if not len(lines.line):
        return 0.0
    cells = np.column_stack([lines.line, lines.points // _STRETCH_MM]).astype(int)
    _, first, stretch = np.unique(cells @ [2**40, 2**20, 1], return_index=True, return_inverse=True)
    length = np.bincount(stretch, lines.length)
    y, x = (np.bincount(stretch, lines.length * axis) / length for axis in lines.points.T)
    strength = np.zeros((lines.line.max() + 1, len(_LEVELS_MM)))
    for start in range(0, len(first), _POINTS_AT_ONCE):
        part = slice(start, start + _POINTS_AT_ONCE)
        above = horizontal_field(
            binned, pixel_mm, y[part] - offset_mm, x[part] - offset_mm, _LEVELS_MM
        )
        np.add.at(strength, lines.line[first[part]], above * length[part, None])
    heights = [critical_height(profile) for profile in strength]
    return float(np.max(np.bincount(lines.line, lines.length) / heights))


def critical_height(strength: Floats) -> float:
    """The lowest height of 10 to 50 Mm where the decay index reaches 1.5; infinite if none.

    The decay index is −d ln B / d ln h, for the horizontal field B at the height h. Above 1.5, a
    flux rope is subject to the torus instability (Kliem and Török 2006).
    """
    index = -np.diff(np.log(strength)) / np.diff(np.log(_LEVELS_MM))
    if not (index >= CRITICAL_DECAY_INDEX).any():
        return np.inf
    above = int(np.argmax(index >= CRITICAL_DECAY_INDEX))
    around = slice(max(above - 1, 0), above + 1)
    return float(
        np.exp(np.interp(CRITICAL_DECAY_INDEX, index[around], np.log(_HEIGHTS_MM[around])))
    )


def _trace(surface: Surface, rules: Pass, near: Lines | None = None) -> Lines:
    points, length, gradient = _crossings(surface, rules.horizontal_gauss)
    is_steep = gradient > rules.gauss_per_mm
    points, length = points[is_steep], length[is_steep]
    if near is not None:
        # Without this limit, the fine pass would follow noise far into the quiet Sun.
        limit = max(COARSE.max_gap_mm, surface.pixel_mm)
        is_near = KDTree(near.points).query(points, distance_upper_bound=limit)[0] <= limit
        points, length = points[is_near], length[is_near]
    if length.sum() < rules.min_length_mm:
        return Lines(points[:0], length[:0], np.zeros(0, dtype=int))
    # Crossings of an unbroken line lie up to a pixel's diagonal apart.
    reach = max(rules.max_gap_mm + surface.pixel_mm, 1.5 * surface.pixel_mm)
    first, second = KDTree(points).query_pairs(reach, output_type="ndarray").T
    links = coo_array((np.ones(len(first)), (first, second)), shape=(len(points), len(points)))
    line = connected_components(links, directed=False)[1]
    keep = (np.bincount(line, length) >= rules.min_length_mm)[line]
    return Lines(points[keep], length[keep], np.unique(line[keep], return_inverse=True)[1])


def _crossings(surface: Surface, horizontal_gauss: float) -> tuple[Floats, Floats, Floats]:
    """Where Bz changes sign under a strong horizontal field: points, lengths and |∇Bz|."""
    is_positive, is_strong = surface.vertical > 0, surface.horizontal > horizontal_gauss
    along_x = _row_crossings(surface.vertical, is_positive, is_strong)
    along_y = _row_crossings(surface.vertical.T, is_positive.T, is_strong.T)
    y, x, share, gradient = np.hstack([along_x, along_y[[1, 0, 2, 3]]])
    pixel = surface.pixel_mm
    return np.column_stack([y, x]) * pixel, share * pixel, gradient / pixel


def _row_crossings(bz: Floats, is_positive: np.ndarray, is_strong: np.ndarray) -> Floats:
    """Row, column, weight and gradient of each crossing between neighbours in a row."""
    changes = (is_positive[:, 1:] != is_positive[:, :-1]) & is_strong[:, 1:] & is_strong[:, :-1]
    row, column = np.nonzero(changes)
    step = bz[row, column + 1].astype(float) - bz[row, column]
    fraction = -bz[row, column] / step
    up, down = np.minimum(row + 1, len(bz) - 1), np.maximum(row - 1, 0)
    left, right = (bz[up, side] - bz[down, side] for side in (column, column + 1))
    across = (left + fraction * (right - left)) / np.maximum(up - down, 1)
    gradient = np.hypot(step, across)
    return np.array([row, column + fraction, np.abs(step) / gradient, gradient])

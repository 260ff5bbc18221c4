"""Ordering the rows so that each block is a small patch of sky. A cone search loads few blocks."""

import numpy as np
import pandas as pd

from flarebook.run.arrays import Floats, Ints
from flarebook.site.catalog.listing import BLOCK
from flarebook.site.catalog.shards import single


def sky_order(vectors: Floats) -> Ints:
    """The order of the leaves of a k-d tree, each leaf a block. Rows with no position are last."""

    def split(rows: Ints) -> list[Ints]:
        if len(rows) <= BLOCK:
            return [rows]
        points = vectors[rows]
        rows = rows[np.argsort(points[:, np.ptp(points, axis=0).argmax()], kind="stable")]
        half = BLOCK * ((len(rows) + BLOCK - 1) // BLOCK // 2)
        return split(rows[:half]) + split(rows[half:])

    is_missing = np.isnan(vectors[:, 0])
    return np.concatenate([*split(np.flatnonzero(~is_missing)), np.flatnonzero(is_missing)])


def map_points(table: pd.DataFrame) -> dict[str, np.ndarray]:
    """The points of the sky map. Rounding them to 0.2 arcsec makes the file four times smaller."""
    angles = {name: table[name].to_numpy(float, na_value=np.nan) for name in ("ra", "dec")}
    points = {name: single(np.round(it * 2**14) / 2**14) for name, it in angles.items()}
    return points | {"candidate": table["candidate"].to_numpy(np.uint8)}


def block_boxes(vectors: Floats) -> Floats:
    """The bounding box of each block with positions: the least x, y and z, then the greatest."""
    known = vectors[~np.isnan(vectors[:, 0])]
    starts = np.arange(0, len(known), BLOCK)
    return np.hstack([np.minimum.reduceat(known, starts), np.maximum.reduceat(known, starts)])

"""Flux partitions (Barnes, Longcope and Leka 2005), by a watershed segmentation of |B|.

Each strong pixel belongs to the local maximum that it reaches by steepest ascent. Those pixels form
a *hill*. Two hills of one polarity are merged if the saddle between them is shallow.
"""

from dataclasses import dataclass

import numpy as np

from flarebook.run.arrays import Floats, Ints
from flarebook.solar.magnetogram.declarations import HMI_PIXEL_MM, STRONG_GAUSS

# For the method of Barnes et al. (2005). The flux and the area are FLARECAST's defaults.
MIN_FLUX_MX = 5e19
MIN_AREA_MM2 = 40 * HMI_PIXEL_MM**2
SADDLE_GAUSS = 300
"""A hill that rises less than this above its saddle to a higher hill is merged into it."""
_CM2_PER_MM2 = 1e16


@dataclass(frozen=True)
class Partitions:
    image: Ints
    """Each pixel's partition, counted from 1; 0 outside them."""
    centres: Floats
    """[partition, (y, x)], weighted by flux, in pixels."""
    flux: Floats
    """Signed, in Mx."""


def find_partitions(field: Floats, pixel_mm: float) -> Partitions:
    """Partition a lightly smoothed magnetogram."""
    # With a rim of zeros, every strong pixel has eight neighbours in the flattened image.
    rimmed = np.zeros((field.shape[0] + 2, field.shape[1] + 2), dtype=field.dtype)
    rimmed[1:-1, 1:-1] = field
    flat, width = rimmed.ravel(), rimmed.shape[1]
    pixels = np.flatnonzero(np.abs(flat) > STRONG_GAUSS)
    steps = np.array([0, 1, width - 1, width, width + 1, -1, 1 - width, -width, -1 - width])
    neighbours = pixels[:, None] + steps
    heights = flat[neighbours] * np.sign(flat[pixels])[:, None]
    rank = np.zeros(flat.size, dtype=np.int32)
    rank[pixels] = np.arange(len(pixels))
    hill, peaks = _climb(rank[pixels + steps[heights.argmax(axis=1)]], heights[:, 0])

    pixel, step = np.nonzero(heights[:, 1:5] > STRONG_GAUSS)
    other = hill[rank[neighbours[pixel, step + 1]]]
    is_border = hill[pixel] != other
    pixel, step, other = pixel[is_border], step[is_border], other[is_border]
    saddles = np.minimum(heights[pixel, 0], heights[pixel, step + 1])
    owner = _merge(peaks, hill[pixel], other, saddles)[hill]

    gauss = np.bincount(owner, flat[pixels])
    flux = gauss * pixel_mm**2 * _CM2_PER_MM2
    is_kept = (np.abs(flux) >= MIN_FLUX_MX) & (np.bincount(owner) * pixel_mm**2 >= MIN_AREA_MM2)
    moments = [np.bincount(owner, flat[pixels] * (axis - 1)) for axis in np.divmod(pixels, width)]
    rank[pixels] = (np.cumsum(is_kept) * is_kept)[owner]
    centres = np.column_stack(moments)[is_kept] / gauss[is_kept, None]
    return Partitions(rank.reshape(rimmed.shape)[1:-1, 1:-1], centres, flux[is_kept])


def _climb(uphill: Ints, height: Floats) -> tuple[Ints, Floats]:
    """Follow each pixel's steepest neighbour to the top: its hill, and each hill's peak."""
    top = _roots(uphill)
    is_top = top == np.arange(len(top))
    return (np.cumsum(is_top) - 1)[top], height[is_top]


def _merge(peaks: Floats, first: Ints, second: Ints, saddles: Floats) -> Ints:
    """The hill that each is merged into. Shallow saddles are joined, the highest first."""
    order = np.argsort(-saddles, kind="stable")
    pair = np.minimum(first, second) * len(peaks) + np.maximum(first, second)
    highest = order[np.sort(np.unique(pair[order], return_index=True)[1])]
    parent, peak = list(range(len(peaks))), peaks.tolist()

    def root(hill: int) -> int:
        while parent[hill] != hill:
            parent[hill] = parent[parent[hill]]
            hill = parent[hill]
        return hill

    for a, b, height in zip(
        *(each[highest].tolist() for each in (first, second, saddles)), strict=True
    ):
        low, high = sorted((root(a), root(b)), key=peak.__getitem__)
        if peak[low] - height < SADDLE_GAUSS:
            parent[low] = high
    return _roots(np.array(parent, dtype=int))


def _roots(parent: Ints) -> Ints:
    while not np.array_equal(grandparent := parent[parent], parent):
        parent = grandparent
    return parent

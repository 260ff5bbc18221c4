"""The Ising energy (Ahmed et al. 2010): Σ 1/d² over pairs of opposite polarity, d in pixels."""

from functools import lru_cache

import numpy as np
from scipy import fft

from flarebook.run.arrays import Floats
from flarebook.solar.magnetogram.declarations import STRONG_GAUSS
from flarebook.solar.magnetogram.partitions import Partitions


def ising_of_pixels(field: Floats) -> float:
    """The exact sum over all pairs of strong pixels, as a correlation by Parseval's theorem."""
    masks = field > STRONG_GAUSS, field < -STRONG_GAUSS
    if not (masks[0].any() and masks[1].any()):
        return 0.0
    # Padded to twice the size, so that no distance wraps around.
    height, width = (2 * fft.next_fast_len(side, True) for side in field.shape)
    positive, negative = (
        fft.fft(fft.rfft(mask.astype(float), width), height, axis=0, overwrite_x=True)
        for mask in masks
    )
    # As pairs of floats, the product sums to the real part of one times the other's conjugate.
    cross = positive.view(float)
    cross *= negative.view(float)
    return float(np.einsum("ij,ij->", cross[:, ::2] + cross[:, 1::2], _weights(height, width)))


def ising_of_partitions(partitions: Partitions) -> float:
    is_positive = partitions.flux > 0
    positive, negative = partitions.centres[is_positive], partitions.centres[~is_positive]
    # A ring of one polarity around the other has the same centre, so d is at least one pixel.
    squares = (np.maximum(np.sum((negative - centre) ** 2, axis=1), 1) for centre in positive)
    return float(sum(np.sum(1 / each) for each in squares))


@lru_cache(maxsize=2)
def _weights(height: int, width: int) -> Floats:
    """The spectrum of 1/d², scaled for a sum over the half plane of a real transform."""
    y, x = np.ogrid[: height // 2 + 1, : width // 2 + 1]
    squares = (y * y + x * x).astype(float)
    squares[0, 0] = np.inf
    quarter = fft.dctn(1 / squares, type=1) / (height * width)
    quarter[:, 1:-1] *= 2
    return np.vstack([quarter, quarter[-2:0:-1]])

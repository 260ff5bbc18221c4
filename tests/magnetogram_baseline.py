"""The magnetogram's sums done the direct way, to check and to time the Fourier methods against."""

import numpy as np


def direct_ising(field, threshold=100):
    positive, negative = np.argwhere(field > threshold), np.argwhere(field < -threshold)
    y, x = negative.T.astype(float)
    return sum(np.sum(1 / ((y - row) ** 2 + (x - column) ** 2)) for row, column in positive)


def direct_horizontal_field(field, pixel_mm, y_mm, x_mm, heights_mm):
    """The sum of every pixel's monopole field (Schmidt 1964), as [point, height]."""
    y, x = np.indices(field.shape).reshape(2, -1) * pixel_mm
    flux = field.ravel() * pixel_mm**2 / (2 * np.pi)
    strength = []
    for dy, dx in zip(np.subtract.outer(y_mm, y), np.subtract.outer(x_mm, x), strict=True):
        squares = dy**2 + dx**2 + np.square(heights_mm)[:, None]
        with np.errstate(divide="ignore", invalid="ignore"):  # a pixel has no field along itself
            weight = np.where(squares > 1e-12, flux / (squares * np.sqrt(squares)), 0)
        strength.append(np.hypot(weight @ dy, weight @ dx))
    return np.array(strength)

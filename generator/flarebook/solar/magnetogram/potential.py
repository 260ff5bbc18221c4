"""The potential field above a magnetogram, by Alissandrakis's (1981) Fourier method.

With b(k) the Fourier transform of Bz at the surface, the transforms at a height z are

    Bz = b exp(−kz),   Bx = −i (kx / k) b exp(−kz),   By = −i (ky / k) b exp(−kz).
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from flarebook.run.arrays import Floats

# The transform is periodic. These margins of zero field keep the field of the periodic copies
# to a few gauss at the surface, and to a few tenths at the heights of the decay index.
_SURFACE_MARGIN_MM = 40
_CORONAL_MARGIN_MM = 400
# Waves with k z above this value are left out, since exp(−kz) is then below 0.001.
_DAMPED = 7


@dataclass(frozen=True)
class Surface:
    """A smoothed magnetogram and its potential field's horizontal strength, in gauss."""

    vertical: Floats
    horizontal: Floats
    pixel_mm: float


def surfaces(field: Floats, pixel_mm: float, widths_mm: list[float]) -> list[Surface]:
    """The field smoothed to each width, by a Gaussian with the variance of a box that wide."""
    spectrum, ky, kx = _transform(field, pixel_mm, _SURFACE_MARGIN_MM)
    k = np.hypot(kx, ky)
    k[0, 0] = np.inf
    turned = spectrum * (-1j / k)
    found = []
    for width in widths_mm:
        along_y, along_x = (np.exp(-((wave * width) ** 2) / 24) for wave in (ky, kx))
        bz = _invert(spectrum, along_y, along_x, field.shape)
        bx = _invert(turned, along_y, along_x * kx, field.shape)
        by = _invert(turned, along_y * ky, along_x, field.shape)
        found.append(Surface(bz, np.sqrt(bx * bx + by * by), pixel_mm))
    return found


def horizontal_field(
    field: Floats, pixel_mm: float, y_mm: Floats, x_mm: Floats, heights_mm: Floats
) -> Floats:
    """The horizontal strength above a few points, as [point, height], for heights of several Mm.

    Positions count from the first pixel's centre. Only long waves reach such heights, so summing
    those at the points costs far less than a transform for each height.
    """
    spectrum, ky, kx = _transform(field, pixel_mm, _CORONAL_MARGIN_MM)
    k = np.hypot(kx, ky)
    rows, columns = np.nonzero((k > 0) & (k * heights_mm.min() < _DAMPED))
    # A real transform holds half the waves, each standing for its mirror image too.
    share = np.where(columns > 0, 2, 1) / (spectrum.shape[0] * 2 * (spectrum.shape[1] - 1))
    k, ky, kx = k[rows, columns], ky[rows, 0], kx[0, columns]
    amplitude = spectrum[rows, columns] * (share / k).astype(np.float32)
    damping = np.exp(np.outer(-k, heights_mm.astype(np.float32)))
    phase = np.outer(y_mm.astype(np.float32), ky) + np.outer(x_mm.astype(np.float32), kx)
    waves = amplitude.real * np.sin(phase) + amplitude.imag * np.cos(phase)
    return np.hypot((waves * kx) @ damping, (waves * ky) @ damping)


def _transform(field: Floats, pixel_mm: float, margin_mm: float) -> tuple[np.ndarray, ...]:
    """The padded field's spectrum, and its wavenumbers in radians a megametre."""
    margin = round(margin_mm / pixel_mm)
    height, width = (2 * fft.next_fast_len((side + margin) // 2, True) for side in field.shape)
    spectrum = fft.fft(fft.rfft(field.astype(np.float32), width), height, axis=0)
    ky = 2 * np.pi * np.fft.fftfreq(height, pixel_mm)[:, None]
    kx = 2 * np.pi * np.fft.rfftfreq(width, pixel_mm)[None, :]
    return spectrum, ky.astype(np.float32), kx.astype(np.float32)


def _invert(
    spectrum: np.ndarray, along_y: Floats, along_x: Floats, shape: tuple[int, ...]
) -> Floats:
    """Filter and transform back, an axis at a time, so as to skip the margin's rows."""
    rows = fft.ifft(spectrum * along_y, axis=0, overwrite_x=True)[: shape[0]]
    return fft.irfft(rows * along_x, overwrite_x=True)[:, : shape[1]]

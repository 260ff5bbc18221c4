"""The seven predictors of Florios et al. (2018, section 2.2), measured on one magnetogram."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft, ndimage

from flarebook.run.arrays import Floats, Ints
from flarebook.solar.magnetogram import ising, lines
from flarebook.solar.magnetogram.declarations import HMI_PIXEL_MM, Magnetogram
from flarebook.solar.magnetogram.noise import above_noise
from flarebook.solar.magnetogram.partitions import Partitions, find_partitions
from flarebook.solar.magnetogram.potential import surfaces

# Schrijver defined R on MDI's pixels, and the decay index needs no finer.
_MDI_PIXEL_MM = 4 * HMI_PIXEL_MM
_R_GAUSS = 150
_R_SIGMA_PIXELS = 10 / np.sqrt(8 * np.log(2))
_R_RADIUS_PIXELS = 20
_INERTIAL_RANGE_PER_MM = (1 / 20, 1 / 2)
_FEWEST_RINGS = 4


@dataclass(frozen=True)
class Measurement:
    values: dict[str, float]
    """By the names in `predictors.florios.QUANTITIES`."""
    lines: lines.Lines
    partitions: Partitions


def measure_magnetogram(magnetogram: Magnetogram, kind: str) -> Measurement:
    """Measure an observed map, less the noise that Br has away from the disk's centre."""
    field, pixel_mm = magnetogram.field, magnetogram.pixel_mm
    if kind == "br":
        field = above_noise(field, pixel_mm, magnetogram.keywords)
    return measure(field, pixel_mm, kind)


def measure(field: Floats, pixel_mm: float, kind: str) -> Measurement:
    """Measure a `blos` or `br` map in gauss. Pixels off the disk count as having no field."""
    field = np.where(np.isnan(field), 0.0, field)
    widths = [lines.COARSE.smoothing_mm, lines.FINE.smoothing_mm, lines.WLSG_SMOOTHING_MM]
    coarse, fine, broad = surfaces(field, pixel_mm, widths)
    strong = lines.strong_lines(coarse, fine)
    partitions = find_partitions(fine.vertical, pixel_mm)
    step = _mdi_step(pixel_mm)
    offset_mm = (step - 1) / 2 * pixel_mm
    values = {
        "logr": schrijver_r(field, pixel_mm),
        "fspi": spectral_index(field, pixel_mm),
        "tlmpil": float(strong.length.sum()),
        "di": lines.decay_index_ratio(binned(field, step), step * pixel_mm, strong, offset_mm),
        "wlsg": lines.gradient_weighted_length(broad, lines.WLSG_GAUSS[kind]),
        "ising": ising.ising_of_pixels(field),
        "ising_part": ising.ising_of_partitions(partitions),
    }
    return Measurement(values, strong, partitions)


def binned(field: Floats, step: int) -> Floats:
    """The mean of each whole block of `step` × `step` pixels."""
    height, width = (side // step for side in field.shape)
    rows = field[: height * step, : width * step].reshape(height, step, width * step).mean(axis=1)
    return rows.reshape(height, width, step).mean(axis=2)


def schrijver_r(field: Floats, pixel_mm: float) -> float:
    """Schrijver's (2007) R as log10 Σ w |B|, computed in the same steps as JSOC's R_VALUE.

    The weight w is 1 where fields above +150 G and below −150 G are within one MDI pixel, and is
    then smoothed by a Gaussian with a FWHM of 15 Mm.
    """
    step = _mdi_step(pixel_mm)
    height, width = (side - side % step for side in field.shape)
    sampled = field[:height:step, :width:step]
    near_both = np.zeros(sampled.shape)
    near_both[1:-1, 1:-1] = _dilated(sampled > _R_GAUSS) & _dilated(sampled < -_R_GAUSS)
    weight = ndimage.gaussian_filter(
        near_both, _R_SIGMA_PIXELS, mode="constant", radius=_R_RADIUS_PIXELS
    )
    return float(np.log10(max(np.sum(weight * np.trunc(np.abs(sampled))), 1)))


def spectral_index(field: Floats, pixel_mm: float) -> float:
    """α in E(k) ∝ k^−α from 2 to 20 Mm, or down to two pixels if those are larger.

    E(k) is 2πk times the mean Fourier power in the ring of wavenumber k. The fit is by least
    squares of ln E against ln k.
    """
    ring, counts, k, is_fitted = _rings(field.shape, pixel_mm)
    power = np.abs(fft.rfft2(field.astype(np.float32))).astype(float) ** 2
    energy = 2 * np.pi * k * np.bincount(ring, power.ravel())[is_fitted] / counts
    if len(k) < _FEWEST_RINGS or not (energy > 0).all():
        return np.nan
    spread = np.log(k) - np.log(k).mean()
    return float(-np.sum(spread * np.log(energy)) / np.sum(spread**2))


@lru_cache(maxsize=2)
def _rings(shape: tuple[int, int], pixel_mm: float) -> tuple[Ints, Ints, Floats, np.ndarray]:
    """Each wave's ring; the size and mean wavenumber of the fitted rings; which those are."""
    k = np.hypot(fft.fftfreq(shape[0], pixel_mm)[:, None], fft.rfftfreq(shape[1], pixel_mm)).ravel()
    ring = np.rint(k * min(shape) * pixel_mm).astype(np.intp)
    counts = np.bincount(ring)
    mean_k = np.bincount(ring, k) / np.maximum(counts, 1)
    lowest, highest = _INERTIAL_RANGE_PER_MM
    is_fitted = (mean_k >= lowest) & (mean_k <= min(highest, 0.5 / pixel_mm))
    return ring, counts[is_fitted], mean_k[is_fitted], is_fitted


def _mdi_step(pixel_mm: float) -> int:
    return max(round(_MDI_PIXEL_MM / pixel_mm), 1)


def _dilated(mask: np.ndarray) -> np.ndarray:
    """The mask dilated by 3 × 3, without its border."""
    rows = mask[:-2] | mask[1:-1] | mask[2:]
    return rows[:, :-2] | rows[:, 1:-1] | rows[:, 2:]

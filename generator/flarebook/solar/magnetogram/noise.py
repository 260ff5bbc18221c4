"""The noise of the radial field, which grows from the centre of the disk to the limb.

HMI measures the field across the line of sight about ten times less well than that along it
(Hoeksema et al. 2014). At an angle θ from the disk's centre, Br takes sin θ of that noise, which
beyond 35° or so passes for strong field of mixed polarity.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import ndimage

from flarebook.run.arrays import Floats
from flarebook.solar.magnetogram.declarations import MM_PER_DEGREE, POINTING_KEYWORDS

# The quiet pixels of real patches give 70 to 110 G.
TRANSVERSE_NOISE_GAUSS = 90
_SIGMAS = 2
# Br is really weak on an inversion line, so a pixel is also kept if the field around it is strong.
_SURROUNDINGS_MM = 4


def above_noise(br: Floats, pixel_mm: float, keywords: Mapping[str, Any]) -> Floats:
    """Br, with 0 where it is lost in the noise; unchanged if the patch's place is not known."""
    if not all(isinstance(keywords.get(name), int | float) for name in POINTING_KEYWORDS):
        return br
    cosines = viewing_cosines(br.shape, pixel_mm, keywords)
    floor = _SIGMAS * TRANSVERSE_NOISE_GAUSS * np.sqrt(np.maximum(1 - cosines**2, 0))
    strength = np.nan_to_num(np.abs(br))
    around = ndimage.uniform_filter(strength, 2 * int(_SURROUNDINGS_MM / pixel_mm / 2) + 1)
    return np.where(np.maximum(strength, around) < floor, 0.0, br)


def viewing_cosines(shape: tuple[int, ...], pixel_mm: float, pointing: Mapping[str, Any]) -> Floats:
    """cos θ of each pixel of a CEA patch, whose own equator runs through its reference point."""
    y, x = np.ogrid[1 : shape[0] + 1, 1 : shape[1] + 1]
    step = np.radians(pixel_mm / MM_PER_DEGREE)
    north, along = np.clip((y - pointing["crpix2"]) * step, -1, 1), (x - pointing["crpix1"]) * step
    lon = np.radians(pointing["crval1"] - pointing["crln_obs"])
    lat, tilt = np.radians([pointing["crval2"], pointing["crlt_obs"]])
    # The direction to the observer, on the axes of the reference point.
    to_up = np.sin(lat) * np.sin(tilt) + np.cos(lat) * np.cos(tilt) * np.cos(lon)
    to_north = np.cos(lat) * np.sin(tilt) - np.sin(lat) * np.cos(tilt) * np.cos(lon)
    to_west = -np.cos(tilt) * np.sin(lon)
    level = to_up * np.cos(along) + to_west * np.sin(along)
    return north * to_north + np.sqrt(1 - north**2) * level

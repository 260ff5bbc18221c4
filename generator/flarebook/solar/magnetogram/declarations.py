"""The fields that magnetograms hold, and the sizes that all measurements of them share."""

import math
from dataclasses import dataclass
from typing import Any

from flarebook.run.arrays import Floats

MM_PER_DEGREE = math.radians(696.0)
HMI_PIXEL_MM = 0.03 * MM_PER_DEGREE
"""Published settings count in HMI's pixels; in Mm, they hold for any instrument."""
STRONG_GAUSS = 100
"""The field above which a pixel enters the Ising energy and the partitions."""
POINTING_KEYWORDS = ("crpix1", "crpix2", "crval1", "crval2", "crln_obs", "crlt_obs")
"""Where on the Sun a patch lies, and where it was seen from."""

FIELDS = {"blos": "line-of-sight", "br": "radial"}


@dataclass(frozen=True)
class Magnetogram:
    field: Floats
    """Gauss, with north up and west to the right; NaN off the disk."""
    pixel_mm: float
    keywords: dict[str, Any]
    """Those that Flarebook uses and the header has, in lower case."""

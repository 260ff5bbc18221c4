"""The seven quantities, each measured on the line-of-sight and on the radial field."""

import math

from flarebook.io.columns import Column, by_name

MM_PER_DEGREE = math.radians(696.0)
HMI_PIXEL_MM = 0.03 * MM_PER_DEGREE
"""Published settings count in HMI's pixels; in Mm, they hold for any instrument."""
STRONG_GAUSS = 100
"""The field above which a pixel enters the Ising energy and the partitions."""
POINTING_KEYWORDS = ("crpix1", "crpix2", "crval1", "crval2", "crln_obs", "crlt_obs")
"""Where on the Sun a patch lies, and where it was seen from."""

FIELDS = {"blos": "line-of-sight", "br": "radial"}
QUANTITIES = by_name(
    Column("logr", "Schrijver's R", "Log10 of the unsigned flux near strong inversion lines"),
    Column("fspi", "Spectral index", "The α of the energy spectrum k^−α from 2 to 20 Mm"),
    Column("tlmpil", "Inversion line length", "Total length of strong inversion lines", "Mm"),
    Column(
        "di",
        "Decay index ratio",
        "Largest ratio of an inversion line's length to the height where the decay index is 1.5",
    ),
    Column("wlsg", "Gradient-weighted length", "Integral of |∇B| along inversion lines", "G"),
    Column("ising", "Ising energy", "Sum of 1/d² over pairs of strong pixels of opposite sign"),
    Column(
        "ising_part",
        "Ising energy of partitions",
        "Sum of 1/d² over pairs of flux partitions of opposite sign",
    ),
)
MAGNETOGRAM_PREDICTORS = by_name(
    *(
        Column(
            f"{quantity.name}_{field}",
            f"{quantity.label} ({field.capitalize()})",
            f"{quantity.meaning}, in the {description} field.",
            quantity.unit,
        )
        for quantity in QUANTITIES.values()
        for field, description in FIELDS.items()
    )
)

"""The seven quantities of Florios et al. (2018), on the line-of-sight and on the radial field."""

import math

from flarebook.io.columns import Column, by_name
from flarebook.solar.magnetogram.declarations import FIELDS, Magnetogram
from flarebook.solar.predictors.family import Family, Predictor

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
_NEGLIGIBLE = {"tlmpil": 1, "di": 0.1, "wlsg": 100, "ising": 1, "ising_part": 1e-4}
# FLARECAST's tables give the spectral index with the opposite sign. The rest cannot be negative.
_POSSIBLE = {"logr": (0, 12), "fspi": (-50, 50)}


def _measure(magnetogram: Magnetogram, field: str) -> dict[str, float]:
    # Imported here, since keyword tables do without SciPy's image tools.
    from flarebook.solar.magnetogram.measure import measure_magnetogram

    values = measure_magnetogram(magnetogram, field).values
    return {f"{name}_{field}": value for name, value in values.items()}


FAMILY = Family(
    tuple(
        Predictor(
            f"{quantity.name}_{field}",
            f"{quantity.label} ({field.capitalize()})",
            f"{quantity.meaning}, in the {description} field.",
            quantity.unit,
            negligible=_NEGLIGIBLE.get(quantity.name),
            possible=_POSSIBLE.get(quantity.name, (0, math.inf)),
        )
        for quantity in QUANTITIES.values()
        for field, description in FIELDS.items()
    ),
    measure=_measure,
    order=2,
)
MAGNETOGRAM_PREDICTORS = by_name(*FAMILY.predictors)

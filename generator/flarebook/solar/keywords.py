"""The predictors that Flarebook knows, and the scale on which models see them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from flarebook.io.columns import Column, by_name
from flarebook.solar.magnetogram.declarations import FIELDS, MAGNETOGRAM_PREDICTORS

# Bobra et al. (2014), Table 3.
SHARP_KEYWORDS = by_name(
    Column("usflux", "Total unsigned flux", "Sum of |Bz| over the patch, in Mx.", "1e-8 Wb"),
    Column("meangam", "Mean inclination", "Mean angle of the field from the radial.", "deg"),
    Column("meangbt", "Gradient of total field", "Mean horizontal gradient of |B|.", "G/Mm"),
    Column("meangbz", "Gradient of vertical field", "Mean horizontal gradient of Bz.", "G/Mm"),
    Column("meangbh", "Gradient of horizontal field", "Mean horizontal gradient of Bh.", "G/Mm"),
    Column("meanjzd", "Mean current density", "Mean vertical current density, signed.", "mA/m2"),
    Column("totusjz", "Total unsigned current", "Sum of the unsigned vertical current.", "A"),
    Column("meanalp", "Mean twist", "The force-free parameter alpha, signed.", "1/Mm"),
    Column("meanjzh", "Mean current helicity", "Mean of Bz times Jz, signed.", "G2/m"),
    Column("totusjh", "Total unsigned helicity", "Sum of |Bz Jz|.", "G2/m"),
    Column("absnjzh", "Net current helicity", "Absolute value of the sum of Bz Jz.", "G2/m"),
    Column("savncpp", "Net current per polarity", "Sum of each polarity's |net current|.", "A"),
    Column("meanpot", "Mean free energy", "Mean proxy of free energy density.", "erg/cm3"),
    Column("totpot", "Total free energy", "Sum of the proxy of free energy density.", "erg/cm"),
    Column("meanshr", "Mean shear angle", "Mean angle from the potential field.", "deg"),
    Column("shrgt45", "Strongly sheared area", "Percentage of the area sheared by over 45°."),
    Column("r_value", "Flux near inversion lines", "Schrijver's R as JSOC gives it, a log10."),
    Column("area_acr", "Active area", "Area of strong field, in millionths of a hemisphere."),
)
PREDICTORS = SHARP_KEYWORDS | MAGNETOGRAM_PREDICTORS

# Quantities that span decades, each with a size below which it is as good as zero: the
# logarithm turns linear there, so that an empty patch is not an outlier.
_NEGLIGIBLE_IN_EITHER_FIELD = {"tlmpil": 1, "di": 0.1, "wlsg": 100, "ising": 1, "ising_part": 1e-4}
_NEGLIGIBLE = {
    "usflux": 1e19,
    "totusjz": 1e10,
    "totusjh": 1.0,
    "absnjzh": 1.0,
    "savncpp": 1e10,
    "meanpot": 100.0,
    "totpot": 1e19,
    "area_acr": 1.0,
    "meanjzd": 0.1,
    "meanjzh": 1e-3,
    "meanalp": 1e-2,
} | {
    f"{quantity}_{field}": size
    for quantity, size in _NEGLIGIBLE_IN_EITHER_FIELD.items()
    for field in FIELDS
}


def to_model_scale(rows: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The named predictors, with a signed logarithm of those that span decades.

    Nothing is learnt from the data, so each row's values depend on that row alone.
    """
    scaled = rows[list(names)].astype(float)
    for name in _NEGLIGIBLE.keys() & set(names):
        scaled[name] = np.sign(scaled[name]) * np.log10(1 + scaled[name].abs() / _NEGLIGIBLE[name])
    return scaled

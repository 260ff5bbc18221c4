"""JSOC's SHARP keywords: Bobra et al. (2014), Table 3.

What is `possible` reaches well past the extremes of 2010 to 2019, mostly by ten times or more.
"""

from flarebook.io.columns import by_name
from flarebook.solar.predictors.family import Family, Predictor

_KEYWORDS = (
    Predictor(
        "usflux",
        "Total unsigned flux",
        "Sum of |Bz| over the patch, in Mx.",
        "1e-8 Wb",
        negligible=1e19,
        possible=(1e15, 1e25),
        is_total=True,
    ),
    Predictor(
        "meangam",
        "Mean inclination",
        "Mean angle of the field from the radial.",
        "deg",
        possible=(2, 180),
    ),
    Predictor(
        "meangbt",
        "Gradient of total field",
        "Mean horizontal gradient of |B|.",
        "G/Mm",
        possible=(2, 5000),
    ),
    Predictor(
        "meangbz",
        "Gradient of vertical field",
        "Mean horizontal gradient of Bz.",
        "G/Mm",
        possible=(2, 5000),
    ),
    Predictor(
        "meangbh",
        "Gradient of horizontal field",
        "Mean horizontal gradient of Bh.",
        "G/Mm",
        possible=(1, 5000),
    ),
    Predictor(
        "meanjzd",
        "Mean current density",
        "Mean vertical current density, signed.",
        "mA/m2",
        negligible=0.1,
        possible=(-500, 500),
    ),
    Predictor(
        "totusjz",
        "Total unsigned current",
        "Sum of the unsigned vertical current.",
        "A",
        negligible=1e10,
        possible=(1e6, 1e17),
        is_total=True,
    ),
    Predictor(
        "meanalp",
        "Mean twist",
        "The force-free parameter alpha, signed.",
        "1/Mm",
        negligible=1e-2,
        possible=(-50, 50),
    ),
    Predictor(
        "meanjzh",
        "Mean current helicity",
        "Mean of Bz times Jz, signed.",
        "G2/m",
        negligible=1e-3,
        possible=(-10, 10),
    ),
    Predictor(
        "totusjh",
        "Total unsigned helicity",
        "Sum of |Bz Jz|.",
        "G2/m",
        negligible=1.0,
        possible=(0, 1e6),
        is_total=True,
    ),
    Predictor(
        "absnjzh",
        "Net current helicity",
        "Absolute value of the sum of Bz Jz.",
        "G2/m",
        negligible=1.0,
        possible=(0, 9e4),
        is_total=True,
    ),
    Predictor(
        "savncpp",
        "Net current per polarity",
        "Sum of each polarity's |net current|.",
        "A",
        negligible=1e10,
        possible=(1e4, 1e16),
        is_total=True,
    ),
    Predictor(
        "meanpot",
        "Mean free energy",
        "Mean proxy of free energy density.",
        "erg/cm3",
        negligible=100.0,
        possible=(5, 5e6),
    ),
    Predictor(
        "totpot",
        "Total free energy",
        "Sum of the proxy of free energy density.",
        "erg/cm",
        negligible=1e19,
        possible=(1e14, 1e27),
        is_total=True,
    ),
    Predictor(
        "meanshr",
        "Mean shear angle",
        "Mean angle from the potential field.",
        "deg",
        possible=(1.6, 180),
    ),
    Predictor(
        "shrgt45",
        "Strongly sheared area",
        "Percentage of the area sheared by over 45°.",
        possible=(0, 100),
    ),
    Predictor(
        "r_value",
        "Flux near inversion lines",
        "Schrijver's R as JSOC gives it, a log10.",
        possible=(0, 8),
    ),
    Predictor(
        "area_acr",
        "Active area",
        "Area of strong field, in millionths of a hemisphere.",
        negligible=1.0,
        possible=(0, 9e4),
        is_total=True,
    ),
)
FAMILY = Family(_KEYWORDS, order=1)
SHARP_KEYWORDS = by_name(*_KEYWORDS)

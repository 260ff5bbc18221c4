"""GOES classes, the fluxes that they stand for, and the two scales on which they were given."""

import numpy as np
import pandas as pd

LETTERS = {"A": -8, "B": -7, "C": -6, "M": -5, "X": -4}
"""The power of ten, in W/m², at which each class begins."""
OPERATIONAL, TRUE = "operational", "true"
OPERATIONAL_FACTOR = 0.7
"""Classes reported from GOES 8–15 were the true flux times this."""
_REPORTED_SHARE = {OPERATIONAL: OPERATIONAL_FACTOR, TRUE: 1.0}
_BLACKOUTS = {"R1": "M1", "R2": "M5", "R3": "X1", "R4": "X10", "R5": "X20"}
_FIRST_TRUE_SATELLITE = 16
GOES_16_IN_SERVICE = pd.Timestamp("2019-12-09")
CLASS_MEANING = (
    "Classes are as NOAA reported them at the time: 0.7 of the true flux before 9 December 2019, "
    "and the true flux since"
)


def class_flux(goes_class: str) -> float:
    """The peak flux in W/m² of a class such as `M1.3` or `c1`."""
    # Parsed and not multiplied, so that C10 and M1.0 are the very same float.
    return float(f"{goes_class[1:] or 1}e{LETTERS[goes_class[0].upper()]}")


def flux_class(flux: float) -> str:
    """The class of a flux, rounded down, so that no flare reads as above a limit that it missed."""
    letter = max(
        (name for name in LETTERS if class_flux(name) <= flux), key=class_flux, default="A"
    )
    return f"{letter}{np.floor(round(10 * flux / class_flux(letter), 6)) / 10:.1f}"


def radio_blackout(flux: float) -> str | None:
    """The level on NOAA's R scale of a flare with this peak flux; None below M1."""
    reached = [level for level, least in _BLACKOUTS.items() if flux >= class_flux(least)]
    return reached[-1] if reached else None


def scale_of(satellite: pd.Series, start: pd.Series) -> pd.Series:
    """Each flare's scale: by its satellite's number or, lacking that, by which was in service."""
    is_true = (satellite >= _FIRST_TRUE_SATELLITE) | satellite.isna() & (
        start >= GOES_16_IN_SERVICE
    )
    return is_true.map({True: TRUE, False: OPERATIONAL}).astype("str")


def scale_at(times: pd.Series) -> pd.Series:
    """The scale on which NOAA reported classes at each time."""
    return (times >= GOES_16_IN_SERVICE).map({True: TRUE, False: OPERATIONAL})


def true_flux_of(goes_class: str, scale: str) -> float:
    """The true peak flux in W/m² of a flare that was reported in this class on this scale."""
    return class_flux(goes_class) / _REPORTED_SHARE[scale]


def class_on_scale(true_flux: float, scale: str) -> str:
    """The class in which a flare of this true flux would be reported on this scale."""
    return flux_class(float(f"{true_flux * _REPORTED_SHARE[scale]:.6g}"))

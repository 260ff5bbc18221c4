"""Checking the arguments of public functions. An argument with a unit may be a quantity."""

from datetime import timedelta
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from flarebook.io import units
from flarebook.run.errors import ConfigError, wrong_type

Quantity: TypeAlias = Any
"""An astropy quantity. astropy is not imported for the annotation, because that is slow."""


def number_in(unit: str, given: Any, argument: str) -> float:
    """The value in `unit` of a quantity, a time interval, or a text such as `"2 ks"`.

    A plain number is in that unit already. Errors name the `argument`.
    """
    if isinstance(given, timedelta | np.timedelta64):
        given = f"{np.timedelta64(given) / np.timedelta64(1, 's')} s"
    if isinstance(given, Real) and not isinstance(given, bool):
        return given  # type: ignore[return-value]
    if not (isinstance(given, str) or hasattr(given, "to_value")) or np.ndim(given):
        raise wrong_type(argument, given, f"a number in {unit}, or one astropy quantity")
    from astropy import units as astropy_units

    try:
        quantity: Any = astropy_units.Quantity(given) if isinstance(given, str) else given
        if getattr(quantity, "unit", None) == astropy_units.dimensionless_unscaled:
            return float(quantity.value)
        # The energy of a photon may be given as its wavelength.
        equivalencies = astropy_units.spectral() if unit == "keV" else []
        converted = quantity.to(units.parse(unit), equivalencies)
    except (TypeError, ValueError) as error:
        cure = f"Give a number in {unit}, or a quantity that converts to {unit}"
        raise ConfigError(argument, f"{given} cannot be converted to {unit}", cure) from error
    return float(f"{converted.value:.15g}")  # Converting leaves an error in the last digit.


def bin_width(given: object) -> float:
    """The argument `bin_seconds`, in seconds."""
    seconds = number_in("s", given, "--bin-seconds")
    if not 0 < seconds < np.inf:
        raise ConfigError("--bin-seconds", f"a bin cannot last {seconds:g} s", "Give more than 0")
    return seconds


def whole_days(given: object, argument: str) -> int:
    days = number_in("d", given, argument)
    if not (days >= 1 and float(days).is_integer()):
        raise ConfigError(argument, f"it cannot be {days:g} days", "Give a whole number, 1 or more")
    return int(days)


def energy_band(given: Any, argument: str = "--band-kev") -> tuple[float, float]:
    """The lower and the upper energy in keV, from two numbers or quantities."""
    if isinstance(given, str) or not hasattr(given, "__len__") or getattr(given, "ndim", 1) != 1:
        raise wrong_type(argument, given, "the lower and the upper energy, as (0.5, 7)")
    ends = [number_in("keV", end, argument) for end in given]
    if all(getattr(getattr(end, "unit", None), "physical_type", "") == "length" for end in given):
        ends.sort()  # The shorter wavelength is the higher energy.
    if len(ends) != 2 or not 0 <= ends[0] < ends[1]:
        cause = f"{tuple(map(float, ends))} is no band"
        raise ConfigError(argument, cause, "Give two energies, with the lower one first")
    return ends[0], ends[1]

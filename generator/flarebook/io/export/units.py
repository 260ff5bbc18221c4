"""A declared unit, as each format spells it."""

import warnings

from astropy import units


def parsed(unit: str) -> units.UnitBase:
    with warnings.catch_warnings(action="ignore"):  # It warns about the two slashes of erg/s/cm2.
        return units.Unit(unit, parse_strict="silent")


def spelled(unit: str, standard: str) -> str | None:
    """The unit in `fits`, `vounit` or `cds`; None if there is none, or the standard lacks it."""
    if not unit or isinstance(known := parsed(unit), units.UnrecognizedUnit):
        return None
    try:
        # None of these standards has the electron, and a detected electron is a count.
        if isinstance(known, units.UnitBase) and (power := _power_of(units.electron, known)):
            known *= (units.count / units.electron) ** power
        with warnings.catch_warnings(action="ignore"):  # It warns that VOUnits deprecates erg.
            return known.to_string(standard) or None
    except ValueError:
        return None


def filled_in(template: str, unit: str) -> str | None:
    """A template such as `{unit} s` for one unit, or None if that is no unit of FITS."""
    if not spelled(unit, "fits"):
        return None
    stand_in = units.beam
    pattern = parsed(template.format(unit=stand_in))
    filled = pattern * (parsed(unit) / stand_in) ** _power_of(stand_in, pattern)
    return str(filled) if _power_of(units.electron, filled) else spelled(str(filled), "fits")


def _power_of(base: units.UnitBase, unit: units.UnitBase) -> float:
    return dict(zip(unit.bases, unit.powers, strict=True)).get(base, 0)


def unit_text(unit: str) -> str:
    """A unit as it is printed: `count s⁻¹` for `count/s`."""
    known = parsed(unit)
    if isinstance(known, units.UnrecognizedUnit | units.FunctionUnitBase):
        return unit
    if known == units.Mx:  # declared in Wb, since FITS has no maxwell
        return "Mx"
    powers = sorted(zip(known.bases, known.powers, strict=True), key=lambda part: -part[1])
    scale = [] if known.scale == 1 else [units.Unit(known.scale).to_string("unicode")]
    return " ".join(scale + [_power_text(base, power) for base, power in powers]).removeprefix("1×")


def _power_text(base: units.UnitBase, power: float) -> str:
    name = "count" if base == units.count else base.to_string("generic")
    return name + (units.m**power).to_string("unicode").removeprefix("m")

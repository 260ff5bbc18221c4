"""A table's rates, fluxes or magnitudes, with their errors, in one of Flarebook's units."""

import re

import numpy as np
import pandas as pd

from flarebook.io import units, values
from flarebook.io.tables import Table, plain_name
from flarebook.io.tables.table import name_and_unit
from flarebook.run.errors import InputError
from flarebook.stellar.curves import COUNT_RATE, ELECTRON_RATE, FLUX, LUMINOSITY, UNKNOWN_UNIT
from flarebook.stellar.read.raw import RawCurves

_BESIDE_THE_RATE = ("error", "background", "background_error")
_COUNTS = ("count", "count/bin")
# These grow in step with the brightness, so flares can be found in them, though not their energy.
_OTHER_LINEAR_UNITS = (
    *("Jy", "W/m2/nm", "count/s/cm2", "count/s/keV", "count/s/cm2/keV", "count/s/arcmin2"),
    *("photon/s", "photon/s/cm2", "photon/s/cm2/keV", "electron", "adu/s", "adu", "%"),
)
# What headers hold in brackets that is no unit: a band, a camera, or that there is no unit.
_REMARK = re.compile(
    r"(?i)[\d.]+\s*(?:-|–|to)\s*[\d.]+\s*keV|\b(?:arb\w*|a\.u|units?|norm\w*|rel\w*|m?crabs?"
    r"|l?_?edd\w*|net|gross|total|raw|corr\w*|soft|hard|broad|band|source|src|[1l] ?sigma"
    r"|e?pn|e?mos ?[12]?|epic|acis|hrc|xrt|fpm[ab]|pcu)\b\.?"
)
_NAME_OF_MAGNITUDES = re.compile(r"(?i)mag(?:s|nitudes?)?(?![a-z])")
_MAGNITUDE_COLUMNS = {
    "rate": ("mag", "magnitude"),
    "error": ("mag_err", "magerr", "mag_error", "e_mag", "magnitude_err", "magnitude_error"),
}
_LOGARITHM = re.compile(r"(?i)\b(?:log|ln|dex|dB)|^\[")


def convert_brightness(raw: RawCurves) -> None:
    """Convert `rate` and the columns beside it, and note their `unit`."""
    table = raw.table = _with_true_names(raw.table)
    _mark_limits(table)
    for name in ("rate", "counts", *_BESIDE_THE_RATE):
        if name in table.units:
            table.units[name] = _REMARK.sub("", table.units[name]).strip(" ,;:-")
    if (other := f"{plain_name(table.spelled.get('error'))}_upper") in table:
        table.columns["error"] = (np.abs(table.numbers("error")) + np.abs(table.numbers(other))) / 2
    if "fracexp" in table:
        table.columns["fracexp"] = table.numbers("fracexp", "")
    if "ecf" in table:
        table.columns["ecf"] = table.numbers("ecf", "erg/cm2")
    main = "rate" if "rate" in table else "counts"
    if main not in table:
        return
    # An error in percent is a share of the value beside it, unless that value is in percent too.
    error_unit, own_unit = (units.respelled(table.units.get(name, "")) for name in ("error", main))
    if error_unit == "%" and not (own_unit and units.ratio(own_unit, "%")):
        table.columns["error"] = table.numbers("error", "") * np.abs(table.numbers(main))
        table.units["error"] = table.units.get(main, "")
    if main == "counts":
        raw.facts["unit"] = COUNT_RATE
        _convert_beside_counts(table)
        return
    stated = table.units.get("rate") or table.units.get("error", "")
    if not stated and _NAME_OF_MAGNITUDES.search(table.spelled.get("rate", "")):
        stated = "mmag" if "mmag" in table.spelled["rate"].lower() else "mag"
    if magnitudes := re.fullmatch(r"(?:AB|ST|(m))?mag(?:\(.*\))?", units.respelled(stated)):
        _from_magnitudes(table, "mmag" if magnitudes[1] else "mag")
        raw.is_optical = True
        return
    unit = _usual_unit(stated, table)
    for name in ("rate", *_BESIDE_THE_RATE) if units.respelled(stated) else ():
        if name in table:
            table.units[name] = table.units.get(name) or stated
            table.columns[name] = table.numbers(name, unit or stated)
    is_counted = not stated and "count" in table.spelled.get("rate", "").lower()
    raw.facts["unit"] = COUNT_RATE if is_counted else unit
    table.units["rate"] = unit


def _with_true_names(table: Table) -> Table:
    """Correct the names that the aliases got wrong.

    For example, a column `counts` in count/s is a rate, and beside `flux_err` the rate is `flux`.
    """
    if "flux" in table and "flux" in table.spelled.get("error", "").lower():
        table = table.renamed({"flux": "rate"})
    if "rate" not in table and "counts" not in table:
        table = _with_magnitudes_named(table)
    if "rate" not in table and "counts_error" in table and "error" not in table:
        table = table.renamed({"counts_error": "error"})
    stated = units.respelled(table.units.get("counts", "count"))
    if stated not in ("", "count") and units.ratio(stated, COUNT_RATE):
        return table.renamed({"counts": "counts_a_second" if "rate" in table else "rate"})
    if "counts" not in table and units.respelled(table.units.get("rate", "")) in _COUNTS:
        return table.renamed({"rate": "counts"})
    return table


def _with_magnitudes_named(table: Table) -> Table:
    """Take a column of magnitudes for the brightness.

    `mag` is not a general alias, because beside a rate it would be the star's catalog magnitude.
    """
    stems = {name_and_unit(table.spelled.get(name, name)): name for name in table.columns}
    for ours, theirs in _MAGNITUDE_COLUMNS.items():
        for (stem, unit), name in stems.items():
            if stem in theirs and ours not in table:
                table = table.renamed({name: ours})
                table.units[ours] = table.units.get(ours) or unit
    return table


def _mark_limits(table: Table) -> None:
    """A cell such as `<0.3` is an upper limit."""
    if "rate" in table and not pd.api.types.is_numeric_dtype(table.columns["rate"]):
        cells = values.clean_text(table.series("rate"))
        if (is_limit := cells.str.match("[<≤]")).any():
            table.columns["rate"] = cells.str.lstrip("<≤= ")
            table.columns["upper_limit"] = is_limit


def _convert_beside_counts(table: Table) -> None:
    """Errors and backgrounds are in counts, unless they are stated for each second."""
    if units.respelled(table.units.get("counts", "")) not in (*_COUNTS, "photon", "adu"):
        table.columns["counts"] = table.numbers("counts", "count")
    for name in _BESIDE_THE_RATE:
        stated = units.respelled(table.units.get(name, ""))
        if stated and stated not in (*_COUNTS, "photon", "adu"):
            table.columns[name] = table.numbers(name, COUNT_RATE)
            table.units[name] = COUNT_RATE


def _from_magnitudes(table: Table, unit: str) -> None:
    """Convert to flux relative to the median: f = 10^(−0.4 (m − median)), σ_f = 0.4 ln 10 f σ_m."""
    table.units["error"] = table.units.get("error") or unit
    table.units["rate"] = ""
    magnitude = table.numbers("rate") / (1000 if unit == "mmag" else 1)
    # Catalogs fill a missing magnitude with ±99.
    magnitude = np.where(np.abs(magnitude) < 90, magnitude, np.nan)
    flux = table.columns["rate"] = 10 ** (-0.4 * (magnitude - pd.Series(magnitude).median()))
    if "error" in table:
        table.columns["error"] = 0.4 * np.log(10) * flux * table.numbers("error", "mag")
    table.columns.pop("background", None)


def _usual_unit(stated: str, table: Table) -> str:
    if not units.respelled(stated):
        return UNKNOWN_UNIT
    usual = (COUNT_RATE, FLUX, LUMINOSITY, ELECTRON_RATE)
    if units.respelled(stated) in usual:
        return units.respelled(stated)
    if not _LOGARITHM.search(stated):
        if unit := next((unit for unit in usual if units.ratio(stated, unit)), None):
            return unit
        if any(units.ratio(stated, unit) for unit in _OTHER_LINEAR_UNITS):
            return UNKNOWN_UNIT
    cause = f"the unit {stated!r} of `{table.spelled['rate']}` is no known unit of brightness"
    cure = "Give count/s, a flux, a luminosity or magnitudes, or state no unit"
    raise InputError(table.source, cause, cure)

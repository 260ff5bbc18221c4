"""The rules of TESS, Kepler and K2: which flux to read, which rows are faulty, and the clock.

They apply to any table from these missions: a FITS file, an object of lightkurve, or its CSV.
"""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from flarebook.io import units, values
from flarebook.io.tables import Table, plain_name
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.errors import InputError
from flarebook.stellar.curves import DAY, ELECTRON_RATE
from flarebook.stellar.read.raw import Options, RawCurves, split
from flarebook.stellar.read.sky import ARCSEC
from flarebook.stellar.read.times import EPOCHS_JD, JD_OF_MJD_ZERO, holds_dates


@dataclass(frozen=True)
class Mission:
    name: str
    epoch_jd: float
    """The barycentric Julian date, in TDB, from which its times count."""
    days: tuple[float, float]
    """The times on that clock between which it observed."""
    cadences: tuple[float, ...]
    """Seconds."""
    faults: dict[int, str]
    """The quality bits that spoil a row."""
    proper_motion_arcsec: float
    """The unit of `PMRA` and `PMDEC`, in arcseconds a year."""


# Larger times are not on the clock of any of these missions, but are an MJD or a JD.
_LAST_DAY = 2e4

# The bits are those of the Kepler Archive Manual and the TESS Science Data Products Description.
# Bits for cosmic rays and outliers are not among them, because they are also set on real flares.
_POINTING_FAULTS = {
    1: "attitude tweak",
    2: "safe mode",
    4: "coarse pointing",
    8: "pointing at the Earth",
    32: "reaction wheel desaturation",
}
_TESS_FAULTS = _POINTING_FAULTS | {
    16: "Argabrightening",
    128: "manual exclusion",
    2048: "stray light",
    4096: "stray light, or low precision in QLP",
    16384: "bad calibration",
    2**29: "low precision in QLP",
    2**30: "low precision in QLP",
}
# Rolling bands and the zero crossings of a reaction wheel are not among these either. They last
# for days and add little noise.
_KEPLER_FAULTS = _POINTING_FAULTS | {
    64: "Argabrightening",
    256: "manual exclusion",
    4096: "Argabrightening",
    16384: "detector anomaly",
    32768: "no fine pointing",
    65536: "no data",
    2**19: "thruster firing",
    2**20: "thruster firing",
}
_FAULTS_OF_ALL = _POINTING_FAULTS | {4096: "stray light", 16384: "detector or calibration fault"}

TESS = Mission(
    "TESS", EPOCHS_JD["btjd"], (1300, _LAST_DAY), (20, 120, 200, 600, 1800), _TESS_FAULTS, 1e-3
)
KEPLER = Mission("Kepler", EPOCHS_JD["bkjd"], (100, 1600), (58.85, 1765.5), _KEPLER_FAULTS, 1.0)
K2 = replace(KEPLER, name="K2", days=(1600, 3600))
MISSIONS = (TESS, KEPLER, K2)

# Best first. QLP has no PDCSAP, and the spline of its detrended flux can follow a long flare.
_FLUXES = ("pdcsap_flux", "sap_flux", "det_flux", "kspsap_flux")
# QLP gives errors only for its detrended flux, which has the scale of its `SAP_FLUX`.
_QLP_ERRORS = ("det_flux_err", "kspsap_flux_err")
_QUALITIES = ("quality", "sap_quality")
# This allows for times that were rounded to a second, and still tells 1765.5 s from 1800 s.
_CADENCE_TOLERANCE = 0.01
_STEPS_TO_TELL = 2000
_MJD_OF_J2000, _DAYS_A_YEAR = 51544.5, 365.25


def apply_mission_rules(raw: RawCurves, options: Options) -> Mission | None:
    """Prepare an optical table for `convert_times`, and return its mission if that is known.

    A table from another kind of telescope stays as it is.
    """
    table = raw.table
    if "time" not in table or "counts" in table or not len(table):
        return None
    mission = _named_mission(table)
    is_pipeline = mission is not None or any(name in table for name in (*_FLUXES, "cadenceno"))
    has_quality = any(name in table for name in _QUALITIES)
    is_bare, is_flux = _has_bare_times(table), _has_optical_flux(table)
    is_marked = is_pipeline or (is_flux and (has_quality or "time" in table.time_scales))
    lacks_errors = is_flux and not np.isfinite(table.numbers("error")).any()
    if not (is_marked or lacks_errors or (is_bare and "rate" in table)):
        return None
    by_cadence = _missions_with_its_cadence(table)
    if (
        is_bare
        and (by_cadence or is_pipeline)
        and pd.Series(table.numbers("time")).median() < _LAST_DAY
    ):
        table.units["time"] = "d"
    if not (is_pipeline or (is_flux and by_cadence)):
        return None
    if mission is None and is_marked:
        mission = _observing_then(by_cadence, table)
    raw.is_optical = True
    if table.spelled.get("timedel") == "time_bin_size" and "timedel" not in table.units:
        del table.columns["timedel"]  # lightkurve writes it in any unit, and does not say which.
    _choose_flux(raw, options)
    _drop_faulty_rows(raw, mission or (by_cadence[0] if len(by_cadence) == 1 else None))
    _supply_errors(raw)
    if mission is not None:
        _state_clock(raw.table, mission)
        _note_target(raw, mission)
    return mission


def count_from_epoch(raw: RawCurves, mission: Mission) -> None:
    """After `convert_times`: count from the mission's epoch, and date the target's position."""
    if "mjd_zero" not in raw.facts or not len(raw.table):
        return
    zero, keywords = mission.epoch_jd - JD_OF_MJD_ZERO, raw.table.keywords
    time = raw.table.numbers("time") + (raw.facts["mjd_zero"] - zero) * DAY
    raw.table.columns["time"], raw.facts["mjd_zero"] = time, zero
    # The header's position is for the year 2000, and stars are matched where they were observed.
    years = (zero + pd.Series(time).median() / DAY - _MJD_OF_J2000) / _DAYS_A_YEAR
    motion = np.array([_number(keywords.get(key)) for key in ("PMRA", "PMDEC")])
    east, north = motion * mission.proper_motion_arcsec * ARCSEC * years
    if "ra" in raw.facts and np.isfinite(east + north):
        raw.facts["ra"] = (raw.facts["ra"] + east / np.cos(np.radians(raw.facts["dec"]))) % 360
        raw.facts["dec"] += north


def _number(keyword: Any) -> float:
    return float(keyword) if isinstance(keyword, Real) else np.nan


def _named_mission(table: Table) -> Mission | None:
    # K2's files have TELESCOP = Kepler, so MISSION is asked first.
    names = [str(table.keywords.get(key)).strip().upper() for key in ("MISSION", "TELESCOP")]
    return next((each for name in names for each in MISSIONS if each.name.upper() == name), None)


def _has_bare_times(table: Table) -> bool:
    """Whether nothing states the unit of the times, as in a CSV file from lightkurve."""
    is_stated = table.units.get("time") or "TIMEUNIT" in table.keywords
    return not (is_stated or "jd" in table.spelled["time"].lower() or holds_dates(table))


def _has_optical_flux(table: Table) -> bool:
    """Whether the brightness is named `flux`, and is in electrons a second or a pure number."""
    unit = table.units.get("rate", "")
    is_optical = (
        not units.respelled(unit) or units.ratio(unit, "") or units.ratio(unit, ELECTRON_RATE)
    )
    return "flux" in table.spelled.get("rate", "").lower() and bool(is_optical)


def _missions_with_its_cadence(table: Table) -> list[Mission]:
    """Only times in days or in TDB count, since any telescope may have bins of 200 s."""
    if table.time_scales.get("time") == "TDB":
        time = table.series("time")
        days = ((time - time.min()) / pd.Timedelta(days=1)).to_numpy(float)
    elif holds_dates(table) or units.ratio(table.units.get("time", ""), "d") not in (None, 1):
        return []
    else:
        days = table.numbers("time")
    steps = np.abs(np.diff(days if "curve_id" in table else np.unique(days))) * DAY
    steps = steps[:: len(steps) // _STEPS_TO_TELL + 1]
    matches = {
        mission.name: np.isclose(steps[:, None], mission.cadences, _CADENCE_TOLERANCE).any(axis=1)
        for mission in MISSIONS
    }
    if np.count_nonzero(matches["TESS"] | matches["Kepler"]) <= len(steps) / 2:
        return []
    return [mission for mission in (TESS, KEPLER) if matches[mission.name].mean() > 0.01]


def _observing_then(by_cadence: list[Mission], table: Table) -> Mission | None:
    """The mission with that cadence, if the table's times are dates on which it observed."""
    if len(by_cadence) != 1:
        return None
    if holds_dates(table):
        first = table.series("time").min().to_julian_date() - by_cadence[0].epoch_jd
    else:
        first = np.nanmin(table.numbers("time"))
    same = (mission for mission in MISSIONS if mission.cadences == by_cadence[0].cadences)
    return next((mission for mission in same if mission.days[0] < first < mission.days[1]), None)


def _choose_flux(raw: RawCurves, options: Options) -> None:
    """A column that the user mapped, or lightkurve's `flux`, is the `rate` already."""
    table = raw.table
    if "rate" not in table:
        if not (fluxes := [name for name in _FLUXES if name in table]):
            return
        filled = (name for name in fluxes if np.isfinite(table.numbers(name)).any())
        table = table.renamed({next(filled, fluxes[0]): "rate"})
    flux = plain_name(table.spelled["rate"])
    errors = (f"{flux}_err", *(_QLP_ERRORS if "error" not in table else ()))
    if "error" not in options.wanted.theirs and (found := [n for n in errors if n in table]):
        table = table.renamed({found[0]: "error"})
    table.columns.pop("flux", None)  # It is left only if the user mapped another flux.
    raw.table = table


def _drop_faulty_rows(raw: RawCurves, mission: Mission | None) -> None:
    table = raw.table
    if not (name := next((name for name in _QUALITIES if name in table), "")):
        return
    bits = _quality_bits(table, name)
    is_kept: Bools = np.ones(len(table), dtype=bool)
    for bit, fault in (mission.faults if mission else _FAULTS_OF_ALL).items():
        is_faulty = is_kept & (bits & bit != 0)
        raw.leave_out(f"quality flag: {fault}", is_faulty.sum())
        is_kept &= ~is_faulty
    if not is_kept.any():
        cause = "every row has a quality flag for a fault"
        raise InputError(raw.source, cause, "To read them anyway, delete the quality column")
    if not is_kept.all():
        raw.table = table.rows(is_kept)


def _quality_bits(table: Table, name: str) -> Ints:
    """The files ask for their flags to be shown in binary, so lightkurve's CSV has 1000 for 8."""
    rows, distinct = pd.factorize(table.series(name), use_na_sentinel=False)
    text = pd.Series(distinct, name=name)
    if pd.api.types.is_float_dtype(text):
        text = text.map(np.format_float_positional, na_action="ignore")
    text = values.clean_text(text).fillna("0").str.replace(r"\.0*$", "", regex=True)
    text = text.mask(text.str.lower().isin(values.MISSING), "0")
    if text.str.fullmatch("[01]{1,32}").all():
        return np.array([int(digits, 2) for digits in text])[rows]
    return values.numbers(text, table.source).fillna(0).to_numpy(np.int64)[rows]


def _supply_errors(raw: RawCurves) -> None:
    """Without any errors, as lightkurve allows, each curve gets the scatter between neighbours."""
    table = raw.table
    if "rate" not in table or np.isfinite(table.numbers("error")).any():
        return
    owner, _ = split(table, ["curve_id"])
    flux = pd.Series(table.numbers("rate")).iloc[table.series("time").argsort().to_numpy()]
    curve = owner[flux.index]
    # The median difference of two Gaussian values is 0.954 times their standard deviation.
    scatter = flux.groupby(curve).diff().abs().groupby(curve).transform("median") / 0.954
    errors: Floats = scatter.sort_index().to_numpy()
    table.columns["error"], table.units["error"] = errors, table.units.get("rate", "")
    raw.flags.append("errors_from_scatter")


def _state_clock(table: Table, mission: Mission) -> None:
    keywords = table.keywords
    # lightkurve keeps one file's TIMEDEL when it bins a curve or joins curves of two cadences.
    if table.title != "LIGHTCURVE" or "lightkurve" in str(keywords.get("CREATOR")):
        keywords.pop("TIMEDEL", None)
    if holds_dates(table) or "MJDREF" in keywords or "jd" in table.spelled["time"].lower():
        return
    if units.respelled(table.units.get("time") or str(keywords.get("TIMEUNIT", ""))) == "d":
        first = pd.Series(table.numbers("time")).min()
        if mission.days[0] < first < _LAST_DAY:  # Other times were shifted by the user.
            table.units["time"] = f"BJD - {mission.epoch_jd:.0f}"


def _note_target(raw: RawCurves, mission: Mission) -> None:
    """Unlike in an X-ray file, OBJECT and RA_OBJ are those of the star that was measured."""
    keywords = raw.table.keywords
    raw.facts["mission"] = mission.name
    if isinstance(name := keywords.get("OBJECT") or keywords.get("LABEL"), str) and name.strip():
        raw.facts["object"] = name.strip()
    ra, dec = (_number(keywords.get(f"{key}_OBJ", keywords.get(key))) for key in ("RA", "DEC"))
    if np.isfinite(ra + dec):
        raw.facts |= {"ra": ra, "dec": dec}
    # An `obs_id` would have the stars of a whole sector compared for flares that they share.
    keywords.pop("OBS_ID", None)

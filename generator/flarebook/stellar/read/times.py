"""A table's times as seconds at the centres of its bins, with their date and their scale."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from flarebook.io import values
from flarebook.io.tables import MAP_COLUMNS, Table
from flarebook.io.tables.table import name_and_unit
from flarebook.io.units import factor
from flarebook.run.errors import InputError
from flarebook.stellar.curves import DAY
from flarebook.stellar.read.raw import RawCurves

_UNIX_EPOCH_MJD = 40587.0
JD_OF_MJD_ZERO = 2_400_000.5
EPOCHS_JD = {"btjd": 2_457_000.0, "bkjd": 2_454_833.0}
_DAY_COUNTS = {"MJD": (40_000, 80_000), "JD": (2_440_000, 2_480_000)}
_LONGEST_OPTICAL_STEP = 0.1
_DAY_COUNT = re.compile(
    r"(?i)(?<![a-z])(b?mjd|[bh]?jd|b[tk]jd)(?![a-z])(?:\D*?(24\d{5}(?:\.\d+)?))?"
)
_SCALE = re.compile(r"(?i)(?<![a-z])(utc|tai|tt|tdb)(?![a-z])")
_OTHER_NAMES_OF_SCALES = {"TDT": "TT", "ET": "TT", "IAT": "TAI", "GMT": "UTC"}
_SCALES = ("TT", "TDB", "UTC", "TAI", "TCB", "TCG", "GPS", "UT1")


def convert_times(raw: RawCurves) -> None:
    """Put `time`, `timedel` and `exposure` in seconds, and note `mjd_zero` and `time_scale`."""
    table, keywords = raw.table, raw.table.keywords
    stated = str(keywords.get("TIMEUNIT", "")).strip()
    scale = str(keywords.get("TIMESYS", "")).strip().upper()
    _note_scale(raw, _OTHER_NAMES_OF_SCALES.get(scale, scale))
    if (mjd_zero := split_number(keywords, "MJDREF", "MJDREF")) is not None:
        raw.facts["mjd_zero"] = mjd_zero
    is_dated = "time" in table and holds_dates(table)
    unit = _from_dates(raw) if is_dated else _from_numbers(raw, stated)
    stated = "d" if _DAY_COUNT.search(stated) else stated
    for name, default in (("timedel", unit), ("exposure", "s")):
        if name in table:
            table.units.setdefault(name, default)
            table.columns[name] = table.numbers(name, "s")
    seconds = factor(stated or unit, "s", "TIMEUNIT", table.source)
    if "timedel" not in table and (width := split_number(keywords, "TIMEDEL", "TIMEDEL")):
        table.columns["timedel"] = np.full(len(table), width * seconds)
    is_binned = (
        "TIMEDEL" in keywords and "timedel" in table and {"rate", "counts"} & {*table.columns}
    )
    if "time" not in table and is_binned:  # evenly spaced rows need no times
        table.columns["time"] = np.arange(len(table)) * table.numbers("timedel")
    if "time" in table:
        zero = None if is_dated else split_number(keywords, "TIMEZERO", "TIMEZER")
        _move_to_centres(raw, (zero or 0.0) * seconds)


def split_number(keywords: Mapping[str, Any], whole: str, parts: str) -> float | None:
    """A keyword that may come as an integer and a fraction: MJDREF, or MJDREFI and MJDREFF."""
    if f"{parts}I" in keywords:
        return float(keywords[f"{parts}I"]) + float(keywords.get(f"{parts}F", 0))
    return float(keywords[whole]) if whole in keywords else None


def _note_scale(raw: RawCurves, scale: str) -> None:
    if scale in _SCALES:
        raw.facts["time_scale"] = scale


def holds_dates(table: Table) -> bool:
    if pd.api.types.is_numeric_dtype(table.columns["time"]):
        return False
    column = table.series("time")
    if pd.api.types.is_datetime64_any_dtype(column):
        return True
    cells = column.dropna().head(20).astype("str")
    is_date = cells.str.contains(r"\d:\d\d|\d[-/.]\d+[-/.]\d|[A-Za-z]{3}.*\d{4}")
    return len(cells) > 0 and bool(is_date.all())


def _from_dates(raw: RawCurves) -> str:
    table = raw.table
    column = table.series("time")
    said = _SCALE.search(f"{table.spelled['time']} {column.dropna().head(1).tolist()}")
    scale = table.time_scales.get("time") or (said and said[1].upper())
    raw.facts |= {"mjd_zero": _UNIX_EPOCH_MJD, "time_scale": "UTC"}
    _note_scale(raw, scale or str(table.keywords.get("TIMESYS", "")).strip().upper())
    elapsed = values.times(column, table.source) - pd.Timestamp("1970-01-01")
    table.columns["time"] = elapsed.dt.total_seconds().to_numpy(float)
    return "s"


def _from_numbers(raw: RawCurves, default_unit: str) -> str:
    """Convert `time`, and return the unit that it had."""
    table = raw.table
    if "time" not in table:
        return default_unit
    header, unit = table.spelled.get("time", "time"), table.units.get("time", "")
    if not unit and _DAY_COUNT.search(default_unit):
        unit = default_unit
    if said := _SCALE.search(f"{header} {unit}"):
        _note_scale(raw, said[1].upper())
        unit = _SCALE.sub("", unit).strip(" ,;")
    in_unit = _DAY_COUNT.search(unit)
    days = in_unit or _DAY_COUNT.search(header)
    if days and (in_unit or factor(unit, "d", header, table.source) == 1):
        _from_day_count(raw, days[1].lower(), float(days[2] or 0))
        return "d"
    table.units["time"] = unit = unit or default_unit
    table.columns["time"] = table.numbers("time", "s")
    if not unit and "energy" not in table:
        _refuse_unmarked_days(table)
    return unit


def _from_day_count(raw: RawCurves, kind: str, subtracted: float) -> None:
    days = raw.table.numbers("time")
    if kind.startswith("b"):  # barycentric dates are in TDB unless they say otherwise
        raw.facts.setdefault("time_scale", "TDB")
    subtracted = EPOCHS_JD.get(kind, subtracted)
    raw.facts.pop("mjd_zero", None)
    if kind.endswith("mjd"):
        raw.facts["mjd_zero"] = 0.0
    elif subtracted or (days > JD_OF_MJD_ZERO).any():  # Else its offset is not known.
        days = days + (subtracted - JD_OF_MJD_ZERO)
        raw.facts["mjd_zero"] = 0.0
    raw.table.columns["time"] = days * DAY


def _refuse_unmarked_days(table: Table) -> None:
    """Refuse times without a unit that could be days as well as seconds."""
    time = table.numbers("time")
    first, last = np.fmin.reduce(time, initial=np.inf), np.fmax.reduce(time, initial=-np.inf)
    for days, (low, high) in _DAY_COUNTS.items():
        if low < first < last < high and np.nanmedian(np.diff(np.unique(time))) <= 1:
            cause = f"`time` runs from {first:.10g} to {last:.10g}, "
            cause += f"which could be {days} or seconds"
            cure = f"Name it `{days.lower()}`, `time_days` or `time_s`, or map it {MAP_COLUMNS}"
            raise InputError(table.source, cause, cure)
    # Optical times are usually in days, and steps of under 0.1 s are rare.
    if re.search("(?i)flux|mag", " ".join(table.spelled.values())) and "counts" not in table:
        step = pd.Series(np.unique(time)).diff().median()
        if step < _LONGEST_OPTICAL_STEP:
            cause = f"`time` has no unit, and its steps of {step:.3g} could be days or seconds"
            cure = f"Name it `time_days`, `btjd`, `bkjd` or `time_s`, or map it {MAP_COLUMNS}"
            raise InputError(table.source, cause, cure)


def _move_to_centres(raw: RawCurves, zero: float) -> None:
    """Apply TIMEZERO and TIMEPIXR: time + zero + (0.5 − TIMEPIXR) × width (OGIP/93-003)."""
    table = raw.table
    is_start = name_and_unit(table.spelled.get("time", ""))[0] == "time_bin_start"
    place = 0.0 if is_start else float(table.keywords.get("TIMEPIXR", 0.5))
    time = table.numbers("time")
    if zero or place != 0.5:
        time = time + (zero + np.nan_to_num((0.5 - place) * table.numbers("timedel")))
    table.columns["time"] = time
    if zero and not raw.good_times_are_final:
        # Tools differ on whether TIMEZERO applies to the good times. Choose what fits the data.
        middle = pd.Series(time).mean()
        for chip, intervals in raw.good_times.items():
            gap = middle - intervals.mean() if len(intervals) else 0
            raw.good_times[chip] = intervals + (zero if abs(gap - zero) < abs(gap) else 0)

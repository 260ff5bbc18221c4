"""The user's tables of time intervals, such as good times, and their times on a curve's clock."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import erfa
import numpy as np
import pandas as pd

from flarebook.io.files import origin, require_present
from flarebook.io.tables import Table, Wanted, tables_in
from flarebook.io.units import factor
from flarebook.run.arrays import Floats
from flarebook.run.errors import InputError
from flarebook.stellar.curves import DAY
from flarebook.stellar.read.raw import DAY_COLUMNS, RawCurves
from flarebook.stellar.read.times import JD_OF_MJD_ZERO, convert_times

_TT_MINUS_TAI = 32.184
_KINDS_OF_TIME = ("time", *DAY_COLUMNS, "date", "utc", "tt", "tdb")
_OF_THE_CLOCK = ("MJDREF", "MJDREFI", "MJDREFF", "TIMEZERO", "TIMEZERI", "TIMEZERF", "TIMEUNIT")


def _spellings(*words: str) -> tuple[str, ...]:
    """The names that such a column may have, best first.

    The order matters: a table of flares has both `t_start` and the less exact `mjd_start`.
    """
    plain = (f"{prefix}{word}" for word in words for prefix in ("", "t_", "t"))
    pairs = ((kind, word) for kind in _KINDS_OF_TIME for word in words)
    return (*plain, *(name for a, b in pairs for name in (f"{a}_{b}", f"{b}_{a}")))


INTERVAL_ALIASES = {"start": _spellings("start", "begin"), "stop": _spellings("stop", "end")}


def require_columns(table: Table, names: Sequence[str]) -> None:
    """Like `tables.require`, without the advice to map columns, which these tables do not take."""
    if missing := [name for name in names if name not in table]:
        cause = f"no column named `{missing[0]}` (it has: {', '.join([*table.columns][:25])})"
        raise InputError(table.source, cause, f"Give it the columns {', '.join(names)}")


def stated_intervals(table: Table, keywords: dict[str, object]) -> pd.DataFrame:
    """`start` and `stop` in seconds from `mjd_zero`, which is NaN for a curve's own time.

    Both are spelled as a light curve's times may be, and OGIP's `keywords` apply to them.
    `is_date` says that the table holds dates, which mean nothing to a curve without one.
    """
    ends = {}
    for name in ("start", "stop"):
        alone = Table(table.source, {"time": table.columns[name]})
        alone.keywords = {"TIMEUNIT": "s"} | keywords
        for part in ("units", "spelled", "time_scales"):
            if name in getattr(table, part):
                getattr(alone, part)["time"] = getattr(table, part)[name]
        try:
            convert_times(raw := RawCurves(alone))
        except InputError as error:
            cause = error.cause.replace("`time`", f"`{table.spelled[name]}`")
            raise InputError(error.source, cause, error.cure) from error
        ends[name] = alone.numbers("time"), raw.facts.get("mjd_zero", np.nan)
    (start, zero), (stop, stop_zero) = ends.values()
    is_date = np.isfinite(zero) and not keywords.keys() & {"MJDREF", "MJDREFI"}
    return pd.DataFrame(
        {"start": start, "stop": stop + np.nan_to_num(stop_zero - zero) * DAY}
    ).assign(
        mjd_zero=zero,
        is_date=is_date,
        time_scale=raw.facts.get("time_scale", "") if is_date else "",
    )


def on_clock(stated: pd.DataFrame, info: pd.Series) -> Floats:
    """Rows of start and stop in the time of the curve with this `info`. Dates are NaN if the curve
    has none."""
    mjd_zero, time_scale = info.get("mjd_zero", np.nan), str(info.get("time_scale"))
    spans, zero = stated[["start", "stop"]].to_numpy(float), stated["mjd_zero"].to_numpy(float)
    shift = (zero - mjd_zero) * DAY
    shift = np.where(stated["is_date"], shift, np.nan_to_num(shift))
    for scale in set(stated["time_scale"]) - {"", time_scale}:
        rows = (stated["time_scale"] == scale).to_numpy()
        mjd = zero[rows] + spans[rows, 0] / DAY
        shift[rows] += np.nan_to_num(_behind_tt(scale, mjd) - _behind_tt(time_scale, mjd))
    return spans + shift[:, None]


def _behind_tt(scale: str, mjd: Floats) -> Floats | float:
    """TT less the time on this scale, in seconds. TDB is within 2 ms of TT."""
    if scale != "UTC":
        return {"TT": 0.0, "TDB": 0.0, "TAI": _TT_MINUS_TAI}.get(scale, np.nan)
    with warnings.catch_warnings(action="ignore"):  # of years beyond the table of leap seconds
        return _TT_MINUS_TAI + erfa.dat(*erfa.jd2cal(JD_OF_MJD_ZERO, mjd))


def read_good_times(given: Any) -> pd.DataFrame:
    """The good times of a file, a table or an array, as `stated_intervals` gives them.

    If a file has a table for each chip, the rows of all of them are taken.
    """
    if hasattr(given, "to_value") and np.shape(given)[1:] == (2,):  # an astropy quantity
        given = given.value * factor(str(given.unit), "s", "gti", "gti")
    if isinstance(given, np.ndarray | list) and np.shape(given)[1:] == (2,):  # as in Stingray
        given = pd.DataFrame(given, columns=["start", "stop"])
    elif isinstance(given, str | Path):
        given, *others = require_present(Path(given))
        if others or given.is_dir():
            raise InputError("gti", "it stands for several files", "Give one file of good times")
    tables = tables_in(given, Wanted(aliases=INTERVAL_ALIASES))
    rows = pd.concat(map(_intervals, tables), ignore_index=True)
    rows = rows.dropna(subset=["start", "stop"], how="all")
    if len(wrong := rows.index[~(rows["start"] <= rows["stop"])]):
        cause = f"row {wrong[0] + 1} lacks a time, or stops before it starts"
        raise InputError(origin(given), cause, "Correct that row")
    if rows.empty:
        raise InputError(origin(given), "it holds no good time", "Check how it was made")
    return rows


def _intervals(table: Table) -> pd.DataFrame:
    if [*table.columns] == ["col1", "col2"]:  # XSELECT's text files have no header
        table = table.renamed({"col1": "start", "col2": "stop"})
    require_columns(table, ["start", "stop"])
    keywords = {key: table.keywords[key] for key in _OF_THE_CLOCK if key in table.keywords}
    return stated_intervals(table, keywords)

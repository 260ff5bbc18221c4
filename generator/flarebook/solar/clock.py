"""The clocks of records: TAI, on which they are stamped, UTC, and the cadence of a sample."""

import erfa
import numpy as np
import pandas as pd

from flarebook.io.flags import has_flag

STAND_IN_MINUTES = 36
"""A sound record this near can stand in for a bad one: three of HMI's steps of 12 minutes."""


def is_at_cadence(rows: pd.DataFrame, hours: float) -> pd.Series:
    """Whether each row stands for a whole number of steps after midnight, on the record's clock.

    That is the HARP's record of that time or, if it is absent or incomplete, the nearest complete
    one within `STAND_IN_MINUTES`.
    """
    step = round(hours * 60)
    minutes = ((rows["record_time"] - pd.Timestamp("1970")) / pd.Timedelta(minutes=1)).round()
    slot = (minutes / step).round()
    away = (minutes - slot * step).abs()
    if "harpnum" not in rows:
        return away == 0
    is_spoilt = has_flag(rows, "incomplete")
    is_candidate = (away == 0) | (~is_spoilt & (away <= STAND_IN_MINUTES))
    candidates = pd.DataFrame({"spoilt": is_spoilt, "away": away, "slot": slot})
    candidates = candidates.assign(harpnum=rows["harpnum"])[is_candidate]
    best = candidates.sort_values(["spoilt", "away"]).drop_duplicates(["harpnum", "slot"])
    return pd.Series(rows.index.isin(best.index), rows.index)


def tai_to_utc(tai: pd.Series) -> pd.Series:
    changes, offsets = _leap_seconds()
    return tai - offsets[_latest(changes + offsets, tai)]


def utc_to_tai(utc: pd.Series) -> pd.Series:
    changes, offsets = _leap_seconds()
    return utc + offsets[_latest(changes, utc)]


def _leap_seconds() -> tuple[np.ndarray, np.ndarray]:
    """When TAI − UTC changed, and to what. ERFA's table is built in: nothing is downloaded."""
    table = erfa.leap_seconds.get()
    months = (table["year"] - 1970) * 12 + table["month"] - 1
    return months.astype("datetime64[M]"), table["tai_utc"].astype(int).astype("timedelta64[s]")


def _latest(changes: np.ndarray, times: pd.Series) -> np.ndarray:
    return np.maximum(np.searchsorted(changes, times.to_numpy(), side="right") - 1, 0)

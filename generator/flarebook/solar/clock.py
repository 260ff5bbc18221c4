"""Between TAI, on which SHARP records are stamped, and UTC, on which flares are."""

import erfa
import numpy as np
import pandas as pd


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

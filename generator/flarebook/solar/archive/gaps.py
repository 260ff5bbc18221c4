"""What may be wrong with a flare list at each time of issue, as far as was known by then."""

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats
from flarebook.solar.archive.coverage import is_covered, is_current, is_sparse, is_stated
from flarebook.solar.archive.flare_list import LONGEST_GAP, FlareList
from flarebook.solar.goes import class_flux

_HOUR, _DAY = pd.Timedelta(hours=1), pd.Timedelta(days=1)
_SMALL, _LARGE = class_flux("c1"), class_flux("m1")
_RATE_SPAN = 8 * _DAY  # over which a list's rate is taken, before a silence
# Each is a rate in flares a day, and how many flares a list of that rate or more may miss. In 2011
# to 2015 the Sun itself passed the first limit in 3% of the hours, and the second in under 1%.
_LONG_SILENCE, _STOPPED = (3, 6), (5, 10)
# Beyond a list's end, this many flares overdue (one chance in twenty) suggest that it has stopped.
_FLARES_OVERDUE = 3
# In NOAA's lists of 1996 to 2019, at most 22 of any 30 flares in a row are M1 or above.
_LATEST_FLARES, _MOST_LARGE = 30, 25


def has_gap(listed: FlareList, times: pd.Series, span: pd.Timedelta = LONGEST_GAP) -> Bools:
    """Whether the files show that flares may be missing from the `span` before each time."""
    spans = listed.as_read
    if spans.empty:
        return np.zeros(len(times), dtype=bool)
    since = (times - span).clip(lower=spans["start"].min())
    return ~is_current(spans, times, _SMALL, since) & (times > spans["start"].min()).to_numpy()


def reaches(listed: FlareList, times: pd.Series) -> Bools:
    """Whether the list is current at each time, for large flares at least."""
    return is_current(listed.as_read, times, np.inf, times)


def is_written_before(listed: FlareList, times: pd.Series) -> Bools:
    """Whether the list ends with a file that says it was written before each time."""
    spans = listed.as_read
    end = spans["end"].max()
    return ((times > end) & is_stated(spans[spans["end"] == end]).any()).to_numpy()


def age_in_hours(listed: FlareList, times: pd.Series) -> Floats:
    """The time since the newest file was written or, for a table, since its last flare."""
    updates = pd.concat([listed.flares["peak"], _stated(listed)["end"]]).sort_values()
    last = updates.reset_index(drop=True).reindex(updates.searchsorted(times, "right") - 1)
    ages = ((times - last.to_numpy()) / _HOUR).to_numpy()
    return np.where(is_covered(_stated(listed), times, times, _SMALL), 0, ages)


def has_long_silence(listed: FlareList, times: pd.Series) -> Bools:
    """Whether a table has been silent for so long that it may have a gap."""
    return _has_missed(listed, times, *_LONG_SILENCE) & ~has_current_file(listed, times)


def has_current_file(listed: FlareList, times: pd.Series) -> Bools:
    """Whether a file that states its own times is current at each time."""
    return is_current(_stated(listed), times, _SMALL, times)


def has_stopped(listed: FlareList, times: pd.Series) -> Bools:
    """Whether a busy list has been silent for so long that it is not used without a summary."""
    # Lists without B flares have real silences of this length too often for the test to apply.
    first_small = listed.flares.loc[listed.flares["flux"] < _SMALL, "peak"].min()
    is_complete = (times >= first_small).to_numpy() & (not listed.is_bridged)
    return is_complete & _has_missed(listed, times, *_STOPPED)


def has_ended(listed: FlareList, times: pd.Series) -> Bools:
    """Whether the list ends so long before each time that flares are likely missing.

    A later flare would show that it had not ended, so this must not decide a probability.
    """
    end = listed.coverage["end"].max()
    rate = (listed.flares["peak"] > end - _RATE_SPAN).sum() / (_RATE_SPAN / _DAY)
    return (rate * ((times - end) / _DAY) > _FLARES_OVERDUE).to_numpy()


def lacks_small_flares(listed: FlareList, times: pd.Series) -> Bools:
    """Whether the list is one of large flares alone, or has lately become one."""
    is_cut = reaches(listed, times) & ~is_current(listed.as_read, times, _SMALL, times)
    flares = listed.flares.sort_values("peak")
    days = ((flares["peak"] - flares["peak"].min()) / _DAY).to_numpy(float)
    is_large = (flares["flux"] >= _LARGE).rolling(_LATEST_FLARES).sum() > _MOST_LARGE
    is_thin = np.r_[False, is_large & is_sparse(days, _LATEST_FLARES)]
    return is_cut | is_thin[flares["peak"].searchsorted(times, "right")]


def _stated(listed: FlareList) -> pd.DataFrame:
    return listed.as_read[is_stated(listed.as_read)]


def _has_missed(listed: FlareList, times: pd.Series, least_rate: float, most: float) -> Bools:
    """Whether rate × (time since the last flare) > `most`, for a rate of `least_rate` or more."""
    peaks = listed.flares["peak"].sort_values(ignore_index=True)
    so_far = peaks.searchsorted(times, "right")
    last = peaks.reindex(so_far - 1).set_axis(times.index)
    rate = (so_far - peaks.searchsorted(last - _RATE_SPAN)) / (_RATE_SPAN / _DAY)
    missed = rate * ((times - last) / _DAY).to_numpy()
    return (rate >= least_rate) & (missed > most)

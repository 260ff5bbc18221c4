"""When an outlook is issued, which days it is for, and what happened on them."""

from collections.abc import Sequence
from datetime import date

import pandas as pd

from flarebook.run.errors import ConfigError
from flarebook.solar.archive.flare_list import FlareList
from flarebook.solar.archive.grades import CLASSES, levels_reached
from flarebook.solar.archive.labels import observed
from flarebook.solar.forecast.history import HOUR
from flarebook.solar.forecast.spots import DAY

LEADS = (1, 2, 3)
ISSUE_TIME = 22 * HOUR
"""The time of day in UT at which NOAA issues its own three-day forecast."""
_YEARS = range(1970, 2100)
_INSTANT = pd.Timedelta(seconds=1)


def as_day(name: str, given: date | str | None) -> pd.Timestamp | None:
    """The day that an option of this name gives."""
    if given is None:
        return None
    given = getattr(getattr(given, "utc", None), "datetime", given)  # of an astropy `Time`
    try:
        day = pd.Timestamp(date.fromisoformat(given) if isinstance(given, str) else given)
    except (TypeError, ValueError) as error:
        raise ConfigError(f"--{name}", f"{given!r} is no day", "Write it as 2024-05-10") from error
    if day.year not in _YEARS:
        raise ConfigError(f"--{name}", f"GOES has no flares of {day.year}", "Correct the year")
    return day.tz_localize(None).normalize().as_unit("us")


def issue_times(first_date: pd.Timestamp, last_date: pd.Timestamp) -> pd.Series:
    """The times of issue of every forecast for these days and those between."""
    days = pd.date_range(first_date - max(LEADS) * DAY, last_date - min(LEADS) * DAY, unit="us")
    return pd.Series(days + ISSUE_TIME)


def days_to_noon(lead: int) -> float:
    """From the time of issue to the middle of the day forecast."""
    return lead + 0.5 - ISSUE_TIME / DAY


def dates_forecast(issues: pd.Series, lead: int) -> pd.Series:
    return issues.dt.normalize() + lead * DAY


def observed_days(listed: FlareList, dates: Sequence[pd.Timestamp] | pd.Series) -> pd.DataFrame:
    """By date, whether a flare of each class or above began anywhere; missing if unknown."""
    days, flares = _whole_days(dates), listed.flares.assign(harpnum=0)
    outcomes = {
        f"observed_{name}": observed(days, flares, listed.coverage, name, DAY) for name in CLASSES
    }
    return pd.DataFrame(outcomes).set_axis(pd.DatetimeIndex(dates, name="date"))


def levels_of_days(listed: FlareList, dates: pd.DatetimeIndex) -> pd.DataFrame:
    """The same, at each level of true flux that a class has stood for."""
    flares = listed.flares.assign(harpnum=0)
    return levels_reached(_whole_days(dates), flares, listed.coverage, DAY).set_axis(dates)


def _whole_days(dates: Sequence[pd.Timestamp] | pd.Series | pd.Index) -> pd.DataFrame:
    # A window leaves out its first instant, and a day its last.
    return pd.DataFrame({"harpnum": 0, "time": pd.DatetimeIndex(dates).as_unit("us") - _INSTANT})

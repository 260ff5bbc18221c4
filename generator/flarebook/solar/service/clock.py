"""The present, and the moments that a user names."""

from datetime import date

import pandas as pd

from flarebook.run.errors import ConfigError

Moment = date | str
_FIRST_YEAR = 1970


def present() -> pd.Timestamp:
    """In UTC, to the second."""
    return pd.Timestamp.now("UTC").tz_localize(None).floor("s").as_unit("us")


def as_moment(name: str, given: Moment) -> pd.Timestamp:
    """The time in UTC that an option of this name gives. One without a zone is in UTC."""
    given = getattr(getattr(given, "utc", None), "datetime", given)  # of an astropy `Time`
    try:
        if isinstance(given, int | float):
            raise TypeError("a number is no time")
        moment = pd.to_datetime(given, format="ISO8601", utc=True).tz_localize(None).floor("s")
        is_early = moment.year < _FIRST_YEAR
        moment.normalize()  # fails for an empty text, which pandas reads as missing
    except (AttributeError, TypeError, ValueError) as error:
        cure = "Write it as 2024-05-10T12:00"
        raise ConfigError(f"--{name}", f"{given!r} is no time", cure) from error
    if is_early:
        raise ConfigError(f"--{name}", f"GOES has no flares of {moment.year}", "Correct the year")
    return moment.as_unit("us")

"""Persistence and recent climatology for the whole disk, from the data at each time of issue."""

import numpy as np
import pandas as pd

from flarebook.solar.archive.coverage import is_current
from flarebook.solar.archive.flare_list import FlareList
from flarebook.solar.archive.grades import CLASSES
from flarebook.solar.forecast.days import observed_days
from flarebook.solar.forecast.history import HOUR, flared_lately
from flarebook.solar.forecast.spots import DAY
from flarebook.solar.goes import class_flux

PERSISTENCE, CLIMATOLOGY = "persistence", "recent_climatology"
CLIMATE_DAYS = 120
"""Recent climatology is the share of flare days among this many days, as in Leka et al. (2019)."""
_FEWEST_KNOWN_DAYS = 27  # one solar rotation


def baselines(listed: FlareList, days: pd.DataFrame) -> pd.DataFrame:
    """`method` and `p_<class>` for each of these rows of `date`, `lead_days` and `issued`."""
    issues, flares = days["issued"], listed.flares.assign(harpnum=0)
    # The day of issue is not over at 22:00, so the last whole day is the one before.
    yesterdays = issues.dt.normalize() - DAY
    calendar = pd.date_range(yesterdays.min() - CLIMATE_DAYS * DAY, yesterdays.max())
    outcomes = observed_days(listed, calendar).astype(float)
    rates = outcomes.rolling(CLIMATE_DAYS, min_periods=_FEWEST_KNOWN_DAYS).mean().loc[yesterdays]
    sun = pd.DataFrame({"harpnum": 0, "time": issues})
    persistence, climatology = days.assign(method=PERSISTENCE), days.assign(method=CLIMATOLOGY)
    for name in CLASSES:
        is_known = is_current(listed.coverage, issues, class_flux(name))
        flared = flared_lately(sun, flares, name, DAY / HOUR)
        persistence[f"p_{name}"] = np.where(is_known, flared, np.nan)
        climatology[f"p_{name}"] = rates[f"observed_{name}"].to_numpy()
    return pd.concat([persistence, climatology], ignore_index=True)

"""Flares found in the GOES X-ray flux of each minute, by the rule of NOAA's event reports.

A flare starts at the first of four minutes of rising flux, of which the last is 1.4 times the
first or more. It ends when the flux has fallen halfway back from its peak.
"""

import numpy as np
import pandas as pd

from flarebook.solar import goes

_RISING_MINUTES, _LEAST_RISE = 4, 1.4
_LONGEST_PAUSE = pd.Timedelta(minutes=10)  # in the measurements; a flare could hide in a longer one


def flares_in_flux(flux: pd.Series) -> pd.DataFrame:
    """`start`, `peak`, `end` and `goes_class`, from fluxes in W/m² that are indexed by time.

    A flare that is still in progress has no end, and the class that it has reached so far.
    """
    values, minutes = flux.to_numpy(), flux.index
    steps = _RISING_MINUTES - 1
    is_rising = (flux.diff() > 0).rolling(steps).sum().shift(-steps) == steps
    starts = np.flatnonzero(is_rising & (flux.shift(-steps) >= _LEAST_RISE * flux)).tolist()
    flares, free_from = [], 0
    for start in starts:
        if start < free_from:
            continue
        later = values[start:]
        has_ended = later < (np.maximum.accumulate(later) + later[0]) / 2
        free_from = start + int(has_ended.argmax()) if has_ended.any() else len(values)
        peak = start + int(values[start:free_from].argmax())
        end = minutes[free_from] if has_ended.any() else pd.NaT
        flares.append((minutes[start], minutes[peak], end, goes.flux_class(values[peak])))
    return pd.DataFrame(flares, columns=["start", "peak", "end", "goes_class"])


def periods_measured(flux: pd.Series) -> pd.DataFrame:
    """The `start` and `end` of each unbroken run of measurements."""
    minutes = flux.index.to_series()
    runs = minutes.groupby((minutes.diff() > _LONGEST_PAUSE).cumsum())
    return pd.DataFrame({"start": runs.min(), "end": runs.max()}).reset_index(drop=True)

"""Flare classes as levels of true flux, on which one model serves both of NOAA's scales.

A level is the log10 of a true peak flux in W/m². M1 is the level −5 since December 2019, and was
−4.845 before.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from flarebook.run.arrays import Floats
from flarebook.solar import goes
from flarebook.solar.archive.labels import observed

CLASSES = ("c1", "m1", "x1")
SCALES = (goes.OPERATIONAL, goes.TRUE)
LOG_ODDS_A_DECADE = 2.5
"""How fast the log-odds fall with the level, beyond the levels that a model has learned. Flares
follow a power law of index about 2.1 (Aschwanden and Freeland 2012), and 1.1 × ln 10 is this."""


def level_of(goes_class: str, scale: str) -> float:
    # Rounded, so that a level is still itself when read back from a model file.
    return round(float(np.log10(goes.true_flux_of(goes_class, scale))), 6)


def levels_at(goes_class: str, times: pd.Series) -> Floats:
    """The level that the class stood for at each time."""
    before, since = (level_of(goes_class, scale) for scale in SCALES)
    return np.where(times >= goes.GOES_16_IN_SERVICE, since, before)


def levels_reached(
    rows: pd.DataFrame,
    ties: pd.DataFrame,
    coverage: pd.DataFrame,
    window: pd.Timedelta,
    classes: Iterable[str] = CLASSES,
    scales: Iterable[str] = SCALES,
) -> pd.DataFrame:
    """Whether a flare followed each row, at the level of each class on each scale.

    It is missing where the list has a gap, or leaves out flares of that level.
    """
    eras = list(rows[["harpnum", "time"]].groupby(goes.scale_at(rows["time"])))
    labels = {}
    for goes_class, scale in pd.MultiIndex.from_product([list(classes), list(scales)]):
        true_flux = goes.true_flux_of(goes_class, scale)
        labels[level_of(goes_class, scale)] = pd.concat(
            observed(own, ties, coverage, goes.class_on_scale(true_flux, str(era)), window)
            for era, own in eras
        )
    return pd.DataFrame(labels).reindex(rows.index).astype(float)


def levels_reported(labels: pd.DataFrame, times: pd.Series | None) -> pd.DataFrame:
    """A table's own labels, a column a class, each at the level that its class had at the time."""
    scales = pd.Series(goes.TRUE, labels.index) if times is None else goes.scale_at(times)
    return pd.DataFrame(
        {
            level_of(str(goes_class), scale): column.astype(float).where(scales == scale)
            for goes_class, column in labels.items()
            for scale in scales.unique()
        }
    )

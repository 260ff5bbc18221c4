"""Published numbers keep the digits that mean something, so that rebuilds match.

The last digits of a fit depend on the processor and on the order of its sums.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from flarebook.io.columns import Column
from flarebook.io.export.table import COPIED, Export, is_mjd
from flarebook.run import disk
from flarebook.run.arrays import Floats

# Above these, a power of ten and a whole number are no longer exact in a float.
_EXACT_POWER, _EXACT_WHOLE = 22, 2.0**53
_POWERS = np.array([float(10**power) for power in range(_EXACT_POWER + 1)])
_FLOAT_DECIMALS = 15
_COORDINATES = ("time.epoch", "time.start", "time.end", "pos.eq", "pos.galactic")


@dataclass(frozen=True)
class Precision:
    digits: int
    """Significant digits of a measured quantity."""
    decimals: Mapping[str, int]
    """Decimals of a time or a position, by its unit: its zero is arbitrary, and so is its size."""


# Finer than any input is measured, and enough for SHAP values to add up to 1e-5.
PUBLISHED = Precision(7, {"d": 9, "s": 5, "deg": 9})
# A date to the second, a time to the millisecond, and a position to a twentieth of an arcsecond.
PRINTED = Precision(4, {"d": 5, "s": 3, "deg": 5})


def rounded(export: Export, precision: Precision = PUBLISHED) -> Export:
    """Columns that were copied from the user's tables stay as they are."""
    measured = [
        column
        for column in export.columns
        if export.rows[column.name].dtype == np.float64 and column.meaning != COPIED
    ]
    values = dict(export.rows.items())
    for column, place in zip(measured, disk.zeros((len(measured), len(export.rows))), strict=True):
        place[:] = _rounded(values[column.name], column, precision)
        values[column.name] = pd.Series(place, export.rows.index, copy=False)
    return replace(export, rows=pd.DataFrame(values, copy=False))


def _rounded(series: pd.Series, column: Column, precision: Precision) -> Floats:
    values = series.to_numpy()
    if column.ucd.startswith(_COORDINATES) or is_mjd(column.name):
        decimals = precision.decimals.get(column.unit)
        return values if decimals is None else values.round(decimals) + 0.0
    if series.abs().max() < _EXACT_WHOLE and np.array_equal(values, values.round(), equal_nan=True):
        return values
    decimals_of = _decimals(values, precision.digits)
    if column.ucd.startswith("stat.probability"):
        # Near 1, it is the distance from 1 that holds the odds.
        near_one = np.minimum(_decimals(1 - values, precision.digits), _FLOAT_DECIMALS)
        decimals_of = np.where(values > 0.5, near_one, decimals_of)
    return _to_decimals(values, decimals_of)


def significant(values: Floats, digits: int) -> Floats:
    return _to_decimals(values, _decimals(values, digits))


def _decimals(values: Floats, digits: int) -> Floats:
    sizes = np.where(np.isfinite(values) & (values != 0), np.abs(values), 1)
    return digits - 1 - np.floor(np.log10(sizes))


def _to_decimals(values: Floats, decimals: Floats) -> Floats:
    """The floats nearest to the decimal numbers, so that they also print short."""
    is_extreme = np.abs(decimals) > _EXACT_POWER
    usual = np.where(is_extreme, 0, decimals).astype(np.int8)
    up, down = (_POWERS[np.maximum(side, 0)] for side in (usual, -usual))
    result = np.rint(values * up / down) * down / up
    extremes = zip(values[is_extreme].tolist(), decimals[is_extreme].tolist(), strict=True)
    result[is_extreme] = [round(value, int(places)) for value, places in extremes]
    return result + 0.0  # turns −0 into 0

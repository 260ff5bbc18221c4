"""Values that cannot be the Sun's: out of all physical range, or far off a region's records."""

from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.run.errors import InputError
from flarebook.solar.flags import add_flags
from flarebook.solar.predictors.registry import PREDICTORS

# With this many impossible values, a record's other values are no measurements either.
_IMPOSSIBLE_IN_A_FILLED_RECORD = 3
# Fewer values than this do not show that a whole column is in other units.
_VALUES_THAT_SHOW_A_UNIT = 3
# Totals are compared after adding these, the size of a small region, since one that is just
# emerging does double within hours.
_SMALL_REGION = {"usflux": 2e21, "totusjz": 3e12, "totusjh": 150, "totpot": 3e22}
# In 180,590 hourly records of 2010 to 2019, no real growth or decay reached these factors within
# six hours. Noise in the transverse field shows as a current that outgrows the flux.
_ANY_TOTAL, _CURRENT, _CURRENT_OVER_FLUX = 4.0, 2.0, 1.6
_RECENT = pd.Timedelta(hours=6)
# Where records are further apart, the one before serves up to this age, at the factors squared.
_OLDEST = pd.Timedelta(hours=26)


def without_impossible(rows: pd.DataFrame, source: Path | str) -> pd.DataFrame:
    """Empty and flag impossible values. A column that holds little else is refused."""
    names = [name for name in PREDICTORS if name in rows]
    is_impossible = pd.DataFrame({name: _is_impossible(rows[name]) for name in names}, rows.index)
    for name in names:
        known = rows[name].count()
        if known >= _VALUES_THAT_SHOW_A_UNIT and is_impossible[name].sum() > known / 2:
            raise _in_other_units(rows.loc[is_impossible[name], name], source)
    count = is_impossible.sum(axis="columns")
    if not count.any():
        return rows
    is_impossible.loc[count >= _IMPOSSIBLE_IN_A_FILLED_RECORD] = True
    rows = rows.assign(**{name: rows[name].mask(is_impossible[name]) for name in names})
    return add_flags(rows, out_of_range=count > 0)


def is_jump(rows: pd.DataFrame) -> pd.Series:
    """Whether each record is far off its HARP's earlier ones. Rows go by HARP and time."""
    totals = rows.reindex(columns=list(_SMALL_REGION)).astype(float)
    levels = np.log(totals + pd.Series(_SMALL_REGION))
    by_harp = levels.set_index(rows["time"]).groupby(rows["harpnum"].to_numpy())
    recent = by_harp.rolling(_RECENT, closed="left").median().set_axis(rows.index)
    is_young = rows.groupby("harpnum")["time"].diff() <= _OLDEST
    change = (levels - recent).fillna(levels.diff().where(is_young, axis="index") / 2)
    current, flux = change["totusjz"], change["usflux"]
    is_noisy = (current > np.log(_CURRENT)) & (current - flux > np.log(_CURRENT_OVER_FLUX))
    return is_noisy | (change.abs() > np.log(_ANY_TOTAL)).any(axis="columns")


def _is_impossible(values: pd.Series) -> pd.Series:
    predictor = PREDICTORS[values.name]
    is_empty_patch = (values == 0) & predictor.is_total
    return values.notna() & ~values.between(*predictor.possible) & ~is_empty_patch


def _in_other_units(values: pd.Series, source: Path | str) -> InputError:
    lowest, highest = PREDICTORS[values.name].possible
    cause = (
        f"column `{values.name}` holds values such as {values.iloc[-1]:.4g}, where the Sun's lie "
        f"between {lowest:g} and {highest:g}"
    )
    cure = "Give the values unscaled, or state their unit in the header, as in `USFLUX [1e22 Mx]`"
    return InputError(source, cause, cure)

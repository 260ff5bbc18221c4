"""The flag `field_rise`, which compares a flare with curves that may be in other batches."""

import pandas as pd

from flarebook.io.flags import with_flag
from flarebook.stellar.search.background import SHAPE_COLUMNS, field_places, field_rises

_KEYS = ["curve_id", "flare_number"]


def placed(info: pd.DataFrame, flares: pd.DataFrame) -> pd.DataFrame:
    """What `risen` needs of each flare: its name, its shape, and its curve's place in the field."""
    owners = pd.Index(info["curve_id"]).get_indexer(flares["curve_id"])
    own = flares[[*_KEYS, *SHAPE_COLUMNS]].reset_index(drop=True)
    return own.join(field_places(info.iloc[owners].reset_index(drop=True)))


def risen(flares: pd.DataFrame, field: pd.DataFrame) -> pd.DataFrame:
    """The `curve_id` and `flare_number` of the `placed` flares with which their field rose."""
    return flares.loc[field_rises(field, flares), _KEYS]


def with_field_flags(table: pd.DataFrame, flares: pd.DataFrame) -> pd.DataFrame:
    """A table of curves, flares or peaks, flagged where it has one of the `risen` flares."""
    if flares.empty:
        return table
    keys = [name for name in _KEYS if name in table]
    has_risen = pd.MultiIndex.from_frame(table[keys]).isin(pd.MultiIndex.from_frame(flares[keys]))
    return table.assign(flags=with_flag(table["flags"], "field_rise", has_risen))

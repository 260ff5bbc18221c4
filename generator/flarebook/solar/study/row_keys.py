"""What names a row of the archive in the downloads, and finding the rows that a table names."""

import numpy as np
import pandas as pd

from flarebook.run.arrays import Ints
from flarebook.solar.study.input_tables import AsWritten

# A record's own clock is up to 37 s ahead of UTC, and records are at least 12 minutes apart.
_SAME_RECORD = pd.Timedelta(minutes=2)


def row_keys(rows: pd.DataFrame, written: AsWritten) -> pd.DataFrame:
    """`harpnum` and `time`, with `row` if either is unknown, and the user's own `t_rec` if any."""
    keys = rows.filter(["harpnum", "time"])
    if keys.shape[1] < 2:
        is_traced = written.row_numbers is not None and len(written.row_numbers) == len(rows)
        keys = keys.assign(row=written.row_numbers if is_traced else rows.index + 1)
    if "time" in rows and len(written.record_times):
        keys = keys.assign(t_rec=rows["time"].map(written.record_times))
    return keys


def places_in_sample(theirs: pd.DataFrame, keys: pd.DataFrame) -> Ints:
    """Where each of their rows stands among the `keys`, or −1. A time may be in UTC or TAI."""
    if "row" in keys:
        return pd.Index(keys["row"]).get_indexer(theirs["row"])
    named = theirs[["harpnum", "time"]].reset_index(drop=True)
    distinct = named.dropna().drop_duplicates().sort_values("time")
    ours = keys[["harpnum", "time"]].astype(named.dtypes).assign(place=np.arange(len(keys)))
    nearest = pd.merge_asof(
        distinct,
        ours.sort_values("time"),
        on="time",
        by="harpnum",
        tolerance=_SAME_RECORD,
        direction="nearest",
    )
    return named.merge(nearest, how="left")["place"].fillna(-1).to_numpy(int)

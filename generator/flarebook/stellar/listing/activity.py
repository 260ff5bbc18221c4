"""The duty cycle of a source's flares, and the waiting times between them."""

import numpy as np
import pandas as pd

from flarebook.io.columns import Column, by_name
from flarebook.stellar.curves import Curves
from flarebook.stellar.read import good_times

ACTIVITY_COLUMNS = by_name(
    Column(
        "waiting_time",
        "Waiting time",
        "From the peak of the curve's previous listed flare to that of this one, gaps included.",
        "s",
        "time.interval",
    ),
    Column(
        "waiting_coverage",
        "Wait observed",
        "The share of the waiting time that was observed. Below 1, a gap may hide other flares.",
        ucd="arith.ratio",
    ),
    Column(
        "duty_cycle",
        "Duty cycle",
        "The share of the curve's observed time that lies within its listed flares.",
        ucd="arith.ratio",
    ),
)


def with_activity(curves: Curves, flares: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    """Add `ACTIVITY_COLUMNS` to `flares`. Only the flares that are also in `listed` count."""
    # The columns are the waiting time, its coverage, and the duty cycle.
    added = np.full((len(flares), len(ACTIVITY_COLUMNS)), np.nan)
    added[:, 2] = 0.0
    owners = pd.Index(curves.info["curve_id"]).get_indexer(flares["curve_id"])
    keys = ["curve_id", "flare_number"]
    is_listed = pd.MultiIndex.from_frame(flares[keys]).isin(pd.MultiIndex.from_frame(listed[keys]))
    start, peak, end = flares[["t_start", "t_peak", "t_end"]].to_numpy(float).T
    for index, rows in flares.groupby(owners).indices.items():
        observed, own = good_times.observed(curves, index), rows[is_listed[rows]]
        flaring = good_times.intersection(observed, good_times.union([np.c_[start[own], end[own]]]))
        added[rows, 2] = np.diff(flaring).sum() / np.diff(observed).sum()
        waits, covered = (
            np.diff(peak[own]),
            good_times.overlap(observed, peak[own[:-1]], peak[own[1:]]),
        )
        added[own[1:], :2] = np.c_[waits, np.round(covered / np.where(waits > 0, waits, np.nan), 6)]
    columns = pd.DataFrame(added, flares.index, list(ACTIVITY_COLUMNS))
    return pd.concat([flares.drop(columns="flags"), columns, flares["flags"]], axis=1)


def duty_cycles(ids: pd.Series, flares: pd.DataFrame, is_searched: pd.Series) -> pd.Series:
    """The duty cycle of each curve in `ids`: 0 if it has no flare, and NaN if it was not
    searched."""
    of_curve = flares.groupby("curve_id")["duty_cycle"].first()
    return of_curve.reindex(ids, fill_value=0.0).set_axis(ids.index).where(is_searched)

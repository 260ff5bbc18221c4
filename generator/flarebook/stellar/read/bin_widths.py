"""The widths of a table's bins, where it does not state them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats, Ints

# Steps that differ by less than this share are equal. It allows for times that were rounded.
_TOLERANCE = 0.02
# This many equal steps in a row show a cadence. Fewer may be rows that happen to be missing.
_LEAST_RUN = 8
_NEGATIVE_SHARE = 0.1
# Rows that are further apart than this many seconds cannot follow a stellar flare. They are
# separate visits if less than this share of the time between them was exposed.
_LONGEST_CADENCE, _EXPOSED_SHARE = 3600.0, 0.25
# Random steps are a median of 0.25 from a whole number of the shortest step.
_IRREGULAR = 0.1


class Widths(NamedTuple):
    """In seconds."""

    usual: Floats
    """For each curve."""
    of_rows: Floats
    is_assumed: Bools
    """For each curve, whether its rows seem to be visits, and nothing tells how long they are."""


def bin_widths(
    rows: Mapping[str, Floats], owner: Ints, n_curves: int, *, is_count_rate: bool
) -> Widths:
    """The stated widths, or else those that the steps in time show. The rows are in order."""
    stated = rows["timedel"]
    if np.any(stated > 0):
        usual = _medians(np.where(stated > 0, stated, np.nan), owner, n_curves)
        return Widths(usual, np.where(stated > 0, stated, usual[owner]), np.zeros(n_curves, bool))
    steps = _steps(rows["time"], owner)
    usual = _medians(steps, owner, n_curves)
    widths = usual[owner]
    unusual = np.flatnonzero(~_are_equal(steps[1:], widths[1:])) + 1
    repeated = unusual[_are_equal(steps[unusual], steps[unusual - 1])]
    repeats = np.bincount(owner[repeated], minlength=n_curves)
    for curve in np.flatnonzero(repeats >= _LEAST_RUN - 1):
        own = slice(*np.searchsorted(owner, [curve, curve + 1]))
        measured = {name: rows[name][own] for name in ("rate", "error", "counts")}
        widths[own] = _of_several_cadences(steps[own], measured)
        # The median step of two cadences may be neither of them.
        usual[curve] = np.quantile(widths[own], 0.5, method="lower")
    if not np.any(usual > _LONGEST_CADENCE):
        return Widths(usual, widths, np.zeros(n_curves, bool))
    lengths, is_assumed = _visit_lengths(rows, owner, usual, is_count_rate=is_count_rate)
    widths = np.where(np.isnan(lengths), widths, lengths)
    are_visits = np.bincount(owner, np.isfinite(lengths), n_curves) > 0
    return Widths(
        np.where(are_visits, _medians(widths, owner, n_curves), usual), widths, is_assumed
    )


def _steps(time: Floats, owner: Ints) -> Floats:
    """The time from each row to the next one of its curve, and NaN for its last row."""
    return np.where(np.diff(owner, append=-1) == 0, np.diff(time, append=np.nan), np.nan)


def _visit_lengths(
    rows: Mapping[str, Floats], owner: Ints, steps: Floats, *, is_count_rate: bool
) -> tuple[Floats, Bools]:
    """Recognise the curves whose rows are brief visits, in a table that states no bin widths.

    `steps` is the median time between each curve's rows. A visit lasts as long as its exposure.
    For a count rate r with a Poisson error σ, that is r / σ². This estimate is used only at
    irregular times, because the daily means of an all-sky monitor have large errors too.

    Returns:
        The length of each row's visit, which is NaN in a curve of bins; and for each curve, whether
        its rows seem to be visits whose length nothing tells.
    """
    n_curves, is_sparse = len(steps), steps > _LONGEST_CADENCE
    # A regular curve may have gaps, but most of its steps are whole numbers of the shortest one.
    step = _steps(rows["time"], owner)
    multiple = step / pd.Series(step).groupby(owner).transform("min").to_numpy()
    is_irregular = _medians(np.abs(multiple - np.rint(multiple)), owner, n_curves) > _IRREGULAR
    lengths = np.where(rows["exposure"] > 0, rows["exposure"], np.nan)
    is_stated = np.bincount(owner, lengths > 0, n_curves) > 0
    if is_count_rate:
        implied = pd.Series(rows["rate"] / rows["error"] ** 2).where(rows["rate"] > 0)
        implied = implied.groupby(owner).transform("median").to_numpy()
        lengths = np.where((is_irregular & ~is_stated)[owner], implied, lengths)
    usual = pd.Series(lengths).groupby(owner).median().reindex(range(n_curves)).to_numpy()
    are_visits = is_sparse & (usual < _EXPOSED_SHARE * steps)
    lengths = np.where(np.isnan(lengths), usual[owner], lengths)
    return np.where(are_visits[owner], lengths, np.nan), is_sparse & is_irregular & np.isnan(usual)


def _medians(widths: Floats, owner: Ints, n_curves: int) -> Floats:
    if n_curves == 1:
        known = widths[~np.isnan(widths)]
        return np.array([np.median(known) if len(known) else 1.0])
    median = pd.Series(widths).groupby(owner).median().reindex(range(n_curves))
    # A curve of one row has no step; it borrows that of the others.
    return median.fillna(median.median() if median.notna().any() else 1.0).to_numpy(copy=True)


def _of_several_cadences(steps: Floats, rows: Mapping[str, Floats]) -> Floats:
    """Each run of equal steps has bins of that width. Any other step is a gap or a change.

    `steps` holds the time from each row to the next, and NaN for the last row.
    """
    run = np.cumsum(np.append(0, ~_are_equal(steps[1:], steps[:-1])))
    sizes = np.bincount(run)
    mean = (np.bincount(run, steps) / sizes)[run]
    # Widths may also grow slowly, as in logarithmic bins.
    cadence = np.where(_are_equal(steps, mean), mean, steps)
    cadence[sizes[run] < _LEAST_RUN] = np.nan
    if np.isnan(cadence).all():
        return np.full(len(steps), np.nanmedian(steps))
    finest = mean == np.min(mean[np.isfinite(cadence)])
    for number in np.unique(run[np.isfinite(cadence) & ~_are_equal(mean, mean[finest][0])]):
        own = run == number
        # If the exposure has not grown with the step, the rows are snapshots with gaps between.
        if _exposure_ratio(rows, own, finest) < np.sqrt(mean[own][0] / mean[finest][0]):
            cadence[own] = mean[finest][0]
    # A row outside the runs takes the cadence before or after it: the wider, if there is room.
    before, after = pd.Series(cadence).ffill().to_numpy(), pd.Series(cadence).bfill().to_numpy()
    narrow, wide = np.fmin(before, after), np.fmax(before, after)
    sides = np.array([steps, np.roll(steps, 1)])
    has_room = np.all(
        ~(sides < (1 - _TOLERANCE) * wide) | _are_equal(sides, (narrow + wide) / 2), 0
    )
    # The row that a run's last step leads to belongs to that run.
    of_run = np.where(np.isnan(cadence), np.roll(cadence, 1), cadence)
    return np.where(np.isnan(of_run), np.where(has_room, wide, narrow), of_run)


def _are_equal(steps: Floats, others: Floats | float) -> Bools:
    return np.abs(steps / others - 1) <= _TOLERANCE


def _exposure_ratio(rows: Mapping[str, Floats], these: Bools, those: Bools) -> float:
    """How many times longer `these` rows were exposed than `those`, or NaN if nothing shows it."""

    def ratio(column: Floats) -> float:
        return float(np.divide(pd.Series(column[these]).mean(), pd.Series(column[those]).mean()))

    if not np.isfinite(rows["rate"]).any():
        return ratio(rows["counts"])
    # The variance of a rate is the rate over the exposure. A level near zero says nothing.
    has_level = np.mean(rows["rate"] < 0) < _NEGATIVE_SHARE
    return (ratio(rows["rate"]) if has_level else 1.0) / np.float64(ratio(rows["error"] ** 2))

"""The user's table of edits: reading it, and giving each curve its own rows."""

from difflib import get_close_matches

import numpy as np
import pandas as pd

from flarebook.io import values
from flarebook.io.files import Tables, TableSource, find_tables
from flarebook.io.tables import TABLE_SUFFIXES, open_table
from flarebook.run.arrays import Floats
from flarebook.run.errors import InputError
from flarebook.stellar.curves import ACTIONS, ADD, IGNORE, Curves
from flarebook.stellar.read import good_times
from flarebook.stellar.read.intervals import (
    INTERVAL_ALIASES,
    on_clock,
    require_columns,
    stated_intervals,
)

EDIT_COLUMNS = ("curve_id", "start", "stop", "action")

_IDS_COMPARED, _IDS_NAMED = 2000, 5


class EditTable:
    """The edits of all curves. Each curve takes its rows when it is read."""

    def __init__(self, given: Tables) -> None:
        tables = [_read_one(source) for source in find_tables(given, TABLE_SUFFIXES)]
        rows = pd.concat(tables) if tables else pd.DataFrame(columns=[*EDIT_COLUMNS, "mjd_zero"])
        self._rows = rows.drop_duplicates([*EDIT_COLUMNS, "mjd_zero"], ignore_index=True)
        self._unused = self._rows.groupby("curve_id").indices
        self._other_ids: list[str] = []

    def take(self, curves: Curves, ignored: dict[int, Floats]) -> dict[int, Floats]:
        """For each curve of the batch that has edits, rows of start, stop and action.

        They include the rows of what is `ignored` already.
        """
        if not self._unused:
            return {}
        ids = curves.info["curve_id"]
        self._other_ids += ids.head(_IDS_COMPARED - len(self._other_ids)).tolist()
        return {
            index: _checked(self._rows.iloc[self._unused.pop(ids[index])], curves, index, ignored)
            for index in np.flatnonzero(ids.isin(list(self._unused))).tolist()
        }

    def refuse_unused(self) -> None:
        if not self._unused:
            return
        edit = self._rows.iloc[min(rows[0] for rows in self._unused.values())]
        others = len(self._unused) - 1
        cause = "names no curve that was read"
        cause += f", and {others:,} more of its ids name none" if others else ""
        alike = get_close_matches(edit["curve_id"], self._other_ids, _IDS_NAMED)
        examples = ", ".join(alike or self._other_ids[:_IDS_NAMED])
        raise _fault(edit, cause, f"Use the `curve_id` that `score` gives, such as {examples}")


def _read_one(source: TableSource) -> pd.DataFrame:
    text = ("curve_id", "action")
    table = open_table(source, aliases=INTERVAL_ALIASES, text=text)
    require_columns(table, EDIT_COLUMNS)
    rows = stated_intervals(table, {}).assign(
        curve_id=values.plain_ids(table.series("curve_id")),
        action=values.plain_ids(table.series("action")).str.lower(),
        source=str(table.source),
        row=np.arange(len(table)) + 1,
    )
    rows = rows.dropna(subset=list(EDIT_COLUMNS), how="all")
    is_whole = rows["curve_id"].notna() & np.isfinite(rows[["start", "stop"]]).all(axis=1)
    for is_sound, cause, cure in (
        (rows["action"].isin(ACTIONS), "has no known action", "Write add, reject or ignore"),
        (is_whole, "lacks its curve_id, start or stop", "Fill in every cell"),
        (rows["start"] < rows["stop"], "does not stop after it starts", "Correct its times"),
    ):
        if not is_sound.all():
            raise _fault(rows[~is_sound].iloc[0], cause, cure)
    return rows


def _checked(rows: pd.DataFrame, curves: Curves, index: int, ignored: dict[int, Floats]) -> Floats:
    """One curve's edits on its clock, in order of time."""
    spans = on_clock(rows, curves.info.iloc[index])
    if (is_undated := np.isnan(spans[:, 0])).any():
        cure = "Give seconds of the curve's own time, as `t_start` of `flares` has them"
        raise _fault(rows[is_undated].iloc[0], "gives dates, but its curve has none", cure)
    order = np.argsort(spans[:, 0], kind="stable")
    rows, spans = rows.iloc[order], spans[order]
    actions = rows["action"].map(ACTIONS.index).to_numpy(float)
    observed = good_times.observed(curves, index)
    if not len(observed):
        raise _fault(rows.iloc[0], "names a curve that has no data", "Remove the row")
    first, last = observed[0, 0], observed[-1, 1]
    if (is_outside := (spans[:, 1] <= first) | (spans[:, 0] >= last)).any():
        start, stop = spans[is_outside][0]
        cause = f"runs from {start:.10g} to {stop:.10g} s, "
        cause += f"but its curve from {first:.10g} to {last:.10g} s"
        cure = "Use the times of `t_start` in `flares`, or name a unit, as in `start_mjd`"
        raise _fault(rows[is_outside].iloc[0], cause, cure)
    edits = np.vstack([np.column_stack([spans, actions]), *ignored.get(index, ())])
    good = good_times.without(observed, good_times.union([edits[edits[:, 2] == IGNORE, :2]]))
    added, added_rows = spans[actions == ADD], rows[actions == ADD]
    if (is_unseen := good_times.overlap(good, *added.T) <= 0).any():
        cause = "lies in a gap or in ignored time"
        raise _fault(added_rows[is_unseen].iloc[0], cause, "Correct its times")
    if len(clashes := np.flatnonzero(added[1:, 0] < added[:-1, 1])):
        cause = f"overlaps the flare that row {added_rows['row'].iloc[clashes[0]]} adds"
        raise _fault(added_rows.iloc[clashes[0] + 1], cause, "Join the two rows, or part them")
    return edits[np.argsort(edits[:, 0], kind="stable")]


def _fault(edit: pd.Series, cause: str, cure: str) -> InputError:
    named = ", ".join(edit[["action", "curve_id"]].dropna())
    return InputError(edit["source"], f"the edit in row {edit['row']} ({named}) {cause}", cure)

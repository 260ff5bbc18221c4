"""Giving a batch its edits, and cutting out the time that the user calls bad."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from flarebook.io.files import Tables, TableSource, origin
from flarebook.io.flags import with_flag
from flarebook.run.arrays import Floats
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.stellar.curves import IGNORE, Curves, Edits, offsets_of
from flarebook.stellar.read import good_times
from flarebook.stellar.read.bad_times import without_bad_times
from flarebook.stellar.read.edits import EditTable
from flarebook.stellar.read.intervals import on_clock, read_good_times
from flarebook.stellar.read.parts import Part


class Corrections:
    """The user's `edits` and `gti`. The time outside the latter is ignored, as by an edit."""

    def __init__(self, edits: Tables, gti: TableSource | None) -> None:
        self._edits = EditTable(edits)
        self._gti, self._gti_name = None if gti is None else read_good_times(gti), origin(gti)
        self._n_kept = self._n_emptied = 0

    def applied(self, parts: list[Part], batch_of: Callable[[list[Part]], Curves]) -> Curves:
        """The batch of these parts, with its edits and without its bad time.

        The curves have their final ids and dates only in a batch. So the batch is made once to find
        the intervals, and a second time if any time must be cut out.
        """
        curves = batch_of(parts)
        outside = self._outside_good_times(curves)
        edited = self._edits.take(curves, outside)
        if not edited and not outside:
            return curves
        rows = [edited.get(at, outside.get(at, np.empty((0, 3)))) for at in range(len(curves))]
        edits = Edits(offsets_of(list(map(len, rows))), *np.concatenate(rows).T.copy())
        bad = {
            curves.info["curve_id"].iat[index]: good_times.union([edits.spans(index, IGNORE)])
            for index in edits.curves_with(IGNORE).tolist()
        }
        if bad:
            curves = batch_of([without_bad_times(part, bad) for part in parts])
        is_edited = curves.info.index.isin(list(edited))
        flags = with_flag(curves.info["flags"], "curve_edited", is_edited)
        return replace(curves, info=curves.info.assign(flags=flags), edits=edits)

    def finish(self) -> LeftOut:
        """After the last batch: refuse what applied to no curve."""
        self._edits.refuse_unused()
        if self._n_emptied and not self._n_kept:
            cause = "none of its times falls within a curve"
            raise InputError(self._gti_name, cause, "Give the good times of the same observation")
        return rows_left_out("curves", "it has no time within the good times", self._n_emptied)

    def _outside_good_times(self, curves: Curves) -> dict[int, Floats]:
        """For each curve with data, rows of start, stop and `IGNORE`."""
        outside = {}
        for index in np.flatnonzero(curves.n_bins).tolist() if self._gti is not None else ():
            observed = good_times.observed(curves, index)
            given = on_clock(self._gti, curves.info.iloc[index])
            if np.isnan(given).any():
                cause = f"it gives dates, but curve {curves.info['curve_id'][index]} has none"
                raise InputError(self._gti_name, cause, "Give seconds of the curve's own time")
            good = good_times.union([given])
            is_kept = len(good_times.intersection(observed, good)) > 0
            self._n_kept, self._n_emptied = self._n_kept + is_kept, self._n_emptied + (not is_kept)
            bad = good_times.without(observed, good)
            outside[index] = np.column_stack([bad, np.full(len(bad), IGNORE)])
        return outside

"""Giving a batch its edits, and cutting out the time that the user calls bad."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from flarebook.io.files import Tables
from flarebook.io.flags import with_flag
from flarebook.stellar.curves import IGNORE, Curves, Edits, offsets_of
from flarebook.stellar.read import good_times
from flarebook.stellar.read.bad_times import without_bad_times
from flarebook.stellar.read.edits import EditTable
from flarebook.stellar.read.parts import Part


class Corrections:
    def __init__(self, edits: Tables) -> None:
        self._edits = EditTable(edits)

    def applied(self, parts: list[Part], batch_of: Callable[[list[Part]], Curves]) -> Curves:
        """Only a finished batch has its curves' ids and dates. So it is made once to place the
        intervals, and again if any of its time is bad."""
        curves = batch_of(parts)
        own = self._edits.take(curves)
        if not own:
            return curves
        rows = [own.get(index, np.empty((0, 3))) for index in range(len(curves))]
        edits = Edits(offsets_of(list(map(len, rows))), *np.concatenate(rows).T.copy())
        bad = {
            curves.info["curve_id"].iat[index]: good_times.union([edits.spans(index, IGNORE)])
            for index in edits.curves_with(IGNORE).tolist()
        }
        if bad:
            curves = batch_of([without_bad_times(part, bad) for part in parts])
        flags = with_flag(curves.info["flags"], "curve_edited", curves.info.index.isin(list(own)))
        return replace(curves, info=curves.info.assign(flags=flags), edits=edits)

    def refuse_unused(self) -> None:
        self._edits.refuse_unused()

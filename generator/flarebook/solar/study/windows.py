"""The past of each row: its HARP's records at even steps, up to the row's own time."""

import numpy as np
import pandas as pd

from flarebook.run.arrays import Ints

_SECOND = pd.Timedelta(seconds=1)
_MINUTE = 60


def usual_step(rows: pd.DataFrame) -> pd.Timedelta | None:
    """The commonest time between a HARP's records, to the minute."""
    steps = rows.groupby("harpnum")["record_time"].diff().dt.round("min")
    steps = steps[steps > pd.Timedelta(0)]
    return steps.mode().iloc[0] if len(steps) else None


class RecordFinder:
    """Finds records in an archive whose rows go by HARP and then by time."""

    def __init__(self, rows: pd.DataFrame, step: pd.Timedelta, steps: int) -> None:
        self.step = int(step / _SECOND)
        self.offsets = self.step * np.arange(1 - steps, 1)
        """In seconds: from the oldest step to the row's own time, which is 0."""
        seconds = ((rows["record_time"] - rows["record_time"].min()) / _SECOND).to_numpy(np.int64)
        # The HARPs are laid end to end on one clock, further apart than any window reaches.
        spacing = seconds.max() + self.step * (steps + 1)
        self.clock = pd.factorize(rows["harpnum"])[0] * spacing + seconds

    def windows(self, rows: Ints) -> Ints:
        """For each of these rows and each step, the archive's row that fills it, or −1.

        That is the HARP's last record up to the step's time, if it is under half a step old. A
        past step also takes a record that is stamped within the next minute, as clocks differ.
        """
        wanted = self.clock[rows, None] + self.offsets
        slack = np.where(self.offsets < 0, min(_MINUTE, self.step // 2), 0)
        found = np.searchsorted(self.clock, wanted + slack, side="right") - 1
        return np.where((found >= 0) & (wanted - self.clock[found] < self.step / 2), found, -1)

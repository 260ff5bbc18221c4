"""The call of the kernels, for a batch of curves."""

from dataclasses import dataclass

import numpy as np

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.numerics.counts import PoissonCounts
from flarebook.stellar.numerics.scaled import Scaled
from flarebook.stellar.stored_models.version_2 import places
from flarebook.stellar.stored_models.version_2.cells import Cells, as_cells
from flarebook.stellar.stored_models.version_2.decompose import LEVEL_ROWS, decompose_all


@dataclass(frozen=True)
class Decomposed:
    """What the kernels found, in the layout of `places`. Every curve has a peak."""

    cells: Cells
    summaries: Floats
    peaks: Floats
    levels: Floats

    @property
    def peak_counts(self) -> Ints:
        return self.summaries[:, places.COUNT].astype(np.int64)


def decompose(bins: Scaled, counts: PoissonCounts) -> Decomposed:
    cells = as_cells(bins, counts)
    count, size = len(cells.lift), len(cells.table)
    summaries, levels = np.zeros((count, places.CURVE_PLACES)), np.zeros((LEVEL_ROWS, size))
    # Each of the two rounds of guesses may take every second cell.
    peaks = np.empty((size + 2 * count, places.PEAK_PLACES))
    found = decompose_all(
        cells.each.offsets.astype(np.int64), cells.table, summaries, peaks, levels
    )
    owners = np.repeat(np.arange(count), summaries[:, places.COUNT].astype(np.int64))
    in_time = np.lexsort((peaks[:found, places.PEAK], owners))
    return Decomposed(cells, summaries, peaks[in_time], levels)

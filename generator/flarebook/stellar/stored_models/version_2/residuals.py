"""Further guesses of peaks, from the Bayesian blocks of a fit's residuals.

The first search misses a brief flare if it shares a block with the baseline, or if its fit grows
into a broad peak.
"""

import math

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import inner
from flarebook.stellar.stored_models.version_2.blocks import partition, propose
from flarebook.stellar.stored_models.version_2.cells import EXPOSURE
from flarebook.stellar.stored_models.version_2.layout import GUESS, LOG_HEIGHT, PEAK, PROMINENCE
from flarebook.stellar.stored_models.version_2.profile import cell_at, duration

# The baseline has absorbed part of any missed flare, so the limits are lower than at first.
_NCP_PRIOR, _LEAST_PROMINENCE = 3.5, 2.0
# No real flare has exactly the fitted shape. So a new peak must be this many times briefer than
# the peaks under it, and add at least this share to them.
_BRIEFER, _MISFIT = 3.0, 0.6


@inner
def propose_from_residuals(
    cells: Floats, baseline: Floats, flaring: Floats, peaks: Floats, count: int
) -> int:
    """Insert new guesses among the first `count` of `peaks`, in order. Returns the new count."""
    n, left = len(cells), np.zeros(cells.shape)
    for i in range(n):
        for column in range(cells.shape[1]):
            left[i, column] = cells[i, column]
        left[i, EXPOSURE] *= math.exp(baseline[i]) * (1 + flaring[i])
    blocks = partition(left, _NCP_PRIOR, np.zeros(n))
    guesses = np.zeros((len(blocks), peaks.shape[1]))
    for number in range(propose(left, blocks, guesses)):
        guess = guesses[number]
        under = flaring[cell_at(cells, guess[PEAK])]
        is_new = guess[PROMINENCE] > _LEAST_PROMINENCE
        is_new &= math.exp(guess[LOG_HEIGHT]) > _MISFIT * under / (1 + under)
        for k in range(count):
            peak = peaks[k]
            is_near = abs(guess[PEAK] - peak[PEAK]) < duration(peak) + duration(guess)
            is_new &= not is_near or _BRIEFER * duration(guess) < duration(peak)
        if not is_new:
            continue
        guess[LOG_HEIGHT] += math.log1p(under)
        guess[GUESS + LOG_HEIGHT] = guess[LOG_HEIGHT]
        row, count = count, count + 1
        while row > 0 and peaks[row - 1, PEAK] > guess[PEAK]:
            for field in range(len(guess)):
                peaks[row, field] = peaks[row - 1, field]
            row -= 1
        for field in range(len(guess)):
            peaks[row, field] = guess[field]
    return count

"""Further flares to try, from the blocks of what a fit has left.

A brief flare is lost at first if it shares a block with the baseline, or its guess grows broad.
"""

import math

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import inner
from flarebook.stellar.stored_models.version_2.blocks import partition, propose
from flarebook.stellar.stored_models.version_2.cells import RESPONSE
from flarebook.stellar.stored_models.version_2.places import GUESS, LOG_HEIGHT, PEAK, PROMINENCE
from flarebook.stellar.stored_models.version_2.profile import cell_at, duration

# The baseline has bent toward any flare that is left, so fainter blocks are tried than at first.
_BLOCK_PRICE, _LEAST_PROMINENCE = 3.5, 2.0
# No flare has just the fitted shape. So a new one must be this much briefer than those that it
# stands on, and add this share to them.
_BRIEFER, _MISFIT = 3.0, 0.6


@inner
def propose_again(
    cells: Floats, baseline: Floats, flaring: Floats, peaks: Floats, count: int
) -> int:
    """Enter the guesses among the first `count` of `peaks`, in order; return the new count."""
    n, left = len(cells), np.zeros(cells.shape)
    for i in range(n):
        for column in range(cells.shape[1]):
            left[i, column] = cells[i, column]
        left[i, RESPONSE] *= math.exp(baseline[i]) * (1 + flaring[i])
    blocks = partition(left, np.float64(_BLOCK_PRICE), np.zeros(n))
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
            for place in range(len(guess)):
                peaks[row, place] = peaks[row - 1, place]
            row -= 1
        for place in range(len(guess)):
            peaks[row, place] = guess[place]
    return count

"""Bayesian blocks: the curve as stretches of constant ratio to its quiescent level.

The partition is that of Scargle et al. (2013), with the Poisson fitness of their equation 19. It
takes nearly linear time with the pruning of Killick et al. (2012).
"""

import numpy as np

from flarebook.stellar.numerics.compiled import Record, Records, inner, kernel
from flarebook.stellar.search.cells import quiescent_counts
from flarebook.stellar.search.statistics import cstat

NCP_PRIOR = 2.5
"""The log-likelihood that each block must gain. A peak adds two blocks, so it needs 3.2σ."""

BLOCK = np.dtype(
    [
        # Its cells are first:last.
        ("first", np.int64),
        ("last", np.int64),
        # Its rate above the quiescent level, and the error with which that differs from zero.
        ("height", float),
        ("error", float),
        # Its counts over those of the quiescent level.
        ("ratio", float),
        ("exposure", float),
    ]
)

# No more than this many starts of a block are kept open, which bounds the time on a steady curve.
_MOST_STARTS = 48


@kernel
def bayesian_blocks(cells: Records, ncp_prior: float) -> Records:
    """The blocks that maximise Σ (cstat / 2 − ncp_prior), in order of time."""
    n = len(cells)
    observed, expected, exposure = np.zeros(n + 1), np.zeros(n + 1), np.zeros(n + 1)
    for i in range(n):
        observed[i + 1] = observed[i] + cells[i].counts
        expected[i + 1] = expected[i] + quiescent_counts(cells[i])
        exposure[i + 1] = exposure[i] + cells[i].exposure
    tiny = 1e-14 * expected[n]

    best, previous = np.zeros(n + 1), np.zeros(n + 1, np.int64)
    starts, fitness, n_starts = np.zeros(_MOST_STARTS + 1, np.int64), np.zeros(_MOST_STARTS + 1), 1
    for stop in range(1, n + 1):
        winner = worst = 0
        for k in range(n_starts):
            start = starts[k]
            counts = observed[stop] - observed[start]
            fitness[k] = best[start] + cstat(counts, expected[stop] - expected[start] + tiny) / 2
            winner = k if fitness[k] > fitness[winner] else winner
            worst = k if fitness[k] < fitness[worst] else worst
        best[stop], previous[stop] = fitness[winner] - ncp_prior, starts[winner]
        if n_starts == _MOST_STARTS:
            fitness[worst] = -np.inf
        # A start that has fallen a whole prior behind the best can never win again.
        kept = 0
        for k in range(n_starts):
            starts[kept] = starts[k]
            kept += fitness[k] > best[stop]
        starts[kept], n_starts = stop, kept + 1

    blocks, row, stop = np.zeros(n, BLOCK), n, n
    while stop > 0:
        start, row = previous[stop], row - 1
        counts, quiet = observed[stop] - observed[start], expected[stop] - expected[start] + tiny
        exposed, block = exposure[stop] - exposure[start] + 1e-14 * exposure[n], blocks[row]
        block.first, block.last, block.ratio = start, stop, counts / quiet
        block.height, block.exposure = (counts - quiet) / exposed, exposed
        block.error = np.sqrt((counts + quiet) / 2) / exposed
        stop = start
    return blocks[row:]


@inner
def error_at(block: Record, height: float) -> float:
    """The Poisson error of the block's rate, if its true height were this one."""
    return np.sqrt(block.error**2 + max(height - block.height / 2, 0.0) / block.exposure)

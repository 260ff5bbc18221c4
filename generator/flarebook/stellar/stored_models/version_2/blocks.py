"""First guesses of peaks: one at every block of constant rate that is above both neighbours.

The blocks are the Bayesian blocks of Scargle et al. (2013), with the pruning of Killick et al.
(2012) for speed. They assume Poisson noise only. A search that fitted red noise first would take
the many flares of an active star for noise.
"""

import math

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import inner
from flarebook.stellar.stored_models.version_2.cells import (
    BACKGROUND,
    COUNTS,
    EXPOSURE,
    START,
    STOP,
)
from flarebook.stellar.stored_models.version_2.layout import (
    EARLIEST,
    GUESS,
    LATEST,
    LOG_DECAY,
    LOG_HEIGHT,
    LOG_RISE,
    PEAK,
    PROMINENCE,
)

NCP_PRIOR = 5.0
"""The penalty for each block, in −2 ln L. A peak adds two blocks, so it needs √10 = 3.2σ."""
_FIRST, _RATE, _VARIANCE, _BEGIN, _END = range(5)


@inner
def partition(cells: Floats, ncp_prior: float, log_rate: Floats) -> Floats:
    """The blocks, one a row. Each cell's `log_rate` is set to that of its block.

    The partition maximises the sum over blocks of 2 N ln(N / T) − `ncp_prior`, for N counts in the
    exposure T.
    """
    n = len(cells)
    counts_sum, exposure_sum, best, previous = (
        np.zeros(n + 1),
        np.zeros(n + 1),
        np.zeros(n + 1),
        np.zeros(n + 1),
    )
    mean, exposure, lowest = 0.0, 0.0, np.inf
    for i in range(n):
        mean += cells[i, COUNTS] - cells[i, BACKGROUND]
        exposure += cells[i, EXPOSURE]
        lowest = min(lowest, cells[i, BACKGROUND] / cells[i, EXPOSURE])
    mean = max(mean, 1.0) / exposure
    for i in range(n):
        # All cells are shifted to the lowest background. One with a higher background weighs less.
        own = cells[i, BACKGROUND] / cells[i, EXPOSURE]
        weight = (mean + lowest) / (mean + own)
        counts_sum[i + 1] = counts_sum[i] + weight * (
            cells[i, COUNTS] - (own - lowest) * cells[i, EXPOSURE]
        )
        exposure_sum[i + 1] = exposure_sum[i] + weight * cells[i, EXPOSURE]

    starts, fitness, alive = np.zeros(n + 1), np.zeros(n + 1), 1
    for stop in range(1, n + 1):
        best[stop] = -np.inf
        for k in range(alive):
            start = int(starts[k])
            counts = max(counts_sum[stop] - counts_sum[start], 1e-12)
            exposed = max(exposure_sum[stop] - exposure_sum[start], 1e-12 * exposure_sum[n])
            fitness[k] = best[start] + 2 * counts * math.log(counts / (exposed * (mean + lowest)))
            if fitness[k] - ncp_prior > best[stop]:
                best[stop], previous[stop] = fitness[k] - ncp_prior, start
        kept = 0
        for k in range(alive):
            starts[kept] = starts[k]
            kept += fitness[k] > best[stop]
        starts[kept], alive = stop, kept + 1

    blocks, row, stop = np.zeros((n, 5)), n, n
    while stop > 0:
        start, row = int(previous[stop]), row - 1
        counts = max(counts_sum[stop] - counts_sum[start], 0.5)
        exposed = max(exposure_sum[stop] - exposure_sum[start], 1e-12 * exposure_sum[n])
        variance = counts / exposed**2
        rate = max(counts / exposed - lowest, math.sqrt(variance) / 2)
        blocks[row, _FIRST], blocks[row, _RATE], blocks[row, _VARIANCE] = start, rate, variance
        blocks[row, _BEGIN], blocks[row, _END] = cells[start, START], cells[stop - 1, STOP]
        for i in range(start, stop):
            log_rate[i] = math.log(rate)
        stop = start
    return blocks[row:]


@inner
def propose(cells: Floats, blocks: Floats, peaks: Floats) -> int:
    """Write a first guess into `peaks` for each local maximum, and return how many there are.

    A curve of one block gets a guess too, so that every curve has a best peak.
    """
    last, count = len(blocks) - 1, 0
    quiet = _quiet_rate(blocks)
    for k in range(last + 1):
        rate = blocks[k, _RATE]
        if (k > 0 and blocks[k - 1, _RATE] >= rate) or (k < last and blocks[k + 1, _RATE] > rate):
            continue
        # As for a mountain, prominence counts from the highest saddle toward a higher peak.
        saddle, lowest = -1, k
        for step in range(-1, 2, 2):
            j, valley = k + step, k
            while 0 <= j <= last and blocks[j, _RATE] <= rate:
                valley = j if blocks[j, _RATE] < blocks[valley, _RATE] else valley
                j += step
            lowest = valley if blocks[valley, _RATE] < blocks[lowest, _RATE] else lowest
            if 0 <= j <= last and (saddle < 0 or blocks[valley, _RATE] > blocks[saddle, _RATE]):
                saddle = valley
        saddle = lowest if saddle < 0 else saddle
        height, variance = rate - blocks[saddle, _RATE], blocks[k, _VARIANCE]
        peak = peaks[count]
        peak[PROMINENCE] = height / math.sqrt(variance + blocks[saddle, _VARIANCE])
        peak[PEAK] = blocks[k, _BEGIN] + (0.4 if k else 0.0) * (blocks[k, _END] - blocks[k, _BEGIN])
        for step in range(-1, 2, 2):
            j = wide = k
            while 0 <= j + step <= last and blocks[j + step, _RATE] <= blocks[j, _RATE]:
                j += step
                wide = j if blocks[j, _RATE] > rate - height * (1 - 1 / math.e) else wide
            edge, side = (_END, 1) if step > 0 else (_BEGIN, 0)
            reach = max(
                abs(blocks[wide, edge] - peak[PEAK]), 0.2 * (blocks[k, _END] - blocks[k, _BEGIN])
            )
            peak[LOG_DECAY if side else LOG_RISE] = math.log(reach)
            outer = j == k or j + step < 0 or j + step > last
            middle = (blocks[j, _BEGIN] + blocks[j, _END]) / 2
            peak[LATEST if side else EARLIEST] = blocks[j, edge] if outer else middle
        peak[LOG_HEIGHT] = math.log(1.3 * max(height, math.sqrt(variance)) / quiet)
        if last == 0:
            _at_highest_cell(cells, rate, peak)
        for a in range(4):
            peak[GUESS + a] = peak[a]
        count += 1
    return count


@inner
def _quiet_rate(blocks: Floats) -> float:
    """The harmonic mean of the rate over time, which the low blocks dominate."""
    total = 0.0
    for k in range(len(blocks)):
        total += (blocks[k, _END] - blocks[k, _BEGIN]) / blocks[k, _RATE]
    return (blocks[len(blocks) - 1, _END] - blocks[0, _BEGIN]) / total


@inner
def _at_highest_cell(cells: Floats, rate: float, peak: Floats) -> None:
    """Move the guess to the cell with the most significant excess over a constant `rate`."""
    best = -np.inf
    for i in range(len(cells)):
        expected = cells[i, EXPOSURE] * rate + cells[i, BACKGROUND]
        excess = (cells[i, COUNTS] - expected) / math.sqrt(expected + 1)
        if excess > best + 1e-6:
            best, peak[PEAK] = excess, (cells[i, START] + cells[i, STOP]) / 2
            peak[LOG_RISE] = peak[LOG_DECAY] = math.log(cells[i, STOP] - cells[i, START])
            peak[LOG_HEIGHT] = math.log(math.sqrt(expected + 1) / (cells[i, EXPOSURE] * rate))

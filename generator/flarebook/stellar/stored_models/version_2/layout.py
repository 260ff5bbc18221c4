"""The fields of the two arrays that the kernels fill: one row a peak, and one row a curve.

C is the statistic of Cash (1979), −2 ln L. Each ΔC is how much a peak lowers it.
"""

# The fields of a peak.
LOG_HEIGHT, PEAK, LOG_RISE, LOG_DECAY = range(4)
"""The four parameters. The height is a multiple of the baseline, and `PEAK` is the peak's time."""
GUESS = 4
"""The first of four fields with the first guesses, on which a weak prior is centred."""
EARLIEST, LATEST = 8, 9
"""The times of the valleys on either side, between which the peak must lie."""
PROMINENCE = 10
"""The height of its block over the higher of those valleys, in sigmas."""
DELTA_CSTAT = 11
"""ΔC with the baseline fitted again, at the red noise that the baseline has."""
DELTA_CSTAT_FIXED_LEVEL, DELTA_CSTAT_BEST_CELL = 12, 13
"""ΔC with the baseline held fixed, and the part of it that comes from the best single cell."""
CELL, LEVEL = 14, 15
"""The cell in which it peaks, and the baseline there."""
CURVATURE = 16
"""The first of 16 fields with the 4 × 4 Fisher matrix of the parameters."""
DELTA_CSTAT_FREE_NOISE = 32
"""ΔC if the red noise around the peak may grow to explain it."""
SCORE = 33
"""That ΔC less a penalty for a broad peak. It decides whether the peak is kept."""
DELTA_CSTAT_TOTAL_NOISE = 34
"""ΔC at the red noise of the whole curve, with its peaks counted as noise."""
PEAK_FIELDS = 35

# The fields of a curve.
COUNT = 0
"""The number of its peaks."""
CSTAT_CONSTANT, CSTAT_NOISE, CSTAT_FLARES = 1, 2, 3
"""C of three models: a constant, red noise alone, and red noise with the peaks."""
DEVIANCE = 4
"""The Poisson deviance of the last of those."""
NOISE, QUIET_NOISE = 5, 7
"""Each is two fields, diffusion and scatter: of the curve as noise alone, and of its baseline."""
CURVE_FIELDS = 9

"""Where the kernels of the search keep what they know of a peak, and of a curve."""

LOG_HEIGHT, PEAK, LOG_RISE, LOG_DECAY = range(4)
"""A peak's parameters. Its height is a multiple of the baseline under it."""
GUESS = 4
"""The first guess of those four, on which a weak prior is centred."""
EARLIEST, LATEST = 8, 9
"""The valleys on either side, between which it must peak."""
PROMINENCE = 10
"""Its block over the higher of the valleys, in sigmas."""
GAIN = 11
"""The drop in −2 ln L that it brings, with the baseline free to wander."""
RAW_GAIN, TOP_GAIN = 12, 13
"""The drop in deviance with the baseline held, and the part of that from its best cell."""
CELL, LEVEL = 14, 15
"""The cell of its peak, and the baseline there."""
CURVATURE = 16
"""The 4 x 4 Fisher matrix of the parameters."""
NOISE_GAIN, MERIT = 32, 33
"""Its gain when the noise around it may grow to explain it; that less a price for its breadth."""
PLAIN_GAIN, PEAK_PLACES = 34, 35
"""Its gain under the noise that the whole curve shows, peaks included."""

COUNT, STEADY_COST, NOISE_COST, FLARE_COST, DEVIANCE = range(5)
"""A curve's peaks; its −2 ln L as a constant, as noise and with its peaks; the misfit left."""
NOISE, QUIET_NOISE = 5, 7
"""The diffusion and scatter of the curve as noise alone, and of the baseline under its peaks."""
CURVE_PLACES = 9

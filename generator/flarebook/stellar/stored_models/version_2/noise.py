"""A curve's own noise: a random walk of unknown level, extra white scatter, and its errors.

A Kalman smoother gives the likelihood, and all that a matched filter needs, in linear time.
`noise` holds the walk's variance per unit of time and the variance of the scatter.
"""

import math

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import inner

WEIGHT, CARRY, WALK, SPREAD, STATE_ROWS = 0, 1, 2, 3, 4
"""Rows of `state`: each bin's inverse variance, the smoother's gain from the next bin, and the
walk's posterior mean and variance."""

_MAX_ITERATIONS = 30


@inner
def smooth(dt: Floats, y: Floats, variance: Floats, noise: Floats, state: Floats) -> float:
    """Fill `state`, and return −2 ln L. `dt[i]` is the time from bin `i` to the next."""
    weight, carry, walk, spread = state[WEIGHT], state[CARRY], state[WALK], state[SPREAD]
    n = len(y)
    for i in range(n):
        weight[i] = 1 / (variance[i] + noise[1])
    level, level_variance = y[0], variance[0] + noise[1]
    walk[0], spread[0], carry[n - 1] = level, level_variance, 0.0
    cost, product = 0.0, 1.0
    for i in range(1, n):
        ahead, own = level_variance + noise[0] * dt[i - 1], variance[i] + noise[1]
        carry[i - 1] = level_variance / ahead
        precision = 1 / (ahead + own)
        innovation = y[i] - level
        cost += innovation * innovation * precision
        level += ahead * precision * innovation
        level_variance = ahead * own * precision
        walk[i], spread[i] = level, level_variance
        product *= precision
        if not 1e-100 < product < 1e100:  # one logarithm serves many bins
            cost, product = cost - math.log(product), 1.0
    for i in range(n - 2, -1, -1):
        walk[i] += carry[i] * (walk[i + 1] - walk[i])
        spread[i] = (1 - carry[i]) * spread[i] + carry[i] ** 2 * spread[i + 1]
    return cost - math.log(product)


@inner
def fit_noise(
    dt: Floats, y: Floats, variance: Floats, floor: Floats, noise: Floats, state: Floats
) -> float:
    """Move `noise` to its most likely value by MacKay's fixed point, then `smooth` with it."""
    weight, walk, spread = state[WEIGHT], state[WALK], state[SPREAD]
    cost = smooth(dt, y, variance, noise, state)
    for _ in range(_MAX_ITERATIONS):
        steps, freedom, misses, room = 0.0, -1.0, 0.0, 0.0
        for i in range(len(y)):
            freedom += weight[i] * spread[i]
            misses += (weight[i] * (y[i] - walk[i])) ** 2
            room += weight[i] * (1 - weight[i] * spread[i])
        for i in range(len(y) - 1):
            steps += (walk[i + 1] - walk[i]) ** 2 / dt[i]
        diffusion = max(steps / max(freedom, 1e-9), floor[0])
        scatter = max(noise[1] * misses / room, floor[1])
        is_growing = diffusion > 1.2 * noise[0] or scatter > 1.2 * noise[1]
        noise[0], noise[1] = diffusion, scatter
        previous, cost = cost, smooth(dt, y, variance, noise, state)
        if previous - cost < 0.05 and not is_growing:
            break
    return cost

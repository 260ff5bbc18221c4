"""The noise model of a curve: a random walk, extra white scatter, and the stated errors.

    y[i] = walk[i] + ε[i],    Var ε[i] = variance[i] + scatter,
    Var(walk[i + 1] − walk[i]) = diffusion × dt[i].

The array `noise` holds the diffusion and the scatter. A Kalman filter and the smoother of Rauch,
Tung & Striebel (1965) give the likelihood and the walk in linear time.
"""

import math

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import inner

WEIGHT, SMOOTHER_GAIN, WALK_MEAN, WALK_VARIANCE, STATE_ROWS = 0, 1, 2, 3, 4
"""Rows of `state`: each bin's inverse variance, the smoother's gain from the next bin, and the
walk's posterior mean and variance."""

_MAX_ITERATIONS = 30


@inner
def smooth(dt: Floats, y: Floats, variance: Floats, noise: Floats, state: Floats) -> float:
    """Fill `state`, and return −2 ln L. `dt[i]` is the time from bin `i` to the next."""
    weight, smoother_gain, walk, walk_variance = (
        state[WEIGHT],
        state[SMOOTHER_GAIN],
        state[WALK_MEAN],
        state[WALK_VARIANCE],
    )
    n = len(y)
    for i in range(n):
        weight[i] = 1 / (variance[i] + noise[1])
    level, level_variance = y[0], variance[0] + noise[1]
    walk[0], walk_variance[0], smoother_gain[n - 1] = level, level_variance, 0.0
    neg2_log_l, product = 0.0, 1.0
    for i in range(1, n):
        ahead, own = level_variance + noise[0] * dt[i - 1], variance[i] + noise[1]
        smoother_gain[i - 1] = level_variance / ahead
        precision = 1 / (ahead + own)
        innovation = y[i] - level
        neg2_log_l += innovation * innovation * precision
        level += ahead * precision * innovation
        level_variance = ahead * own * precision
        walk[i], walk_variance[i] = level, level_variance
        product *= precision
        if not 1e-100 < product < 1e100:  # One logarithm for many bins saves time.
            neg2_log_l, product = neg2_log_l - math.log(product), 1.0
    for i in range(n - 2, -1, -1):
        walk[i] += smoother_gain[i] * (walk[i + 1] - walk[i])
        walk_variance[i] = (1 - smoother_gain[i]) * walk_variance[i] + smoother_gain[
            i
        ] ** 2 * walk_variance[i + 1]
    return neg2_log_l - math.log(product)


@inner
def fit_noise(
    dt: Floats, y: Floats, variance: Floats, floor: Floats, noise: Floats, state: Floats
) -> float:
    """Fit `noise` in place by maximum likelihood, and return −2 ln L from `smooth`.

    The iteration is the fixed point of MacKay (1992): each variance becomes its sum of squares over
    its effective degrees of freedom.
    """
    weight, walk, walk_variance = state[WEIGHT], state[WALK_MEAN], state[WALK_VARIANCE]
    neg2_log_l = smooth(dt, y, variance, noise, state)
    for _ in range(_MAX_ITERATIONS):
        steps, freedom, misses, room = 0.0, -1.0, 0.0, 0.0
        for i in range(len(y)):
            freedom += weight[i] * walk_variance[i]
            misses += (weight[i] * (y[i] - walk[i])) ** 2
            room += weight[i] * (1 - weight[i] * walk_variance[i])
        for i in range(len(y) - 1):
            steps += (walk[i + 1] - walk[i]) ** 2 / dt[i]
        diffusion = max(steps / max(freedom, 1e-9), floor[0])
        scatter = max(noise[1] * misses / room, floor[1])
        is_growing = diffusion > 1.2 * noise[0] or scatter > 1.2 * noise[1]
        noise[0], noise[1] = diffusion, scatter
        previous, neg2_log_l = neg2_log_l, smooth(dt, y, variance, noise, state)
        if previous - neg2_log_l < 0.05 and not is_growing:
            break
    return neg2_log_l

"""Matched filters for flares and for what imitates them, in a curve's own red noise.

A template s rises and decays exponentially. Its time scales come from a grid that includes zero (a
spike) and infinity (a step). With the covariance C of the noise, it lowers χ² by

    Δχ² = (sᵀC⁻¹y)² / sᵀC⁻¹s.

The noise is then fitted again to what the template leaves, and the reported `delta_chi2` is the
drop in −2 ln L. This matters because red noise can explain a bump that white noise cannot. Times
are in bins.
"""

import math

import numpy as np

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.numerics.compiled import inner, kernel
from flarebook.stellar.stored_models.version_2.noise import (
    SMOOTHER_GAIN,
    STATE_ROWS,
    WALK_MEAN,
    WALK_VARIANCE,
    WEIGHT,
    fit_noise,
    smooth,
)

MIRRORED, DIP, SPIKE, STEP, FLARE = range(5)
"""Families of templates. The further flares follow `FLARE` in the results."""
MAX_FLARES = 4
RESULTS = ("delta_chi2", "peak", "rise", "decay", "height", "level", "rms", "diffusion", "scatter")
"""For each family. The last three describe the noise that is left."""

_DELTA_CHI2, _PEAK, _RISE, _DECAY, _HEIGHT, _LEVEL, _RED_NOISE_RMS, _DIFFUSION, _SCATTER = range(
    len(RESULTS)
)
_SIGNAL, _NORM, _CROSS = range(3)
_WORTH_REFINING = 5.0
_MAX_SCALES = 12


@kernel
def search_all(offsets: Ints, t: Floats, y: Floats, variance: Floats, first_family: int) -> Floats:
    """The best template of each family from `first_family` on: [curve, family, result]."""
    found = np.zeros((len(offsets) - 1, FLARE + MAX_FLARES, len(RESULTS)))
    for curve in range(len(offsets) - 1):
        a, b = offsets[curve], offsets[curve + 1]
        _search(t[a:b], y[a:b], variance[a:b], first_family, found[curve])
    return found


@inner
def _search(t: Floats, y: Floats, variance: Floats, first_family: int, found: Floats) -> None:
    """Search one curve. After the best flare, each further flare is sought in the residuals."""
    n = len(t)
    dt, residual, target = np.zeros(n), np.zeros(n), np.zeros(n)
    precision, jumps = 0.0, 0.0
    for i in range(n):
        precision += 1 / variance[i]
        target[i] = y[i]
        if i + 1 < n:
            dt[i] = max(t[i + 1] - t[i], 1e-3)
            jumps += (y[i + 1] - y[i]) ** 2 / (variance[i] + variance[i + 1])
    typical, span = n / precision, t[n - 1] - t[0] + 1
    scales, decay_factors = _time_scales(dt, span)

    floor, null_noise, noise = np.zeros(2), np.zeros(2), np.zeros(2)
    floor[0], floor[1] = typical / (n * span), 0.01 * typical
    null_noise[0] = null_noise[1] = typical * max(jumps / n - 1, 0.1) / 2
    state, sides = np.zeros((STATE_ROWS, n)), np.zeros((2, len(scales), 3, n))
    null_neg2_log_l = fit_noise(dt, target, variance, floor, null_noise, state)

    for row in range(first_family, len(found)):
        result = found[row]
        noise[0], noise[1] = null_noise[0], null_noise[1]
        neg2_log_l = smooth(dt, target, variance, noise, state)
        for _ in range(2):
            _filter(target, decay_factors, state, sides)
            delta_chi2 = _best(min(row, FLARE), sides, result)
            _subtract(target, decay_factors, result, residual)
            neg2_log_l = fit_noise(dt, residual, variance, floor, noise, state)
            _describe_noise(state, noise, result)
            if delta_chi2 < _WORTH_REFINING or abs(null_neg2_log_l - neg2_log_l - delta_chi2) < 1:
                break
            smooth(dt, target, variance, noise, state)
        result[_DELTA_CHI2] = max(null_neg2_log_l - neg2_log_l, 0.0)
        result[_RISE], result[_DECAY] = scales[int(result[_RISE])], scales[int(result[_DECAY])]
        if row >= FLARE:
            if result[_DELTA_CHI2] < _WORTH_REFINING:
                break
            null_noise[0], null_noise[1], null_neg2_log_l = noise[0], noise[1], neg2_log_l
            for i in range(n):
                target[i] = residual[i]


@inner
def _time_scales(dt: Floats, span: float) -> tuple[Floats, Floats]:
    """The grid of time scales, and for each, the factor exp(−Δt/τ) from every bin to the next."""
    shortest, longest = 0.7, max(span / 2.5, 1.5)
    n_scales = min(int(math.log2(longest / shortest) + 1.5), _MAX_SCALES - 2)
    scales, decay_factors = np.zeros(n_scales + 2), np.zeros((n_scales + 2, len(dt)))
    for k in range(1, n_scales + 2):
        power = (k - 1) / (n_scales - 1)
        scales[k] = shortest * (longest / shortest) ** power if k <= n_scales else math.inf
        for i in range(len(dt)):
            is_repeat = i > 0 and dt[i] == dt[i - 1]
            decay_factors[k, i] = (
                decay_factors[k, i - 1] if is_repeat else math.exp(-dt[i] / scales[k])
            )
    return scales, decay_factors


@inner
def _filter(y: Floats, decay_factors: Floats, state: Floats, sides: Floats) -> None:
    """The sums for the rise (before each bin) and the decay (from it on), on every time scale.

    For one side s of a template, `signal` is sᵀC⁻¹y and `norm` is sᵀC⁻¹s. The norm of both sides
    together is the sum of their norms, less twice the product of their `cross` terms. Each sum
    follows from that of the neighbouring bin, because the elements of C⁻¹ off its diagonal are
    products of the smoother's gains.
    """
    weight, smoother_gain, walk, walk_variance = (
        state[WEIGHT],
        state[SMOOTHER_GAIN],
        state[WALK_MEAN],
        state[WALK_VARIANCE],
    )
    n = len(y)
    for k in range(len(decay_factors)):
        rise, decay = sides[0, k], sides[1, k]
        signal = norm = cross = 0.0
        for i in range(n):
            rise[_SIGNAL, i], rise[_NORM, i], rise[_CROSS, i] = signal, norm, cross
            w, factor = weight[i], decay_factors[k, i]
            signal = factor * (signal + w * (y[i] - walk[i]))
            norm = factor * factor * (norm + w * (1 - walk_variance[i] * (w + 2 * cross)))
            cross = factor * smoother_gain[i] * (cross + w)
        signal = norm = cross = 0.0
        for i in range(n - 1, -1, -1):
            w, factor = weight[i], decay_factors[k, i]
            cross *= factor * smoother_gain[i]
            signal = factor * signal + w * (y[i] - walk[i])
            norm = factor * factor * norm + w * (1 - w * walk_variance[i] - 2 * cross)
            cross += w * walk_variance[i]
            decay[_SIGNAL, i], decay[_NORM, i], decay[_CROSS, i] = signal, norm, cross


@inner
def _belongs(family: int, rise: int, decay: int, endless: int) -> bool:
    """Whether this pair of time scales is a template of the family. `endless` is the last."""
    if rise == endless or decay == endless:
        return family == STEP and rise != decay
    if family == FLARE:
        return decay >= max(rise, 1)
    if family == MIRRORED:
        return rise >= max(decay, 1)
    return family == DIP or (family == SPIKE and rise + decay == 0)


@inner
def _best(family: int, sides: Floats, result: Floats) -> float:
    """Write the family's best template into `result`, and return its Δχ² in the present noise."""
    n_scales, n = sides.shape[1], sides.shape[3]
    sign = -1.0 if family == DIP else 1.0
    # The norm of a template that is constant is zero, apart from rounding errors.
    least = 1e-7 * sides[1, 0, _NORM, n // 2]
    best = 0.0
    result[_PEAK], result[_RISE], result[_DECAY], result[_HEIGHT] = 0, 0, 1, 0
    for r in range(n_scales):
        for d in range(n_scales):
            if not _belongs(family, r, d, n_scales - 1):
                continue
            rise, decay = sides[0, r], sides[1, d]
            for i in range(n):
                signal = rise[_SIGNAL, i] + decay[_SIGNAL, i]
                norm = rise[_NORM, i] + decay[_NORM, i] - 2 * rise[_CROSS, i] * decay[_CROSS, i]
                # The margin breaks ties in the same way, whatever the rounding errors.
                if sign * signal * abs(signal) > (best + 1e-6) * max(norm, least) and norm > least:
                    best = signal * signal / norm
                    result[_PEAK], result[_RISE], result[_DECAY] = i, r, d
                    result[_HEIGHT] = signal / norm
    return best


@inner
def _subtract(y: Floats, decay_factors: Floats, result: Floats, residual: Floats) -> None:
    """Write `y` less the template of `result` into `residual`."""
    peak, rise, decay = (
        int(result[_PEAK]),
        decay_factors[int(result[_RISE])],
        decay_factors[int(result[_DECAY])],
    )
    flux = result[_HEIGHT]
    for i in range(peak, len(y)):
        residual[i] = y[i] - flux
        flux *= decay[i]
    flux = result[_HEIGHT]
    for i in range(peak - 1, -1, -1):
        flux *= rise[i]
        residual[i] = y[i] - flux


@inner
def _describe_noise(state: Floats, noise: Floats, result: Floats) -> None:
    """Write the baseline's level under the peak, its rms, and the fitted noise into `result`."""
    walk = state[WALK_MEAN]
    level = walk[int(result[_PEAK])]
    first = second = 0.0
    for value in walk:
        first += (value - level) / len(walk)
        second += (value - level) ** 2 / len(walk)
    result[_LEVEL], result[_RED_NOISE_RMS] = level, math.sqrt(max(second - first**2, 0.0))
    result[_DIFFUSION], result[_SCATTER] = noise[0], noise[1]

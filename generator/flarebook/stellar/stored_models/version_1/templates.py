"""Matched filters against a curve's own noise, for flares and for what imitates them.

A template rises and decays exponentially, on time scales from a ladder that starts at zero and
ends at infinity. Its gain is twice the logarithm of the likelihood ratio, with the noise fitted
again once the template is taken out: red noise can explain a bump that white noise cannot.
Times are in bins.
"""

import math

import numpy as np

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.numerics.compiled import inner, kernel
from flarebook.stellar.stored_models.version_2.noise import (
    CARRY,
    SPREAD,
    STATE_ROWS,
    WALK,
    WEIGHT,
    fit_noise,
    smooth,
)

MIRRORED, DIP, SPIKE, STEP, FLARE = range(5)
"""Families of templates. The further flares follow `FLARE` in the results."""
MAX_FLARES = 4
RESULTS = ("gain", "peak", "rise", "decay", "height", "level", "wander", "diffusion", "scatter")
"""For each family. The last three describe the noise that is left."""

_GAIN, _PEAK, _RISE, _DECAY, _HEIGHT, _LEVEL, _WANDER, _DIFFUSION, _SCATTER = range(len(RESULTS))
_SIGNAL, _NORM, _LINK = range(3)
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
    n = len(t)
    dt, rest, target = np.zeros(n), np.zeros(n), np.zeros(n)
    precision, jumps = 0.0, 0.0
    for i in range(n):
        precision += 1 / variance[i]
        target[i] = y[i]
        if i + 1 < n:
            dt[i] = max(t[i + 1] - t[i], 1e-3)
            jumps += (y[i + 1] - y[i]) ** 2 / (variance[i] + variance[i + 1])
    typical, span = n / precision, t[n - 1] - t[0] + 1
    scales, fades = _ladder(dt, span)

    floor, plain, noise = np.zeros(2), np.zeros(2), np.zeros(2)
    floor[0], floor[1] = typical / (n * span), 0.01 * typical
    plain[0] = plain[1] = typical * max(jumps / n - 1, 0.1) / 2
    state, sides = np.zeros((STATE_ROWS, n)), np.zeros((2, len(scales), 3, n))
    plain_cost = fit_noise(dt, target, variance, floor, plain, state)

    for row in range(first_family, len(found)):
        result = found[row]
        noise[0], noise[1] = plain[0], plain[1]
        cost = smooth(dt, target, variance, noise, state)
        for _ in range(2):
            _filter(target, fades, state, sides)
            gain = _best(min(row, FLARE), sides, result)
            _subtract(target, fades, result, rest)
            cost = fit_noise(dt, rest, variance, floor, noise, state)
            _describe_noise(state, noise, result)
            if gain < _WORTH_REFINING or abs(plain_cost - cost - gain) < 1:
                break
            smooth(dt, target, variance, noise, state)
        result[_GAIN] = max(plain_cost - cost, 0.0)
        result[_RISE], result[_DECAY] = scales[int(result[_RISE])], scales[int(result[_DECAY])]
        if row >= FLARE:
            if result[_GAIN] < _WORTH_REFINING:
                break
            plain[0], plain[1], plain_cost = noise[0], noise[1], cost
            for i in range(n):
                target[i] = rest[i]


@inner
def _ladder(dt: Floats, span: float) -> tuple[Floats, Floats]:
    """The time scales, and how much each fades from every bin to the next."""
    shortest, longest = 0.7, max(span / 2.5, 1.5)
    rungs = min(int(math.log2(longest / shortest) + 1.5), _MAX_SCALES - 2)
    scales, fades = np.zeros(rungs + 2), np.zeros((rungs + 2, len(dt)))
    for k in range(1, rungs + 2):
        power = (k - 1) / (rungs - 1)
        scales[k] = shortest * (longest / shortest) ** power if k <= rungs else math.inf
        for i in range(len(dt)):
            is_repeat = i > 0 and dt[i] == dt[i - 1]
            fades[k, i] = fades[k, i - 1] if is_repeat else math.exp(-dt[i] / scales[k])
    return scales, fades


@inner
def _filter(y: Floats, fades: Floats, state: Floats, sides: Floats) -> None:
    """Sums for the rise (before each bin) and the decay (from it on), on every time scale.

    With C the noise's covariance and s one side of a template, the signal is sᵀC⁻¹y and the norm
    sᵀC⁻¹s. The norm of both sides together is the sum of theirs, less twice the product of their
    links. Each obeys a recursion, because C⁻¹ off its diagonal is a product of the `carry` row.
    """
    weight, carry, walk, spread = state[WEIGHT], state[CARRY], state[WALK], state[SPREAD]
    n = len(y)
    for k in range(len(fades)):
        rise, decay = sides[0, k], sides[1, k]
        signal = norm = link = 0.0
        for i in range(n):
            rise[_SIGNAL, i], rise[_NORM, i], rise[_LINK, i] = signal, norm, link
            w, fade = weight[i], fades[k, i]
            signal = fade * (signal + w * (y[i] - walk[i]))
            norm = fade * fade * (norm + w * (1 - spread[i] * (w + 2 * link)))
            link = fade * carry[i] * (link + w)
        signal = norm = link = 0.0
        for i in range(n - 1, -1, -1):
            w, fade = weight[i], fades[k, i]
            link *= fade * carry[i]
            signal = fade * signal + w * (y[i] - walk[i])
            norm = fade * fade * norm + w * (1 - w * spread[i] - 2 * link)
            link += w * spread[i]
            decay[_SIGNAL, i], decay[_NORM, i], decay[_LINK, i] = signal, norm, link


@inner
def _belongs(family: int, rise: int, decay: int, endless: int) -> bool:
    if rise == endless or decay == endless:
        return family == STEP and rise != decay
    if family == FLARE:
        return decay >= max(rise, 1)
    if family == MIRRORED:
        return rise >= max(decay, 1)
    return family == DIP or (family == SPIKE and rise + decay == 0)


@inner
def _best(family: int, sides: Floats, result: Floats) -> float:
    """Enter the family's best template in `result`, and return its gain at the present noise."""
    rungs, n = sides.shape[1], sides.shape[3]
    sign = -1.0 if family == DIP else 1.0
    # The norm of a template that is constant is zero but for rounding.
    least = 1e-7 * sides[1, 0, _NORM, n // 2]
    best = 0.0
    result[_PEAK], result[_RISE], result[_DECAY], result[_HEIGHT] = 0, 0, 1, 0
    for r in range(rungs):
        for d in range(rungs):
            if not _belongs(family, r, d, rungs - 1):
                continue
            rise, decay = sides[0, r], sides[1, d]
            for i in range(n):
                signal = rise[_SIGNAL, i] + decay[_SIGNAL, i]
                norm = rise[_NORM, i] + decay[_NORM, i] - 2 * rise[_LINK, i] * decay[_LINK, i]
                # The margin settles ties the same way whatever the rounding.
                if sign * signal * abs(signal) > (best + 1e-6) * max(norm, least) and norm > least:
                    best = signal * signal / norm
                    result[_PEAK], result[_RISE], result[_DECAY] = i, r, d
                    result[_HEIGHT] = signal / norm
    return best


@inner
def _subtract(y: Floats, fades: Floats, result: Floats, rest: Floats) -> None:
    peak, rise, decay = int(result[_PEAK]), fades[int(result[_RISE])], fades[int(result[_DECAY])]
    flux = result[_HEIGHT]
    for i in range(peak, len(y)):
        rest[i] = y[i] - flux
        flux *= decay[i]
    flux = result[_HEIGHT]
    for i in range(peak - 1, -1, -1):
        flux *= rise[i]
        rest[i] = y[i] - flux


@inner
def _describe_noise(state: Floats, noise: Floats, result: Floats) -> None:
    walk = state[WALK]
    level = walk[int(result[_PEAK])]
    first = second = 0.0
    for value in walk:
        first += (value - level) / len(walk)
        second += (value - level) ** 2 / len(walk)
    result[_LEVEL], result[_WANDER] = level, math.sqrt(max(second - first**2, 0.0))
    result[_DIFFUSION], result[_SCATTER] = noise[0], noise[1]

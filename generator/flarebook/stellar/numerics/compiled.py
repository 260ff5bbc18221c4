"""The options with which numba compiles the numerical code, and two small shared functions.

`fastmath` is not used. With it, freshly compiled code rounds differently from cached code.
"""

from typing import Any, TypeAlias

import numpy as np
from numba import njit

from flarebook.run.arrays import Floats
from flarebook.run.compiled import compiled

Records: TypeAlias = Any
"""A structured array. In a kernel, its fields and those of one `Record` are attributes."""
Record: TypeAlias = Any

kernel = compiled(error_model="numpy")
"""The decorator for a function that Python calls. Division by zero gives inf, as in numpy."""
inner: Any = njit(error_model="numpy")
"""The decorator for a function that only compiled code calls. It is cached with its callers."""


@inner
def fade(x: float) -> float:
    """exp(−x) for x >= 0, to 12 digits. Beyond x = 40 it stays at exp(−40).

    It is the Taylor series of exp(−x / 256), squared eight times. Unlike a call of `exp`, this can
    use vector instructions, and it never gives a subnormal number, which is slow to compute with.
    """
    u = (x if x < 40.0 else 40.0) * (-1 / 256)
    value = 1 / 24 + u * (1 / 120 + u * (1 / 720 + u / 5040))
    value = 1 + u * (1 + u * (1 / 2 + u * (1 / 6 + u * value)))
    for _ in range(8):
        value *= value
    return value


@inner
def strongest(gains: Floats, trials: Floats, count: int, share: float) -> Floats:
    """The rows of `trials` at the `count` highest local maxima of `gains`, best first.

    Those under `share` of the best are left out. There is always at least one.
    """
    n = len(gains)
    peaks = np.empty(n)
    for i in range(n):
        rises = i == 0 or gains[i] > gains[i - 1]
        peaks[i] = gains[i] if rises and (i == n - 1 or gains[i] >= gains[i + 1]) else -1.0
    chosen = np.empty((count, trials.shape[1]))
    floor = 0.0
    for rank in range(count):
        best = np.argmax(peaks)
        if rank == 0:
            floor = share * peaks[best]
        elif peaks[best] < floor:
            return chosen[:rank]
        chosen[rank] = trials[best]
        peaks[best] = -1.0
    return chosen

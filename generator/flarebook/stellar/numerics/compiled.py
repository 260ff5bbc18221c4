"""How the hot loops are compiled, and the few small ones that several fits share.

Kernels use plain loops, because numba takes seconds to compile numpy's array functions. They
take rows by index, for iterating gives arrays of another type, and all is compiled twice. They do
without `fastmath`, with which a kernel rounds differently when fresh than when read from the cache.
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
inner: Any = njit(error_model="numpy")
"""For functions that only kernels call."""


@inner
def fade(x: float) -> float:
    """exp(-x) for x >= 0, to 12 digits. Unlike `exp` it vectorises, and it never goes subnormal."""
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
        best = 0
        for i in range(n):
            if peaks[i] > peaks[best]:
                best = i
        if rank == 0:
            floor = share * peaks[best]
        elif peaks[best] < floor:
            return chosen[:rank]
        for column in range(trials.shape[1]):
            chosen[rank, column] = trials[best, column]
        peaks[best] = -1.0
    return chosen

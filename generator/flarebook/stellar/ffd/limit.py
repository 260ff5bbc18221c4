"""The upper limit on the rate of a sample without flares, and the size above which it holds."""

import numpy as np
import pandas as pd

from flarebook.run.arrays import Floats
from flarebook.stellar.ffd.durations import Durations
from flarebook.stellar.ffd.response import Response
from flarebook.stellar.simulate.inject import RISE_PER_DECAY

DECAY_SECONDS = 1000.0
"""The limit is for flares with this decay time, unless the curves are too short for them."""
FLATTEST_INDEX = 1.5
"""The limit assumes this index. A steeper law has more small flares that could have been found,
so the limit holds for it too."""

_DECAYS_IN_A_CURVE = 20
_SPREAD = 0.4  # of the logarithm of the duration
_POISSON_LIMIT = -np.log(0.05)  # the Poisson mean that gives no flare once in twenty times
_NEARLY_ALL = 0.9
# The range of injected sizes, in units of the noise within one decay time. The smallest flares are
# never found, and the largest always are.
_SIGMAS = np.array([3.0, 1000.0])


def assumed_flares(listing: pd.DataFrame, per_fluence: Floats) -> tuple[Durations, Floats]:
    """For a sample without flares: the durations to inject, and the smallest and largest size."""
    decay = min(DECAY_SECONDS, listing["duration"].median() / _DECAYS_IN_A_CURVE)
    seconds = np.maximum(listing["bin_seconds"], decay)
    noise = listing["noise"] * np.sqrt(seconds) * per_fluence
    sizes = _SIGMAS * np.quantile(noise, [0.05, 0.95])
    whole = 1 + RISE_PER_DECAY
    return Durations(np.log(whole * decay), 0.0, _SPREAD, np.array([RISE_PER_DECAY / whole])), sizes


def upper_limit(response: Response, steps: Floats, days: float) -> tuple[float, float]:
    """The smallest of `steps` at which nearly all flares are found, and the 95% limit above it.

    The limit is -ln(0.05) / T flares a day, where T is the effective time watched (Gehrels 1986,
    ApJ 303, 336). Both values are NaN if no injected flare is found.
    """
    shares = response.completeness(steps)
    if not shares[-1]:
        return np.nan, np.nan
    size = steps[np.argmax(shares >= _NEARLY_ALL * shares[-1])]
    # No flare of any size or probability was listed, so all recovered flares count in full.
    found = response.unweighted().expected(np.array([0.0]), size, np.array([FLATTEST_INDEX]))
    return size, _POISSON_LIMIT / min(found.item(), days)

"""The upper limit on the rate of a sample without flares, and the size above which it holds."""

import numpy as np
import pandas as pd

from flarebook.run.arrays import Floats
from flarebook.stellar.ffd.durations import Durations
from flarebook.stellar.ffd.response import Response
from flarebook.stellar.simulate.inject import RISE_PER_DECAY

DECAY_SECONDS = 1000.0
"""That of the flares that a limit is for, unless the curves are too short for it."""
FLATTEST_INDEX = 1.5
"""A steeper law has more small flares that could have been found, so the limit holds for it too."""

_DECAYS_IN_A_CURVE = 20
_SPREAD = 0.4  # of the logarithm of the duration
_MOST_IF_NONE = -np.log(0.05)  # the Poisson mean that gives no flare once in twenty times
_NEARLY_ALL = 0.9
# The sizes to inject, over the noise of a decay time: from never found to always found.
_SIGMAS = np.array([3.0, 1000.0])


def assumed_flares(listing: pd.DataFrame, per_fluence: Floats) -> tuple[Durations, Floats]:
    """The durations to inject where no flare was found, and the least and the greatest size."""
    decay = min(DECAY_SECONDS, listing["duration"].median() / _DECAYS_IN_A_CURVE)
    seconds = np.maximum(listing["bin_seconds"], decay)
    noise = listing["noise"] * np.sqrt(seconds) * per_fluence
    sizes = _SIGMAS * np.quantile(noise, [0.05, 0.95])
    whole = 1 + RISE_PER_DECAY
    return Durations(np.log(whole * decay), 0.0, _SPREAD, np.array([RISE_PER_DECAY / whole])), sizes


def upper_limit(response: Response, steps: Floats, days: float) -> tuple[float, float]:
    """The least of `steps` at which nearly all flares are found, and the 95% limit above it.

    Both are NaN if no injected flare is found.
    """
    shares = response.completeness(steps)
    if not shares[-1]:
        return np.nan, np.nan
    size = steps[np.argmax(shares >= _NEARLY_ALL * shares[-1])]
    # A flare of any size or probability would have been listed.
    found = response.unweighted().expected(np.array([0.0]), size, np.array([FLATTEST_INDEX]))
    return size, _MOST_IF_NONE / min(found.item(), days)

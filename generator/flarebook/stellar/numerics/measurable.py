"""Which curves have enough data to be measured and searched."""

import numpy as np
from numpy.typing import NDArray

from flarebook.stellar.curves import Curves

MIN_BINS = 5


def why_unmeasured(curves: Curves) -> NDArray[np.str_]:
    """For each curve, the flag that says why it has no features, or "" if it has them."""
    nonzero = np.bincount(curves.owner, curves.rate != 0, len(curves))
    reasons = [curves.n_bins == 0, curves.n_bins < MIN_BINS, nonzero == 0]
    return np.select(reasons, ["no_data", "too_short", "no_counts"], "")

"""Telling a curve whose mean, median or trend was subtracted from a curve of a faint source."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats, Ints

_LEAST_BINS = 10
# With this share of negative values, the level is under 0.4 times the noise of one point.
_NEGATIVE_SHARE = 0.35
# Subtracting the median leaves half of the values negative, less those that round to zero.
_NEARLY_HALF = 0.45


def centred_on_zero(rows: Mapping[str, Floats], owner: Ints, is_x_ray: Bools) -> Ints:
    """The curves whose level says nothing about the brightness of their source.

    A faint X-ray source is often negative once its background is subtracted, and still has a
    level. So its mean must be no more than its error above zero, or its median must be zero.
    """
    rate, n_curves = rows["rate"], len(is_x_ray)
    is_negative = (rate < 0) & np.isnan(rows["counts"])
    if not is_negative.any():
        return np.empty(0, np.int64)
    n_bins = np.bincount(owner, minlength=n_curves)
    negative_share = np.bincount(owner, is_negative, n_curves) / n_bins
    total_error = np.sqrt(np.bincount(owner, rows["error"] ** 2, n_curves))
    has_no_mean = np.bincount(owner, rate, n_curves) <= total_error
    median = pd.Series(rate).groupby(owner).median().reindex(range(n_curves)).to_numpy()
    has_no_median = (np.abs(median) < 0.01 * total_error / n_bins) & (negative_share > _NEARLY_HALF)
    is_centred = has_no_mean | np.where(is_x_ray, has_no_median, negative_share > _NEGATIVE_SHARE)
    return np.flatnonzero(is_centred & (negative_share > 0) & (n_bins >= _LEAST_BINS))

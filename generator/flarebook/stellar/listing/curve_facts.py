"""A few numbers that describe each curve: its length, exposure, brightness and noise."""

import numpy as np
import pandas as pd

from flarebook.learn.scores import ratio
from flarebook.run.arrays import Floats
from flarebook.stellar.curves import Curves

# A curve with fewer non-zero bins gets no checksum, because another could equal it by chance.
_FEWEST_CHECKSUM_BINS = 10


def mean_counts(curves: Curves) -> Floats:
    """The mean counts in a bin. If counts are not known, (rate / error)² stands for them."""

    def mean(values: Floats) -> Floats:
        return np.bincount(curves.owner, values, len(curves)) / np.maximum(curves.n_bins, 1)

    counts = mean(curves.counts)
    implied = ratio(np.maximum(mean(curves.rate), 0) ** 2, mean(curves.error**2))
    return np.where(np.isnan(counts), implied, counts)


def summarise(curves: Curves) -> pd.DataFrame:
    """One row for each curve, with the catalog's columns, its `start`, its `noise` and a
    `checksum`.

    `noise` is the error of the fluence in one second, √(width / mean(1 / error²)). Flares hardly
    raise it. Two curves have the same `checksum` only if one is a copy of the other.
    """
    owner, is_empty = curves.owner, curves.n_bins == 0

    def total(values: Floats) -> Floats:
        return np.bincount(owner, values, len(curves)).astype(float)

    time, width = np.append(curves.time, np.nan), curves.info["bin_seconds"]
    start = time[np.where(is_empty, -1, curves.offsets[:-1])] - width / 2
    stop = time[np.where(is_empty, -1, curves.offsets[1:] - 1)] + width / 2
    exposure = total(curves.exposure)
    sums = pd.DataFrame(map(total, (curves.rate, curves.rate * curves.time, curves.error))).T
    checksum = pd.util.hash_pandas_object(sums, index=False).astype("UInt64")
    summary = {
        "n_bins": curves.n_bins,
        "bin_seconds": width,
        "duration": stop - start,
        "exposure": exposure,
        "total_counts": total(curves.counts),
        "mean_rate": total(curves.rate * curves.exposure) / np.where(is_empty, np.nan, exposure),
        "start": start,
        "brightness": mean_counts(curves),
        "noise": np.sqrt(ratio(width.to_numpy(float) * curves.n_bins, total(curves.error**-2.0))),
        "checksum": checksum.where(total(np.abs(np.sign(curves.rate))) >= _FEWEST_CHECKSUM_BINS),
    }
    return pd.DataFrame(summary)

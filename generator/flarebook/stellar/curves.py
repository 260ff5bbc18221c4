"""A batch of light curves, as flat arrays with offsets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from flarebook.run.arrays import Floats, Ints

DAY = 86400.0
BIN_FIELDS = ("time", "rate", "error", "exposure", "counts", "background")


@dataclass(frozen=True)
class Curves:
    """Curve `i` holds the bins `offsets[i]:offsets[i + 1]`, in order of time.

    Only measured bins are here, so a gap is a jump in `time` and a curve may have no bins.
    Every per-bin array is contiguous float64.
    """

    info: pd.DataFrame
    """One row a curve, indexed from 0: `curve_id`, `bin_seconds`, and what else is known."""
    offsets: Ints
    time: Floats
    """Centre of the bin: seconds, in the input's own time."""
    rate: Floats
    """Count rate, or flux. Finite."""
    error: Floats
    """1σ error of `rate`. Finite and positive, in an empty bin too."""
    exposure: Floats
    """Seconds of exposure. Positive."""
    counts: Floats
    """The Poisson counts behind `rate`; NaN throughout a curve whose counts are not known."""
    background: Floats
    """In the unit of `rate`; NaN where not known."""

    def __len__(self) -> int:
        return len(self.info)

    @property
    def n_bins(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def owner(self) -> Ints:
        """For each bin, the index of its curve."""
        return np.repeat(np.arange(len(self)), self.n_bins)

    def bins(self, index: int) -> slice:
        return slice(self.offsets[index], self.offsets[index + 1])

    def take(self, indices: Ints | Sequence[int]) -> Self:
        """The curves at `indices`, in that order."""
        indices = np.asarray(indices, dtype=np.int64)
        starts = self.offsets[indices]
        lengths = self.offsets[indices + 1] - starts
        offsets = offsets_of(lengths)
        rows = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
        info = self.info.iloc[indices].reset_index(drop=True)
        return type(self)(info, offsets, *(getattr(self, name)[rows] for name in BIN_FIELDS))

    def batches(self, size: int) -> Iterator[Self]:
        for start in range(0, len(self), size):
            yield self.take(np.arange(start, min(start + size, len(self))))

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        return cls(
            pd.concat([part.info for part in parts], ignore_index=True),
            offsets_of(np.concatenate([part.n_bins for part in parts])),
            *(np.concatenate([getattr(part, name) for part in parts]) for name in BIN_FIELDS),
        )

    @classmethod
    def from_counts(
        cls, info: pd.DataFrame, offsets: Ints, time: Floats, counts: Floats, exposure: Floats
    ) -> Self:
        """Curves of Poisson counts. An empty bin gets the error of one count."""
        time, counts, exposure = (np.array(a, dtype=np.float64) for a in (time, counts, exposure))
        error = np.sqrt(np.maximum(counts, 1.0)) / exposure
        background = np.full(len(time), np.nan)
        return cls(info, offsets, time, counts / exposure, error, exposure, counts, background)


def offsets_of(lengths: Ints | Sequence[int]) -> Ints:
    """The offsets of curves with these numbers of bins."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])

"""Changes to features before learning. Each learns from training rows alone."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import ndtri

from flarebook.run.arrays import Bools, Floats

_SMOTE_NEIGHBOURS = 5


def normal_scores(train: Floats, rows: Floats) -> Floats:
    """Each value's rank among the training values, as a Gaussian deviate; 0 where missing."""
    scores = np.zeros(rows.shape)
    for index, (known, values) in enumerate(zip(train.T, rows.T, strict=True)):
        known = np.sort(known[np.isfinite(known)])
        ranks = np.searchsorted(known, values, "left") + np.searchsorted(known, values, "right")
        scores[:, index] = np.where(np.isnan(values), 0, ndtri((ranks + 1) / (2 * len(known) + 2)))
    return scores


def robust_scale(train: Floats, rows: Floats) -> Floats:
    """Distance from the median in interquartile ranges, logarithmic far out; 0 where missing."""
    quantiles = pd.DataFrame(np.where(np.isfinite(train), train, np.nan)).quantile(
        [0.01, 0.25, 0.5, 0.75, 0.99]
    )
    lowest, low, median, high, highest = quantiles.to_numpy()
    spread = np.where(high > low, high - low, np.where(highest > lowest, highest - lowest, 1.0))
    return np.nan_to_num(np.arcsinh((rows - median) / spread), posinf=0.0, neginf=0.0)


def smote(features: Floats, labels: Bools, share: float, rng: np.random.Generator) -> Floats:
    """Synthetic events that bring their share up to `share` (Chawla et al. 2002).

    Each lies at random on the line from an event to one of its five nearest.
    """
    events = features[labels]
    wanted = round(share / (1 - share) * np.sum(~labels)) - len(events)
    if wanted <= 0 or len(events) < 2:
        return events[:0]
    scaled = robust_scale(features, events)
    count = min(_SMOTE_NEIGHBOURS, len(events) - 1)
    nearest = KDTree(scaled).query(scaled, count + 1)[1][:, 1:]
    start = rng.integers(len(events), size=wanted)
    end = nearest[start, rng.integers(count, size=wanted)]
    return events[start] + rng.random((wanted, 1)) * (events[end] - events[start])


def decorrelate(features: Floats, group: Bools, is_training: Bools) -> Floats:
    """Remove each feature's linear dependence on membership of a group, as Fairlearn does."""
    means = pd.DataFrame(features[is_training]).groupby(group[is_training]).mean()
    slope = means.reindex([False, True]).diff().iloc[1].fillna(0).to_numpy()
    return features - np.outer(group - group[is_training].mean(), slope)

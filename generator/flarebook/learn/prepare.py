"""Preprocessing of features. Each transformation is fitted on training rows alone.

The libraries are imported when first needed, since applying a model needs none of them.
"""

import warnings

import numpy as np
import pandas as pd
from scipy.special import ndtri

from flarebook.run.arrays import Bools, Floats

_SMOTE_NEIGHBOURS = 5  # as in Chawla et al. (2002)
_QUANTILES = 1000
NORMAL_REACH = 3.0
"""Normal scores are clipped at this many standard deviations, the range of 1,000 quantiles."""
# Test values are clipped at this many standard deviations, so that none overflows a float32.
_FARTHEST = 1e3


def standardise(train: Floats, test: Floats) -> tuple[Floats, Floats]:
    """Both sides at the training side's mean 0 and deviation 1, with its median where missing."""
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import StandardScaler

    train, test = _finite(train), _finite(test)
    if np.isnan(train).any() or np.isnan(test).any():
        imputer = SimpleImputer(strategy="median", keep_empty_features=True).fit(train)
        train, test = imputer.transform(train), imputer.transform(test)
    scaler = StandardScaler().fit(train)
    return scaler.transform(train), scaler.transform(test).clip(-_FARTHEST, _FARTHEST)


def normal_scores(train: Floats, rows: Floats) -> Floats:
    """Each value's rank among the training values, as a Gaussian deviate; 0 where missing."""
    from sklearn.preprocessing import QuantileTransformer

    ranks = QuantileTransformer(n_quantiles=min(_QUANTILES, len(train)), subsample=None)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of empty columns
        shares = ranks.fit(_finite(train)).transform(_finite(rows))
    return np.nan_to_num(ndtri(shares).clip(-NORMAL_REACH, NORMAL_REACH))


def robust_scale(train: Floats, rows: Floats) -> Floats:
    """Distance from the median in interquartile ranges, logarithmic far out; 0 where missing."""
    from sklearn.preprocessing import RobustScaler

    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of empty columns
        # RobustScaler takes a range below 1e-15 for none, and fluxes can be that small.
        size = np.nanmedian(np.where(train == 0, np.nan, np.abs(_finite(train))), axis=0)
        size = np.nan_to_num(size, nan=1.0)
        scaled = RobustScaler().fit(_finite(train) / size).transform(_finite(rows) / size)
    return np.nan_to_num(np.arcsinh(scaled))


def smote(features: Floats, labels: Bools, share: float, rng: np.random.Generator) -> Floats:
    """Synthetic events that bring their share up to `share` (Chawla et al. 2002).

    Each lies at random on the line from an event to one of its five nearest, and lacks whatever
    either of them lacks.
    """
    from imblearn.over_sampling import SMOTE
    from sklearn.neighbors import NearestNeighbors

    events, wanted = int(labels.sum()), round(share / (1 - share) * np.sum(~labels))
    if wanted <= events or events < 2:
        return features[:0]
    # Distances use the scaled values alone. The raw values and the mask have weight 0 there, and
    # are included so that SMOTE interpolates them.
    is_missing = ~np.isfinite(features)
    parts = [robust_scale(features, features), np.where(is_missing, 0, features), is_missing]
    nearest = NearestNeighbors(
        n_neighbors=min(_SMOTE_NEIGHBOURS + 1, events),
        algorithm="brute",
        metric_params={"w": np.repeat([1.0, 0.0, 0.0], features.shape[1])},
    )
    sampler = SMOTE(
        sampling_strategy={1: wanted}, k_neighbors=nearest, random_state=int(rng.integers(2**31))
    )
    enlarged, _ = sampler.fit_resample(np.hstack(parts), labels.astype(int))
    _, values, missing = np.hsplit(enlarged[len(features) :], len(parts))
    return np.where(missing > 0, np.nan, values)


def decorrelate(features: Floats, group: Bools, is_training: Bools) -> Floats:
    """Remove each feature's linear dependence on membership of a group, as Fairlearn does."""
    means = pd.DataFrame(features[is_training]).groupby(group[is_training]).mean()
    slope = means.reindex([False, True]).diff().iloc[1].fillna(0).to_numpy()
    return features - np.outer(group - group[is_training].mean(), slope)


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)

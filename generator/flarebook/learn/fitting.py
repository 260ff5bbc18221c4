"""Fit a method, by name, on one side of a split and forecast the other."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from flarebook.learn.forest import forest
from flarebook.learn.network import network
from flarebook.learn.regression import linear, logit, probit
from flarebook.learn.splits import Split
from flarebook.learn.svm import svm
from flarebook.run.arrays import Bools, Floats

Competitor = Callable[[Split], Floats]
"""Learns from a split's training rows, and gives the probabilities of its test rows."""

# In deviations. It keeps one wild test value from overflowing single precision.
_FARTHEST = 1e3
# With fewer examples of either outcome there is nothing to learn but their rate.
_FEWEST_OF_A_CLASS = 2


def _climatology(train: Floats, labels: Bools, test: Floats, rng: np.random.Generator) -> Floats:
    return np.full(len(test), labels.mean())


_FITS: dict[str, Callable[..., Floats]] = {
    "mlp": network,
    "svm": svm,
    "svm_weighted": partial(svm, class_weight=20.0),
    "rf": forest,
    "lm": linear,
    "probit": probit,
    "logit": logit,
    "climatology": _climatology,
}


def competitor(method: str, features: Floats, labels: Bools, **settings: float) -> Competitor:
    """The named method, ready to be fitted on any split of these rows."""
    return partial(_fit, method, features, labels, settings)


def known_in_advance(probabilities: Floats) -> Competitor:
    """A forecast that learns nothing, such as persistence."""
    return partial(_look_up, probabilities)


def standardise(train: Floats, test: Floats) -> tuple[Floats, Floats]:
    """Both sides at the training side's mean 0 and deviation 1, with its median where missing."""
    train, test = (np.where(np.isfinite(side), side, np.nan) for side in (train, test))
    if np.isnan(train).any() or np.isnan(test).any():
        medians = pd.DataFrame(train).median().fillna(0).to_numpy()
        train, test = (np.where(np.isnan(side), medians, side) for side in (train, test))
    mean = train.mean(axis=0)
    deviation = np.where(np.ptp(train, axis=0) > 0, train.std(axis=0), np.inf)
    return (train - mean) / deviation, np.clip((test - mean) / deviation, -_FARTHEST, _FARTHEST)


def _fit(
    method: str, features: Floats, labels: Bools, settings: dict[str, float], split: Split
) -> Floats:
    train, test = standardise(features[split.train], features[split.test])
    if np.bincount(labels[split.train], minlength=2).min() < _FEWEST_OF_A_CLASS:
        method, settings = "climatology", {}
    rng = np.random.default_rng(split.seed)
    return _FITS[method](train, labels[split.train], test, rng, **settings)


def _look_up(probabilities: Floats, split: Split) -> Floats:
    return probabilities[split.test]

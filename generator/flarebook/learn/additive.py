"""A generalised additive model: log-odds as a sum of one smooth curve for each feature."""

import numpy as np
from scipy.special import expit

from flarebook.learn.prepare import normal_scores
from flarebook.learn.regression import fit_binary, with_intercept
from flarebook.learn.splits import stratified_folds
from flarebook.run.arrays import Bools, Floats

# Each curve is a sum of cosines over the feature's normal scores, from −3 to 3.
_WAVES = np.arange(1, 5)
_REACH = 3.0
_STIFFNESSES = (0.1, 0.5, 2.5)


def additive(train: Floats, labels: Bools, test: Floats, rng: np.random.Generator) -> Floats:
    """The penalty is on each curve's squared slope; held-out training rows choose its strength."""
    design = _design(train, train)
    roughness = np.append(0, np.tile(_WAVES**2, train.shape[1]))
    held = stratified_folds(labels, 3, rng) == 0

    def held_loss(stiffness: float) -> float:
        log_odds = design[held] @ fit_binary(design[~held], labels[~held], stiffness * roughness)
        return np.logaddexp(0, np.where(labels[held], -log_odds, log_odds)).sum()

    coefficients = fit_binary(design, labels, min(_STIFFNESSES, key=held_loss) * roughness)
    return expit(_design(train, test) @ coefficients)


def _design(train: Floats, rows: Floats) -> Floats:
    position = (np.clip(normal_scores(train, rows), -_REACH, _REACH) + _REACH) / (2 * _REACH)
    return with_intercept(np.cos(np.pi * position[:, :, None] * _WAVES).reshape(len(rows), -1))

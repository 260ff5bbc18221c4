"""A generalised additive model: log-odds as a sum of one smooth curve for each feature."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit

from flarebook.learn.estimator import BinaryClassifier
from flarebook.learn.method import Method
from flarebook.learn.prepare import NORMAL_REACH, normal_scores
from flarebook.learn.splits import stratified_folds, stream
from flarebook.run.arrays import Bools, Floats

_WAVES = np.arange(1, 5)
_STIFFNESSES = (0.1, 0.5, 2.5)


class AdditiveLogit(BinaryClassifier):
    """Each curve is a sum of cosines over its feature's normal scores.

    The penalty is on the curves' squared slopes; a third of the rows, held out, sets its strength.
    """

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def _learn(self, features: Floats, labels: Bools) -> None:
        self.features_ = features
        is_held = stratified_folds(labels, 3, stream(self.random_state or 0, "additive")) == 0
        self.model_ = GridSearchCV(
            LogisticRegression(solver="newton-cholesky"),
            {"C": [1 / stiffness for stiffness in _STIFFNESSES]},
            scoring="neg_log_loss",
            cv=PredefinedSplit(np.where(is_held, 0, -1)),
        ).fit(self._waves(features), labels)

    def _probability(self, features: Floats) -> Floats:
        return self.model_.predict_proba(self._waves(features))[:, 1]

    def _waves(self, features: Floats) -> Floats:
        """The basis cos(kπu) / k, on which a ridge penalty is one on the squared slope."""
        position = (normal_scores(self.features_, features) / NORMAL_REACH + 1) / 2
        return (np.cos(np.pi * position[:, :, None] * _WAVES) / _WAVES).reshape(len(features), -1)


DECLARED = [
    Method(
        "additive",
        "Additive model",
        "statistics",
        "Logistic regression on a smooth curve of each input.",
        AdditiveLogit,
    )
]

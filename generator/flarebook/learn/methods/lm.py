"""The linear probability model: p = β₀ + β · x by least squares, clipped to the range 0 to 1."""

from sklearn.linear_model import Ridge

from flarebook.learn.estimator import BinaryClassifier
from flarebook.learn.method import Method
from flarebook.learn.regression import LEAST_PENALTY
from flarebook.run.arrays import Bools, Floats


class LinearProbability(BinaryClassifier):
    def _learn(self, features: Floats, labels: Bools) -> None:
        self.regression_ = Ridge(LEAST_PENALTY).fit(features, labels.astype(float))

    def _probability(self, features: Floats) -> Floats:
        return self.regression_.predict(features).clip(0, 1)


DECLARED = [
    Method(
        "lm",
        "Linear",
        "statistics",
        "Least squares on the 0 or 1 outcome, clipped to the range of a probability.",
        LinearProbability,
    )
]

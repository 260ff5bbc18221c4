"""The base class that makes Flarebook's own classifiers scikit-learn estimators."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from flarebook.run.arrays import Bools, Floats


class BinaryClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier of two classes, of which the second is the event."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> "BinaryClassifier":
        features, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) != 2:
            found = "1 class" if len(self.classes_) == 1 else "more than two classes"
            raise ValueError(f"Only binary classification is supported. The labels hold {found}.")
        self._learn(features, codes == 1)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        chance = self._probability(validate_data(self, X, dtype=np.float64, reset=False))
        return np.column_stack([1 - chance, chance])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _learn(self, features: Floats, labels: Bools) -> None:
        raise NotImplementedError

    def _probability(self, features: Floats) -> Floats:
        raise NotImplementedError

"""How much each feature tells of an event."""

from flarebook.learn.methods.rf import Forest
from flarebook.learn.scores import ratio
from flarebook.run.arrays import Bools, Floats


def fisher_scores(features: Floats, labels: Bools) -> Floats:
    """The spread between the classes' means over that within them (Chen and Lin 2006)."""
    classes = features[labels], features[~labels]
    between = sum((rows.mean(axis=0) - features.mean(axis=0)) ** 2 for rows in classes)
    return ratio(between, sum(rows.var(axis=0, ddof=1) for rows in classes))


def gini_importance(features: Floats, labels: Bools, seed: int, split_features: int) -> Floats:
    """Each feature's share of the impurity that a random forest's splits remove."""
    forest = Forest(split_features=split_features, random_state=seed)
    return forest.fit(features, labels).feature_importances_

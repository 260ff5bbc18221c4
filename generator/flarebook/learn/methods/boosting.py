"""Gradient-boosted trees, as a rival among the others."""

from typing import Any

from flarebook.learn.boosting import REPEATABLE
from flarebook.learn.method import Method
from flarebook.run.openmp import import_lightgbm


def boosted_trees(trees: int = 100, depth: int = 3, learning_rate: float = 0.05) -> Any:
    return import_lightgbm().LGBMClassifier(
        n_estimators=trees,
        max_depth=depth,
        num_leaves=2**depth,
        learning_rate=learning_rate,
        max_bin=63,
        colsample_bytree=0.5,
        reg_lambda=1.0,
        n_jobs=1,
        **REPEATABLE,
    )


DECLARED = [
    Method(
        "boosting",
        "Boosted trees",
        "ml",
        "Shallow trees, each fitted to what those before it got wrong.",
        boosted_trees,
        grid=tuple(
            {"trees": trees, "depth": depth, "learning_rate": 0.1}
            for trees, depth in ((50, 1), (50, 2), (50, 4))
        ),
    )
]

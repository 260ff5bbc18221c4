"""The learning code that stands in for a library's, against that library.

The forest and the SVM are in `solar_replication`. The rows here are simulated.
"""

from collections.abc import Callable, Iterator
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from benchmarks.harness import Row, timed
from sklearn.inspection import permutation_importance as their_permutation_importance
from sklearn.metrics import average_precision_score
from threadpoolctl import threadpool_limits

from flarebook.learn.boosting import BoostedTrees
from flarebook.learn.explain import permutation_importance
from flarebook.learn.precision import average_precision

ROWS, FEATURES, TREES, DEPTH = 10_000, 108, 1000, 3
PERMUTED_ROWS, PERMUTATIONS, DRAWS = 1000, 3, 1000
WORTH_KEEPING = 3
"""How many times quicker than the library our own code must be."""


def run() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(ROWS, FEATURES))).add_prefix("x")
    labels = (table["x0"] + table["x1"] * table["x2"] + rng.normal(size=ROWS) > 1).to_numpy()
    theirs = lightgbm.LGBMClassifier(
        max_depth=DEPTH, n_estimators=TREES, max_bin=63, n_jobs=1, verbosity=-1
    ).fit(table[:3000], labels[:3000])
    ours = BoostedTrees.from_lightgbm(theirs.booster_, list(table), DEPTH)
    ours.shap(table[:1]), ours.log_odds(table[:1])  # compiles
    work = f"{ROWS:,} rows through {TREES:,} trees"
    yield _row(
        f"Log-odds of {work}, against LightGBM",
        lambda: ours.log_odds(table),
        lambda: theirs.predict(table, raw_score=True),
    )
    yield _row(
        f"SHAP values of {work}, against LightGBM",
        lambda: ours.shap(table).to_numpy(),
        lambda: theirs.predict(table, pred_contrib=True),
    )
    some, known = table[-PERMUTED_ROWS:], labels[-PERMUTED_ROWS:]
    yield _row(
        f"{PERMUTATIONS} permutations of each feature, against scikit-learn",
        lambda: permutation_importance(ours, some, known, rng, PERMUTATIONS)["importance"][0],
        lambda: their_permutation_importance(
            theirs, some, known, n_repeats=PERMUTATIONS, random_state=0
        ).importances_mean.max(),
    )
    scores, weights = ours.log_odds(table), rng.poisson(1, (DRAWS, ROWS)).astype(float)
    yield _row(
        f"Average precision in {DRAWS:,} resamples, against scikit-learn",
        lambda: np.hstack([average_precision(scores, labels, w.T) for w in np.split(weights, 20)]),
        lambda: [average_precision_score(labels, scores, sample_weight=w) for w in weights],
    )


def _row(work: str, ours: Callable[[], Any], theirs: Callable[[], Any]) -> Row:
    with threadpool_limits(1):
        (found, seconds), (expected, baseline) = timed(ours), timed(theirs)
    agreement = f"within {np.abs(np.subtract(found, expected)).max():.0e}"
    is_met = baseline >= WORTH_KEEPING * seconds
    return Row(work, seconds, f"{WORTH_KEEPING}×", is_met, baseline, agreement=agreement)


if __name__ == "__main__":
    for row in run():
        print(row.markdown(), flush=True)

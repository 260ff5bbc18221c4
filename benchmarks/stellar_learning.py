"""Training, SHAP for every curve and 50 permutations, against the paper's tools.

The features are those of simulated variable curves, as many as the paper has at `scale` 1.
"""

import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import shap
from benchmarks.harness import Row, timed
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.inspection import permutation_importance as their_permutation_importance
from sklearn.metrics import average_precision_score
from threadpoolctl import threadpool_limits

from flarebook.learn.boosting import BoostedTrees
from flarebook.learn.explain import permutation_importance
from flarebook.learn.splits import stratified_folds
from flarebook.run.cache import caching
from flarebook.stellar.features.declarations import PAPER_FEATURES
from flarebook.stellar.model.classifier import load_model
from flarebook.stellar.study.sample import simulated_sample, simulated_variables

CURVES, LABELLED = 31_832, 13_851
STEPS = ("training", "SHAP", "50 permutations")


@dataclass(frozen=True)
class Problem:
    everything: pd.DataFrame
    train: pd.DataFrame
    train_labels: np.ndarray
    test: pd.DataFrame
    test_labels: np.ndarray


def run(scale: float = 1.0) -> list[Row]:
    with TemporaryDirectory() as folder, caching(Path(folder)):  # simulates each curve once
        problem, tiny = _problem(scale), _problem(0.02)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        _ours(tiny)  # compiles
        ours, our_precision, our_top = _ours(problem)
        theirs, their_precision, their_top = _theirs(problem)
    agreement = (
        f"average precision {our_precision:.3f} against {their_precision:.3f}; "
        f"{len({*our_top} & {*their_top})} of the 6 leading features shared; "
        + ", ".join(f"{s} {b / a:.0f}×" for s, a, b in zip(STEPS, ours, theirs, strict=True))
    )
    work = f"Stellar training, SHAP and 50 permutations, {len(problem.everything):,} curves"
    met = sum(theirs) >= 10 * sum(ours) and our_precision >= their_precision
    target = "10×, at no lower average precision"
    return [Row(work, sum(ours), target, met, sum(theirs), agreement=agreement)]


def _problem(scale: float) -> Problem:
    curves, labelled = round(CURVES * scale), round(LABELLED * scale)
    size = max(round(1.35 * curves), 1000)
    sample = simulated_sample(size, load_model(), seed=0)
    # scikit-learn's trees take neither missing values nor any past single precision.
    features, known = (
        table[PAPER_FEATURES].fillna(-1000).clip(-1e30, 1e30)
        for table in (simulated_variables(size, load_model(), seed=0)[1][:curves], sample.features)
    )
    drawn = np.random.default_rng(0).permutation(len(known))[:labelled]
    known, flare = known.iloc[drawn], sample.flare[drawn]
    is_test = stratified_folds(flare, 5, np.random.default_rng(0)) == 0
    return Problem(features, known[~is_test], flare[~is_test], known[is_test], flare[is_test])


def _ours(problem: Problem) -> tuple[list[float], float, list[str]]:
    rng = np.random.default_rng(0)
    model, training = timed(lambda: BoostedTrees.fit(problem.train, problem.train_labels, seed=0))
    _, explaining = timed(lambda: model.shap(problem.everything))
    importance, permuting = timed(
        lambda: permutation_importance(model, problem.test, problem.test_labels, rng)
    )
    top = importance["feature"][:6].tolist()
    precision = average_precision_score(problem.test_labels, model.probability(problem.test))
    return [training, explaining, permuting], precision, top


def _theirs(problem: Problem) -> tuple[list[float], float, list[str]]:
    model = GradientBoostingClassifier(n_estimators=1000, random_state=0)
    _, training = timed(lambda: model.fit(problem.train, problem.train_labels))
    _, explaining = timed(lambda: shap.TreeExplainer(model).shap_values(problem.everything))
    importance, permuting = timed(
        lambda: their_permutation_importance(
            model, problem.test, problem.test_labels, n_repeats=50, random_state=0
        )
    )
    top = problem.test.columns[np.argsort(-importance.importances_mean)[:6]].tolist()
    precision = average_precision_score(
        problem.test_labels, model.predict_proba(problem.test)[:, 1]
    )
    return [training, explaining, permuting], precision, top


if __name__ == "__main__":
    for row in run(float(sys.argv[1]) if len(sys.argv) > 1 else 1.0):
        print(row.markdown())

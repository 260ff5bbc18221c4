"""One replication of the solar paper, seven methods and two targets, against stock libraries.

It runs on real SHARP keywords if FLAREBOOK_TEST_DATA names the archives, else on simulated rows.
"""

import os
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from benchmarks.harness import Row, timed
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from flarebook.learn.fitting import Learner, Task, run_trial
from flarebook.learn.methods.svm import CALIBRATION_FOLDS
from flarebook.learn.scores import probability_scores
from flarebook.learn.splits import Split, halves, stream
from flarebook.run.arrays import Bools, Floats
from flarebook.solar.settings import SolarSettings
from flarebook.solar.study.paper import settings_for
from flarebook.solar.study.plan import plan_study

ROWS = 23_134
TARGETS = ("m1", "c1")
TOLERANCES = {"auc": 0.003, "bss": 0.01}


def run(scale: float = 1.0) -> list[Row]:
    """A row for the whole replication, and one for each estimator that is Flarebook's own."""
    data, features, labels = _sample(round(ROWS * scale))
    split = halves(np.arange(len(features)), stream(0, "benchmark"))
    tiny = Split(split.train[:: len(split.train) // 300], split.test[:9], 0)
    stock = {"rf": stock_forest, "svm": stock_svm, "svm_weighted": stock_svm}
    fits = []
    with threadpool_limits(1):
        for target, outcomes in labels.items():
            task = Task(features, outcomes, np.arange(len(outcomes)))
            for method, settings in settings_for(target).items():
                ours = Learner.of(method, settings)
                _fit(ours, task, tiny)  # compiles
                own = _fit(ours, task, split)
                other = (
                    _fit(Learner(stock[method], settings), task, split) if method in stock else own
                )
                fits.append((method, own, other))
    sample = f"two targets, {len(features):,} {data} rows"
    return [
        _row(f"One solar replication: seven methods, {sample}", 10, fits),
        _row(f"The forest: {sample}", 3, [fit for fit in fits if fit[0] == "rf"]),
        _row(f"The SVM: {sample}", 3, [fit for fit in fits if fit[0] == "svm"]),
    ]


def stock_forest(trees: int, split_features: int) -> RandomForestClassifier:
    return RandomForestClassifier(trees, max_features=split_features)


def stock_svm(gamma: float, cost: float, event_weight: float) -> CalibratedClassifierCV:
    machine = SVC(C=cost, gamma=gamma, class_weight={0: 1, 1: event_weight})
    folds = StratifiedKFold(CALIBRATION_FOLDS, shuffle=True, random_state=0)
    return CalibratedClassifierCV(machine, cv=folds, ensemble=False)


def _fit(learner: Learner, task: Task, split: Split) -> dict[str, float]:
    trial, seconds = timed(partial(run_trial, {"": learner}, task, split))
    return probability_scores(trial.probabilities[""], trial.outcomes) | {"seconds": seconds}


def _row(work: str, factor: int, fits: list[Any]) -> Row:
    ours, baseline = (sum(fit[side]["seconds"] for fit in fits) for side in (1, 2))
    gaps = {
        name: max(abs(own[name] - other[name]) for _, own, other in fits) for name in TOLERANCES
    }
    is_met = baseline >= factor * ours and all(gaps[name] <= TOLERANCES[name] for name in gaps)
    agreement = "; ".join(f"{name.upper()} within {gap:.4f}" for name, gap in gaps.items())
    target = f"{factor}×, AUC within 0.003 and BSS within 0.01"
    return Row(work, ours, target, is_met, baseline, "s", agreement)


def _sample(count: int) -> tuple[str, Floats, dict[str, Bools]]:
    rng = stream(0, "sample")
    if folder := os.environ.get("FLAREBOOK_TEST_DATA"):
        solar = Path(folder) / "solar"
        settings = SolarSettings(
            sharp=(str(solar / "sharp-hourly"),),
            flares=(str(solar / "goes-swpc-2010-2025"),),
            regions=(str(solar / "harp-noaa-map"),),
            start=date(2012, 10, 1),
            end=date(2016, 1, 13),
        )
        sample = plan_study(settings, seed=0, simulated=False).sample
        rows = rng.choice(len(sample.rows), count, replace=count > len(sample.rows))
        return "real", sample.features[rows], {t: sample.outcomes(t)[rows] for t in TARGETS}
    causes = rng.normal(size=(count, 4))
    features = causes @ rng.normal(size=(4, 13)) + 0.3 * rng.normal(size=(count, 13))
    draws = rng.random(count)
    labels = {
        "m1": draws < expit(2.5 * causes[:, 0] - 5),
        "c1": draws < expit(2 * causes[:, 0] - 1.7),
    }
    return "simulated", features, labels


if __name__ == "__main__":
    for row in run():
        print(row.markdown())

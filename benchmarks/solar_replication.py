"""One replication of the solar paper, seven methods and two targets, against stock libraries.

It runs on real SHARP keywords if FLAREBOOK_TEST_DATA names the archives, else on simulated rows.
"""

import os
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import statsmodels.api as sm
from benchmarks.harness import Row, timed
from flarebook.learn.svm import CALIBRATION_FOLDS
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from flarebook.learn import network
from flarebook.learn.fitting import competitor, standardise
from flarebook.learn.scores import probability_scores
from flarebook.learn.splits import Split, halves, stream
from flarebook.run.arrays import Bools, Floats
from flarebook.solar.archive import load_archive
from flarebook.solar.keywords import to_model_scale
from flarebook.solar.settings import SolarSettings
from flarebook.solar.study.paper import settings_for
from flarebook.solar.study.sample import is_on_the_hour

ROWS = 23_134
TARGETS = ("m1", "c1")
TOLERANCES = {"auc": 0.003, "bss": 0.01}


def run(scale: float = 1.0) -> list[Row]:
    data, features, labels = _sample(round(ROWS * scale))
    split = halves(np.arange(len(features)), stream(0, "benchmark"))
    ours = baseline = 0.0
    gaps: dict[str, dict[str, float]] = {score: {} for score in TOLERANCES}
    with threadpool_limits(1):
        for target, outcomes in labels.items():
            for method, settings in settings_for(target).items():
                fit = competitor(method, features, outcomes, **settings)
                fit(Split(split.train[:: len(split.train) // 300], split.test[:9], 0))  # compiles
                own, seconds = timed(partial(fit, split))
                ours += seconds
                stock, seconds = timed(partial(_stock, method, settings, features, outcomes, split))
                baseline += seconds
                scores = [probability_scores(each, outcomes[split.test]) for each in (own, stock)]
                for score, found in gaps.items():
                    found[f"{method}, {target}"] = abs(scores[0][score] - scores[1][score])
    agrees = all(max(gaps[score].values()) <= limit for score, limit in TOLERANCES.items())
    agreement = "; ".join(
        f"{score.upper()} within {max(found.values()):.4f} ({max(found, key=found.__getitem__)})"
        for score, found in gaps.items()
    )
    work = f"One solar replication: seven methods, two targets, {len(features):,} {data} rows"
    target = "10×, AUC within 0.003 and BSS within 0.01"
    return [Row(work, ours, target, agrees and baseline >= 10 * ours, baseline, "s", agreement)]


def _sample(count: int) -> tuple[str, Floats, dict[str, Bools]]:
    rng = stream(0, "sample")
    if folder := os.environ.get("FLAREBOOK_TEST_DATA"):
        solar = Path(folder) / "solar"
        archive = load_archive(
            SolarSettings(
                sharp=(str(solar / "sharp-hourly"),),
                flares=(str(solar / "goes-swpc-2010-2025"),),
                regions=(str(solar / "harp-noaa-map"),),
            )
        )
        rows = archive.rows.dropna()
        times = rows["record_time"]
        rows = rows[is_on_the_hour(times, 3) & times.between("2012-10-01", "2016-01-14")]
        rows = rows.sample(count, replace=count > len(rows), random_state=rng)
        labels = {target: rows[f"observed_{target}"].to_numpy(bool) for target in TARGETS}
        return "real", to_model_scale(rows, archive.predictors).to_numpy(), labels
    causes = rng.normal(size=(count, 4))
    features = causes @ rng.normal(size=(4, 13)) + 0.3 * rng.normal(size=(count, 13))
    luck = rng.random(count)
    labels = {
        "m1": luck < expit(2.5 * causes[:, 0] - 5),
        "c1": luck < expit(2 * causes[:, 0] - 1.7),
    }
    return "simulated", features, labels


def _stock(
    method: str, settings: dict[str, float], features: Floats, labels: Bools, split: Split
) -> Floats:
    train, test = standardise(features[split.train], features[split.test])
    known = labels[split.train]
    if method == "lm":
        return LinearRegression().fit(train, known).predict(test).clip(0, 1)
    if method == "probit":
        return sm.Probit(known, sm.add_constant(train)).fit(disp=0).predict(sm.add_constant(test))
    with warnings.catch_warnings(action="ignore"):  # the network stops at nnet's 100 iterations
        model = _classifier(method, settings, train, known, split.seed).fit(train, known)
    return model.predict_proba(test)[:, 1]


def _classifier(
    method: str, settings: dict[str, float], train: Floats, labels: Bools, seed: int
) -> MLPClassifier:
    if method == "logit":
        return LogisticRegression(C=np.inf, solver="newton-cholesky")
    if method == "rf":
        tries = settings["split_features"]
        return RandomForestClassifier(settings["trees"], max_features=tries, random_state=seed)
    if method == "mlp":
        return _network(int(settings["size"]), settings["decay"], train, labels, seed)
    weights = {False: 1, True: settings.get("class_weight", 1)}
    machine = SVC(C=settings["cost"], gamma=settings["gamma"], class_weight=weights)
    folds = StratifiedKFold(CALIBRATION_FOLDS, shuffle=True, random_state=seed)
    return CalibratedClassifierCV(machine, cv=folds, ensemble=False)


def _network(size: int, decay: float, train: Floats, labels: Bools, seed: int) -> MLPClassifier:
    """Set to start from the same weights as ours, since the start decides where a network ends."""
    model = MLPClassifier(
        (size,), "logistic", solver="lbfgs", alpha=2 * decay, max_iter=1, warm_start=True
    ).fit(train, labels)
    start = network.starting_weights(train.shape[1], size, np.random.default_rng(seed))
    hidden = start[1 + size :].reshape(size, -1)
    model.coefs_ = [hidden[:, 1:].T, start[1 : 1 + size, None]]
    model.intercepts_ = [hidden[:, 0], start[:1]]
    return model.set_params(max_iter=network.ITERATIONS)


if __name__ == "__main__":
    for row in run():
        print(row.markdown())

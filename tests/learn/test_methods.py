"""Each method against an independent one, and on awkward data."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import f_classif
from sklearn.model_selection import PredefinedSplit
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from flarebook.learn.explain import fisher_scores
from flarebook.learn.fitting import Learner, Task, Training, run_trial
from flarebook.learn.methods import METHODS
from flarebook.learn.methods.lm import LinearProbability
from flarebook.learn.methods.mlp import network
from flarebook.learn.methods.probit import Probit
from flarebook.learn.methods.rf import Forest
from flarebook.learn.methods.svm import GaussianSVM
from flarebook.learn.prepare import standardise
from flarebook.learn.regression import fit_binary, with_intercept
from flarebook.learn.scores import probability_scores
from flarebook.learn.splits import Split, stratified_folds

FITTED = {name: Learner.of(name) for name, method in METHODS.items() if method.make}
RNG = np.random.default_rng(0)
FEATURES = RNG.normal(size=(1600, 6))
TRUTH = expit(2 * FEATURES[:, 0] + 1.5 * FEATURES[:, 1] * FEATURES[:, 2] - 1.5)
LABELS = RNG.random(1600) < TRUTH
HALF = 800
SPLIT = Split(np.arange(HALF), np.arange(HALF, 1600), seed=7)


def trial(learners, features=FEATURES, labels=LABELS, split=SPLIT):
    return run_trial(learners, Task(features, labels, np.arange(len(labels))), split)


def forecast(method, features=FEATURES, labels=LABELS, split=SPLIT):
    return trial({method: FITTED[method]}, features, labels, split).probabilities[method]


@pytest.fixture(scope="module", params=["smooth", "tied", "heavy-tailed", "real"])
def halves(request):
    """Training features and labels, then test features and labels."""
    features, labels = FEATURES, LABELS
    if request.param == "tied":  # many rows are equal, some with different labels
        features = np.column_stack([FEATURES[:, :3].round(), FEATURES[:, 3:] > 1])
    elif request.param == "heavy-tailed":  # and not standardised: it spans ten decades
        features = np.sinh(FEATURES**3 / 4)
    elif request.param == "real":
        path = request.getfixturevalue("real_data") / "solar/sharp-hourly/sharp_hourly.csv.gz"
        table = pd.read_csv(path, nrows=40_000, dtype=str).rename(columns=str.upper)
        names = ["USFLUX", "TOTUSJH", "TOTPOT", "MEANSHR", "SHRGT45", "SAVNCPP"]
        table = table[[*names, "R_VALUE"]].apply(pd.to_numeric, errors="coerce")
        table = table.dropna().sample(1600, random_state=0)
        labels = (table["R_VALUE"] > table["R_VALUE"].quantile(0.8)).to_numpy()
        features = np.vstack(standardise(*np.split(table[names].to_numpy(), 2)))
    return features[:HALF], labels[:HALF], features[HALF:], labels[HALF:]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [Forest(20), GaussianSVM(), LinearProbability(), Probit()])
def test_our_estimators_pass_scikit_learns_checks(estimator):
    results = check_estimator(estimator)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize(
    ("method", "model"), [("lm", sm.OLS), ("probit", sm.Probit), ("logit", sm.Logit)]
)
def test_regressions_are_those_of_statsmodels(method, model):
    fitted = model(LABELS[:HALF] * 1.0, sm.add_constant(FEATURES[:HALF])).fit()
    expected = fitted.predict(sm.add_constant(FEATURES[HALF:])).clip(0, 1)
    np.testing.assert_allclose(forecast(method), expected, atol=1e-5)
    repeated = np.column_stack([FEATURES, 2 * FEATURES[:, 0], np.ones(1600)])
    np.testing.assert_allclose(forecast(method, repeated), expected, atol=1e-5)


def test_the_penalised_fit_is_where_its_gradient_vanishes():
    penalty = np.array([0, 0, 1, 10, 100, 1e3, 1e4])
    for outcomes in (LABELS, TRUTH, np.tile(LABELS, 8)):
        design = with_intercept(np.resize(FEATURES, (len(outcomes), 6)))
        found = fit_binary(design, outcomes, penalty)
        gradient = (outcomes - expit(design @ found)) @ design - penalty * found
        np.testing.assert_allclose(gradient, 0, atol=0.01)


@pytest.mark.parametrize(("gamma", "cost", "weight"), [(0.1, 10, 1), (0.1, 10, 20), (1e-3, 100, 2)])
def test_the_svm_is_libsvms(halves, gamma, cost, weight):
    train, labels, test, _ = halves
    folds = stratified_folds(labels, 5, np.random.default_rng(7))
    machine = SVC(C=cost, gamma=gamma, class_weight={False: 1, True: weight})
    theirs = CalibratedClassifierCV(machine, cv=PredefinedSplit(folds), ensemble=False)
    ours = GaussianSVM(gamma, cost, weight, random_state=7)
    found, expected = (model.fit(train, labels).predict_proba(test) for model in (ours, theirs))
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_the_svm_is_libsvms_on_rows_enough_to_start_from_a_guess():
    rng = np.random.default_rng(1)
    features = rng.normal(size=(4200, 3))
    labels = features[:, 0] + rng.normal(size=4200) > 1.5
    ours = GaussianSVM(0.01, 10, 2, random_state=0).fit(features, labels)
    theirs = SVC(C=10, gamma=0.01, class_weight={False: 1, True: 2}).fit(features, labels)
    found = ours.kernel_.times(ours.dual_coef_, FEATURES[:, :3]) + ours.intercept_
    np.testing.assert_allclose(found, theirs.decision_function(FEATURES[:, :3]), atol=0.02)


def test_the_forest_is_scikit_learns_but_for_chance(halves):
    train, labels, test, outcomes = halves
    trees = 200
    theirs = RandomForestClassifier(trees, max_features=3, random_state=0).fit(train, labels)
    ours = Forest(trees, 3, random_state=0).fit(train, labels)
    found, expected = (model.predict_proba(test)[:, 1] for model in (ours, theirs))
    by_chance = np.sqrt(2 * np.mean(expected * (1 - expected)) / trees)  # between two sets of votes
    assert np.std(found - expected) < 1.3 * by_chance
    assert probability_scores(found, outcomes) == pytest.approx(
        probability_scores(expected, outcomes), abs=0.015
    )
    spread = np.std([tree.feature_importances_ for tree in theirs.estimators_], axis=0)
    gap = np.abs(ours.feature_importances_ - theirs.feature_importances_)
    assert (gap < 4 * spread * np.sqrt(2 / trees)).all()


def test_a_solver_that_stops_short_says_so():
    with pytest.warns(ConvergenceWarning, match="after 1 rounds"):
        GaussianSVM(max_rounds=1).fit(FEATURES, LABELS)
    learners = {"hasty": Learner.of("svm", {"max_rounds": 1}), "svm": FITTED["svm"]}
    assert trial(learners).unconverged == ("hasty",)
    assert trial({"probit": FITTED["probit"]}, labels=FEATURES[:, 0] > 0).unconverged == ("probit",)


def test_the_network_minimises_nnets_objective():
    model = network(2, decay=0.5)[-1].set_params(max_iter=1000, tol=1e-9, random_state=0)
    model.fit(FEATURES, LABELS)

    def objective(weights):
        hidden = expit(FEATURES @ weights[:12].reshape(6, 2) + model.intercepts_[0])
        chance = expit(hidden @ weights[12:] + model.intercepts_[1])
        return -np.log(np.where(LABELS, chance, 1 - chance)).sum() + 0.5 * weights @ weights

    weights = np.concatenate([layer.ravel() for layer in model.coefs_])
    assert np.abs(approx_fprime(weights, objective, 1e-6)).max() < 0.05 * np.abs(weights).max()


def test_the_additive_model_finds_curves_that_no_line_could():
    rng = np.random.default_rng(3)
    x = rng.normal(size=(4000, 3))
    truth = expit(1.5 * x[:, 0] ** 2 + 2 * np.tanh(x[:, 1]) - 2)
    split = Split(np.arange(3000), np.arange(3000, 4000), seed=0)
    found = forecast("additive", np.exp(2 * x), rng.random(4000) < truth, split)
    assert np.abs(found - truth[3000:]).mean() < 0.03


def test_a_forecast_depends_on_no_other_test_row_and_no_test_label():
    features, labels = FEATURES.copy(), LABELS.copy()
    features[1200:] = 100 + 7 * features[1200:]
    labels[HALF:] = ~labels[HALF:]
    changed, original = trial(FITTED, features, labels), trial(FITTED)
    for method in FITTED:
        np.testing.assert_allclose(
            changed.probabilities[method][:400], original.probabilities[method][:400], atol=1e-5
        )


@pytest.mark.parametrize("events", [0, 1, 2, 30])
def test_awkward_data_still_gives_probabilities(events):
    features = np.column_stack([FEATURES[:120, :2], np.ones(120), np.full(120, np.nan)])
    features[:events, 0] += 50  # separable
    features[5:60:7, 1], features[100, 0], features[101, 1] = np.nan, 1e300, np.inf
    split = Split(np.arange(60), np.arange(60, 120), seed=0)
    found = trial(FITTED, features, np.arange(120) < events, split)
    assert found.failures == {}
    assert all(((p >= 0) & (p <= 1)).all() for p in found.probabilities.values())


def test_fisher_scores_are_the_f_statistic_in_balanced_classes():
    labels = np.median(TRUTH) < TRUTH
    expected = f_classif(FEATURES, labels)[0]
    np.testing.assert_allclose(fisher_scores(FEATURES, labels) * 1600, expected)


def test_tuning_on_held_out_groups_does_not_reward_memory():
    """Each group is ten copies of one row, whose label is pure chance."""
    features, labels = FEATURES[:80].repeat(10, axis=0), LABELS[100:180].repeat(10)
    forest = Learner(Forest, {"trees": 30}, grid=({"node_share": 0}, {"node_share": 0.9}))

    def chosen(groups):
        return forest.forecast(Training(features, labels, groups, 0), features[:1]).chosen

    assert chosen(np.arange(800)) == {"node_share": 0}
    assert chosen(np.arange(800) // 10) == {"node_share": 0.9}

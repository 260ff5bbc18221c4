import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif
from sklearn.model_selection import PredefinedSplit
from sklearn.svm import SVC

from flarebook.learn import network
from flarebook.learn.fitting import competitor, standardise
from flarebook.learn.importance import fisher_scores, gini_importance
from flarebook.learn.scores import probability_scores
from flarebook.learn.splits import Split, stratified_folds
from flarebook.learn.tuning import cross_validated_brier
from flarebook.run.parallel import workers

FITTED = ["mlp", "svm", "svm_weighted", "rf", "lm", "probit", "logit", "climatology"]
RNG = np.random.default_rng(0)
FEATURES = RNG.normal(size=(3000, 6))
TRUTH = expit(2 * FEATURES[:, 0] + 1.5 * FEATURES[:, 1] * FEATURES[:, 2] - 1.5)
LABELS = RNG.random(3000) < TRUTH
SPLIT = Split(np.arange(1500), np.arange(1500, 3000), seed=7)
TRAIN, TEST = standardise(FEATURES[:1500], FEATURES[1500:])


def forecast(method, features=FEATURES, labels=LABELS, **settings):
    return competitor(method, features, labels, **settings)(SPLIT)


@pytest.mark.parametrize(
    ("method", "model"), [("lm", sm.OLS), ("probit", sm.Probit), ("logit", sm.Logit)]
)
def test_regressions_are_those_of_statsmodels(method, model):
    fitted = model(LABELS[:1500] * 1.0, sm.add_constant(FEATURES[:1500])).fit()
    expected = fitted.predict(sm.add_constant(FEATURES[1500:])).clip(0, 1)
    np.testing.assert_allclose(forecast(method), expected, atol=1e-6)


@pytest.mark.parametrize(("gamma", "cost", "weight"), [(0.1, 10, 1), (0.1, 10, 20), (1e-3, 100, 2)])
def test_the_svm_is_libsvms(gamma, cost, weight):
    folds = stratified_folds(LABELS[:1500], 5, np.random.default_rng(SPLIT.seed))
    machine = SVC(C=cost, gamma=gamma, class_weight={False: 1, True: weight})
    model = CalibratedClassifierCV(machine, cv=PredefinedSplit(folds), ensemble=False)
    expected = model.fit(TRAIN, LABELS[:1500]).predict_proba(TEST)[:, 1]
    found = forecast("svm", gamma=gamma, cost=cost, class_weight=weight)
    np.testing.assert_allclose(found, expected, atol=0.005)


def test_the_forest_is_scikit_learns_but_for_chance():
    model = RandomForestClassifier(500, max_features=3, random_state=0).fit(TRAIN, LABELS[:1500])
    expected, found = model.predict_proba(TEST)[:, 1], forecast("rf", split_features=3)
    by_chance = np.sqrt(2 * np.mean(expected * (1 - expected)) / 500)  # between two sets of votes
    assert np.std(found - expected) < 1.25 * by_chance
    assert probability_scores(found, LABELS[1500:]) == pytest.approx(
        probability_scores(expected, LABELS[1500:]), abs=0.005
    )
    gini = gini_importance(TRAIN, LABELS[:1500], np.random.default_rng(0), 3)
    np.testing.assert_allclose(gini, model.feature_importances_, atol=0.01)


def test_the_network_minimises_nnets_objective():
    def objective(weights):
        units = weights[5:].reshape(4, 7)
        chance = expit(weights[0] + expit(units[:, 0] + TRAIN @ units[:, 1:].T) @ weights[1:5])
        return -np.log(np.where(LABELS[:1500], chance, 1 - chance)).sum() + 0.1 * weights @ weights

    weights = network.starting_weights(6, 4, np.random.default_rng(0))
    loss, gradient = network._objective(weights, network._as_columns(TRAIN), LABELS[:1500], 4, 0.1)
    assert loss == pytest.approx(objective(weights))
    np.testing.assert_allclose(gradient, approx_fprime(weights, objective, 1e-6), atol=0.01)
    errors = {method: np.std(forecast(method) - TRUTH[1500:]) for method in ("mlp", "logit")}
    assert errors["mlp"] < errors["logit"] / 2


@pytest.mark.parametrize("method", FITTED)
def test_a_forecast_depends_on_no_other_test_row_and_no_test_label(method):
    features, labels = FEATURES.copy(), LABELS.copy()
    features[2000:] = 100 + 7 * features[2000:]
    labels[1500:] = ~labels[1500:]
    changed = forecast(method, features, labels)
    np.testing.assert_allclose(changed[:500], forecast(method)[:500], atol=1e-5)


@pytest.mark.parametrize("method", FITTED)
@pytest.mark.parametrize("events", [0, 1, 2, 30])
def test_awkward_data_still_gives_probabilities(method, events):
    features = np.column_stack([FEATURES[:120, :2], np.ones(120), np.full(120, np.nan)])
    features[:events, 0] += 50  # separable
    features[5:60:7, 1], features[100, 0], features[101, 1] = np.nan, 1e300, np.inf
    split = Split(np.arange(60), np.arange(60, 120), seed=0)
    found = competitor(method, features, np.arange(120) < events)(split)
    assert ((found >= 0) & (found <= 1)).all()


def test_fisher_scores_are_the_f_statistic_in_balanced_classes():
    labels = np.median(TRUTH) < TRUTH
    np.testing.assert_allclose(
        fisher_scores(FEATURES, labels) * 3000, f_classif(FEATURES, labels)[0]
    )


def test_tuning_finds_that_an_interaction_needs_hidden_units():
    candidates = [{"size": 1}, {"size": 4}, {"size": 4, "decay": 1000}]
    rng = np.random.default_rng(0)
    with workers(1):
        found = cross_validated_brier("mlp", candidates, TRAIN, LABELS[:1500], folds=3, rng=rng)
    assert list(found.argsort()) == [1, 0, 2]
    assert found[1] == pytest.approx(np.mean(TRUTH * (1 - TRUTH)), abs=0.015)

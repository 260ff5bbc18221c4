import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics

from flarebook.learn import precision, prepare
from flarebook.learn.boosting import BoostedTrees
from flarebook.learn.explain import ice_curves, permutation_importance


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(900, 4)), columns=[*"abcd"]).assign(constant=1.0)
    labels = rng.random(900) < expit(3 * features["a"] + 2 * features["b"] * features["c"])
    features = features.mask(rng.random(features.shape) < 0.1)
    model = BoostedTrees.fit(features[:600], labels[:600], seed=0, trees=60)
    return model, features[600:], labels[600:].to_numpy()


def test_permutation_importance_equals_predicting_anew(fitted):
    model, features, labels = fitted
    table = permutation_importance(model, features, labels, np.random.default_rng(1), 5)
    rng = np.random.default_rng(1)
    shuffles = [rng.permutation(len(labels)) for _ in range(5)]
    before = model.probability(features)
    for row in table.itertuples():
        column = features[row.feature].to_numpy()
        after = [model.probability(features.assign(**{row.feature: column[s]})) for s in shuffles]
        falls = [np.mean((before > 0.5) == labels) - np.mean((p > 0.5) == labels) for p in after]
        rises = [metrics.log_loss(labels, p) - metrics.log_loss(labels, before) for p in after]
        expected = (np.mean(falls), np.std(falls), np.mean(rises))
        assert (row.importance, row.importance_std, row.loss) == pytest.approx(expected, abs=1e-9)
    assert table["feature"][0] == "a"


def test_ice_curves_equal_predicting_anew(fitted):
    model, features, _ = fitted
    curves = ice_curves(model, features[:20], ["b"], features)
    changed = features.iloc[curves["row"]].assign(b=curves["value"].to_numpy())
    np.testing.assert_allclose(curves["probability"], model.probability(changed))


def test_precision_and_recall_agree_with_scikit_learn():
    rng = np.random.default_rng(2)
    outcomes = rng.random(400) < 0.2
    scores, weights = np.round(rng.normal(outcomes, 1), 1), rng.poisson(1, (400, 3)).astype(float)
    expected = [
        metrics.average_precision_score(outcomes, scores, sample_weight=w) for w in weights.T
    ]
    np.testing.assert_allclose(precision.average_precision(scores, outcomes, weights), expected)
    theirs, recall, _ = metrics.precision_recall_curve(outcomes, scores)
    curve = precision.precision_recall(scores, outcomes)
    assert precision.precision_at(curve, 0.8) == theirs[recall >= 0.8][-1]
    ours = precision.yes_no_scores(scores > 1, outcomes)
    reference = metrics.precision_recall_fscore_support(outcomes, scores > 1, average="binary")
    assert [ours["precision"], ours["recall"], ours["f1"]] == pytest.approx(reference[:3])


def test_smote_fills_the_share_with_points_between_events():
    rng = np.random.default_rng(4)
    labels = np.arange(1000) < 40
    features = rng.normal(size=(1000, 2))
    features[labels, 1] = 2 * features[labels, 0] + 1
    added = prepare.smote(features, labels, 0.2, rng)
    assert len(added) == 200
    np.testing.assert_allclose(added[:, 1], 2 * added[:, 0] + 1)
    assert np.ptp(added[:, 0]) <= np.ptp(features[labels, 0])


def test_decorrelation_is_learned_on_the_training_side():
    rng = np.random.default_rng(5)
    group, is_training = rng.random(500) < 0.4, np.arange(500) < 400
    features = rng.normal(size=(500, 1)) + 3 * group[:, None]
    cleaned = prepare.decorrelate(features, group, is_training)
    assert np.corrcoef(cleaned[:400, 0], group[:400])[0, 1] == pytest.approx(0, abs=1e-12)
    features[400:] = 99
    np.testing.assert_array_equal(
        prepare.decorrelate(features, group, is_training)[:400], cleaned[:400]
    )


def test_smote_keeps_what_is_missing_missing():
    rng = np.random.default_rng(4)
    features, labels = rng.normal(size=(200, 3)) * [1, 1e32, 1], np.arange(200) < 10
    features[labels, 2] = np.nan
    added = prepare.smote(features, labels, 0.2, rng)
    assert list(np.isnan(added).mean(axis=0)) == [0, 0, 1]


def test_scaling_does_not_depend_on_the_unit():
    values = np.random.default_rng(6).lognormal(size=(300, 1)) * [1, 1e-18, 1e30]
    for scale in (prepare.robust_scale, prepare.normal_scores):
        scaled = scale(values, values)
        np.testing.assert_allclose(scaled, scaled[:, [0, 0, 0]], atol=1e-6)

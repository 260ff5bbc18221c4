import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics
from sklearn.datasets import make_blobs
from sklearn.manifold import trustworthiness

from flarebook.learn import precision, prepare
from flarebook.learn.additive import additive
from flarebook.learn.boosting import BoostedTrees
from flarebook.learn.embedding import umap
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


def test_the_additive_model_finds_curves_that_no_line_could():
    rng = np.random.default_rng(3)
    x = rng.normal(size=(4000, 3))
    truth = expit(1.5 * x[:, 0] ** 2 + 2 * np.tanh(x[:, 1]) - 2)
    labels = rng.random(4000) < truth
    skewed = np.exp(5 * x)
    forecast = additive(skewed[:3000], labels[:3000], skewed[3000:], rng)
    assert np.abs(forecast - truth[3000:]).mean() < 0.03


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


def test_the_map_keeps_neighbours_as_well_as_umap_learn():
    points, _ = make_blobs(600, 6, centers=5, cluster_std=2.0, random_state=0)
    first, second = (
        umap(points, neighbours=30, min_dist=0.3, rng=np.random.default_rng(0)) for _ in range(2)
    )
    np.testing.assert_array_equal(first, second)
    # umap-learn 0.6 reaches 0.965 with these settings, and the principal components 0.883.
    assert trustworthiness(points, first, n_neighbors=10) > 0.96


def test_identical_points_can_be_mapped():
    place = umap(np.zeros((12, 1)), neighbours=30, min_dist=0, rng=np.random.default_rng(0))
    assert np.isfinite(place).all()

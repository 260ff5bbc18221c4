import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scores.categorical import BinaryContingencyManager
from scores.probability import brier_score
from sklearn import metrics
from sklearn.calibration import calibration_curve

from flarebook.learn import scores

RNG = np.random.default_rng(0)
SMOOTH = RNG.beta(0.7, 2, 3000)
OUTCOMES = RNG.random(3000) < SMOOTH
ROUNDED = SMOOTH.round(2)  # with ties, and with values on the thresholds


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_skill_at_each_threshold_is_that_of_the_scores_package(precision):
    profile = scores.skill_profile(ROUNDED.astype(precision), OUTCOMES)
    for at in range(21):
        yes = (ROUNDED * 100).round() >= 5 * at
        table = BinaryContingencyManager(xr.DataArray(yes * 1.0), xr.DataArray(OUTCOMES * 1.0))
        assert profile["acc"][at] == pytest.approx(table.accuracy().item())
        assert profile["tss"][at] == pytest.approx(table.peirce_skill_score().item())
        assert profile["hss"][at] == pytest.approx(table.heidke_skill_score().item())


def test_finleys_tornado_forecasts():
    found = scores.categorical_scores(*np.array([28, 72, 51, 2752]))  # Wilks (2011), Table 8.1
    assert found == pytest.approx({"acc": 0.966, "tss": 0.523, "hss": 0.355}, abs=5e-4)


def test_accuracy_at_the_extreme_thresholds_is_the_share_of_a_class():
    accuracy = scores.skill_profile(SMOOTH, OUTCOMES)["acc"]
    assert accuracy[[0, -1]] == pytest.approx([OUTCOMES.mean(), 1 - OUTCOMES.mean()])


def test_probability_scores_are_those_of_other_libraries():
    found = scores.probability_scores(ROUNDED, OUTCOMES)
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(OUTCOMES, ROUNDED))
    brier = brier_score(xr.DataArray(ROUNDED), xr.DataArray(OUTCOMES * 1.0)).item()
    assert found["bs"] == pytest.approx(brier)
    assert found["bss"] == pytest.approx(metrics.r2_score(OUTCOMES, ROUNDED))


def test_each_point_of_the_roc_curve_is_reached_at_its_threshold():
    curve = scores.roc_curve(SMOOTH, OUTCOMES)
    yes = curve["threshold"][:, None] <= SMOOTH
    np.testing.assert_allclose(yes[:, ~OUTCOMES].mean(axis=1), scores.FALSE_ALARM_GRID, atol=0.001)
    np.testing.assert_allclose(yes[:, OUTCOMES].mean(axis=1), curve["pod"], atol=0.002)


def test_reliability_is_scikit_learns():
    bins = scores.reliability(SMOOTH, OUTCOMES)
    found = [bins[name][bins["count"] > 0] for name in ("observed", "forecast")]
    np.testing.assert_allclose(found, calibration_curve(OUTCOMES, SMOOTH, n_bins=20))


def test_skill_is_undefined_when_nothing_happened():
    found = scores.probability_scores(SMOOTH, np.zeros(3000, bool))
    assert np.isnan([found["auc"], found["bss"]]).all()


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.tuples(st.floats(0, 1), st.booleans())))
def test_scores_stay_in_range(pairs):
    probabilities, outcomes = map(np.array, zip(*pairs, (0.5, True), (0.5, False), strict=True))
    found = scores.probability_scores(probabilities, outcomes)
    assert 0 <= found["auc"] <= 1 + 1e-12
    assert 0 <= found["bs"] <= 1
    assert found["bss"] <= 1
    assert all((abs(x) <= 1).all() for x in scores.skill_profile(probabilities, outcomes).values())

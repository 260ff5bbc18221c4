import numpy as np
import pytest
from scipy.special import expit

from flarebook.learn import ablation, splits
from flarebook.learn.fitting import Learner, Task
from flarebook.run.parallel import workers

GROUPS = np.arange(60).repeat(12)


def tried(seed, weight, transform=lambda values: values, learner=None):
    """The result for a simulated predictor with this weight in the log-odds."""
    rng = np.random.default_rng(seed)
    known, new, hidden = rng.normal(size=(3, 60))[:, GROUPS] + rng.normal(0, 0.3, (3, len(GROUPS)))
    labels = rng.random(len(GROUPS)) < expit(1.3 * known + weight * new + 0.6 * hidden - 1.5)
    task, drawn = Task(known[:, None], labels, GROUPS), [splits.halves(GROUPS, rng) for _ in "ab"]
    candidate = ablation.Candidate("new", transform(new), by_rank=True)
    with workers(1):
        fitted = ablation.fit_arms(
            {"logit": learner or Learner.of("logit")}, task, candidate, drawn
        )
    return ablation.summary([fitted], task, drawn).iloc[0]


def test_a_useless_predictor_is_seldom_called_helpful_and_a_useful_one_is_found():
    assert sum(tried(seed, 0)["helps"] for seed in range(20)) <= 1
    assert sum(tried(seed, 1.5)["helps"] for seed in range(5)) >= 4


def test_the_scale_of_a_predictor_does_not_matter():
    steep = tried(0, 1.5, lambda values: 10 ** (22 + 2 * values))
    assert steep["bss_difference"] == pytest.approx(tried(0, 1.5)["bss_difference"], abs=0.002)


def test_a_gain_that_any_extra_column_would_give_is_no_help():
    class BetterWithAnyColumn:
        def fit(self, features, labels):
            self.rate = labels.mean() if features.shape[1] > 1 else 0.9

        def predict_proba(self, features):
            return np.tile([1 - self.rate, self.rate], (len(features), 1))

    found = tried(0, 0, learner=Learner(BetterWithAnyColumn))
    assert found["bss_difference_low"] > 0 and not found["helps"]


def test_the_control_keeps_the_values_and_their_runs():
    values = np.where(GROUPS == 7, np.nan, GROUPS * 100.0 + np.arange(len(GROUPS)) % 12)
    control = ablation.shuffled_between(GROUPS, values, np.random.default_rng(0))
    np.testing.assert_array_equal(np.sort(control), np.sort(values))
    np.testing.assert_array_equal(control % 100, values % 100)
    assert (control == values).mean() < 0.1

"""Methods that users bring, and one that is added to the package."""

import sys

import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.naive_bayes import GaussianNB

from flarebook.learn import methods
from flarebook.learn.fitting import Learner, Task, run_trials, without_failures
from flarebook.learn.splits import halves, stream
from flarebook.run.cache import caching
from flarebook.run.parallel import workers
from flarebook.solar.settings import SolarSettings
from flarebook.solar.study.methods import chosen_methods

RNG = np.random.default_rng(0)
FEATURES = RNG.normal(size=(300, 3))
TASK = Task(FEATURES, FEATURES[:, 0] + RNG.normal(size=300) > 1, np.arange(300))
SPLITS = [halves(TASK.groups, stream(0, repeat)) for repeat in range(2)]
MINE = """
import os, sys
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import RidgeClassifier
from my_settings import CHANCE

class Constant(BaseEstimator):
    def __init__(self, chance): self.chance = chance
    def fit(self, X, y):
        X[:] = 0
        return self
    def predict_proba(self, X): return np.tile([1 - self.chance, self.chance], (len(X), 1))

def constant(): return Constant(CHANCE * 1)
def margins(): return RidgeClassifier()
def no_number(): return Constant(np.nan)
def nothing(): pass
def raises(): raise RuntimeError("out of ideas")
def exits(): sys.exit(3)
def crashes(): os._exit(1)
"""


def settings(folder, *names):
    given = {"sharp": "a.csv", "flares": "b.csv", "methods": list(names)}
    return SolarSettings.model_validate(given, context={"folder": folder})


def outcome(folder, *names):
    learners = {choice.name: Learner.of(choice) for choice in settings(folder, *names).methods}
    trials, failures = without_failures(run_trials(learners, TASK, SPLITS, ""))
    return trials[-1].probabilities, failures


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "my_settings.py").write_text("CHANCE = 0.25")
    return tmp_path


def test_on_workers_a_changed_file_is_seen_and_a_crash_is_survived(folder):
    def constant():
        return outcome(folder, "logit", "mine:constant")[0]["constant"][0]

    with workers(2), caching(folder / "cache"):
        assert constant() == 0.25
        (folder / "mine.py").write_text(MINE.replace("CHANCE * 1", "CHANCE * 2"))
        assert constant() == 0.5
        (folder / "my_settings.py").write_text("CHANCE = 0.125")
        assert constant() == 0.25
        found, failures = outcome(folder, "logit", "mine:crashes")
    assert (list(found), failures) == (["logit"], {"crashes": "its process crashed"})


def test_each_failure_is_named_and_the_rest_go_on_untouched(folder):
    names = ["constant", "raises", "exits", "nothing", "no_number", "absent", "margins"]
    with workers(1):
        found, failures = outcome(folder, *(f"mine:{name}" for name in names), "logit")
        alone = outcome(folder, "logit")[0]["logit"]
    assert set(found) == {"constant", "margins", "logit"}
    np.testing.assert_array_equal(found["logit"], alone)
    assert np.corrcoef(found["margins"], alone)[0, 1] > 0.98
    assert failures["raises"] == "RuntimeError: out of ideas"
    assert "not a scikit-learn classifier" in failures["nothing"]
    assert "from 0 to 1" in failures["no_number"]
    assert "absent" in failures["absent"]


def test_a_failure_is_not_remembered_once_its_cause_is_gone(folder):
    code = "from sklearn.dummy import DummyClassifier\ndef wary():\n"
    (folder / "random.py").write_text(
        f"{code} open(__file__ + '.txt').close(); return DummyClassifier()"
    )
    with workers(1), caching(folder / "cache"):
        assert "FileNotFoundError" in outcome(folder, "random:wary")[1]["wary"]
        (folder / "random.py.txt").touch()
        assert outcome(folder, "random:wary")[1] == {}
    assert hasattr(sys.modules["random"], "shuffle")


def test_an_installed_class_serves_too(tmp_path):
    with workers(1):
        found = outcome(tmp_path, "sklearn.naive_bayes:GaussianNB")[0]["GaussianNB"]
    train, test = SPLITS[-1].train, SPLITS[-1].test
    expected = GaussianNB().fit(FEATURES[train], TASK.labels[train]).predict_proba(FEATURES[test])
    np.testing.assert_allclose(found, expected[:, 1], atol=1e-5)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["logitt"], "did you mean `logit`"),
        (["mien:constant"], "no mien.py beside the configuration"),
        (["mine:rf"], "built-in"),
        (["mine:constant", "my_settings:constant"], "two methods are named"),
    ],
)
def test_a_wrong_name_is_refused_before_any_work(folder, names, message):
    with pytest.raises(ValidationError, match=message):
        settings(folder, *names)


def test_the_published_settings_name_no_folder(folder):
    dumped = settings(folder, "rf", "mine:constant").model_dump(mode="json")
    assert dumped["methods"] == ["rf", "mine:constant"]


def test_a_method_is_added_in_one_file(tmp_path, monkeypatch):
    (tmp_path / "bayes.py").write_text(
        "from sklearn.naive_bayes import GaussianNB\n"
        "from flarebook.learn.method import Method\n"
        'DECLARED = [Method("bayes", "Naive Bayes", "statistics", "Independent Gaussians.",\n'
        '    GaussianNB, grid=({"var_smoothing": 100}, {"var_smoothing": 1e-9}))]\n'
    )
    monkeypatch.setattr(methods, "__path__", [*methods.__path__, str(tmp_path)])
    for name, method in methods.find_methods().items():
        monkeypatch.setitem(methods.METHODS, name, method)
    assert {"bayes", "bayes_tuned"} <= set(chosen_methods(settings(tmp_path)))
    with workers(1):
        found, _ = outcome(tmp_path, "bayes", "bayes_tuned", "logit")
    assert np.corrcoef(found["bayes"], found["logit"])[0, 1] > 0.9
    np.testing.assert_array_equal(found["bayes_tuned"], found["bayes"])

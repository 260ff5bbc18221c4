"""The X-ray study ranks the methods that it is told to."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from flarebook.learn.splits import split_by
from flarebook.run.parallel import workers
from flarebook.stellar.settings import StellarSettings
from flarebook.stellar.study import ranking


def test_a_users_method_is_ranked_and_one_that_fails_is_named(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(400, 3))
    flare, stars = causes[:, 0] + rng.normal(0, 0.5, 400) > 1, np.arange(400) // 2
    sample = SimpleNamespace(paper_features=pd.DataFrame(10**causes), flare=flare, stars=stars)
    folds = [SimpleNamespace(split=split_by(stars % 2 != k, stars % 2 == k, rng)) for k in (0, 1)]
    guesses = rng.random(400)
    monkeypatch.setattr(ranking, "pooled", lambda folds: {"all": guesses})
    (tmp_path / "mine.py").write_text("from sklearn.naive_bayes import GaussianNB as bayes")
    given = {"curves": "-", "methods": ["logit", "mine:bayes", "mine:absent", "flarebook"]}
    methods = StellarSettings.model_validate(given, context={"folder": tmp_path}).methods

    with workers(1):
        table, left_out = ranking.rank(sample, folds, methods, seed=0)

    found = table.set_index("method")
    assert set(found.index[found["tied"]]) == {"logit", "bayes"}
    assert set(found.index[~found["tied"]]) == {"boosting", "climatology"}
    assert found.loc["bayes", "family"] == "contributed"
    expected = average_precision_score(flare, guesses)
    assert found.loc["boosting", "average_precision"] == pytest.approx(expected)
    assert {each.source for each in left_out} == {"method `absent`", "method `flarebook`"}

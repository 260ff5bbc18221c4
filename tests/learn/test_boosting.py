import json

import lightgbm
import numpy as np
import pandas as pd
import pytest
import shap

from flarebook.learn.boosting import BoostedTrees
from flarebook.learn.modelfile import decoding, read_model, write_model
from flarebook.run.errors import ModelError


def sample(n, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n, 5)), columns=list("abcde"))
    labels = table.a * table.b + np.sin(3 * table.c) + rng.normal(size=n) / 2 > 0.5
    table.loc[rng.random(n) < 0.1 + 0.2 * labels, "b"] = np.nan
    return table, labels


@pytest.fixture(scope="module")
def model():
    return BoostedTrees.fit(*sample(600, 0), seed=0, trees=40)


@pytest.mark.filterwarnings("ignore:LightGBM binary classifier")
@pytest.mark.parametrize("depth", [1, 3, 4, 5])
def test_agrees_with_lightgbm_and_shap(depth):
    table, labels = sample(500, depth)
    options = {"objective": "binary", "max_depth": depth, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(options, lightgbm.Dataset(table, labels), 30)
    ours = BoostedTrees.from_lightgbm(booster, table.columns, depth)
    new = sample(300, 99)[0]
    new.iloc[::7, 2] = np.nan  # never missing in training

    explainer = shap.TreeExplainer(booster)
    values = ours.shap(new)
    assert ours.log_odds(new) == pytest.approx(booster.predict(new, raw_score=True), abs=1e-5)
    assert values[table.columns].to_numpy() == pytest.approx(explainer.shap_values(new), abs=1e-5)
    assert values.sum(axis=1).to_numpy() == pytest.approx(ours.log_odds(new), abs=1e-10)


def test_trees_grown_on_a_start_include_it(model):
    table, labels = sample(3000, 1)
    both = BoostedTrees.fit(table, labels, seed=0, trees=60, start=model)
    new, truth = sample(2000, 2)
    errors = [np.mean((each.probability(new) - truth) ** 2) for each in (model, both)]
    assert len(both.value) == 100
    assert errors[1] < errors[0]


def test_twenty_rows_are_enough_to_learn_from():
    table = sample(20, 4)[0]
    probability = BoostedTrees.fit(table, table.a > 0, seed=0).probability(table)
    assert ((probability > 0.5) == (table.a > 0)).all()


def test_nothing_to_split_on_gives_the_prior():
    table = sample(10, 4)[0].fillna(0) * 0
    fitted = BoostedTrees.fit(table, np.arange(10) < 3, seed=0)
    assert fitted.probability(table) == pytest.approx(0.3)
    assert fitted.shap(table).sum(axis=1).to_numpy() == pytest.approx(np.log(3 / 7))


def test_absent_feature_is_named(model):
    with pytest.raises(ModelError, match="`c`"):
        model.log_odds(sample(5, 0)[0].drop(columns="c"))


@pytest.fixture
def saved(model, tmp_path):
    (tmp_path / "downloads").mkdir()
    path = tmp_path / "downloads" / "toy-model.json"
    write_model(path, "toy", model.to_dict())
    return path


def test_model_file_round_trips_from_a_site_and_when_reindented(model, saved, tmp_path):
    saved.write_text(json.dumps(json.loads(saved.read_text()), indent=2))
    table = sample(100, 5)[0]
    loaded = BoostedTrees.from_dict(read_model(tmp_path, "toy"))
    assert loaded.shap(table).equals(model.shap(table))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace('"bias":0.0', '"bias":0.5'), "checksum"),
        (lambda text: text.replace('"version":', '"version":9'), "Upgrade"),
        (lambda text: text.replace('"kind":"toy"', '"kind":"other"'), "other model"),
        (lambda text: "[1, 2]", "not a Flarebook model"),
        (lambda text: "[" * 10**5, "damaged"),
    ],
)
def test_spoiled_file_is_refused(saved, spoil, message):
    saved.write_text(spoil(saved.read_text()))
    with pytest.raises(ModelError, match=message):
        read_model(saved, "toy")


@pytest.mark.parametrize(
    "change", [{"features": ["a"]}, {"value": [[0.0]]}, {"feature": "x"}, {"cover": None}]
)
def test_inconsistent_trees_are_refused(model, change):
    with pytest.raises(ModelError, match="damaged"), decoding("file"):
        BoostedTrees.from_dict(model.to_dict() | change)

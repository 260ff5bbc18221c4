"""Models of earlier format versions. The stored curves are simulated.

The stored answers are those of the release that wrote each model: 0.1.0 and 0.2.0.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import flarebook
from flarebook.stellar import pipeline
from flarebook.stellar.model.classifier import load_model
from flarebook.stellar.stored_models import measure as stored

STORED = Path(__file__).with_name("stored")
VERSION_1 = STORED / "version-1-model.json"
VERSION_2 = STORED / "version-2-model.json"


def test_a_version_1_model_gives_the_answers_that_it_gave():
    expected = pd.read_csv(STORED / "version-1-scores.csv").fillna({"flags": ""})
    found = flarebook.score(STORED / "curves.csv", VERSION_1)
    old_columns = found.drop(columns="summary")
    pd.testing.assert_frame_equal(old_columns, expected, check_dtype=False, rtol=1e-9)
    listed = flarebook.flares(STORED / "curves.csv", model=VERSION_1, threshold=0.05)
    assert set(found["curve_id"][found["probability"] > 0.05]) == set(listed["curve_id"])


def test_a_version_2_model_gives_the_same_answers_on_its_features():
    model = load_model(VERSION_2)
    curves, peaks = (pd.read_csv(STORED / f"version-2-{of}.csv.gz") for of in ("features", "peaks"))
    np.testing.assert_allclose(model.probability(curves), curves["probability"], rtol=1e-9)
    np.testing.assert_allclose(model.peak_trees.probability(peaks), peaks["probability"], rtol=1e-9)


def test_a_version_2_model_keeps_its_verdicts_on_curves():
    expected = pd.read_csv(STORED / "version-2-features.csv.gz")
    found = flarebook.score(STORED / "version-2-curves.csv.gz", VERSION_2)
    assert 30 < expected["candidate"].sum() < 90
    assert (found["candidate"] == expected["candidate"]).mean() >= 0.95
    assert (abs(found["probability"] - expected["probability_from_curve"]) < 0.01).mean() >= 0.95
    listed = flarebook.flares(STORED / "version-2-curves.csv.gz", model=VERSION_2)
    assert set(found["curve_id"][found["candidate"]]) <= set(listed["curve_id"])


@pytest.mark.parametrize("path", [VERSION_1, VERSION_2])
def test_a_stored_model_opens_whole_and_reopens_the_same(path, tmp_path):
    load_model(path).save(tmp_path / "copy.json")
    copy, original = (json.loads(each.read_text()) for each in (tmp_path / "copy.json", path))
    assert copy["model"] == original["model"]
    pd.testing.assert_frame_equal(
        *(flarebook.score(STORED / "curves.csv", each) for each in (tmp_path / "copy.json", path))
    )


def test_a_model_of_whole_curves_shares_its_probability_as_the_shipped_one_ranks_the_excesses():
    curves = STORED / "version-2-curves.csv.gz"
    of_curve = flarebook.score(curves, VERSION_2).set_index("curve_id")["probability"]
    shipped, found = (
        flarebook.flares(curves, model=model, threshold=1e-300) for model in (None, VERSION_2)
    )
    share = shipped["probability"] / shipped.groupby("curve_id")["probability"].transform("max")
    assert (share < 1).any()
    np.testing.assert_allclose(found["probability"], found["curve_id"].map(of_curve) * share)


def test_a_summary_says_when_a_stored_model_overrules_the_shipped_one():
    curves = STORED / "version-2-curves.csv.gz"
    shipped, found = (flarebook.score(curves, model) for model in (None, VERSION_2))
    differs = found["candidate"] != shipped["candidate"]
    assert differs.any()
    assert found["summary"].str.contains("judges whole curves").equals(differs)
    assert found["summary"][~differs].equals(shipped["summary"][~differs])


def test_a_stored_model_explains_a_curve_by_its_own_features():
    name = pd.read_csv(STORED / "version-1-scores.csv").dropna(subset="probability")["curve_id"]
    curve = flarebook.read(STORED / "curves.csv", name.iloc[0], model=VERSION_2)
    table = curve.explain()
    assert {*table["feature"]} == {"base_value", *curve.model.names}
    assert expit(table["shap"].sum()) == pytest.approx(curve.score()["probability"])
    assert table["usual_median"].isna().all()


def test_a_group_of_features_is_measured_only_for_a_model_that_needs_it(monkeypatch):
    measured = []

    def watch(module, name):
        function = getattr(module, name)

        def watched(*args, **options):
            measured.append(name)
            return function(*args, **options)

        monkeypatch.setattr(module, name, watched)

    for name in ("measure", "measure_further", "measure_evidence"):
        watch(stored, name)
    watch(pipeline, "measure")
    for model, needed in (
        (None, []),
        (VERSION_1, ["measure", "measure_further"]),
        (VERSION_2, ["measure_evidence"]),
    ):
        measured.clear()
        flarebook.score(STORED / "curves.csv", model)
        assert measured == needed
    measured.clear()
    flarebook.features(STORED / "curves.csv")
    assert measured == ["measure"]

"""Models of earlier format versions. The stored curves are simulated.

The stored answers are those of the release that wrote each model: 0.1.0 and 0.2.0.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import flarebook
from flarebook.stellar.model.classifier import load_model

STORED = Path(__file__).with_name("stored")
VERSION_2 = STORED / "version-2-model.json"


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


def test_a_version_2_model_opens_whole(tmp_path):
    load_model(VERSION_2).save(tmp_path / "copy.json")
    copy, stored = (json.loads(path.read_text()) for path in (tmp_path / "copy.json", VERSION_2))
    assert copy["model"] == stored["model"]

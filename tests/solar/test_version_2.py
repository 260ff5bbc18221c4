"""Models that Flarebook 0.2.0 stored give the answers that they gave then."""

from pathlib import Path

import pandas as pd
import pytest

import flarebook

STORED = Path(__file__).with_name("version_2")
FILES = FLARES, SUMMARIES, SHARP = [
    STORED / f"{name}.csv" for name in ("flares", "summaries", "sharp")
]
COMPARED = ["p_c1", "p_m1", "p_x1", "rests_on"]


def test_the_model_of_regions():
    found = flarebook.forecast(SHARP, STORED, FLARES, summaries=SUMMARIES)
    expected = pd.read_csv(STORED / "forecast.csv")
    pd.testing.assert_frame_equal(found[COMPARED], expected[COMPARED], rtol=1e-7)


@pytest.mark.parametrize("sources", [1, 2, 3])
def test_the_model_of_the_outlook(sources):
    found = flarebook.outlook(*FILES[:sources], start="2013-03-08", end="2013-03-11", model=STORED)
    expected = pd.read_csv(STORED / "outlook.csv").query("sources == @sources")
    pd.testing.assert_frame_equal(
        found[COMPARED], expected[COMPARED].reset_index(drop=True), rtol=1e-7
    )

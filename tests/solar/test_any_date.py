"""A class is the one that NOAA reported at the time, whenever the model was trained."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from flarebook.learn import modelfile
from flarebook.solar import goes
from flarebook.solar.forecast.regions import forecast

STORED = Path(__file__).with_name("version_1")
ANSWERS = pd.read_csv(STORED / "answers.csv")
RECORDS = pd.read_csv(STORED / "sharp.csv", parse_dates=["T_REC"])
FLARES = pd.read_csv(STORED / "flares.csv", parse_dates=["start", "peak", "end"])
OTHER = {"operational": "true", "true": "operational"}


def in_era(scale, flares=FLARES):
    """The stored rows, in 2013 or ten years on."""
    shift, later_numbers = (
        (pd.Timedelta(days=3652), 1550) if scale == "true" else (pd.Timedelta(0), 0)
    )
    records = RECORDS.assign(
        T_REC=RECORDS["T_REC"] + shift, NOAA_ARS=RECORDS["NOAA_ARS"] + later_numbers
    )
    moved = flares.assign(**{name: flares[name] + shift for name in ("start", "peak", "end")})
    return records, moved.assign(
        noaa_ar=flares["noaa_ar"] + later_numbers * (flares["noaa_ar"] > 0)
    )


@pytest.mark.parametrize("scale", OTHER)
def test_a_version_1_model_gives_its_old_answers_in_its_own_years(scale):
    records, flares = in_era(scale)
    found = forecast(records, STORED / f"{scale}.json", flares)
    for name in ("p_m1", "p_c1"):
        np.testing.assert_allclose(found[name], ANSWERS[f"{scale}_{name}"], rtol=2e-5)
    assert (found["p_x1"] < found["p_m1"]).all()


@pytest.mark.parametrize(("scale", "decades"), [("operational", -0.1549), ("true", 0.1549)])
def test_in_the_other_years_it_forecasts_the_class_of_those_years(scale, decades):
    # The same Sun, as the other satellites would have reported it.
    factor = 10**-decades
    classes = [f"C{goes.class_flux(name) * factor / 1e-6:.4f}" for name in FLARES["goes_class"]]
    records, flares = in_era(OTHER[scale], FLARES.assign(goes_class=classes))
    found = logit(forecast(records, STORED / f"{scale}.json", flares)[["p_c1", "p_m1"]])
    of_c1, of_m1 = (logit(ANSWERS[f"{scale}_{name}"]) for name in ("p_c1", "p_m1"))
    # One class lies between the two that it learned, and the other beyond them on the power law.
    between, beyond = ("p_m1", "p_c1") if decades < 0 else ("p_c1", "p_m1")
    near = {"p_c1": of_c1, "p_m1": of_m1}
    np.testing.assert_allclose(found[between], near[between] + decades * (of_m1 - of_c1), atol=0.01)
    np.testing.assert_allclose(found[beyond], near[beyond] - 2.5 * decades, atol=0.01)


def test_a_version_1_model_of_unknown_scale_ignores_the_date(tmp_path):
    stored = json.loads((STORED / "operational.json").read_text())
    stored["model"] |= {"flux_scale": None, "with_history": None}
    stored["sha256"] = modelfile._checksum(stored["model"])
    (tmp_path / "model.json").write_text(json.dumps(stored))
    before, since = (forecast(in_era(scale)[0], tmp_path / "model.json") for scale in OTHER)
    np.testing.assert_allclose(before["p_m1"], since["p_m1"])
    np.testing.assert_allclose(
        before["p_m1"], forecast(RECORDS, STORED / "operational.json")["p_m1"]
    )


def test_classes_and_true_fluxes_convert_both_ways():
    assert goes.class_on_scale(goes.true_flux_of("m1", "true"), "operational") == "C7.0"
    assert goes.class_on_scale(goes.true_flux_of("x1", "operational"), "operational") == "X1.0"
    eve = pd.Series(pd.to_datetime(["2019-12-08 23:59", "2019-12-09 00:00"]))
    assert list(goes.scale_at(eve)) == ["operational", "true"]

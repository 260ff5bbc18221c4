from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shap
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from flarebook.learn import modelfile
from flarebook.learn.graded import GradedLogit
from flarebook.learn.scores import probability_scores
from flarebook.run.errors import ConfigError, ModelError
from flarebook.site.charts.outlook import archive_days
from flarebook.solar.archive.assemble import load_archive, load_rows
from flarebook.solar.forecast.forecaster import Forecaster, Scope
from flarebook.solar.forecast.history import HISTORY, flared_lately
from flarebook.solar.forecast.region_inputs import inputs_of
from flarebook.solar.forecast.regions import forecast, forecast_table
from flarebook.solar.study.catalog import whole_disk
from flarebook.solar.study.sample import level_labels
from solar_files import write
from toy_archive import HOUR, START, toy_tables, write_toy

RECORDS, FLARES = toy_tables()
SCOPE = Scope(("m1", "c1"), ("usflux", "meangam", "r_value"), 24, "operational", False)


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    return write_toy(tmp_path_factory.mktemp("toy"), RECORDS, FLARES)


@pytest.fixture(scope="module")
def archive(settings):
    return load_archive(settings)


@pytest.fixture(scope="module")
def model(archive, settings):
    return Forecaster.fit(SCOPE, inputs_of(archive), level_labels(archive, settings), 6)


def test_inputs_are_what_their_definitions_say(archive):
    inputs, rows = inputs_of(archive), archive.rows
    by_hand = rows.groupby("harpnum")["meangam"].diff(4).fillna(0)
    np.testing.assert_allclose(inputs["meangam_change_24h"], by_hand)
    pairs = rows[["harpnum", "time"]].reset_index().merge(archive.flares)
    ages = ((pairs["time"] - pairs["peak"]) / HOUR).where(lambda age: age >= 0)
    for name, power, hours in [("flare_index_24h", 1, 24), ("flaring_6h", 0.5, 6)]:
        faded = ((pairs["flux"] / 1e-6) ** power * np.exp(-ages / hours)).groupby(pairs["index"])
        expected = faded.sum().reindex(rows.index, fill_value=0)
        np.testing.assert_allclose(inputs[name], expected, rtol=1e-5)
    lately = pairs["index"][(ages < 24) & (pairs["flux"] >= 1e-5)].unique()
    assert set(np.flatnonzero(flared_lately(rows, archive.flares, "m1", 24))) == set(lately)


def test_a_trend_passes_over_a_bad_record(tmp_path):
    lines = [
        f"7,2014.01.05_{hour}:00:00_TAI,{quality},{angle}"
        for hour, quality, angle in [(15, 0, 30), (18, 66560, 99)]
    ]
    header, midnight = "HARPNUM,T_REC,QUALITY,MEANGAM", "7,2014.01.06_00:00:00_TAI,0,34"
    archive = load_rows(write(tmp_path / "sharp.csv", header, *lines, midnight), ["meangam"])
    assert inputs_of(archive)["meangam_change_6h"].iloc[-1] == 4


@pytest.mark.parametrize("day", [20, 61, 100])
def test_nothing_after_a_time_changes_an_input_at_it(archive, tmp_path, day):
    now = START + 24 * day * HOUR
    records, flares = RECORDS.copy(), FLARES.copy()
    records.loc[records["T_REC"] > now, ["USFLUX", "R_VALUE", "MEANGAM"]] *= 1.2
    flares.loc[flares["peak"] > now, "goes_class"] = "X9.0"
    under_way = {"start": now - HOUR / 6, "peak": now + HOUR / 6, "end": now + HOUR}
    flares.loc[len(flares)] = under_way | {"goes_class": "X5.0", "noaa_ar": 11600 + day // 2}
    changed = load_archive(write_toy(tmp_path / "changed", records, flares))
    past = RECORDS[RECORDS["T_REC"] <= now], FLARES[FLARES["peak"] <= now]
    cut_off = load_archive(write_toy(tmp_path / "cut", *past))

    is_past = archive.rows["record_time"] <= now
    expected = inputs_of(archive)[is_past].to_numpy()
    np.testing.assert_array_equal(inputs_of(changed)[is_past], expected)
    np.testing.assert_array_equal(inputs_of(cut_off), expected)
    assert not inputs_of(changed)[~is_past].equals(inputs_of(archive)[~is_past])


def test_the_first_grade_is_a_ridge_logit_with_the_shap_packages_values():
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(1000, 3)).clip(-2, 2), columns=list("abc"))
    size = features["a"] - features["b"] + rng.logistic(size=1000)
    events = pd.DataFrame({0: size > 0, 2: size > 2})
    ours = GradedLogit.fit(features, events, np.full(3, 20.0), np.full(3, 1e9))
    scaled = (features - features.mean()) / features.std(ddof=0)
    theirs = LogisticRegression(C=1 / 20, tol=1e-9).fit(scaled, events[0])
    explained = shap.LinearExplainer(theirs, shap.maskers.Independent(scaled, 1000))(scaled)
    expected = np.column_stack([explained.values, explained.base_values])
    np.testing.assert_allclose(ours.shap(features, np.zeros(1000), 1), expected, atol=1e-4)
    # Barred from any other change, the second grade only stretches the first.
    assert np.ptp(ours.weights[1] / ours.weights[0]) < 1e-4


def test_levels_between_and_beyond_the_grades_follow_an_analytic_law():
    rng = np.random.default_rng(1)
    features = pd.DataFrame({"a": rng.uniform(-2, 2, 20_000)})
    size = 2 * features["a"] + rng.logistic(size=20_000)
    # The lowest level is known for a tenth of the rows, and the highest has no event to learn from.
    events = pd.DataFrame({level: size > level for level in (-1, 0, 2, 30)}).astype(float)
    events.loc[2000:, -1] = np.nan
    model = GradedLogit.fit(features, events, np.ones(1), np.ones(1))
    assert list(model.levels) == [-1, 0, 2]
    rows = pd.DataFrame({"a": [0.5] * 5})
    levels = np.array([-2, -1, 0.7, 2, 3])
    np.testing.assert_allclose(model.shap(rows, levels, 1).sum(axis=1), 1 - levels, atol=0.15)


def test_a_higher_class_is_never_likelier_and_shap_still_sums(archive, model):
    inputs = inputs_of(archive)
    graded = model.models["sharp,flares"]
    crossing = replace(graded, biases=graded.biases[[0, 0, 0]])
    for each in (model, replace(model, models={"sharp,flares": crossing})):
        of_c1, of_m1 = (each.probability(inputs, target) for target in ("c1", "m1"))
        assert (of_m1 <= of_c1).all()
        np.testing.assert_allclose(each.shap(inputs, "m1").sum(axis=1), logit(of_m1))
    assert 0 < (of_m1 == of_c1).mean() < 1


def test_it_is_calibrated_on_new_regions_and_history_helps(model, tmp_path):
    new = load_archive(write_toy(tmp_path, *toy_tables(regions=150, seed=1)))
    inputs, outcomes = inputs_of(new), new.rows["observed_c1"].to_numpy(bool)
    chances = model.probability(inputs, "c1").to_numpy()
    slope = LogisticRegression().fit(logit(chances)[:, None], outcomes).coef_.item()
    assert slope == pytest.approx(1, abs=0.25)
    assert chances.mean() == pytest.approx(outcomes.mean(), abs=0.04)
    without = model.probability(inputs.drop(columns=list(HISTORY)), "c1").to_numpy()
    skills = [probability_scores(each, outcomes)["bss"] for each in (without, chances)]
    assert 0.2 < skills[0] < skills[1]


def test_a_saved_model_forecasts_with_and_without_flares(archive, model, settings, tmp_path):
    (tmp_path / "downloads").mkdir()
    model.save(tmp_path / "downloads/solar-model.json")
    full, plain = (
        forecast(settings.sharp, tmp_path, settings.flares),
        forecast(settings.sharp, tmp_path),
    )
    assert list(full) == [
        "harpnum",
        "time",
        "noaa_ars",
        "p_m1",
        "p_c1",
        "p_x1",
        "rests_on",
        "flags",
    ]
    np.testing.assert_allclose(full["p_m1"], model.probability(inputs_of(archive), "m1"), rtol=1e-5)
    assert (set(full["rests_on"]), set(plain["rests_on"])) == ({"sharp,flares"}, {"sharp"})
    assert set(full["flags"]) == {""}
    assert set(plain["flags"]) == {"no_flare_history"}
    assert plain["p_c1"].mean() == pytest.approx(archive.rows["observed_c1"].mean(), abs=0.005)


def test_a_flare_list_that_has_ended_is_not_read_as_calm(model, tmp_path):
    ended = write_toy(tmp_path, RECORDS, FLARES[FLARES["start"] < "2013-03-01"])
    found = forecast(ended.sharp, model, ended.flares)
    is_late = found["time"] > "2013-03-20"
    pd.testing.assert_frame_equal(found[is_late], forecast(ended.sharp, model)[is_late])


def test_a_missing_value_is_judged_from_the_others(archive, model):
    inputs = inputs_of(archive)
    whole, gapped = (model.probability(x, "c1") for x in (inputs, inputs.assign(usflux=np.nan)))
    assert (whole - gapped).abs().mean() < 0.04
    blank = inputs.assign(**dict.fromkeys(SCOPE.predictors, np.nan))
    assert model.rests_on(blank).sum().to_dict() == {"sharp": 0, "summary": 0, "flares": len(blank)}
    assert model.probability(blank, "c1").corr(whole) > 0.5
    assert model.probability(blank.drop(columns=list(HISTORY)), "c1").isna().all()


def test_a_table_without_one_keyword_is_forecast_and_flagged(model):
    found = forecast(RECORDS.drop(columns="R_VALUE"), model, FLARES)
    assert set(found["flags"]) == {"incomplete"}
    assert found["p_c1"].corr(forecast(RECORDS, model, FLARES)["p_c1"]) > 0.9


def test_days_without_a_forecast_are_marked_but_not_counted(archive, model):
    is_kept = ~archive.rows["record_time"].between("2013-02-01", "2013-02-20 23:00")
    gapped = replace(archive, rows=archive.rows[is_kept])
    forecasts = forecast_table(model, gapped.rows, inputs_of(gapped))
    tables = whole_disk(gapped, forecasts, SCOPE)
    starts = archive.all_flares.query("flux >= 1e-5")["start"]
    is_in_gap = starts.between("2013-02-01", "2013-02-21")
    assert is_in_gap.any()
    assert tables["coverage"].set_index("target").loc["m1", "flares"] == (~is_in_gap).sum()
    _, marks = archive_days(tables["full_disk"], archive.all_flares, "m1").traces
    assert set(marks["x"]) == set(starts.dt.normalize())


def test_a_model_that_does_not_fit_is_refused(model, settings, tmp_path):
    path = tmp_path / "model.json"
    replace(model, scope=replace(SCOPE, simulated=True)).save(path)
    with pytest.raises(ModelError, match="simulated"):
        forecast(settings.sharp, path)
    RECORDS.assign(flags=pd.Series({RECORDS.index[0]: "simulated"})).to_csv(tmp_path / "mixed.csv")
    with pytest.raises(ModelError, match="simulated"):
        forecast(tmp_path / "mixed.csv", path)
    with pytest.raises(ConfigError, match="no regions to forecast"):
        forecast(model=model, flares=FLARES)
    summary = pd.DataFrame({"date": ["2013-01-05"], "noaa_ar": 11601, "location": "N10W10"})
    with pytest.raises(ModelError, match="not learned from Solar Region Summaries"):
        forecast(model=model, summaries=summary)
    stored = modelfile.read_model(path, "solar")
    stored["models"]["sharp,flares"]["features"][-1] = "coronal_dimming"
    modelfile.write_model(path, "solar", stored)
    with pytest.raises(ModelError, match=r"coronal_dimming.*Upgrade"):
        Forecaster.load(path)
    stored["models"]["sharp"]["weights"].pop()
    modelfile.write_model(path, "solar", stored)
    with pytest.raises(ModelError, match="damaged"):
        Forecaster.load(path)

"""What is listed, and how, given the excesses and their probabilities."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from scipy.special import expit

import flarebook
from commands import flarebook_command
from flarebook.io.flags import has_flag
from flarebook.learn.boosting import BoostedTrees
from flarebook.stellar import pipeline
from flarebook.stellar.columns import COLUMNS, FLAGS
from flarebook.stellar.features.declarations import FEATURES
from flarebook.stellar.listing.declarations import DECIDING_COLUMNS
from flarebook.stellar.model.classifier import load_model
from flarebook.stellar.model.classify import classify
from flarebook.stellar.model.label_training import WHOLE, Training
from flarebook.stellar.read.load import load_curves
from flarebook.stellar.search.declarations import QUANTITIES
from flarebook.stellar.settings import StellarSettings
from flarebook.stellar.study import scoring
from flarebook.stellar.study.archive import load_archive
from flarebook.stellar.study.flares import flare_tables

TIME = np.arange(0, 100_000, 100.0)
STRONG_LOG_CHANCE = -190.0


def flare(peak, height):
    return height * np.exp(-abs(TIME - peak) / np.where(peak > TIME, 150, 900))


def curve(name, expected, seed=0):
    counts = np.random.default_rng(seed).poisson(expected + 0 * TIME)
    return pd.DataFrame({"curve_id": name, "time": TIME, "counts": counts, "exposure": 100.0})


def by_significance(weak, strong):
    """A model with these log-odds for an excess below and above about 30σ."""
    shipped = load_model()
    split = np.array([[shipped.names.index("log_false_alarms")]]), np.array([[STRONG_LOG_CHANCE]])
    leaves = np.array([[strong, weak]], float), np.ones((1, 2))
    trees = BoostedTrees(shipped.names, 0.0, *split, np.zeros((1, 1), bool), *leaves)
    return replace(shipped, trees=trees)


@pytest.fixture(scope="module")
def table():
    """A small flare, then a large one with two peaks; a steady curve; and one too short."""
    flares = flare(20_000, 60) + flare(60_000, 900) + flare(62_500, 600)
    curves = [curve("active", 50 + flares), curve("steady", 50)[:40], curve("tiny", 50)[:2]]
    return pd.concat(curves, ignore_index=True)


@pytest.fixture(scope="module")
def model():
    return by_significance(-2, 3)


def test_each_excess_is_listed_by_its_own_probability(table, model):
    (row,) = flarebook.flares(table, model=model).itertuples()
    assert (row.curve_id, row.flare_number, row.n_peaks) == ("active", 1, 2)
    assert row.probability == pytest.approx(expit(3))
    assert row.fluence == pytest.approx(1500 * 1050 / 100, rel=0.05)


def test_a_curve_has_the_probability_and_summary_of_its_most_probable_excess(table):
    for model, peak in ((by_significance(-2, 3), 60_000), (by_significance(3, -2), 20_000)):
        score = flarebook.score(table, model).iloc[0]
        row = flarebook.flares(table, model=model).nlargest(1, "significance").iloc[0]
        assert row["t_peak"] == pytest.approx(peak, abs=500)
        assert score[["probability", "summary"]].equals(row[["probability", "summary"]])


def test_of_equally_probable_excesses_the_most_significant_decides():
    excesses = pd.DataFrame(0.0, range(5), list(QUANTITIES))
    excesses = excesses.assign(curve=[0, 0, 0, 2, 2], significance=[5.0, 9, 7, 8, 40])
    excesses["log_false_alarms"] = -(excesses["significance"] ** 2) / 4.6
    deciding = classify(excesses, by_significance(1, -1)).deciding
    assert deciding["significance"].to_dict() == {0: 9, 2: 8}


def test_all_adds_the_significant_excesses_that_are_not_flares(table, model):
    listed, every = (flarebook.flares(table, model=model, all=each) for each in (False, True))
    is_other = has_flag(every, "not_candidate")
    assert is_other.equals(every["probability"] <= 0.5)
    assert (every["false_alarm_probability"] < 0.2).all()
    assert every["t_peak"][is_other].between(19_500, 20_500).sum() == 1
    same = every[~is_other].reset_index(drop=True).assign(flare_number=1)
    pd.testing.assert_frame_equal(same, listed)


def test_peaks_have_the_number_probability_and_verdict_of_their_flare(table, model):
    peaks = flarebook.flares(table, model=model, peaks=True)
    assert peaks[["flare_number", "peak_number"]].to_numpy().tolist() == [[1, 1], [1, 2]]
    assert peaks["t_peak"].tolist() == pytest.approx([60_000, 62_500], abs=150)
    every, of_all = (flarebook.flares(table, model=model, all=True, peaks=p) for p in (False, True))
    owners = every.loc[every.index.repeat(every["n_peaks"])].reset_index(drop=True)
    shared = ["curve_id", "flare_number", "probability"]
    pd.testing.assert_frame_equal(of_all[shared], owners[shared])
    assert has_flag(of_all, "not_candidate").equals(has_flag(owners, "not_candidate"))


@pytest.mark.parametrize("peaks", [False, True])
def test_a_candidate_of_under_three_sigmas_has_a_row_but_no_size(table, model, peaks):
    star = pd.DataFrame({"curve_id": ["active", "steady"], "distance": 10, "flux_factor": 1e-12})
    given = {"model": model, "threshold": 0.01, "sources": star}
    assert flarebook.score(table, **given)["candidate"].tolist() == [True, True, False]
    rows = flarebook.flares(table, **given, peaks=peaks)
    weak, strong = rows[rows["curve_id"] == "steady"], rows[rows["significance"] > 5]
    sizes = rows.filter(regex="fluence|net_counts|luminosity|^energy(_err)?$|equivalent").columns
    assert len(weak) and has_flag(weak, "low_significance").all()
    assert weak[sizes].isna().all(axis=None) and strong[sizes].notna().all(axis=None)


def test_a_curve_without_its_mean_has_no_ratio_to_its_level(model):
    flux = np.random.default_rng(0).normal(flare(30_000, 50), 1.0)
    table = pd.DataFrame({"time": TIME, "flux": flux - flux.mean(), "error": 1.0})
    light_curve = flarebook.read(table, model=model)
    (row,) = light_curve.flares().itertuples()
    assert "mean_subtracted" in row.flags
    assert row.fluence == pytest.approx(50 * 1050, rel=0.05)
    assert np.isnan([row.peak_ratio, row.equivalent_duration]).all()
    assert np.isnan(light_curve.explain().set_index("feature")["value"]["peak_ratio"])
    assert flarebook.features(table)["peak_ratio"].isna().all()


def test_the_dates_of_a_flare_count_from_its_curves_zero(table, model):
    curves = load_curves(table)[0]
    curves = replace(curves, info=curves.info.assign(mjd_zero=[50_000.0, 1, 2]))
    (row,) = pipeline.find_flares(curves, model).to_dict("records")
    for moment in ("start", "peak", "end"):
        assert (row[f"mjd_{moment}"] - 50_000) * 86_400 == pytest.approx(row[f"t_{moment}"])


@pytest.mark.parametrize("peaks", [False, True])
def test_only_the_flare_that_the_field_shares_is_flagged_across_batches(model, peaks, monkeypatch):
    field = [curve(f"s{seed}", 50 + flare(20_000, 600), seed) for seed in range(1, 12)]
    table = pd.concat([curve("own", 50 + flare(20_000, 600) + flare(70_000, 600)), *field])
    table["obs_id"] = "7"
    monkeypatch.setattr(pipeline, "BATCH_CURVES", 5)
    rows = flarebook.flares(table, model=model, peaks=peaks)
    assert rows["curve_id"].nunique() == 12
    assert has_flag(rows, "field_rise").equals(rows["t_peak"] < 50_000)
    assert (flarebook.score(table, model)["flags"].str.contains("field_rise")).all()


def test_a_rise_of_the_background_flags_the_flare_its_peaks_and_its_curve(model):
    # The background's region shows only a part of the rise, so the rest survives its subtraction.
    background = np.random.default_rng(1).poisson(10 + flare(20_000, 150))
    table = curve("a", 50 + flare(20_000, 600) + flare(70_000, 600)).assign(background=background)
    for peaks in (False, True):
        rows = flarebook.flares(table, model=model, peaks=peaks)
        assert has_flag(rows, "background_rise").tolist() == [True, False]
    assert has_flag(flarebook.score(table, model), "background_rise").all()


def test_features_are_the_papers_and_those_of_the_deciding_excess(table):
    features = flarebook.features(table)
    assert [*features] == ["curve_id", *FEATURES, *QUANTITIES, *DECIDING_COLUMNS, "unit", "flags"]
    scores = flarebook.score(table)["probability"]
    np.testing.assert_array_equal(load_model().probability(features[:2]), scores[:2])
    assert features.loc[2, [*QUANTITIES, *DECIDING_COLUMNS]].isna().all()


def test_every_column_and_flag_is_declared(table):
    tables = [flarebook.flares(table, threshold=1e-9, peaks=each) for each in (False, True)]
    for rows in (*tables, flarebook.score(table), flarebook.features(table)):
        assert {*rows} <= {*COLUMNS}
        assert {*",".join(rows["flags"]).split(",")} <= {"", *FLAGS}


@pytest.mark.parametrize("options", [{"all": True}, {"peaks": True}, {"all": True, "peaks": True}])
def test_a_notebook_and_the_command_give_the_rows_of_the_function(table, tmp_path, options):
    table[table["curve_id"] == "active"].to_csv(tmp_path / "curve.csv", index=False)
    expected = flarebook.flares(tmp_path / "curve.csv", **options)
    pd.testing.assert_frame_equal(
        flarebook.read(tmp_path / "curve.csv").flares(**options), expected
    )
    switches = [f"--{name}" for name in options]
    flarebook_command("flares", tmp_path / "curve.csv", *switches, "--out", tmp_path / "f.fits")
    written = Table.read(tmp_path / "f.fits")
    assert written.colnames == [*expected] and [*written["t_peak"]] == [*expected["t_peak"]]


def test_a_build_chooses_the_deciding_excess_anew_under_a_corrected_model(
    table, tmp_path, monkeypatch
):
    table.to_csv(tmp_path / "curves.csv", index=False)
    (tmp_path / "labels.csv").write_text("curve_id,flare\nactive,1\n")
    settings = StellarSettings(curves=tmp_path / "curves.csv", labels=tmp_path / "labels.csv")
    archive = load_archive(settings)
    for log_odds, peak in (((-2, 3), 60_000), ((3, -2), 20_000)):
        models = {WHOLE: by_significance(-5, -5), 0: by_significance(*log_odds)}
        training = Training(models, np.array([0]), "")
        monkeypatch.setattr(scoring, "train", lambda *_, training=training: training)
        scored = scoring.score_archive(
            archive.features, archive.verdicts, np.arange(3), 0, archive.excesses
        )
        assert scored.rows["probability"].tolist() == pytest.approx(expit([3, -5]))
        assert scored.features["deciding_peak"][0] == pytest.approx(peak, abs=500)
        assert models[0].probability(scored.features)[0] == scored.rows["probability"][0]
        assert scored.features["deciding_peak"][0] in [
            *flare_tables(archive, scored, 0.5)[0].t_peak
        ]

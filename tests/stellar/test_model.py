import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import precision_recall_curve

import unseen_curves as unseen
from flarebook.run.errors import InputError, ModelError
from flarebook.run.parallel import workers
from flarebook.stellar import score as scoring
from flarebook.stellar.examine import examine
from flarebook.stellar.features.declarations import PAPER_FEATURES
from flarebook.stellar.model.classifier import DEFAULT_MODEL, load_model
from flarebook.stellar.model.training import FLARE_SHARE, labelled_batch, train_on_simulations
from flarebook.stellar.score import features, flares, score
from flarebook.stellar.stored_models.version_2.declarations import EVIDENCE

STORED = Path(__file__).with_name("stored")


def measured(curves):
    table = examine(curves, EVIDENCE).features.assign(kind=curves.info["kind"])
    return table[table["unmeasured"] == ""]


@pytest.fixture(scope="module")
def model():
    return load_model()


@pytest.fixture(scope="module")
def fresh():
    return labelled_batch(11, (), (0, 1500))


@pytest.fixture(scope="module")
def simulated(fresh):
    return fresh[0].query("variable")


def long_table(**counts):
    return pd.concat(
        pd.DataFrame(
            {"curve_id": name, "time": 500.0 * np.arange(len(each)), "counts": each}
        ).assign(exposure=500.0)
        for name, each in counts.items()
    )


@pytest.fixture(scope="module")
def table():
    rng, t = np.random.default_rng(0), np.arange(80)
    flux = 1 + 3 * np.where(t < 30, 0, np.exp((30 - t) / 5))
    return long_table(
        flaring=rng.poisson(20 * flux),
        short=[3, 4],
        steady=rng.poisson(20, 80),
        empty=[0] * 20,
        blank=[np.nan] * 20,
    )


def test_shipped_model_fits_the_code(model):
    assert list(model.names) == list(EVIDENCE)
    assert (model.trained_on, model.flare_share) == ("simulations", FLARE_SHARE)
    assert DEFAULT_MODEL.stat().st_size < 10**6


def test_shipped_model_is_calibrated_on_fresh_simulations(model, simulated):
    truth = simulated["flare"]
    # The sample holds more flares than the share that the model assumes.
    probability = expit(model.log_odds(simulated) + logit(truth.mean()) - logit(FLARE_SHARE))
    for low, high in ((0, 0.1), (0.1, 0.5), (0.5, 0.9), (0.9, 1)):
        chosen = (probability > low) & (probability <= high)
        assert truth[chosen].mean() == pytest.approx(probability[chosen].mean(), abs=0.09)
    assert (probability[simulated["kind"] == "red_noise"] > 0.5).mean() <= 0.1


def test_a_peaks_probability_is_calibrated_on_fresh_simulations(model, fresh):
    probability, truth = model.peak_probability(fresh[1]), fresh[1]["flare"]
    for low, high in ((0, 0.2), (0.2, 0.8), (0.8, 1)):
        chosen = (probability > low) & (probability <= high)
        assert truth[chosen].mean() == pytest.approx(probability[chosen].mean(), abs=0.08)


def test_a_version_1_model_gives_the_answers_that_it_gave():
    """The stored scores are those that Flarebook 0.1.0 gave with this model."""
    expected = pd.read_csv(STORED / "version-1-scores.csv").fillna({"flags": ""})
    found = score(STORED / "curves.csv", STORED / "version-1-model.json")
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-9)
    listed = flares(STORED / "curves.csv", model=STORED / "version-1-model.json", threshold=0.05)
    assert set(found["curve_id"][found["probability"] > 0.05]) <= set(listed["curve_id"])


def test_the_threshold_decides_the_candidates_and_each_has_a_flare(table):
    rows = score(table, threshold=1e-9).dropna(subset="probability")
    assert rows["candidate"].tolist() == [True, True]
    assert set(flares(table, threshold=1e-9)["curve_id"]) == {"flaring", "steady"}
    assert not score(table, threshold=1 - 1e-9)["candidate"].any()
    with pytest.raises(InputError, match="between 0 and 1"):
        score(table, threshold=50)


def test_a_flare_of_a_curve_that_is_no_candidate_says_why(table):
    (flare,) = flares(table, threshold=1 - 1e-9).itertuples()
    assert "not_candidate" in flare.flags
    assert flare.why_not_candidate.startswith("The curve's probability is ")
    assert flares(table)["why_not_candidate"].tolist() == [""]


def test_shap_sums_to_the_log_odds(model, simulated):
    total = model.shap(simulated).sum(axis=1).to_numpy()
    assert total == pytest.approx(logit(model.probability(simulated)), abs=1e-8)


def test_unseen_shapes_are_found_among_the_noise_that_fools_the_cut(model):
    sources = (unseen.flaring, *unseen.FOOL_THE_CUT)
    curves = measured(unseen.unseen_curves(1200, 0, sources)).query("variable")
    precision, recall, _ = precision_recall_curve(
        curves["kind"] == "flaring", model.probability(curves)
    )
    assert precision[recall >= 0.895][-1] >= 0.85


def test_constant_curves_are_not_candidates(model):
    curves = measured(unseen.constant_curves(1000, 0))
    assert not curves["variable"].any()
    assert model.probability(curves).max() < 0.5


def test_real_flare_stars_are_candidates_and_an_active_galaxy_is_not(real_data):
    stars = score(real_data / "xray/xmm-pye2015/*.fits")
    assert len(stars) == 15
    assert stars["candidate"].sum() >= 13
    assert not score(real_data / "xray/hard-negatives/NGC4051.dat")["candidate"].any()


def test_score_explains_and_flags(table):
    rows = score(table).set_index("curve_id")
    assert list(rows) == ["variable", "probability", "candidate", "reasons", "flags"]
    assert rows.index[rows["candidate"]].tolist() == ["flaring"]
    assert rows.loc["flaring", "reasons"].count("(+") == 3
    assert rows.loc["steady", "probability"] < 0.01
    unscored = rows[rows["probability"].isna()]
    expected = {"short": "too_short", "empty": "no_counts", "blank": "no_data"}
    assert unscored["flags"].to_dict() == expected
    assert unscored["reasons"].isna().all()


def test_a_file_with_nothing_to_score_still_gives_its_rows():
    rows = score(long_table(short=[1, 2, 3]))
    assert rows[["candidate", "flags"]].to_numpy().tolist() == [[False, "too_short"]]


def test_batches_and_workers_change_nothing(table, tmp_path, monkeypatch):
    for number in range(8):
        copy = table.assign(curve_id=table["curve_id"] + str(number))
        copy.to_csv(tmp_path / f"{number}.csv", index=False)
    with workers(1):
        whole = features(tmp_path)
    monkeypatch.setattr(scoring, "BATCH_CURVES", 5)
    with workers(2):
        parted = features(tmp_path)
    pd.testing.assert_frame_equal(parted, whole, check_exact=True)
    assert len(whole) == 40
    assert len(whole.attrs["left_out"]) == 8 and parted.attrs == whole.attrs


def test_curves_unlike_training_are_flagged(model, simulated):
    assert model.unfamiliar(simulated).mean() < 0.01
    comb = long_table(comb=np.tile([10**8, 10], 3000))
    assert score(comb)["flags"].tolist() == ["unfamiliar"]


def test_training_on_simulations_saves_a_model_that_scores(table, tmp_path):
    train_on_simulations(1000, seed=1).save(tmp_path / "model.json")
    rows = score(table, tmp_path / "model.json")
    assert rows["curve_id"][rows["candidate"]].tolist() == ["flaring"]


def test_model_for_other_features_is_refused(model, tmp_path):
    other = replace(model, trees=replace(model.trees, names=("hardness", *model.names[1:])))
    other.save(tmp_path / "stellar-model.json")
    with pytest.raises(ModelError, match="`hardness`"):
        load_model(tmp_path)


def test_model_of_a_ready_table_is_refused_for_curves(model, table):
    ready = replace(model, trees=replace(model.trees, names=PAPER_FEATURES[: len(model.names)]))
    with pytest.raises(ModelError, match="ready feature table"):
        score(table, ready)


def test_saving_a_loaded_model_changes_nothing(model, tmp_path):
    model.save(tmp_path / "copy.json")
    copy, shipped = (json.loads(p.read_text()) for p in (tmp_path / "copy.json", DEFAULT_MODEL))
    assert copy["model"] == shipped["model"]

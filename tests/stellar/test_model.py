import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import log_loss, precision_recall_curve

import unseen_curves as unseen
from flarebook.run import provenance
from flarebook.run.errors import InputError, ModelError
from flarebook.run.parallel import workers
from flarebook.stellar import score as scoring
from flarebook.stellar.classifier import DEFAULT_MODEL, MODEL_FEATURES, load_model
from flarebook.stellar.features.declarations import PAPER_FEATURES
from flarebook.stellar.score import all_features, features, score
from flarebook.stellar.training import (
    FLARE_SHARE,
    refine,
    train_on_labels,
    train_on_simulations,
    training_curves,
)


def measured(curves):
    return all_features(curves).assign(kind=curves.info["kind"]).dropna(subset="N_BINS")


@pytest.fixture(scope="module")
def model():
    return load_model()


@pytest.fixture(scope="module")
def simulated():
    return measured(training_curves(2500, seed=11)).query("variable")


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
    assert list(model.names) == MODEL_FEATURES
    assert (model.trained_on, model.flare_share) == ("simulations", FLARE_SHARE)
    assert DEFAULT_MODEL.stat().st_size < 10**6


def test_shipped_model_is_calibrated_on_fresh_simulations(model, simulated):
    probability, truth = model.probability(simulated), simulated["kind"] == "flare"
    for low, high in ((0, 0.1), (0.1, 0.5), (0.5, 0.9), (0.9, 1)):
        chosen = (probability > low) & (probability <= high)
        assert truth[chosen].mean() == pytest.approx(probability[chosen].mean(), abs=0.07)
    assert (probability[simulated["kind"] == "red_noise"] > 0.5).mean() <= 0.1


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
    assert stars["candidate"].sum() >= 11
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
    with workers(1), provenance.recording() as serial:
        whole = features(tmp_path)
    monkeypatch.setattr(scoring, "BATCH_CURVES", 2)
    with workers(2), provenance.recording() as threaded:
        pd.testing.assert_frame_equal(features(tmp_path), whole, check_exact=True)
    assert len(whole) == 40
    assert len(serial.omissions) == 8 and threaded.omissions == serial.omissions


def test_curves_unlike_training_are_flagged(model, simulated):
    assert model.unfamiliar(simulated).mean() < 0.01
    curves = training_curves(50, seed=1)
    info = curves.info.assign(bin_seconds=curves.info["bin_seconds"] * 1000)
    over_years = measured(replace(curves, info=info, time=curves.time * 1000))
    assert model.unfamiliar(over_years).mean() > 0.9


def test_a_few_hundred_labels_improve_the_model_instead_of_replacing_it(model, simulated):
    # An archive whose owner also counts steps as flares.
    truth = simulated["kind"].isin(["flare", "step"]).to_numpy()
    labelled, rest = slice(300), slice(300, None)
    both = refine(model, simulated[labelled], truth[labelled], seed=0)
    alone = train_on_labels(simulated[labelled], truth[labelled], seed=0)
    before, after, replaced = (
        log_loss(truth[rest], each.probability(simulated[rest])) for each in (model, both, alone)
    )
    assert after < 0.95 * min(before, replaced)
    assert both.trained_on == "both"


def test_labels_that_teach_nothing_new_do_no_harm(model, simulated):
    truth = (simulated["kind"] == "flare").to_numpy()
    both = refine(model, simulated[:300], truth[:300], seed=0)
    before, after = (log_loss(truth[300:], m.probability(simulated[300:])) for m in (model, both))
    assert after < 1.04 * before


@pytest.mark.parametrize("verdict", [True, False])
def test_a_handful_of_labels_of_one_kind_changes_little(model, simulated, verdict):
    reviewed = simulated[model.probability(simulated) > 0.5][:5]
    refined = refine(model, reviewed, [verdict] * 5, seed=0)
    agree = (refined.probability(simulated) > 0.5) == (model.probability(simulated) > 0.5)
    assert agree.mean() > 0.85


def test_ready_table_with_gaps_trains_a_calibrated_model():
    rng = np.random.default_rng(0)
    ready = pd.DataFrame(rng.normal(size=(4000, 4)), columns=PAPER_FEATURES[:4])
    chance = expit(2 * ready.iloc[:, 0] - 2)
    ready.iloc[::9, 1] = np.nan
    trained = train_on_labels(ready.assign(other=1.0), rng.random(4000) < chance, seed=0)
    new = pd.DataFrame(rng.normal(size=(4000, 4)), columns=PAPER_FEATURES[:4])
    probability, truth = trained.probability(new), expit(2 * new.iloc[:, 0] - 2)
    assert list(trained.names) == PAPER_FEATURES[:4]
    assert truth[probability > 0.5].mean() == pytest.approx(
        probability[probability > 0.5].mean(), abs=0.06
    )
    with pytest.raises(InputError, match="both kinds"):
        train_on_labels(ready, [False] * 4000, seed=0)


def test_training_on_simulations_saves_a_model_that_scores(table, tmp_path):
    train_on_simulations(1000, seed=1).save(tmp_path / "model.json")
    rows = score(table, tmp_path / "model.json")
    assert rows["curve_id"][rows["candidate"]].tolist() == ["flaring"]


def test_model_for_other_features_is_refused(model, tmp_path):
    other = replace(model, trees=replace(model.trees, names=("hardness", *model.names[1:])))
    other.save(tmp_path / "stellar-model.json")
    with pytest.raises(ModelError, match="`hardness`"):
        load_model(tmp_path)


def test_model_of_a_ready_table_is_refused_for_curves(simulated, table):
    few = simulated[:100]
    ready = train_on_labels(few[PAPER_FEATURES], few["kind"] == "flare", seed=0)
    with pytest.raises(ModelError, match="ready feature table"):
        score(table, ready)


def test_saving_a_loaded_model_changes_nothing(model, tmp_path):
    model.save(tmp_path / "copy.json")
    copy, shipped = (json.loads(p.read_text()) for p in (tmp_path / "copy.json", DEFAULT_MODEL))
    assert copy["model"] == shipped["model"]

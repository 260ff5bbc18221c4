import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.metrics import precision_recall_curve

import unseen_curves as unseen
from flarebook.run.errors import InputError, ModelError
from flarebook.run.parallel import workers
from flarebook.stellar import pipeline
from flarebook.stellar.features.declarations import PAPER_FEATURES
from flarebook.stellar.model.classifier import DEFAULT_MODEL, load_model
from flarebook.stellar.model.training import train_on_simulations, training_examples
from flarebook.stellar.score import features, flares, score
from flarebook.stellar.search.declarations import QUANTITIES, SEARCH_VERSION
from flarebook.stellar.simulate.population import simulate


def scored(curves):
    table = pipeline.score_curves(curves).assign(kind=curves.info["kind"])
    return table.dropna(subset="probability")


@pytest.fixture(scope="module")
def model():
    return load_model()


@pytest.fixture(scope="module")
def simulated():
    """The excesses of curves that the shipped model has not seen, with the training's weights."""
    return training_examples(None, 3000, 11, None)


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
    assert list(model.names) == list(QUANTITIES) and len(model.names) <= 15
    assert (model.trained_on, model.search_version) == ("surveys", SEARCH_VERSION)
    assert 0 < model.flare_share < 1
    assert DEFAULT_MODEL.stat().st_size < 10**6


@pytest.mark.parametrize(("low", "high"), [(0, 0.1), (0.1, 0.5), (0.5, 0.9), (0.9, 1)])
def test_shipped_model_is_calibrated_on_fresh_simulations(model, simulated, low, high):
    rows = simulated.assign(probability=model.probability(simulated))
    chosen = rows[rows["probability"].between(low, high, inclusive="right")]
    observed, stated = np.average(
        chosen[["flare", "probability"]].astype(float), axis=0, weights=chosen["weight"]
    )
    assert observed == pytest.approx(stated, abs=0.07)


def test_few_curves_of_red_noise_are_candidates():
    curves = simulate(1500, seed=11, flare_share=0.0, steady_share=0.0)
    red_noise = scored(curves.take(np.flatnonzero(curves.info["kind"] == "red_noise")))
    assert red_noise.query("variable")["candidate"].mean() <= 0.1


def test_the_threshold_decides_the_candidates_and_each_has_a_flare(table):
    rows = score(table, threshold=1e-9).dropna(subset="probability")
    assert rows["candidate"].tolist() == [True, True]
    assert set(flares(table, threshold=1e-9)["curve_id"]) == {"flaring", "steady"}
    assert not score(table, threshold=1 - 1e-9)["candidate"].any()
    with pytest.raises(InputError, match="between 0 and 1"):
        score(table, threshold=50)


def test_an_excess_that_is_not_listed_says_so(table):
    assert flares(table, threshold=1 - 1e-9).empty
    (excess,) = (
        flares(table, threshold=1 - 1e-9, all=True).query("curve_id == 'flaring'").itertuples()
    )
    assert "not_candidate" in excess.flags
    assert excess.summary.startswith("An excess of ") and "not listed as a flare" in excess.summary
    (summary,) = flares(table)["summary"]
    assert summary.startswith("A flare of ") and "not listed" not in summary


def test_shap_sums_to_the_log_odds(model, simulated):
    total = model.shap(simulated).sum(axis=1).to_numpy()
    assert total == pytest.approx(logit(model.probability(simulated)), abs=1e-8)


def test_unseen_shapes_are_found_among_the_noise_that_fools_the_cut():
    sources = (unseen.flaring, *unseen.FOOL_THE_CUT)
    curves = scored(unseen.unseen_curves(1200, 0, sources)).query("variable")
    precision, recall, _ = precision_recall_curve(
        curves["kind"] == "flaring", curves["probability"]
    )
    assert precision[recall >= 0.895][-1] >= 0.85


def test_constant_curves_are_not_candidates():
    curves = scored(unseen.constant_curves(1000, 0))
    assert not curves["variable"].any()
    assert curves["probability"].max() < 0.5


def test_score_explains_and_flags(table):
    rows = score(table).set_index("curve_id")
    assert list(rows) == ["variable", "probability", "candidate", "reasons", "summary", "flags"]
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
    monkeypatch.setattr(pipeline, "BATCH_CURVES", 5)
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


def test_model_of_another_version_of_the_search_is_refused(model, tmp_path):
    replace(model, search_version=SEARCH_VERSION + 1).save(tmp_path / "stellar-model.json")
    with pytest.raises(ModelError, match=f"version {SEARCH_VERSION + 1} of the flare search"):
        load_model(tmp_path)


def test_model_of_a_ready_table_is_refused_for_curves(model, table):
    ready = replace(model, trees=replace(model.trees, names=PAPER_FEATURES[: len(model.names)]))
    with pytest.raises(ModelError, match="ready feature table"):
        score(table, ready)


def test_saving_a_loaded_model_changes_nothing(model, tmp_path):
    model.save(tmp_path / "copy.json")
    copy, shipped = (json.loads(p.read_text()) for p in (tmp_path / "copy.json", DEFAULT_MODEL))
    assert copy["model"] == shipped["model"]

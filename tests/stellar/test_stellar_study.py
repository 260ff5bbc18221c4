import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import ks_2samp

from flarebook.run import provenance
from flarebook.run.errors import InputError
from flarebook.run.parallel import workers
from flarebook.stellar.classifier import load_model
from flarebook.stellar.columns import COLUMNS, FLAGS
from flarebook.stellar.settings import StellarSettings
from flarebook.stellar.study import demographics, run, shift
from flarebook.stellar.study.archive import load_archive
from flarebook.stellar.study.sample import (
    labelled_sample,
    like_training,
    protocols,
    simulated_variables,
)
from flarebook.stellar.study.scoring import score_archive
from xray_files import counts_table


def study(jobs=1, **settings):
    with workers(jobs), provenance.recording():
        return run.run_study(StellarSettings(**settings), seed=0, simulated=True)


@pytest.fixture(scope="module")
def curve_files(tmp_path_factory):
    """40 steady curves and 4 with a flare, then a copy, an empty one and a short one."""
    folder, rng = tmp_path_factory.mktemp("curves"), np.random.default_rng(0)
    since = np.arange(60) - 20.0
    flare = 1 + 8 * np.exp(np.where(since < 0, since, -since / 5))
    counts = {f"c{n:02}": rng.poisson(20 * (flare if n >= 40 else np.ones(60))) for n in range(44)}
    counts |= {"copy": counts["c00"], "empty": np.zeros(60), "short": [1, 2]}
    table = pd.concat(counts_table(values, curve_id=name) for name, values in counts.items())
    table.to_csv(folder / "curves.csv", index=False)
    sources = "curve_id,ra,dec,t0,n_bins\nc40,10,10,1e8,7\nc41,10,10,,7\nc00,20,20,1e8,7\n"
    (folder / "sources.csv").write_text(sources)
    (folder / "stars.csv").write_text("name,ra,dec\nπ¹ UMa,10,10.0005\n")
    (folder / "review.csv").write_text("curve_id,flare\nc40,1\nc42,1\nc00,0\nc01,0\nshort,0\n")
    return {name: folder / f"{name}.csv" for name in ("curves", "sources", "stars", "review")}


@pytest.fixture(scope="module")
def reviewed(curve_files):
    files = dict(curve_files)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run, "_SAMPLE_SIZES", (1000, 1000))
        patch.setattr(run, "_INJECTIONS", (5, 5))
        return study(labels=files.pop("review"), **files)


def test_the_catalog_has_every_curve_and_says_why_some_are_not_scored(reviewed):
    catalog = reviewed.catalog.set_index("curve_id")
    assert [*catalog.index] == [*reviewed.curves.info["curve_id"]]
    assert [*catalog.index[catalog["candidate"]]] == ["c40", "c41", "c42", "c43"]
    assert [*catalog.index[catalog["probability"].isna()]] == ["empty", "short"]
    assert [*catalog["flags"][["copy", "empty", "short"]]] == [
        "out_of_fold,duplicate",
        "no_counts",
        "too_short",
    ]
    assert {*",".join(catalog["flags"]).split(",")} <= {"", *FLAGS}
    assert {*catalog} - {*COLUMNS} == {"n_bins_given"}
    facts = catalog.loc["c40", ["star_name", "n_bins", "n_flares", "mjd_start"]]
    assert [*facts] == ["π¹ UMa", 60, 1, pytest.approx(50814 + 1e8 / 86400)]


def test_shap_values_sum_to_each_probability_in_and_out_of_fold(reviewed):
    probability = reviewed.catalog.set_index("curve_id")["probability"].dropna()
    total = reviewed.shap.set_index("curve_id").sum(axis=1)
    pd.testing.assert_series_equal(expit(total), probability, check_names=False)


def test_a_few_labels_correct_the_shipped_model_and_leave_the_sample_simulated(reviewed):
    assert reviewed.trained_on == "both"
    assert reviewed.sample_simulated
    held_out = reviewed.catalog["curve_id"][reviewed.catalog["flags"].str.contains("out_of_fold")]
    assert [*held_out] == ["c00", "c01", "c40", "c41", "c42", "copy"]  # c41 is c40's star again


def test_the_simulated_sample_is_mixed_like_the_papers(reviewed):
    cut = reviewed.comparison.set_index(["protocol", "variant"]).loc["stars", "cut"]
    figures = [cut["precision"], cut["recall"], cut["flares"] / cut["tested"]]
    assert figures == pytest.approx([0.334, 0.895, 0.069], rel=0.05)


def test_published_features_can_be_scored_again_as_a_ready_table(reviewed, tmp_path):
    reviewed.features.to_parquet(tmp_path / "features.parquet")
    archive = load_archive(StellarSettings(features=tmp_path / "features.parquet"))
    scored = score_archive(archive.features, archive.labels, np.arange(45), seed=0)
    np.testing.assert_array_equal(
        scored.rows["probability"], load_model().probability(reviewed.features)
    )


def test_large_injected_flares_are_recovered_and_small_ones_are_not(reviewed):
    found = reviewed.completeness.set_index(["amplitude", "duration"])["completeness"]
    assert found[10, 1500] >= 0.8
    assert found[0.3, 500] <= 0.2


def test_what_the_archive_cannot_support_is_left_out_with_a_reason(reviewed):
    assert {*reviewed.omitted} == {"latitude", "latitude_test", "shift", "shift_test"}
    assert reviewed.latitude is None
    assert [*reviewed.mistakes["curve_id"]] == [*reviewed.mistake_curves.info["curve_id"]]


def test_labels_without_a_flare_are_refused(curve_files, tmp_path):
    (tmp_path / "labels.csv").write_text("curve_id,flare\nc00,0\nunknown,1\n")
    with pytest.raises(InputError, match="no curve is a flare"):
        study(curves=curve_files["curves"], labels=tmp_path / "labels.csv")


def extras_table(rng, stars=120, visits=2, signal=4.0):
    """Each star is seen several times, with one label and almost the same features."""
    flare = np.repeat(np.arange(stars) % 4 == 0, visits)

    def of_star():
        return np.repeat(rng.normal(size=stars), visits) + rng.normal(0, 1e-3, len(flare))

    columns = {
        "OBS_ID": 722360301 + np.arange(len(flare)),
        "SRC_NUM": 5,
        "RA": np.repeat(np.linspace(0, 359, stars), visits),
        "DEC": 0.0,
        "F_NSIGMA_FLCON": 3 + of_star() + signal * flare,
        "CON_NSIGMA": 8 + of_star(),
        "FLUX_P17.5": of_star(),
        "SKEW": np.where(rng.random(len(flare)) < 0.2, -1000, of_star()),
        "AVE": np.exp(of_star()),
        "STAR_FLARE": np.where(flare, "Y", "N"),
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def ready(tmp_path_factory):
    table = extras_table(np.random.default_rng(1))
    table.loc[200:, "STAR_FLARE"] = "-"
    path = tmp_path_factory.mktemp("ready") / "extras.csv"
    table.to_csv(path, index=False)
    return table, study(features=path), path


def test_a_ready_extras_table_trains_its_own_model(ready):
    table, results, _ = ready
    assert (results.trained_on, results.sample_simulated) == ("labels", False)
    assert {*results.model.names} == {"F_NSIGMA_FLCON", "CON_NSIGMA", "FLUX_P17_5", "SKEW"}
    assert results.catalog["curve_id"][0] == "0722360301/5"
    assert [*results.features["SKEW"].isna()] == [*table["SKEW"].eq(-1000)]
    assert results.catalog["label"].count() == 200
    assert results.importance["feature"][0] == results.leading[0] == "F_NSIGMA_FLCON"
    assert results.ranking["method"].iloc[-1] == "climatology"
    assert results.latitude_test["candidates"][0] + results.latitude_test["others"][0] == 120


def test_the_cut_and_the_split_are_the_papers(ready):
    table, results, _ = ready
    flare, passes = table["STAR_FLARE"][:200] == "Y", table["F_NSIGMA_FLCON"][:200] > 5
    cut = results.comparison.set_index(["protocol", "variant"]).loc["stars", "cut"]
    assert (cut["precision"], cut["recall"]) == (flare[passes].mean(), passes[flare].mean())
    tested = results.sample[results.sample["test"]]
    assert (len(tested), tested["flare"].sum()) == (40, 10)


def test_no_star_lies_on_both_sides_of_a_fold_and_each_curve_is_tested_once(ready):
    archive = load_archive(StellarSettings(features=ready[2]))
    sample = labelled_sample(archive, archive.labels, np.arange(240) // 2)
    folds = protocols(sample, seed=0)["stars"]
    assert sorted(np.concatenate([fold.test for fold in folds])) == [*range(200)]
    for fold in folds:
        assert not {*sample.stars[fold.train]} & {*sample.stars[fold.test]}


def test_results_do_not_depend_on_the_workers(ready):
    _, results, path = ready
    again = study(jobs=2, features=path)
    for name in ("catalog", "shap", "comparison", "ranking", "importance", "embedding"):
        pd.testing.assert_frame_equal(
            getattr(again, name), getattr(results, name), check_exact=True
        )


def test_remembering_a_star_earns_nothing_in_the_catalog(tmp_path):
    extras_table(np.random.default_rng(2), 60, 12, signal=0).to_csv(tmp_path / "t.csv", index=False)
    archive = load_archive(StellarSettings(features=tmp_path / "t.csv"))
    with workers(1):
        scored = score_archive(archive.features, archive.labels, np.arange(720) // 12, seed=0)

    def separation(probability):
        return probability[archive.labels].mean() - probability[~archive.labels].mean()

    assert separation(scored.model.probability(archive.features)) > 0.8
    assert separation(scored.rows["probability"]) < 0.25


def test_too_few_flaring_stars_are_compared_on_simulations_of_the_tables_features(
    tmp_path, monkeypatch
):
    extras_table(np.random.default_rng(3), 16, 4).to_csv(tmp_path / "t.csv", index=False)
    monkeypatch.setattr(run, "_SAMPLE_SIZES", (500, 500))
    results = study(features=tmp_path / "t.csv")
    assert (results.trained_on, results.sample_simulated) == ("labels", True)
    assert {*results.leading} == {*results.model.names} <= {*results.embedding}


def test_a_ready_table_without_labels_is_refused(tmp_path):
    table = extras_table(np.random.default_rng(3)).drop(columns="STAR_FLARE")
    table.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match="STAR_FLARE"):
        study(features=tmp_path / "t.csv")


def test_expected_flares_follow_the_labelled_precision():
    label = pd.array([True] * 800 + [False] * 200 + [None] * 1000, dtype="boolean")
    catalog = pd.DataFrame(
        {"probability": 0.9, "candidate": True, "variable": True, "label": label}
    )
    by_labels = demographics.expected_flares(catalog, 0.07).iloc[0]
    assert by_labels["expected"] == pytest.approx(1600, abs=1)
    assert by_labels["expected_std"] == pytest.approx(np.sqrt(2 * 1000 * 0.8 * 0.2), rel=0.01)
    by_model = demographics.expected_flares(catalog.drop(columns="label"), 0.07).iloc[0]
    assert [by_model["expected"], by_model["expected_std"]] == pytest.approx([1800, 180**0.5])


def test_a_shift_is_measured_from_the_share_of_flares_that_the_model_assumes():
    flare = simulated_variables(500, seed=0)[0].info["flare"]
    chosen = like_training(500, seed=0).index
    assert flare[chosen].mean() == pytest.approx(load_model().flare_share, abs=0.01)


def test_a_shift_is_found_where_there_is_one():
    rng = np.random.default_rng(4)
    training, alike = (pd.DataFrame(rng.normal(size=(400, 2)), columns=[*"ab"]) for _ in range(2))
    moved = alike.assign(b=alike["b"] + 3)
    tables = shift.distribution_shift(training, moved, seed=0)
    assert tables["shift"]["feature"][0] == "b"
    assert tables["shift"]["statistic"][0] == pytest.approx(ks_2samp(training["b"], moved["b"])[0])
    assert tables["shift_test"]["auc"][0] > 0.95
    assert shift.distribution_shift(training, alike, seed=0)["shift_test"]["auc"][0] < 0.58

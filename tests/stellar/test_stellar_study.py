import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import ks_2samp

import flarebook
from flarebook.run.errors import InputError
from flarebook.run.parallel import workers
from flarebook.stellar.columns import COLUMNS, FLAGS
from flarebook.stellar.curves import Curves
from flarebook.stellar.features.declarations import FEATURES
from flarebook.stellar.model.classifier import load_model
from flarebook.stellar.settings import StellarSettings
from flarebook.stellar.study import run, shift
from flarebook.stellar.study.archive import input_names, load_archive
from flarebook.stellar.study.flares import flare_tables
from flarebook.stellar.study.sample import (
    folds,
    labelled_sample,
    true_intervals,
)
from flarebook.stellar.study.scoring import score_archive
from report_pages import markdown_of, partial_report
from xray_files import counts_table


def study(jobs=1, **settings):
    with workers(jobs):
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
    (folder / "review.csv").write_text("curve_id,flare\nc40,1\nc42,0\nc00,0\nc01,1\nc02,1\nx,0\n")
    (folder / "second.csv").write_text("curve_id,flare,reviewer\nc02,0,Bo\nc40,1,Bo\n")
    return {name: folder / f"{name}.csv" for name in ("curves", "sources", "stars", "review")}


@pytest.fixture(scope="module")
def reviewed(curve_files):
    files = dict(curve_files)
    return study(labels=[files.pop("review"), files["curves"].with_name("second.csv")], **files)


def test_the_catalog_has_every_curve_and_says_why_some_are_not_scored(reviewed):
    catalog = reviewed.catalog.set_index("curve_id")
    assert [*catalog.index] == [*reviewed.curves.info["curve_id"]]
    assert [*catalog.index[catalog["model_candidate"]]] == ["c40", "c41", "c42", "c43"]
    assert [*catalog.index[catalog["probability"].isna()]] == ["empty", "short"]
    assert [*catalog["flags"][["copy", "empty", "short"]]] == [
        "duplicate",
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


def test_the_candidates_honour_verdicts_that_are_too_few_to_change_the_model(reviewed):
    catalog = reviewed.catalog.set_index("curve_id")
    assert reviewed.model is load_model()
    assert reviewed.sample_simulated
    assert [*catalog.index[catalog["candidate"]]] == ["c01", "c40", "c41", "c43"]
    flags = catalog["flags"][["c01", "c02", "c42"]]
    assert [*flags] == ["overruled,flare_not_found", "disputed", "overruled"]
    assert [*catalog.index[catalog["offered"] == "candidate"]] == ["c40", "c41", "c42", "c43"]
    assert [*reviewed.disagreements["verdicts"]] == ["review: flare; Bo: no flare"]
    assert [str(omission) for omission in reviewed.left_out if omission.source == "labels"] == [
        "labels: left out 1 row(s): no curve has this curve_id"
    ]


def test_a_flare_in_a_curve_that_reviewers_rejected_says_so(reviewed):
    flares = reviewed.flares.set_index("curve_id")
    assert [*flares.index[flares["flags"].str.contains("not_candidate")]] == ["c42"]
    assert flares["summary"]["c42"].endswith(". The reviewers see no flare in its curve.")
    peaks = reviewed.peaks
    assert {*peaks["curve_id"][peaks["flags"].str.contains("not_candidate")]} == {"c42"}


def test_a_build_gives_the_rows_of_the_commands(reviewed, curve_files):
    given = {"paths": curve_files["curves"], "sources": curve_files["sources"]}
    for ours, peaks in ((reviewed.flares, False), (reviewed.peaks, True)):
        theirs = flarebook.flares(**given, peaks=peaks)
        pd.testing.assert_frame_equal(*(t[t["curve_id"] != "c42"] for t in (ours, theirs)))
    names = ["curve_id", "variable", "probability", "summary"]
    pd.testing.assert_frame_equal(reviewed.catalog[names], flarebook.score(**given)[names])
    measured = flarebook.features(**given).dropna(subset="N_BINS", ignore_index=True)
    pd.testing.assert_frame_equal(reviewed.features, measured.drop(columns=["unit", "flags"]))


def test_an_archive_without_a_candidate_has_empty_lists_of_flares_and_peaks(reviewed, tmp_path):
    counts_table(np.full(60, 20)).to_csv(tmp_path / "steady.csv", index=False)
    archive = load_archive(StellarSettings(curves=tmp_path / "steady.csv"))
    scored = score_archive(archive.features, archive.verdicts, np.arange(1), 0, archive.excesses)
    flares, peaks = flare_tables(archive, scored, 0.5)
    assert flares.empty and peaks.empty
    assert ([*flares], [*peaks]) == ([*reviewed.flares], [*reviewed.peaks])


def test_each_input_is_counted_under_a_name_without_the_builders_folders(reviewed):
    counts = ["input", "curves", "scored", "candidates", "candidate_objects"]
    assert reviewed.inputs[counts].to_numpy().tolist() == [["curves.csv", 47, 45, 4, 3]]
    assert input_names(("/home/a/xmm/*.fits", "/home/a/cxo/events")) == ["xmm/*.fits", "cxo/events"]


def test_the_mistakes_shown_are_those_of_the_model_that_they_name(reviewed):
    sample, mistakes = reviewed.sample.set_index("curve_id"), reviewed.mistakes
    for row, details in zip(mistakes.itertuples(), reviewed.mistake_details, strict=True):
        column = "catalog_probability" if row.variant == "catalog" else "probability"
        probability = sample[column][row.curve_id]
        assert (probability > 0.5) != sample["flare"][row.curve_id]
        assert expit(details.shap.sum()) == pytest.approx(probability)
        assert details.curve.info["curve_id"][0] == row.curve_id
        if row.variant == "catalog":
            assert reviewed.model.probability(details.features.to_frame().T) == probability
        assert details.summary
        assert details.features["deciding_start"] < details.features["deciding_end"]
        assert len(details.true_flares) > 0 or row.outcome == "false_positive"
        assert len(details.true_flares) == 0 or row.outcome == "false_negative"
    assert {*mistakes["variant"]} == {"catalog", "all"}


def test_the_models_false_alarms_are_those_that_it_keeps_of_the_cuts_and_those_it_adds(reviewed):
    sample, of_cut = reviewed.sample, reviewed.cut_false_alarms
    raised = np.sum((sample["catalog_probability"] > 0.5) & ~sample["flare"])
    kept = np.sum(of_cut["false_alarms"] - of_cut["rejected"])
    assert raised == kept + reviewed.added_false_alarms


def test_the_drawn_distribution_is_the_one_that_the_features_describe(reviewed):
    example = reviewed.example
    smoothed = example.distribution.query("line == 'smoothed'")
    low, middle, high = np.interp([0.01, 0.5, 0.99], smoothed["share"], smoothed["rate"])
    features = reviewed.features.set_index("curve_id").loc[example.curve.info["curve_id"][0]]
    assert (middle - low) / (high - low) == pytest.approx(features["FLUX_P50"], abs=2e-3)


@pytest.mark.parametrize("page", ["archive", "performance", "reasons"])
def test_every_page_renders_from_curves_and_from_a_ready_table(reviewed, ready, page):
    for results in (reviewed, ready[1]):
        text = markdown_of(partial_report(stellar=results), f"stellar/{page}.md")
        assert not re.search(r"\b(nan|None|inf)\b", re.sub("<[^>]*>", "", text))


def test_the_simulated_sample_is_mixed_like_the_papers(reviewed):
    cut = reviewed.comparison.set_index(["protocol", "variant"]).loc["stars", "cut"]
    figures = [cut["precision"], cut["recall"], cut["flares"] / cut["tested"]]
    assert figures == pytest.approx([0.334, 0.895, 0.069], rel=0.05)


def test_published_features_can_be_scored_again_as_a_ready_table(reviewed, tmp_path):
    reviewed.features.to_parquet(tmp_path / "features.parquet")
    archive = load_archive(StellarSettings(features=tmp_path / "features.parquet"))
    scored = score_archive(archive.features, archive.verdicts, np.arange(45), seed=0)
    np.testing.assert_array_equal(
        scored.rows["probability"], load_model().probability(reviewed.features)
    )


def test_large_injected_flares_are_recovered_and_small_ones_are_not(reviewed):
    found = reviewed.completeness.set_index(["amplitude", "duration"])["completeness"]
    assert found[10, 1500] >= 0.8
    assert found[0.3, 500] <= 0.2


def test_what_the_archive_cannot_support_is_left_out_with_a_reason(reviewed):
    assert {"latitude", "shift", "embedding", "frequencies"} <= {*reviewed.omitted}
    assert all(getattr(reviewed, name) is None for name in reviewed.omitted)


def test_labels_of_another_archive_are_refused(curve_files, tmp_path):
    (tmp_path / "labels.csv").write_text("curve_id,flare\nunknown,1\n")
    with pytest.raises(InputError, match="such as unknown"):
        study(curves=curve_files["curves"], labels=tmp_path / "labels.csv")


def extras_table(rng, stars=90, visits=2, signal=4.0):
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
    table.loc[160:, "STAR_FLARE"] = "-"
    path = tmp_path_factory.mktemp("ready") / "extras.csv"
    table.to_csv(path, index=False)
    return table, study(features=path), path


def test_a_ready_extras_table_trains_its_own_model(ready):
    table, results, _ = ready
    assert (results.trained_on, results.sample_simulated) == ("labels", False)
    assert {*results.model.names} == {"F_NSIGMA_FLCON", "CON_NSIGMA", "FLUX_P17_5", "SKEW"}
    assert results.catalog["curve_id"][0] == "0722360301/5"
    assert [*results.features["SKEW"].isna()] == [*table["SKEW"].eq(-1000)]
    assert results.catalog["label"].count() == 160
    assert results.importance["feature"][0] == results.leading[0] == "F_NSIGMA_FLCON"
    assert results.ranking["method"].iloc[-1] == "climatology"
    assert results.latitude_test["candidates"][0] + results.latitude_test["others"][0] == 90


def test_the_cut_and_the_split_are_the_papers(ready):
    table, results, _ = ready
    flare, passes = table["STAR_FLARE"][:160] == "Y", table["F_NSIGMA_FLCON"][:160] > 5
    cut = results.comparison.set_index(["protocol", "variant"]).loc["stars", "cut"]
    assert (cut["precision"], cut["recall"]) == (flare[passes].mean(), passes[flare].mean())
    tested = results.sample[results.sample["test"]]
    assert (len(tested), tested["flare"].sum()) == (32, 8)


def test_no_star_lies_on_both_sides_of_a_fold_and_each_curve_is_tested_once(ready):
    archive = load_archive(StellarSettings(features=ready[2]))
    sample = labelled_sample(archive, np.arange(180) // 2)
    splits = folds(sample, seed=0)
    assert sorted(np.concatenate([fold.test for fold in splits])) == [*range(160)]
    for fold in splits:
        assert not {*sample.stars[fold.train]} & {*sample.stars[fold.test]}


def test_results_do_not_depend_on_the_workers(ready):
    _, results, path = ready
    again = study(jobs=2, features=path)
    for name in ("catalog", "shap", "comparison", "ranking", "importance", "differences"):
        pd.testing.assert_frame_equal(
            getattr(again, name), getattr(results, name), check_exact=True
        )


def test_remembering_a_star_earns_nothing_in_the_catalog(tmp_path):
    extras_table(np.random.default_rng(2), 60, 12, signal=0).to_csv(tmp_path / "t.csv", index=False)
    archive = load_archive(StellarSettings(features=tmp_path / "t.csv"))
    with workers(1):
        scored = score_archive(archive.features, archive.verdicts, np.arange(720) // 12, seed=0)

    flare = archive.verdicts["flare"]

    def separation(probability):
        return probability[flare].mean() - probability[~flare].mean()

    assert separation(scored.model.log_odds(archive.features)) > 0
    assert separation(scored.rows["probability"]) < 0.25


def test_too_few_flaring_stars_are_compared_on_simulations_of_the_tables_features(tmp_path):
    extras_table(np.random.default_rng(3), 16, 4).to_csv(tmp_path / "t.csv", index=False)
    results = study(features=tmp_path / "t.csv")
    assert (results.trained_on, results.sample_simulated) == ("labels", True)
    assert {*results.leading} == {*results.model.names}


def test_a_ready_table_without_labels_is_refused(tmp_path):
    table = extras_table(np.random.default_rng(3)).drop(columns="STAR_FLARE")
    table.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match="STAR_FLARE"):
        study(features=tmp_path / "t.csv")


def test_a_simulated_flare_lasts_while_it_is_above_a_tenth_of_the_highest():
    info = pd.DataFrame({"curve_id": [*"abc"], "bin_seconds": 10.0})
    time, ones = np.tile(np.arange(5.0, 50, 10), 3), np.ones(15)
    curves = Curves.from_counts(info, np.array([0, 5, 10, 15]), time, ones, ones)
    rate = np.array([0, 10, 2, 0.5, 4, 1, 3, 0, 0, 0, 0, 0, 0, 0, 0])
    expected = [["a", 10, 15, 30], ["a", 40, 45, 50], ["b", 0, 15, 20]]
    assert true_intervals(curves, rate).to_numpy().tolist() == expected


def test_a_table_from_an_earlier_release_says_that_it_needs_labels_or_measuring(reviewed, tmp_path):
    earlier = reviewed.features.filter(["curve_id", *FEATURES]).assign(top_contrast=1.0, n_peaks=1)
    earlier.to_csv(tmp_path / "features.csv", index=False)
    with pytest.raises(InputError, match=r"(?s)stellar\.labels.*measure the curves again"):
        study(features=tmp_path / "features.csv")


def test_a_shift_is_found_where_there_is_one():
    rng = np.random.default_rng(4)
    training, alike = (pd.DataFrame(rng.normal(size=(400, 2)), columns=[*"ab"]) for _ in range(2))
    stars = np.arange(400), np.arange(400, 800)
    moved = alike.assign(b=alike["b"] + 3)
    tables = shift.distribution_shift(training, moved, stars, seed=0)
    assert tables["shift"]["feature"][0] == "b"
    assert tables["shift"]["statistic"][0] == pytest.approx(ks_2samp(training["b"], moved["b"])[0])
    assert tables["shift_test"]["auc"][0] > 0.95
    assert shift.distribution_shift(training, alike, stars, seed=0)["shift_test"]["auc"][0] < 0.58

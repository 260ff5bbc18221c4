import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from flarebook.learn.boosting import BoostedTrees
from flarebook.run.errors import InputError
from flarebook.run.parallel import workers
from flarebook.stellar.model.classifier import Familiar, FlareModel, load_model, usual_values
from flarebook.stellar.model.label_training import WHOLE, Labelled, train
from flarebook.stellar.search.declarations import SEARCH_VERSION
from flarebook.stellar.study import review
from flarebook.stellar.study.labels import combine, read_marks

HEAD = "curve_id,flare,offered,offer_chance,reviewer\n"


def combined(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text)
    marks, left_out = read_marks([folder / f"{name}.csv" for name in files])
    return combine(marks), left_out


def test_files_of_version_1_open_whole_and_the_later_wins(tmp_path):
    labels, left_out = combined(
        tmp_path,
        first="curve_id,flare,simulated\n007,1,true\nb,0,true\nc,,true\nb,0,true\n",
        second="curve_id,STAR_FLARE\nb,Y\nd,N\n",
    )
    assert labels["flare"].to_dict() == {"007": True, "b": True, "d": False}
    assert labels["verdicts"][labels["differs"]].tolist() == ["first: no flare; second: flare"]
    assert [omission.rows for omission in left_out] == [1, 1]


def test_reviewers_who_disagree_give_no_verdict_until_they_settle_it(tmp_path):
    files = {
        "one": HEAD + "a,1,candidate,1,Ann\nb,1,chosen,,Ann\nc,0,candidate,1,Ann\n",
        "bo": HEAD + "a,1,candidate,1,\nb,0,random,0.2,\nc,1,candidate,1,\n",
        "talk": HEAD + "c,0,,,Agreed\n",
    }
    labels, _ = combined(tmp_path, **files)
    assert labels["flare"].tolist() == [True, pd.NA, False]
    assert labels["differs"].tolist() == [False, True, True]
    assert labels.loc["b", ["verdicts", "offered", "offer_chance"]].tolist() == [
        "Ann: flare; bo: no flare",
        "random",
        0.2,
    ]
    backward, _ = combined(tmp_path, **dict(reversed(files.items())))
    pd.testing.assert_series_equal(backward["flare"], labels["flare"])


@pytest.mark.parametrize("suffix", [" ({})", "({})", "-{}"])
def test_a_reviewers_last_download_wins_as_browsers_name_them(tmp_path, suffix):
    saved = {"": "a,1,,,Ann\nb,1,,,Ann\n", 2: "a,0,,,Ann\nb,1,,,Ann\n", 10: "b,0,,,Ann\n"}
    for number, rows in saved.items():
        (tmp_path / f"labels-Ann{number and suffix.format(number)}.csv").write_text(HEAD + rows)
    for given in (tmp_path, [tmp_path / "labels*.csv"]):
        assert combine(read_marks(given)[0])["flare"].to_dict() == {"a": False, "b": False}


def test_a_plain_file_named_agreed_settles_a_dispute(tmp_path):
    files = {"agreed": "curve_id,flare\na,0\n", "both": HEAD + "a,1,,,Ann\na,0,,,Bo\n"}
    assert combined(tmp_path, **files)[0]["flare"].tolist() == [False]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,1,,,\na,0,,,\n", "two rows that differ"),
        ("a,1,random,5,\n", "`offer_chance` is 5"),
        ("a,1,lottery,,\n", "`offered` is lottery"),
    ],
)
def test_an_ambiguous_file_is_refused(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        combined(tmp_path, labels=HEAD + rows)


def scored_catalog(n):
    rows = np.arange(n)
    columns = {"variable": rows % 10 < 2, "model_candidate": rows % 10 == 0, "probability": 0.1}
    return pd.DataFrame(columns).assign(curve_id=[f"c{row}" for row in rows])


def test_the_lot_is_drawn_at_its_stated_chance_and_outlasts_a_growing_archive():
    catalog = scored_catalog(20_000)
    offers = review.offers(catalog, 0.5, seed=0)
    assert (offers["offered"] == "candidate").equals(catalog["model_candidate"])
    drawn = offers[offers["offered"] == "random"]
    stands_for = (1 / drawn["offer_chance"]).groupby(catalog["variable"]).sum()
    assert stands_for.tolist() == pytest.approx([16_000, 2000], rel=0.12)
    assert len(drawn) == pytest.approx(1000, rel=0.1)
    larger = review.offers(scored_catalog(30_000), 0.5, seed=0)
    assert larger["offered"][:20_000].equals(offers["offered"])


def test_a_lower_threshold_trades_inspections_for_misses():
    trade = review.threshold_trade(pd.Series([0.9, 0.6, 0.25, 0.25, np.nan]), 0.55)
    trade = trade.set_index("threshold")[["chosen", "inspections", "found", "missed"]]
    assert trade.loc[0.55].tolist() == [True, 2, 1.5, 0.5]
    assert trade.loc[0.2].tolist() == [False, 4, 2.0, 0.0]


def test_expected_flares_follow_the_reviewed_precision():
    label = pd.array([True] * 800 + [False] * 200 + [None] * 1000, dtype="boolean")
    catalog = pd.DataFrame({"probability": 0.9, "model_candidate": True, "label": label})
    catalog = catalog.assign(variable=True, candidate=label.fillna(True).astype(bool))
    by_labels = review.expected_flares(catalog).iloc[0]
    assert by_labels["expected"] == pytest.approx(1600, abs=1)
    assert by_labels["expected_std"] == pytest.approx(np.sqrt(2 * 1000 * 0.8 * 0.2), rel=0.01)
    unlabelled = catalog[["probability", "variable"]].assign(candidate=True)
    by_model = review.expected_flares(unlabelled).iloc[0]
    assert [by_model["expected"], by_model["expected_std"]] == pytest.approx([1800, 180**0.5])


def population(rng, n, impostors=0.0):
    """Flares follow SKEW. Impostors look like them, but for a KURT that the model never saw."""
    features = pd.DataFrame(rng.normal(size=(n, 3)), columns=["SKEW", "KURT", "STDEV"])
    flare = rng.random(n) < expit(5 * features["SKEW"].to_numpy() - 6)
    is_impostor = rng.random(n) < impostors
    features.loc[is_impostor, ["SKEW", "KURT"]] += np.array([2.5, 4])
    return features, flare & ~is_impostor


@pytest.fixture(scope="module")
def shipped():
    features, flare = population(np.random.default_rng(0), 20_000)
    trees = BoostedTrees.fit(features, flare, seed=0, trees=80, feature_fraction=1.0)
    usual = usual_values(features[flare])
    return FlareModel(trees, "surveys", 0.3, Familiar.of(features), None, SEARCH_VERSION, usual)


def trained(shipped, features, flare, rows, chance=1.0, stars=None, chosen=False):
    stars = np.arange(len(rows)) if stars is None else stars
    each = np.ones(len(rows))
    labelled = Labelled(features.iloc[rows], flare[rows], stars, chance * each, chosen * each > 0)
    with workers(1):
        return train(shipped, labelled, features.drop(rows), seed=0)


def offered(shipped, features, rng):
    chance = np.where(shipped.probability(features) > 0.5, 1.0, 0.05)
    rows = np.flatnonzero(rng.random(len(features)) < chance)
    return rows, chance[rows]


@pytest.mark.parametrize("seed", range(3))
def test_labels_with_one_in_seven_wrong_leave_a_right_model_alone(shipped, seed):
    rng = np.random.default_rng(seed)
    features, flare = population(rng, 2000)
    said = flare ^ (rng.random(2000) < 1 / 7)
    training = trained(shipped, features, said, *offered(shipped, features, rng))
    assert training.models == {WHOLE: shipped}
    assert "no better than chance" in training.outcome


@pytest.mark.parametrize("wrong", [0, 1 / 7])
def test_labels_mend_a_real_fault_and_spoil_nothing_else(shipped, wrong):
    rng = np.random.default_rng(1)
    features, flare = population(rng, 2000, impostors=0.07)
    said = flare ^ (rng.random(2000) < wrong)
    model = trained(shipped, features, said, *offered(shipped, features, rng)).models[WHOLE]
    fresh, truth = population(rng, 20_000, impostors=0.07)
    before, after = (each.probability(fresh) for each in (shipped, model))
    assert (model.trained_on, model.search_version) == ("both", SEARCH_VERSION)
    assert model.usual.equals(shipped.usual)
    assert np.mean((after - truth) ** 2) < 0.65 * np.mean((before - truth) ** 2)
    assert np.mean(after[truth] > 0.5) > np.mean(before[truth] > 0.5) - 0.05
    assert after[fresh["SKEW"] < 0].mean() < 0.03


def test_labels_of_one_kind_or_of_mistakes_alone_change_nothing(shipped):
    features, flare = population(np.random.default_rng(2), 4000)
    is_mistake = (shipped.probability(features) > 0.5) != flare
    for is_labelled in (flare, ~flare, is_mistake):
        rows = np.flatnonzero(is_labelled)
        assert trained(shipped, features, flare, rows, np.nan).models == {WHOLE: shipped}


@pytest.mark.parametrize("reviewed", [24, 120])
def test_a_review_of_candidates_alone_does_not_unseat_flares_elsewhere(shipped, reviewed):
    rng = np.random.default_rng(4)
    features, flare = population(rng, 3000, impostors=0.07)
    is_candidate, is_elsewhere = shipped.probability(features) > 0.5, features["STDEV"] > 1
    rows = np.flatnonzero(is_candidate & ~is_elsewhere)[:reviewed]
    model = trained(shipped, features, flare, rows).models[WHOLE]
    known = features[is_elsewhere & flare & (shipped.probability(features) > 0.6)]
    assert np.mean(model.probability(known) > 0.5) > 0.95
    assert model.flare_share == shipped.flare_share


def test_curves_that_a_reviewer_chose_cannot_vouch_for_a_change(shipped):
    rng = np.random.default_rng(1)
    features, flare = population(rng, 2000, impostors=0.07)
    rows, _ = offered(shipped, features, rng)
    assert trained(shipped, features, flare, rows, np.nan, chosen=True).models == {WHOLE: shipped}


def test_remembering_a_star_does_not_pass_for_learning(shipped):
    rng = np.random.default_rng(3)
    features, flare = population(rng, 100)
    features["SKEW"] = rng.normal(1.2, 0.05, 100)  # even odds
    stars = np.repeat(np.arange(100), 8)
    visits = features.iloc[stars].reset_index(drop=True)
    flare = (rng.random(100) < shipped.probability(features))[stars]
    assert trained(shipped, visits, flare, np.arange(800), stars=stars).models == {WHOLE: shipped}
    assert trained(shipped, visits, flare, np.arange(800)).models != {WHOLE: shipped}


@pytest.mark.parametrize(("reviewed", "is_moved"), [(1.0, True), (0.6, False)])
def test_fewer_flares_than_assumed_move_the_odds_only_after_a_thorough_review(
    shipped, reviewed, is_moved
):
    rng = np.random.default_rng(5)
    features, _ = population(rng, 4000)
    flare = rng.random(4000) < expit(shipped.log_odds(features) - 2)
    rows, chance = offered(shipped, features, rng)
    kept = slice(round(reviewed * len(rows)))
    model = trained(shipped, features, flare, rows[kept], chance[kept]).models[WHOLE]
    moved = model.log_odds(features) - shipped.log_odds(features)
    assert np.ptp(moved) < 1e-4
    assert moved[0] == pytest.approx(-2 * is_moved, abs=0.5)
    assert (model.flare_share < 0.1) == is_moved


def test_a_table_that_lacks_the_shipped_models_inputs_trains_the_papers_model(shipped, tmp_path):
    rng = np.random.default_rng(6)
    features, flare = population(rng, 1000)
    features["AMPLIT"] = rng.normal(size=1000)
    flare |= features["AMPLIT"].to_numpy() > 0.6
    features = features.drop(columns="KURT").assign(MEDABSDEV=np.nan)
    training = trained(shipped, features, flare, np.arange(1000), np.nan)
    training.models[WHOLE].save(tmp_path / "model.json")
    model = load_model(tmp_path / "model.json")
    assert (model.trained_on, model.judges_flares) == ("labels", False)
    np.testing.assert_allclose(model.usual["median"], features[flare][[*model.names]].median())
    for fold in range(5):
        held = training.folds == fold
        assert (
            np.mean((training.models[fold].probability(features[held]) > 0.5) == flare[held]) > 0.85
        )


def test_many_labels_only_correct_a_model_that_the_table_has_the_inputs_of(shipped):
    features, flare = population(np.random.default_rng(6), 2000)
    flare |= features["STDEV"].to_numpy() > 0.6
    model = trained(shipped, features.assign(AMPLIT=flare), flare, np.arange(2000), np.nan)
    assert (model.models[WHOLE].trained_on, model.models[WHOLE].names) == ("both", shipped.names)

"""Choosing the methods, and ranking forecasts that were made elsewhere."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from flarebook import verify, write_table
from flarebook.run.errors import InputError
from flarebook.run.parallel import workers
from flarebook.site.downloads.solar import downloads as solar_downloads
from flarebook.solar.settings import SolarSettings
from flarebook.solar.study.outside import read_forecasts
from flarebook.solar.study.plan import plan_study
from flarebook.solar.study.run import run_solar_study
from report_pages import markdown_of, partial_report
from toy_archive import toy_tables, write_toy

RECORDS, FLARES = toy_tables()
SCORES = ["bss", "bss_low", "bss_high", "auc"]


def plan(folder, flares=FLARES, **given):
    write_toy(folder, RECORDS, flares)
    quick = {"cadence_hours": 6, "repeats": 2, "elimination_runs": 0, "targets": ["c1"]}
    given = {"sharp": "sharp.csv", "flares": "flares.csv", "methods": ["logit"]} | quick | given
    settings = SolarSettings.model_validate(given, context={"folder": folder})
    return plan_study(settings, seed=0, simulated=False)


def study(folder, **given):
    with workers(1):
        return run_solar_study(plan(folder, **given))


def scores_of(results, method):
    return results.scores.query("method == @method").set_index("protocol")[SCORES]


def pages_of(results):
    report = partial_report(solar=results)
    names = ("ranking", "skill", "predictors")
    return {name: markdown_of(report, f"solar/{name}.md") for name in names}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return study(tmp_path_factory.mktemp("first"))


@pytest.fixture(scope="module")
def second(first, tmp_path_factory):
    """With a logit trained elsewhere on the published splits, and methods good and bad."""
    folder = tmp_path_factory.mktemp("second")
    sample = plan(folder).sample
    features = pd.DataFrame(sample.features, sample.rows.index, ["a", "b", "c"])
    lines = first.splits.merge(first.forecasts[["harpnum", "time"]].join(features))
    for _, split in lines.groupby(["protocol", "repeat"]):
        train = split[split["side"] == "train"]
        model = LogisticRegression(C=1e9, solver="newton-cholesky", tol=1e-10)
        model.fit(train[features.columns], train["observed_c1"])
        lines.loc[split.index, "p_c1"] = model.predict_proba(split[features.columns])[:, 1]
    lines.sample(frac=1, random_state=0).to_parquet(folder / "elsewhere.parquet")
    by_record = RECORDS[["HARPNUM", "T_REC"]].assign(p_c1=0.3)
    everywhere = pd.concat(
        [by_record.assign(method="<b>flat"), by_record[99:].assign(method="gappy")]
    )
    everywhere.to_csv(folder / "others.csv", index=False)
    leaky = first.splits.filter(["harpnum", "time"]).assign(
        p_c1=0.1 + 0.8 * first.splits["observed_c1"]
    )
    leaky.drop_duplicates().to_parquet(folder / "leaky.parquet")
    leaky.join(first.splits[["protocol", "repeat"]]).to_parquet(folder / "copied.parquet")
    (folder / "mine.py").write_text(
        "from sklearn.naive_bayes import GaussianNB as bayes\ndef broken(): return 1 / 0"
    )
    methods = ["mine:broken", "mine:bayes", "rf", "logit"]
    return study(folder, methods=methods, forecasts=["*.parquet", "others.csv"])


def test_the_chosen_methods_stand_beside_the_baselines_and_the_forecaster(first):
    assert set(first.scores["method"]) == {"logit", "climatology", "persistence", "flarebook"}
    assert first.ranking is first.class_weights is None
    assert "composite index" not in pages_of(first)["ranking"]


def test_the_published_splits_keep_regions_whole(first):
    sides = first.splits.groupby(["protocol", "repeat", "harpnum"])["side"].nunique()
    assert sides.groupby("protocol").max().to_dict() == {"regions": 1, "future": 1, "rows": 2}


def test_a_model_trained_elsewhere_gets_the_scores_and_intervals_of_its_twin(second):
    np.testing.assert_allclose(
        scores_of(second, "elsewhere"), scores_of(second, "logit"), atol=1e-4
    )


def test_a_score_does_not_depend_on_the_rivals(first, second):
    for method in ("logit", "flarebook"):
        alone, among = scores_of(first, method), scores_of(second, method)
        pd.testing.assert_frame_equal(alone, among, check_exact=True)


def test_what_fails_is_named_and_the_rest_are_ranked(second):
    ranked = set(second.scores.query("protocol == 'rows'")["method"])
    assert ranked >= {"bayes", "rf", "<b>flat (split unknown)"}
    assert not [name for name in ranked if name.startswith(("broken", "gappy"))]
    told = {each.source: each.reason for each in second.left_out}
    assert "ZeroDivisionError" in told["method `broken`"]
    assert "has no p_c1 for" in told["method `gappy (split unknown)`"]
    pages = pages_of(second)
    assert "broken is not ranked" in pages["ranking"]
    assert all("<b>" not in page for page in pages.values())


def test_a_model_fitted_on_every_row_stands_apart_and_is_marked_everywhere(second):
    scores = second.scores.query("protocol == 'regions'").set_index("method")
    apart = scores[scores["split_unknown"]]
    assert {"leaky (split unknown)", "copied (split unknown)"} < set(apart.index)
    assert apart["bss"].max() > 0.9 and apart[["rank", "behind"]].isna().all(axis=None)
    assert scores["rank"].iloc[0] == 1 and scores["bss"].iloc[0] < 0.5
    for table in vars(second).values():
        for column in {"method", "against", "rival"} & set(getattr(table, "columns", ())):
            assert not table[column].isin(["leaky", "copied"]).any()
    pages = pages_of(second)
    assert "Not ranked." in pages["ranking"] and "unknown) ranks first" not in pages["ranking"]
    assert all(
        page.count("leaky") == page.count("leaky (split unknown)") for page in pages.values()
    )


def test_every_pair_of_methods_differs_as_their_scores_do(second):
    keys = ["protocol", "method"]
    scores = second.scores.merge(second.recommended[[*keys, "tss"]]).set_index(keys)
    pairs = second.pairs.join(scores[["bss", "tss", "auc"]], on=keys)
    pairs = pairs.join(scores.add_suffix("_rival"), on=["protocol", "against"])
    for score in ("bss", "tss", "auc"):
        expected = pairs[score] - pairs[f"{score}_rival"]
        np.testing.assert_allclose(pairs[f"{score}_difference"], expected, atol=1e-12)
    first = pairs.merge(second.scores.query("rank > 1"), on=keys).query("bss_difference == -behind")
    assert len(first) > 10
    np.testing.assert_allclose(first["bss_difference_high"], -first["behind_low"], atol=1e-12)


def test_verify_gives_the_sites_scores_from_the_downloaded_baselines(first, tmp_path):
    downloads = {each.name: each.rows for each in solar_downloads(partial_report(solar=first))}
    write_table(downloads["solar-baselines-regions"], tmp_path / "baselines.parquet")
    found = verify(tmp_path / "baselines.parquet", "observed_c1").set_index("method")
    expected = first.scores.query("protocol == 'regions'").set_index("method")
    columns = ["rank", "bss", "auc"]
    pd.testing.assert_frame_equal(found[columns], expected[columns])


def test_the_forecasts_join_the_users_table_on_its_own_keys(first):
    written = pd.read_csv(first.settings.sharp[0]).rename(columns=str.lower)
    for table in (first.forecasts, first.splits):
        assert len(table.merge(written, on=["harpnum", "t_rec"])) == len(table)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.assign(p_c1=30), "no probability"),
        (lambda rows: rows.rename(columns={"p_c1": "chance"}), "no forecast of any target"),
        (lambda rows: rows.assign(HARPNUM=9999), "none of its rows"),
        (lambda rows: rows.assign(method="rf"), "already names a method"),
        (lambda rows: rows.assign(repeat=0), "which protocol"),
        (lambda rows: pd.concat([rows, rows.assign(p_c1=0.4)]), "two different forecasts"),
    ],
)
def test_an_unsound_table_is_refused(first, tmp_path, change, message):
    change(RECORDS[["HARPNUM", "T_REC"]].assign(p_c1=0.3)).to_csv(tmp_path / "a.csv", index=False)
    settings = first.settings.model_copy(update={"forecasts": (str(tmp_path / "a.csv"),)})
    with pytest.raises(InputError, match=message):
        read_forecasts(settings, first.forecasts[["harpnum", "time"]])


def test_x_flares_of_four_regions_in_two_days_rank_nobody_and_match_no_paper(tmp_path):
    is_x = FLARES["goes_class"] == "X1.1"
    is_kept = FLARES["noaa_ar"].isin(FLARES["noaa_ar"][is_x].unique()[::4][:4])
    flares = FLARES.assign(goes_class=FLARES["goes_class"].mask(is_x & ~is_kept, "M1.5"))
    given = {"targets": ["x1", "c1"], "window_hours": 48, "methods": ["logit", "boosting"]}
    results = study(tmp_path, flares=flares, **given)
    by_target = results.scores.groupby("target")
    assert by_target["too_few_events"].mean().to_dict() == {"x1": 1, "c1": 0}
    assert by_target["rank"].count()["x1"] == by_target["bss_low"].count()["x1"] == 0
    page = pages_of(results)["ranking"]
    assert "X1+, unseen regions.</strong> Too few events to rank" in page
    assert "cannot be compared" in page and "BSS in the paper" not in page

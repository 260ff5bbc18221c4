from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from flarebook.learn import comparison
from flarebook.learn.methods import METHODS
from flarebook.run.errors import InputError
from flarebook.run.parallel import workers
from flarebook.solar.columns import describe
from flarebook.solar.forecast.regions import forecast
from flarebook.solar.settings import SolarSettings
from flarebook.solar.study import paper
from flarebook.solar.study.archive_forecasts import score_archive
from flarebook.solar.study.methods import fit_methods, task_of, tune
from flarebook.solar.study.outside import OutsideForecasts
from flarebook.solar.study.plan import plan_study
from flarebook.solar.study.protocols import draw_splits
from flarebook.solar.study.run import run_solar_study
from flarebook.solar.study.sample import level_labels
from report_pages import markdown_of, partial_report
from toy_archive import HOUR, toy_tables, write_toy

RECORDS, FLARES = toy_tables()


def study(settings):
    with workers(1):
        return run_solar_study(plan_study(settings, seed=0, simulated=False))


def sample_of(settings):
    return plan_study(settings, seed=0, simulated=False).sample


def brier_skills(sample, target, protocol, repeats, methods=()):
    settings = SolarSettings(sharp="-", flares="-", methods=list(methods))
    sample = replace(sample, scope=replace(sample.scope, targets=(target,)))
    splits = draw_splits(sample, protocol, repeats, 0)
    with workers(1):
        [fitted] = fit_methods(sample, settings, OutsideForecasts(), protocol, splits)
    return comparison.score_table(fitted.trials).set_index("method")["bss"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return study(write_toy(tmp_path_factory.mktemp("toy"), RECORDS, FLARES, elimination_runs=1))


def test_every_method_is_scored_under_every_protocol(results):
    assert results.protocols == ("regions", "rows", "future")
    assert set(results.scores["method"]) == METHODS.keys() - {"additive", "recent_climatology"}
    assert len(results.skill) == 2 * (16 + 12 + 16) * 21  # the tuned ones do not repeat the paper
    assert set(results.choices.groupby(["target", "protocol", "method"])["repeats"].sum()) == {2}
    assert results.skill.notna().all(axis=None)
    assert (
        results.scores.drop(columns=["rival", "margin", "margin_low", "margin_high"])
        .notna()
        .all(axis=None)
    )
    assert set(results.ranking.groupby(["target", "protocol"]).size()) == {126}
    assert set(results.elimination["predictors"]) == {2, 3}
    assert set(results.class_weights["class_weight"]) == {1, 2, 15, 20}
    assert list(results.importance.groupby("target")["predictor"].last()) == ["meangam"] * 2


def test_the_tables_agree_with_each_other(results):
    bss = results.scores.set_index(["target", "protocol", "method"])["bss"].unstack()
    gaps = results.differences.set_index(["target", "protocol", "method"])["difference"].unstack()
    np.testing.assert_allclose(gaps, bss[gaps.columns].rsub(bss["flarebook"], axis="index"))
    assert bss["climatology"].between(-0.2, 0).all()
    assert (bss.loc["c1", "flarebook"] > 0.15).all()


def test_a_side_experiment_at_the_papers_settings_is_the_comparison_itself(results):
    def bss(table, **wanted):
        rows = table.query("target == 'm1' and protocol == 'regions'")
        return rows.set_index(list(wanted)).loc[tuple(wanted.values()), "bss"]

    plain, weighted = (bss(results.class_weights, method="svm", class_weight=w) for w in (1, 20))
    whole = results.learning["training_rows"][results.learning["protocol"] == "regions"].max()
    assert plain == bss(results.learning, method="svm", training_rows=whole)
    assert plain == bss(results.elimination, method="svm", predictors=3)
    assert weighted != plain


def test_the_recommended_threshold_is_the_training_sides_rate(results):
    lines = results.splits.query("protocol == 'future'")
    sides = lines.groupby(["side", "repeat"])["observed_m1"]
    row = results.recommended.query("target == 'm1' and protocol == 'future'").iloc[0]
    assert row["threshold"] == pytest.approx(sides.mean()["train"].mean())
    assert row["hits"] + row["misses"] == sides.sum()["test"].mean()


def test_every_exported_column_is_declared(results):
    tables = ("forecasts", "inputs", "regions", "full_disk", "skill", "scores", "ranking")
    tables += ("splits", "decisions", "recommended", "value", "tests", "class_weights")
    tables += ("pairs", "baselines")
    names = {name for table in tables for name in getattr(results, table)}
    assert not [name for name in names if describe(name) is None]


def test_shap_values_sum_to_each_published_forecast(results):
    for target, values in results.shap.items():
        found = expit(values.astype(float).sum(axis="columns"))
        np.testing.assert_allclose(found, results.forecasts[f"p_{target}"], atol=1e-6)


def test_a_regions_own_labels_do_not_reach_its_forecasts(results):
    rows, scope = results.archive.rows, results.forecaster.scope
    levels = level_labels(results.archive, results.settings)
    is_own = rows["harpnum"] == rows["harpnum"][rows["observed_c1"] & ~rows["observed_m1"]].iloc[0]
    levels.loc[is_own] = 1 - levels
    again = score_archive(rows, scope, results.inputs, levels, 0).forecasts
    is_same = again["p_c1"] == results.forecasts["p_c1"]
    assert is_same[is_own].all()
    assert is_same.mean() < 0.3


def test_the_whole_disk_and_the_regions_are_as_counted_by_hand(results):
    day = results.full_disk.set_index("date").loc["2013-02-10"]
    rows = results.forecasts[results.archive.rows["record_time"] == "2013-02-10"]
    assert day["regions"] == len(rows) == 3
    assert day["p_c1"] == pytest.approx(1 - np.prod(1 - rows["p_c1"]))
    big = results.archive.all_flares.query("flux >= 1e-5")
    flaring_days = set(big["start"].dt.normalize())
    assert set(results.full_disk.query("observed_m1")["date"]) == flaring_days
    assert results.regions["flares_m1"].sum() == len(big)
    assert list(results.coverage["share"]) == [1, 1]


def test_shuffled_labels_give_no_skill(results):
    sample = sample_of(results.settings)
    shuffled = {
        name: getattr(sample, name).sample(frac=1, random_state=0).set_axis(sample.labels.index)
        for name in ("labels", "levels")
    }
    for protocol in ("regions", "rows"):
        assert brier_skills(replace(sample, **shuffled), "c1", protocol, 1).max() < 0.01


def test_tuning_sees_no_row_that_any_split_tests(results):
    sample = sample_of(results.settings.model_copy(update={"cadence_hours": 24}))
    splits = draw_splits(sample, "regions", 20, 0, tuning=True)
    tested = np.unique(np.concatenate([split.test for split in splits]))
    assert 0.6 < len(tested) / len(sample.rows) < 0.85
    inputs = sample.inputs.copy()
    inputs.iloc[tested] = np.nan
    labels = sample.labels.copy()
    labels.iloc[tested] = False
    with workers(1):
        chosen, table = tune(task_of(sample, "c1"), "regions", splits)
        blind = tune(
            task_of(replace(sample, inputs=inputs, labels=labels), "c1"), "regions", splits
        )
    pd.testing.assert_frame_equal(table, blind[1])
    assert table.groupby("method").size().to_dict() == {"mlp": 9, "svm": 12}
    assert paper.settings_for("c1", chosen)["svm_weighted"]["gamma"] == chosen["svm"]["gamma"]


def test_the_sample_follows_the_records_own_clock_and_counts_what_it_drops(tmp_path):
    period = {"start": date(2013, 1, 10), "end": date(2013, 4, 1), "cadence_hours": 12}
    plan = plan_study(write_toy(tmp_path, RECORDS, FLARES, **period), seed=0, simulated=False)
    times = plan.sample.rows["record_time"]
    assert (times.min(), times.max()) == (
        pd.Timestamp("2013-01-10"),
        pd.Timestamp("2013-04-01 12:00"),
    )
    dropped = sum(each.rows for each in plan.left_out if each.source == "comparison sample")
    assert len(times) + dropped == len(RECORDS)


@pytest.mark.parametrize(("cadence_hours", "step"), [(0.2, 1), (0.4, 2), (1, 5)])
def test_any_cadence_down_to_12_minutes(tmp_path, cadence_hours, step):
    slot = RECORDS.groupby("HARPNUM").cumcount()
    times = RECORDS.groupby("HARPNUM")["T_REC"].transform("min") + slot * HOUR / 5
    settings = write_toy(tmp_path, RECORDS.assign(T_REC=times), FLARES, cadence_hours=cadence_hours)
    sample = sample_of(settings)
    # Each region's last record stands in for the step that follows it.
    assert sample.rows["record_time"].tolist() == times[(slot % step == 0) | (slot == 23)].tolist()
    assert sample.cadence_hours == pytest.approx(cadence_hours)


def test_another_class_and_window(tmp_path):
    found = study(
        write_toy(
            tmp_path, RECORDS, FLARES, targets=["X1"], window_hours=48, repeats=1, methods="logit"
        )
    )
    assert list(found.forecasts.filter(regex="^(p|observed)_")) == ["p_x1", "observed_x1"]
    assert found.forecaster.has_learned("x1")
    assert found.scores["bss"].notna().all()
    assert found.published.empty and found.published_skill.empty


@pytest.mark.parametrize(
    ("records", "flares", "settings", "message"),
    [
        (RECORDS, FLARES.replace({"M1.5": "C1.5", "X1.1": "C1.1"}), {}, "none of.*M1 or above"),
        (RECORDS, FLARES, {"start": date(2020, 1, 1)}, "between 2013-01-03 and"),
        (RECORDS.assign(T_REC=RECORDS["T_REC"] + HOUR), FLARES, {}, "cadence_hours"),
    ],
)
def test_a_sample_that_cannot_be_studied_is_refused(tmp_path, records, flares, settings, message):
    with pytest.raises(InputError, match=message):
        sample_of(write_toy(tmp_path, records, flares, **settings))


def test_a_ready_table_is_studied_by_rows_alone(results, tmp_path):
    table = results.archive.rows[["usflux", "r_value", "observed_c1"]]
    table.rename(columns={"observed_c1": "flared"}).to_csv(tmp_path / "ready.csv", index=False)
    found = study(
        SolarSettings(
            sharp=tmp_path / "ready.csv", labels={"c1": "flared"}, repeats=2, methods="logit"
        )
    )
    assert (found.protocols, list(found.untested)) == (("rows",), ["regions", "future"])
    assert list(found.forecasts) == ["row", "p_c1", "observed_c1", "rests_on", "flags"]
    assert found.regions is found.full_disk is found.midnight is None
    assert found.scores.set_index("method").loc["logit", "bss"] > 0.2


@pytest.mark.parametrize(
    ("column", "protocols"), [("harpnum", ("regions", "rows")), ("time", ("rows", "future"))]
)
def test_a_ready_table_has_the_protocols_that_its_columns_allow(
    results, tmp_path, column, protocols
):
    results.archive.rows[[column, "usflux", "observed_c1"]].to_csv(
        tmp_path / "ready.csv", index=False
    )
    settings = SolarSettings(
        sharp=tmp_path / "ready.csv", labels={"c1": "observed_c1"}, repeats=1, methods="logit"
    )
    found = study(settings)
    assert found.protocols == protocols
    assert len(forecast(tmp_path / "ready.csv", found.forecaster)) == len(RECORDS)


def test_on_real_keywords_the_forest_wins_only_on_regions_that_it_has_seen(real_data):
    solar = real_data / "solar"
    settings = SolarSettings(
        sharp=solar / "sharp-hourly",
        flares=solar / "goes-swpc-2010-2025",
        regions=solar / "harp-noaa-map",
        start=date(2012, 10, 1),
        end=date(2016, 1, 13),
    )
    sample = sample_of(settings)
    assert 26_000 <= len(sample.rows) <= 26_011  # less any that are set aside as bad records
    # Stock scikit-learn gives 0.53 and 0.43 by rows, and 0.36 and 0.41 by regions.
    by_rows = brier_skills(sample, "c1", "rows", 1, ["rf", "logit"])
    by_regions = brier_skills(sample, "c1", "regions", 4, ["rf", "logit", "flarebook"])
    assert list(by_rows[["rf", "logit"]]) == pytest.approx([0.53, 0.43], abs=0.025)
    assert list(by_regions[["rf", "logit"]]) == pytest.approx([0.36, 0.41], abs=0.035)
    assert by_regions[["rf", "logit", "flarebook"]].is_monotonic_increasing


def test_the_pages_set_our_tables_beside_the_papers(results):
    report = partial_report(solar=results)
    ranking = markdown_of(report, "solar/ranking.md")
    ours = results.skill.query("target == 'm1' and protocol == 'rows' and method == 'rf'")
    tss = ours.set_index("threshold").loc[0.15, "tss"]
    assert f"{tss:.2f}\N{NO-BREAK SPACE}(0.74)" in ranking  # the forest in the paper's Table 2
    assert all(f"Table {number}." in ranking for number in ("2", "3", "C3", "C4"))
    assert "The method called “Flarebook” is" in markdown_of(report, "index.md")
    importance = results.importance.query("target == 'c1'")
    r = np.corrcoef(importance["fisher"], importance["gini"])[0, 1]
    assert f"r = {r:.2f}; the paper found 0.74" in markdown_of(report, "solar/predictors.md")

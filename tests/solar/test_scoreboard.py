from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss

from flarebook.learn.decisions import FINE_THRESHOLDS
from flarebook.run.errors import InputError
from flarebook.run.parallel import workers
from flarebook.site import outlook_findings
from flarebook.site.downloads.outlook import downloads
from flarebook.site.findings import pick
from flarebook.solar.archive.observations import read_observations
from flarebook.solar.scoreboard import scores as scoreboard
from flarebook.solar.scoreboard.run import run_outlook, walk_forward
from flarebook.solar.scoreboard.settings import OutlookSettings
from report_pages import markdown_of, partial_report
from toy_sun import DAY, HOUR, toy_sun

FLARES, SUMMARIES, _ = toy_sun()
DAYS = pd.date_range("2013-01-01", "2014-12-31")
FLARE_DAYS = FLARES.loc[FLARES["goes_class"].str.match("[MX]"), "start"].dt.normalize()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sun")
    seer = pd.DataFrame({"date": DAYS, "p_m1": np.where(DAYS.isin(FLARE_DAYS), 0.9, 0.1)})
    tables = {
        "flares": FLARES,
        "summaries": SUMMARIES,
        "rival-steady": pd.DataFrame({"date": DAYS, "method": "NOAA", "p_m1": 0.6}),
        "rival-<b>seer": seer[(DAYS.year == 2014) & (DAYS.day_of_week < 5)],
        "rival-brief": seer[:30],
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    files = {name: folder / f"{name}.csv" for name in ("flares", "summaries")}
    with workers(1):
        settings = OutlookSettings(**files, rivals=str(folder / "rival-*"))
        return run_outlook(settings, seed=0, simulated=True)


def test_scores_are_those_of_the_published_forecasts(results):
    assert (results.years, results.rival) == (["2013", "2014"], "NOAA")
    days = results.forecasts.query("lead_days == 1 and date.dt.year == 2014")
    days = days.dropna(subset="observed_m1").set_index("date")
    outcomes = days["observed_m1"].astype(bool)
    assert outcomes.tolist() == days.index.isin(FLARE_DAYS).tolist()
    scores = pick(results.scores, period="2014", target="m1", lead_days=1).set_index("method")
    ours, steady = (brier_score_loss(outcomes, p) for p in (days["p_m1"], [0.6] * len(days)))
    assert scores.loc["flarebook", "bs"] == pytest.approx(ours)
    assert scores.loc["NOAA", "gain"] == pytest.approx(1 - ours / steady)
    assert 0 < scores.loc["NOAA", "gain_low"] < scores.loc["NOAA", "gain"]

    # A day left out is scored as recent climatology, but comparisons use only shared days.
    climate = pick(results.others, method="recent_climatology", lead_days=1).set_index("date")
    filled = climate["p_m1"].loc[days.index].mask(days.index.day_of_week < 5, 0.1 + 0.8 * outcomes)
    seer = scores.loc["rival-<b>seer"]
    assert seer["bs"] == pytest.approx(brier_score_loss(outcomes, filled))
    assert (seer["rank"], seer["own_bs"]) == (1, pytest.approx(0.01))
    assert "rival-brief" not in set(results.scores["method"])


def test_the_baselines_know_only_what_preceded_the_issue(results):
    rows = results.others.pipe(pick, date="2014-06-10", lead_days=2).set_index("method")
    known = pd.date_range(end="2014-06-07", periods=120)
    assert rows.loc["recent_climatology", "p_m1"] == pytest.approx(known.isin(FLARE_DAYS).mean())
    peaks = FLARES.loc[FLARES["goes_class"].str.match("[MX]"), "peak"]
    issue_days = (peaks + 2 * HOUR).dt.ceil("D") - DAY
    persistence = pick(results.others, method="persistence", lead_days=1).dropna(subset="p_m1")
    assert (persistence["p_m1"] == (persistence["date"] - DAY).isin(issue_days)).all()


def test_no_score_hangs_on_the_other_rivals(results):
    fewer = results.others[results.others["method"] != "rival-<b>seer"]
    forecasts = scoreboard.by_class_and_lead(results.forecasts, fewer)
    alone = scoreboard.score_table(forecasts, [(2014, 2014)], 0).drop(columns=["rank", "tied"])
    among_all = pick(results.scores, period="2014").query("method != 'rival-<b>seer'")
    pd.testing.assert_frame_equal(
        alone, among_all.drop(columns=["rank", "tied"]).reset_index(drop=True)
    )


def test_a_years_flares_do_not_reach_its_model(results):
    flares = FLARES.assign(
        goes_class=FLARES["goes_class"].mask(FLARES["start"] > "2013-03", "X2.0")
    )
    with workers(1):
        first, last = pd.Timestamp("2013-01-01"), pd.Timestamp("2013-02-28")
        found, _ = walk_forward(read_observations(flares, SUMMARIES), first, last, True)
    pd.testing.assert_frame_equal(found, results.forecasts[: len(found)])


def test_a_threshold_comes_from_earlier_years(results):
    days = results.forecasts.query("lead_days == 1").dropna(subset="observed_m1")
    before, year = (days[days["date"].dt.year == each] for each in (2013, 2014))
    row = pick(results.thresholds, target="m1", period="2014").iloc[0]

    def tss(threshold):
        return (before["p_m1"] >= threshold).groupby(before["observed_m1"]).mean().diff().iloc[1]

    assert tss(row["threshold"]) == pytest.approx(max(map(tss, FINE_THRESHOLDS)))
    assert row["hits"] == ((year["p_m1"] >= row["threshold"]) & year["observed_m1"]).sum()


def test_the_page_and_the_downloads_say_what_the_numbers_do(results):
    report = partial_report(outlook=results, simulated=True)
    page = markdown_of(report, "solar/scoreboard.md")
    assert "in 2013–2014 Flarebook beats NOAA" in page
    assert "<b>seer" not in page
    assert "&lt;b&gt;seer" in page
    losing = results.scores.assign(gain=-0.1, gain_low=-0.2, gain_high=-0.01)
    headline = outlook_findings.headline(replace(results, scores=losing))
    assert "loses to NOAA" in headline
    assert "10.0% above" in headline
    for download in downloads(report):
        assert not [name for name in download.rows if download.describe(name) is None]
    assert set(downloads(report)[0].rows.query("lead_days == 1")["noaa_m1"].dropna()) == {0.6}


def test_one_year_is_too_little(tmp_path):
    FLARES[FLARES["start"] < "2013"].to_csv(tmp_path / "flares.csv", index=False)
    with workers(1), pytest.raises(InputError, match="no year to be scored"):
        run_outlook(OutlookSettings(flares=tmp_path / "flares.csv"), seed=0, simulated=True)


def test_the_advised_threshold_is_the_peak_of_a_download_and_names_its_years(results):
    tables = {
        download.name: download.rows for download in downloads(partial_report(outlook=results))
    }
    advised = pick(tables["solar-outlook-thresholds"], target="m1", period="next").iloc[0]
    tss = pick(tables["solar-outlook-threshold-choice"], target="m1").set_index("threshold")["tss"]
    assert tss[advised["threshold"]] == pytest.approx(tss.max())
    assert "Over 2013–2014, that gives" in outlook_findings.advice(results, "m1")
    other_years = results.decisions.assign(tss=1.0 * (results.decisions["threshold"] == 0.99))
    told = outlook_findings.advice(replace(results, decisions=other_years), "m1")
    assert "the highest is 1.000 at 99%" in told


def test_years_without_an_interval_are_counted_and_say_which_days_they_lack():
    years = pd.DataFrame(
        {
            "period": ["2019", "2022", "2023", "2024"],
            "gain": [0.1, 0.2, -0.1, 0.1],
            "gain_low": [np.nan, 0.1, np.nan, np.nan],
            "gain_high": [np.nan, 0.3, np.nan, np.nan],
            "event_days": [2, 300, 363, 364],
        }
    )
    told = outlook_findings.years_won(years.assign(days=365))
    assert "in 3 of the 4 years" in told and "2019 has too few days with a flare" in told
    assert told.endswith(
        "2023 and 2024 have too few days without a flare for an interval; "
        "Flarebook has the higher Brier score in 2023."
    )


def test_a_lead_over_a_rival_is_qualified_if_both_are_behind_climatology(results):
    scores = pick(results.scores, period="2014", target="m1", lead_days=1)
    is_climatology = scores["method"] == "recent_climatology"
    behind = outlook_findings.compare_with_rival(
        scores.assign(bs=scores["bs"].mask(is_climatology, 0)), "NOAA"
    )
    assert "Flarebook beats NOAA" in behind and "both are behind recent climatology" in behind
    unskilled = scores.assign(bs=scores["bs"].mask(is_climatology, 1), bss=-0.02)
    assert "neither has skill" in outlook_findings.compare_with_rival(unskilled, "NOAA")


def test_the_latest_year_comes_first_and_gains_are_percentages(results):
    page = markdown_of(partial_report(outlook=results), "solar/scoreboard.md")
    gain = pick(results.scores, period="2014", target="m1", lead_days=1, method="NOAA")["gain"]
    assert page.index("<td>2014</td>") < page.index("<td>2013</td>") and "<details" not in page
    assert f">{gain.item():.1%} <small>" in page
